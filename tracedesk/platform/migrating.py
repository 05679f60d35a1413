"""Brings a database to this release's schema, and checks that this server may use it."""

from pathlib import Path

import psycopg
from advanced_alchemy.alembic.commands import AlembicCommandConfig
from alembic import command
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from tracedesk.platform.database import APP_ROLE, driver_error
from tracedesk.platform.errors import StartupError
from tracedesk.platform.sealing import derived_key
from tracedesk.platform.settings import Settings

OLDEST_POSTGRESQL = 16


def prepare_database(settings: Settings) -> None:
    """Safe when several servers start at once: one migrates while the others wait."""
    try:
        with engine_for(settings.database_url).connect() as connection:
            login = connection.exec_driver_sql("SELECT current_user").scalar_one()
        with engine_for(settings.migration_url or settings.database_url).begin() as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('tracedesk migrations'))")
            _check_server(connection)
            _provide_app_role(connection, login)
            _upgrade(connection)
            _check_secret_key(connection, settings.secret_key)
    except (DBAPIError, psycopg.Error) as error:
        cause = driver_error(error)
        if isinstance(cause, psycopg.ProgrammingError) and cause.sqlstate is None:
            # libpq's own complaint would quote the password.
            raise StartupError("the database URL must look like postgresql://user:password@host/name") from None
        raise StartupError(f"cannot use the database: {' '.join(str(cause).splitlines()[0].split())}") from None


def engine_for(url: str) -> Engine:
    return create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(url, connect_timeout=10, client_encoding="UTF8"),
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


def _upgrade(connection: Connection) -> None:
    config = alembic_config(connection)
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise StartupError(f"the database is at schema {current}, from a newer Tracedesk or another program")
    if current != known[0]:
        command.upgrade(config, "head")


def _check_secret_key(connection: Connection, secret_key: str) -> None:
    fingerprint = derived_key(secret_key, "fingerprint").hex()
    connection.exec_driver_sql(
        "INSERT INTO installation (id, key_fingerprint, setup_nonce) VALUES (true, %s, gen_random_uuid())"
        " ON CONFLICT DO NOTHING",
        (fingerprint,),
    )
    if connection.exec_driver_sql("SELECT key_fingerprint FROM installation").scalar_one() != fingerprint:
        raise StartupError(
            "this database belongs to another secret key; set TRACEDESK_SECRET_KEY to the one it was first "
            "served with (secret.key in that server's data folder)"
        )
