"""Spreading project data over the workers of a Citus cluster. Everything else stays on its coordinator."""

from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from tracedesk.platform import migrating
from tracedesk.platform.database import APP_ROLE
from tracedesk.platform.errors import StartupError
from tracedesk.platform.models import project_tables
from tracedesk.platform.settings import Settings

_HAS_CITUS = "SELECT true FROM pg_extension WHERE extname = 'citus'"
# They stay on the coordinator. Citus commits in two phases, and so all or nothing, only with tables that it knows of.
_WRITTEN_WITH_PROJECT_DATA = ("audit_inbox", "jobs")
_ONE_CONNECTION_A_WORKER = "SET LOCAL citus.multi_shard_modify_mode = sequential"


def distribute(settings: Settings) -> list[str]:
    """Returns the tables that were not distributed before."""
    with migrating.as_owner(settings) as connection:
        driver = migrating.driver_of(connection)
        if not driver.execute(_HAS_CITUS).fetchone():
            raise StartupError("this database does not have Citus; run CREATE EXTENSION citus, and add its workers")
        migrating.upgrade(connection, settings)
    with migrating.as_owner(settings) as connection:
        driver = migrating.driver_of(connection)
        done = _distributed(driver)
        tables = [table.name for table in project_tables() if table.name not in done]
        if not tables:
            return []
        migrating.require_no_server(driver)
        driver.execute(_ONE_CONNECTION_A_WORKER)
        # The coordinator calls the workers as the role that a request runs as.
        driver.execute(f"ALTER ROLE {APP_ROLE} LOGIN")
        database = Identifier(driver.info.dbname)
        driver.execute(SQL("ALTER DATABASE {} SET citus.propagate_set_commands = local").format(database))
        for table in tables:
            beside = done[0] if done else "default"
            driver.execute("SELECT create_distributed_table(%s, 'project_id', colocate_with => %s)", [table, beside])
            done.append(table)
        for table in _WRITTEN_WITH_PROJECT_DATA:
            driver.execute("SELECT citus_add_local_table_to_metadata(%s)", [table])
        # The coordinator's own copies would keep what is later erased.
        for table in tables:
            driver.execute("SELECT truncate_local_data_after_distributing_table(%s)", [table])
    return tables


def snapshot_of_every_shard(settings: Settings, reader: psycopg.Connection[Any]) -> None:
    """Each node takes its own snapshot, so writers are held back until all have one. `reader` has read nothing yet."""
    with migrating.as_owner(settings, alone=False) as connection:
        other = migrating.driver_of(connection)
        if other.execute(_HAS_CITUS).fetchone() and _distributed(other):
            other.execute("LOCK pg_dist_transaction IN EXCLUSIVE MODE")
            reader.execute(_ONE_CONNECTION_A_WORKER)
            reader.execute("SELECT count(*) FROM queues")  # a small table, of which no shard can be ruled out


def _distributed(driver: psycopg.Connection[Any]) -> list[str]:
    sql = "SELECT logicalrelid::text FROM pg_dist_partition WHERE partmethod = 'h' AND logicalrelid::text = ANY(%s)"
    return [name for (name,) in driver.execute(sql, [[table.name for table in project_tables()]])]
