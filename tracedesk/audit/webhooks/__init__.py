"""Telling other systems of a log's entries, as Standard Webhooks."""
