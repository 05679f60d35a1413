"""Deletions that reach across packages."""
