"""Test cases, and the runs over them."""
