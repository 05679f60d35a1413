"""Brings a database to this release's schema, and checks that this server may use it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import psycopg
from advanced_alchemy.alembic.commands import AlembicCommandConfig
from alembic import command
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from tracedesk.platform.connections import OPTIONS, SERVERS_NAME
from tracedesk.platform.database import APP_ROLE, driver_error
from tracedesk.platform.errors import StartupError
from tracedesk.platform.sealing import fingerprint_of
from tracedesk.platform.settings import Settings

OLDEST_POSTGRESQL = 16
QUIET_SECONDS = 3
_SERVERS_AT_WORK = f"""
SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = %s
AND (state <> 'idle' OR state_change > clock_timestamp() - interval '{QUIET_SECONDS} s') IS NOT FALSE
"""


class AnotherKey(StartupError):
    pass


def prepare_database(settings: Settings) -> None:
    """Safe when several servers start at once: one migrates while the others wait."""
    with as_owner(settings) as connection:
        upgrade(connection, settings)
        check_secret_key(connection, settings.secret_key)


@contextmanager
def as_owner(settings: Settings, *, alone: bool = True) -> Iterator[Connection]:
    """One transaction, as the schema's owner. `alone` keeps servers from starting, and from migrating, meanwhile."""
    try:
        with engine_for(settings.migration_url or settings.database_url).begin() as connection:
            if alone:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('tracedesk migrations'))")
            yield connection
    except (DBAPIError, psycopg.Error) as error:
        cause = driver_error(error)
        if isinstance(cause, psycopg.ProgrammingError) and cause.sqlstate is None:
            # libpq's own complaint would quote the password.
            raise StartupError("the database URL must look like postgresql://user:password@host/name") from None
        raise StartupError(f"cannot use the database: {' '.join(str(cause).splitlines()[0].split())}") from None


def driver_of(connection: Connection) -> psycopg.Connection[Any]:
    return cast(psycopg.Connection[Any], connection.connection.driver_connection)


def revision_of(connection: Connection) -> str | None:
    """None in a database that Tracedesk has never used."""
    return MigrationContext.configure(connection).get_current_revision()


def upgrade(connection: Connection, settings: Settings, revision: str | None = None) -> None:
    """To this release's schema, or to an earlier `revision`."""
    _check_server(connection)
    with engine_for(settings.database_url).connect() as as_server:
        _provide_app_role(connection, as_server.exec_driver_sql("SELECT current_user").scalar_one())
    config, current = alembic_config(connection), revision_of(connection)
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    for what, found in (("database", current), ("backup", revision)):
        if found is not None and found not in known:
            raise StartupError(
                f"the {what} is at schema {found}, from a newer Tracedesk or another program; "
                f"this release knows schemas up to {known[0]}, so install a newer one"
            )
    if current != (revision or known[0]):
        command.upgrade(config, revision or known[0])


def require_no_server(driver: psycopg.Connection[Any]) -> None:
    """A running one asks for work twice a second. Behind a pooler its connections can outlive it, but lie idle."""
    for _ in range(QUIET_SECONDS + 2):
        driver.execute("SELECT pg_stat_clear_snapshot()")
        if not driver.execute(_SERVERS_AT_WORK, [SERVERS_NAME]).fetchone():
            return
        time.sleep(1)
    raise StartupError("a Tracedesk server is using this database; stop every one first")


def engine_for(url: str) -> Engine:
    return create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(url, **OPTIONS),
        poolclass=NullPool,
        isolation_level="READ COMMITTED",
    )


def alembic_config(connection: Connection) -> AlembicCommandConfig:
    config = AlembicCommandConfig(connection.engine, "alembic_version", attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _check_server(connection: Connection) -> None:
    major = (connection.dialect.server_version_info or (0,))[0]
    if int(major) < OLDEST_POSTGRESQL:
        raise StartupError(f"the database runs PostgreSQL {major}; Tracedesk needs {OLDEST_POSTGRESQL} or newer")
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
    if encoding != "UTF8":
        raise StartupError(f"the database's encoding is {encoding}; Tracedesk needs UTF8")


def _provide_app_role(connection: Connection, login: str) -> None:
    """Requests run as a role that owns nothing, so that row-level security binds them."""
    role = connection.exec_driver_sql(
        "SELECT rolsuper OR rolbypassrls AS unbound,"
        " pg_has_role(%s, oid, 'SET') AND pg_has_role(%s, oid, 'USAGE') AS granted FROM pg_roles WHERE rolname = %s",
        (login, login, APP_ROLE),
    ).first()
    if role and role.unbound:
        raise StartupError(f"the database role {APP_ROLE} must not be SUPERUSER or BYPASSRLS")
    statements = [] if role else [f"CREATE ROLE {APP_ROLE} NOLOGIN"]
    if not (role and role.granted):
        grantee = connection.dialect.identifier_preparer.quote(login)
        statements.append(f"GRANT {APP_ROLE} TO {grantee} WITH INHERIT TRUE, SET TRUE")
    try:
        for statement in statements:
            connection.exec_driver_sql(statement)
    except DBAPIError:
        raise StartupError(
            f"the database user may not set up roles; have a superuser run once: {'; '.join(statements)};"
        ) from None


def check_secret_key(connection: Connection, secret_key: str) -> None:
    fingerprint = fingerprint_of(secret_key)
    connection.exec_driver_sql(
        "INSERT INTO installation (id, key_fingerprint, setup_nonce) VALUES (true, %s, gen_random_uuid())"
        " ON CONFLICT DO NOTHING",
        (fingerprint,),
    )
    if connection.exec_driver_sql("SELECT key_fingerprint FROM installation").scalar_one() != fingerprint:
        raise AnotherKey(
            "this database belongs to another secret key; set TRACEDESK_SECRET_KEY to the one that it was last "
            "served with or rotated to (secret.key in that server's data folder)"
        )
