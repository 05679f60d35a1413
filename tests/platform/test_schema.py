"""The database's own guarantees, read from its catalog and tried as the application's role."""

import asyncio

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from tests.support.furnishing import fill_every_table
from tracedesk.platform.database import APP_ROLE, Database
from tracedesk.platform.migrating import engine_for
from tracedesk.platform.models import Model, project_tables
from tracedesk.platform.settings import Settings

PROJECT_TABLES = sorted(table.name for table in project_tables())


@pytest.fixture
def inside(server_settings):
    """Runs one statement in a team's tenant, as a request would. Even a superuser's login is confined."""

    def run(team, statement, **values):
        async def session():
            database = Database(Settings(database_url=server_settings["migration_url"]))
            try:
                tenant = (team.org_id, team.project_id) if team else ()
                return await database.run(lambda db: db.column(statement, **values), *tenant)
            finally:
                await database.close()

        return asyncio.run(session())

    return run


def test_the_migrations_build_exactly_the_models(sql, server_settings):
    with engine_for(server_settings["migration_url"]).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Model.metadata) == []


def test_project_id_leads_every_key_of_project_data(sql):
    leaders = sql(
        "SELECT c.relname, a.attname FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid WHERE a.attnum IN ("
        " SELECT indkey[0] FROM pg_index WHERE indrelid = c.oid AND indisunique"
        " UNION SELECT conkey[1] FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f') AND c.relname = ANY(%s)",
        PROJECT_TABLES,
    )
    assert sorted(leaders) == [(table, "project_id") for table in PROJECT_TABLES]


def test_every_table_of_tenants_has_row_level_security_that_binds_the_role(sql):
    unprotected = sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND NOT rowsecurity ORDER BY 1")
    assert unprotected == [("alembic_version",), ("attempts",), ("audit_keys",), ("installation",)]
    assert sql("SELECT rolsuper, rolbypassrls FROM pg_roles WHERE rolname = %s", APP_ROLE) == [(False, False)]
    assert sql("SELECT relname FROM pg_class WHERE relowner = %s::regrole", APP_ROLE) == []


def test_a_query_without_its_project_filter_reads_only_its_own_tenant(team, other_team, inside):
    fill_every_table(team)
    fill_every_table(other_team)
    for table in (*PROJECT_TABLES, "searchable_traces", "api_keys"):
        assert inside(team, f"SELECT DISTINCT project_id FROM {table}") == [team.project_id], table
    for table in ("projects", "memberships", "roles", "invitations", "past_members", "trace_usage"):
        assert inside(team, f"SELECT DISTINCT org_id FROM {table}") == [team.org_id], table
    assert inside(team, "SELECT id FROM organisations") == [team.org_id]
    assert inside(team, "SELECT id FROM accounts") == [team.owner.id]
    assert inside(team, "SELECT id FROM sessions") == []
    assert set(inside(team, "SELECT log_id FROM audit_entries")) == {team.org_id, team.project_id}


def test_a_write_without_its_project_filter_reaches_only_its_own_tenant(team, other_team, inside):
    fill_every_table(team)
    fill_every_table(other_team)
    assert set(inside(team, "DELETE FROM scores RETURNING project_id")) == {team.project_id}
    assert len(other_team.key.get("/scores")["scores"]) == 2
    with pytest.raises(psycopg.Error, match=r"row-level security|partition value"):  # Citus refuses sooner
        inside(team, "UPDATE traces SET project_id = %(other)s RETURNING id", other=other_team.project_id)


def test_outside_any_tenant_no_project_data_exists(team, inside):
    fill_every_table(team)
    for table in (*PROJECT_TABLES, "searchable_traces", "audit_entries"):
        assert inside(None, f"SELECT count(*) FROM {table}") == [0], table


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM audit_entries",
        "UPDATE audit_entries SET action = 'x'",
        "TRUNCATE audit_entries",
        "DELETE FROM audit_heads",
        "DELETE FROM projects",
        "UPDATE projects SET id = org_id",
    ],
)
def test_the_application_cannot_alter_the_log(team, inside, change):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        inside(team, change)


def test_the_application_cannot_make_a_living_log_be_forgotten(team, inside):
    count = len(team.owner.get(f"/orgs/{team.org_id}/audit")["entries"])
    for tenant in (team, None):
        assert inside(tenant, "SELECT forget_orphaned_log(%(log)s, 100)", log=team.org_id) == [0]
    assert team.owner.get(f"/orgs/{team.org_id}/audit/verify") == {"intact": True, "entries": count}
