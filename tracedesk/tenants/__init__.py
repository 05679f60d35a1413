"""Organisations, projects and plans."""
