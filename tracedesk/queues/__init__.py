"""Queues, their items, claims and reviews."""
