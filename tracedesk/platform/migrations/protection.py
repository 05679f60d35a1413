"""Grants and row-level security, for migrations to apply to each table that they create."""

from alembic import op

ORG = "nullif(current_setting('tracedesk.org_id', true), '')::uuid"
PROJECT = "nullif(current_setting('tracedesk.project_id', true), '')::uuid"


def grant(table: str, privileges: str = "SELECT, INSERT, UPDATE, DELETE") -> None:
    op.execute(f"GRANT {privileges} ON {table} TO tracedesk_app")


def confine(table: str, visible: str, privileges: str = "SELECT, INSERT, UPDATE, DELETE") -> None:
    grant(table, privileges)
    op.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
    op.execute(f"CREATE POLICY tenant ON {table} USING ({visible})")


def confine_to_project(*tables: str) -> None:
    """Outside a project, none of their rows exist."""
    for table in tables:
        confine(table, f"project_id = {PROJECT}")


def confine_directory(table: str, visible_inside_a_tenant: str) -> None:
    """Open to the code that works out who is calling, which runs outside any tenant."""
    confine(table, f"{ORG} IS NULL OR {visible_inside_a_tenant}")
