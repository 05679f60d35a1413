"""Connections and transactions. SQL runs on psycopg directly; repositories share its transaction."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar, cast
from uuid import UUID

import msgspec
import psycopg
from advanced_alchemy.repository import SQLAlchemyAsyncRepository
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format, TransactionStatus
from psycopg.rows import AsyncRowFactory, class_row, scalar_row
from psycopg.types.json import set_json_dumps, set_json_loads
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession, create_async_engine

APP_ROLE = "tracedesk_app"
POOL_SIZE = 12
POOL_WAIT_SECONDS = 15
ATTEMPTS = 3
# Starts a statement whose best plan depends on its values, so that it is never prepared.
REPLAN = "/* replan */ "

# A plan prepared while a table was small is kept as the table grows, so it must not be a scan of the whole.
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL ROLE {APP_ROLE}; SET LOCAL enable_seqscan = off; "

T = TypeVar("T")
Repository = TypeVar("Repository", bound=SQLAlchemyAsyncRepository[Any])
Driver = psycopg.AsyncConnection[Any]


class Db:
    """One transaction, confined to a tenant. It takes a connection at its first statement.

    Every statement can use `%(project)s`, the tenant's project.
    """

    def __init__(self, database: "Database", org_id: str | None, project_id: str | None, *, atomic: bool) -> None:
        self.database = database
        self.org_id = org_id
        self.project_id = project_id
        self.commit_was_sent = False
        self._atomic = atomic
        self._connection: AsyncConnection | None = None
        self._driver: Driver | None = None
        self._session: AsyncSession | None = None

    async def execute(self, sql: str, /, **params: Any) -> int:
        """Returns the number of rows affected."""
        return (await self._cursor(scalar_row, sql, params)).rowcount

    async def all(self, row: type[T], sql: str, /, **params: Any) -> list[T]:
        return await (await self._cursor(class_row(row), sql, params)).fetchall()

    async def first(self, row: type[T], sql: str, /, **params: Any) -> T | None:
        return await (await self._cursor(class_row(row), sql, params)).fetchone()

    async def value(self, sql: str, /, **params: Any) -> Any:
        """The first column of the first row, or None."""
        return await (await self._cursor(scalar_row, sql, params)).fetchone()

    async def column(self, sql: str, /, **params: Any) -> list[Any]:
        return await (await self._cursor(scalar_row, sql, params)).fetchall()

    async def take_turns(self, subject: str, *, shared: bool = False) -> None:
        """Wait until no other transaction is working on `subject`, and keep it until this one ends.

        Those that say `shared` do not wait for each other.
        """
        lock = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        await self.execute(f"SELECT {lock}(hashtextextended(%(subject)s, 0))", subject=subject)

    async def repository(self, kind: type[Repository]) -> Repository:
        await self._open()
        self._session = self._session or AsyncSession(self._connection, expire_on_commit=False)
        fresh = {"populate_existing": True}  # a row read again under a lock must not come from memory
        return kind(session=self._session, auto_refresh=False, wrap_exceptions=False, execution_options=fresh)

    async def enter(self, org_id: str | None, project_id: str | None = None) -> None:
        """Carry on inside another tenant. For calls that create one, or that reach several."""
        if (org_id, project_id) != (self.org_id, self.project_id):
            driver = await self._open()
            self.org_id, self.project_id = org_id, project_id
            await driver.execute(self._confinement(), prepare=False)

    async def apart(self, work: Callable[["Db"], Awaitable[T]]) -> T:
        """In a transaction of its own, in the same tenant. For what goes on after this one has ended."""
        return await self.database.run(work, self.org_id, self.project_id)

    async def commit(self) -> None:
        """Commit and give the connection back. A later statement starts a new transaction."""
        if self._driver and self._atomic:
            driver = await self._open()
            if driver.info.transaction_status != TransactionStatus.INTRANS:
                # PostgreSQL would answer COMMIT with a silent rollback.
                raise psycopg.InternalError("the transaction had already failed")
            self.commit_was_sent = True
            await driver.commit()
        await self.close()

    async def close(self) -> None:
        """Roll back whatever is not committed."""
        connection, driver, session = self._connection, self._driver, self._session
        self._connection = self._driver = self._session = None
        if connection is None or driver is None:
            return
        try:
            if driver.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                await driver.rollback()
        finally:
            if driver.info.transaction_status != TransactionStatus.IDLE:
                await connection.invalidate()
            if session:
                await session.close()
            await connection.close()

    async def _cursor(self, rows: AsyncRowFactory[T], sql: str, params: dict[str, Any]) -> psycopg.AsyncCursor[T]:
        params["project"] = self.project_id
        cursor = (await self._open()).cursor(row_factory=rows, binary=True)
        return await cursor.execute(sql, params, prepare=False if sql.startswith(REPLAN) else None)

    async def _open(self) -> Driver:
        if self._driver is None:
            self._connection = await self.database.engine.connect()
            pooled = cast(Any, self._connection.sync_connection).connection
            self._driver = cast(Driver, pooled.driver_connection)
            if self._atomic:
                await self._driver.execute(_BEGIN + self._confinement(), prepare=False)
        elif self._session:
            await self._session.flush()
        return self._driver

    def _confinement(self) -> str:
        # SET LOCAL takes no parameters, but unlike set_config() it reaches the workers of a sharded database.
        org, project = (UUID(id).hex if id else "" for id in (self.org_id, self.project_id))
        return f"SET LOCAL tracedesk.org_id = '{org}'; SET LOCAL tracedesk.project_id = '{project}'"


class Database:
    def __init__(self, url: str) -> None:
        self.engine = create_async_engine(
            "postgresql+psycopg://",
            async_creator=lambda: _connect(url),
            isolation_level="AUTOCOMMIT",  # Db sends BEGIN itself, with the tenant, in one round trip
            pool_size=POOL_SIZE,
            max_overflow=0,
            pool_timeout=POOL_WAIT_SECONDS,
            pool_use_lifo=True,
            pool_reset_on_return=None,
            hide_parameters=True,
            use_native_hstore=False,
        )

    async def run(
        self,
        work: Callable[[Db], Awaitable[T]],
        org_id: str | None = None,
        project_id: str | None = None,
        *,
        atomic: bool = True,
    ) -> T:
        """Run `work` and commit. After a deadlock or a lost connection it runs again, if nothing was committed.

        `atomic=False` opens no transaction, and is only for working out who is calling.
        """
        attempts_left = ATTEMPTS
        while True:
            attempts_left -= 1
            db = Db(self, org_id, project_id, atomic=atomic)
            try:
                result = await work(db)
                await db.commit()
            except (psycopg.Error, DBAPIError) as error:
                cause = driver_error(error)
                disconnected = isinstance(cause, psycopg.OperationalError) and (
                    cause.sqlstate is None or cause.sqlstate.startswith(("08", "57P"))
                )
                if disconnected:
                    await self.engine.dispose()  # its idle connections are surely gone too
                passing = disconnected or isinstance(cause, psycopg.errors.DeadlockDetected)
                if db.commit_was_sent or not passing or not attempts_left:
                    raise
            else:
                return result
            finally:
                await db.close()

    async def close(self) -> None:
        await self.engine.dispose()


def driver_error(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error


class Batch:
    """Sends many rows in one statement, as one array per column. (Row-level security rules out COPY.)"""

    def __init__(self, **types: str) -> None:
        self._types = types
        self.columns = ", ".join(types)
        # A subquery hides the length of the first from the planner, which would otherwise plan each small batch anew.
        first, *others = map(self._array, types)
        self.rows = f"unnest({', '.join([f'(SELECT {first})', *others])}) AS batch({self.columns})"
        self.overwrite = ", ".join(f"{column} = excluded.{column}" for column in types)

    def of(self, rows: Sequence[Any]) -> dict[str, Any]:
        """The statement's parameters, from objects with an attribute for each column."""
        params = {}
        for column, type in self._types.items():
            values = [getattr(row, column) for row in rows]
            if type in ("json", "jsonb"):
                values = [None if value is None else msgspec.json.encode(value).decode() for value in values]
            params[column] = values
        return params

    def _array(self, column: str) -> str:
        type = self._types[column]
        if type in ("text", "uuid", "json", "jsonb"):
            return f"%({column})b::text[]::{type}[]"  # binary, so that nothing has to be escaped
        return f"%({column})t::{type}[]"


class _HexLoader(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> str:
        return data.hex()


class _VerbatimJsonLoader(Loader):
    """`json` columns go into replies unparsed; `jsonb` ones are decoded."""

    format = Format.BINARY

    def load(self, data: Buffer) -> msgspec.Raw:
        return msgspec.Raw(bytes(data))


async def _connect(url: str) -> Driver:
    driver = await psycopg.AsyncConnection.connect(url, autocommit=True, client_encoding="UTF8", connect_timeout=10)
    set_json_dumps(msgspec.json.encode, driver)
    set_json_loads(msgspec.json.decode, driver)
    driver.adapters.register_loader("uuid", _HexLoader)
    driver.adapters.register_loader("json", _VerbatimJsonLoader)
    await driver.execute("SET TIME ZONE 'UTC'; SET jit = off")
    return driver
