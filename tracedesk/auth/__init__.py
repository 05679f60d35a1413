"""Accounts, sessions, memberships, keys and the guard."""
