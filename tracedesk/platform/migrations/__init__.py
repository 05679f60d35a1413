"""Alembic migrations. Once released, one is never edited."""
