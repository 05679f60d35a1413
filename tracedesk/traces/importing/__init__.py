"""Importing a file of conversations, a row each, as traces."""
