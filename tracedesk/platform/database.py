"""Transactions. SQL runs on psycopg directly; repositories share its transaction."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from operator import itemgetter
from typing import Any, TypeVar
from uuid import UUID

import psycopg
from advanced_alchemy.repository import SQLAlchemyAsyncRepository
from psycopg.pq import TransactionStatus
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncSession

from tracedesk.platform.connections import Connection, Pool
from tracedesk.platform.pipeline import REPLAN, Pipeline
from tracedesk.platform.settings import Settings

APP_ROLE = "tracedesk_app"
ATTEMPTS = 3
PATIENCE = 20  # times the limit on a statement
# Set in each transaction, since behind a pooler the next one may have another connection.
# A plan prepared while a table was small is kept as the table grows, so it must not be a scan of the whole.
_CONFINE = f"""
SELECT set_config('role', '{APP_ROLE}', true), set_config('statement_timeout', %(timeout)s, true),
       set_config('tracedesk.org_id', %(org)s, true), set_config('tracedesk.project_id', %(project)s, true),
       set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
       set_config('idle_in_transaction_session_timeout', '2min', true)
"""
_IN_A_TRANSACTION = (TransactionStatus.INTRANS, TransactionStatus.INERROR)

T = TypeVar("T")
Repository = TypeVar("Repository", bound=SQLAlchemyAsyncRepository[Any])


class Db:
    """One transaction, confined to a tenant. It takes a connection at its first statement.

    Every statement can use `%(project)s`, the tenant's project.
    """

    def __init__(
        self, database: "Database", org_id: str | None, project_id: str | None, *, atomic: bool, patient: bool
    ) -> None:
        self.database = database
        self.org_id = org_id
        self.project_id = project_id
        self.commit_was_sent = False
        self._patient = patient
        self._atomic = atomic
        self._connection: Connection | None = None
        self._session: AsyncSession | None = None

    async def execute(self, sql: str, /, **params: Any) -> int:
        """Returns the number of rows affected."""
        return (await (await self._add(sql, params)).run()).command_tuples or 0

    async def defer(self, sql: str, /, **params: Any) -> None:
        """It runs just before the next statement, or the commit, in the same round trip. Its error is raised there."""
        pipeline = await self._add(sql, params)
        if self._session or not self._atomic:  # a repository's statements would overtake it
            await pipeline.run()

    async def all(self, row: type[T], sql: str, /, **params: Any) -> list[T]:
        pipeline = await self._add(sql, params)
        result = await pipeline.run()
        names = [(result.fname(column) or b"").decode() for column in range(result.nfields)]
        return pipeline.rows(result, lambda values: row(**dict(zip(names, values, strict=False))))

    async def first(self, row: type[T], sql: str, /, **params: Any) -> T | None:
        return next(iter(await self.all(row, sql, **params)), None)

    async def value(self, sql: str, /, **params: Any) -> Any:
        """The first column of the first row, or None."""
        return next(iter(await self.column(sql, **params)), None)

    async def column(self, sql: str, /, **params: Any) -> list[Any]:
        pipeline = await self._add(sql, params)
        return pipeline.rows(await pipeline.run(), itemgetter(0))

    async def take_turns(self, subject: str, *, shared: bool = False) -> None:
        """The next statement waits until no other transaction is working on `subject`, which is then this one's.

        Those that say `shared` do not wait for each other.
        """
        lock = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        await self.defer(f"SELECT {lock}(hashtextextended(%(subject)s, 0))", subject=subject)

    async def repository(self, kind: type[Repository]) -> Repository:
        connection = await self._open()
        if connection.pipeline.waiting:
            await connection.pipeline.run()
        self._session = self._session or AsyncSession(connection.for_repositories, expire_on_commit=False)
        fresh = {"populate_existing": True}  # a row read again under a lock must not come from memory
        return kind(session=self._session, auto_refresh=False, wrap_exceptions=False, execution_options=fresh)

    async def enter(self, org_id: str | None, project_id: str | None = None) -> None:
        """Carry on inside another tenant. For calls that create one, or that reach several."""
        if (org_id, project_id) != (self.org_id, self.project_id):
            connection = await self._open()
            self.org_id, self.project_id = org_id, project_id
            self._confine(connection)
            await connection.pipeline.run()

    async def apart(self, work: Callable[["Db"], Awaitable[T]]) -> T:
        """In a transaction of its own, in the same tenant. For what goes on after this one has ended."""
        return await self.database.run(work, self.org_id, self.project_id)

    async def commit(self) -> None:
        """Commit and give the connection back. A later statement starts a new transaction."""
        if self._connection and self._atomic:
            pipeline = await self._add("COMMIT", {})
            was_sent, self.commit_was_sent = self.commit_was_sent, True
            try:
                outcome = (await pipeline.run()).command_status
            except psycopg.errors.DeadlockDetected:  # in a deferred statement, so that COMMIT was never reached
                self.commit_was_sent = was_sent
                raise
            if outcome != b"COMMIT":
                raise psycopg.InternalError("the transaction had already failed")
        await self.close()

    async def close(self) -> None:
        """Roll back whatever is not committed."""
        connection, session = self._connection, self._session
        self._connection = self._session = None
        if connection is None:
            return
        connection.pipeline.waiting.clear()
        libpq = connection.driver.pgconn
        try:
            with suppress(psycopg.OperationalError, DBAPIError):  # a lost connection has rolled back already
                if libpq.transaction_status in _IN_A_TRANSACTION and not libpq.pipeline_status:
                    connection.pipeline.add(REPLAN + "ROLLBACK", {})
                    await connection.pipeline.run()
                if session:
                    await session.close()
        finally:
            await self.database.pool.give_back(connection)

    async def _add(self, sql: str, params: dict[str, Any]) -> Pipeline:
        params["project"] = self.project_id
        connection = await self._open()
        if (
            connection.is_to_shards
            and sql.removeprefix(REPLAN).lstrip().startswith("INSERT")
            and "RETURNING" not in sql
        ):
            sql += " RETURNING 1"  # or Citus would send the rows of a SELECT by COPY, which row-level security refuses
        connection.pipeline.add(sql, params)
        return connection.pipeline

    async def _open(self) -> Connection:
        if self._connection is None:
            self._connection = await self.database.pool.take(self.project_id or self.org_id)
            if self._atomic:
                self._connection.pipeline.add("BEGIN ISOLATION LEVEL READ COMMITTED", {})
                self._confine(self._connection)
        elif self._session:
            await self._session.flush()
        return self._connection

    def _confine(self, connection: Connection) -> None:
        tenant = {"org": self.org_id or "", "project": self.project_id or ""}
        seconds = self.database.settings.statement_seconds * (PATIENCE if self._patient else 1)
        connection.pipeline.add(_CONFINE, tenant | {"timeout": f"{seconds}s"})
        if connection.is_to_shards:  # only SET LOCAL reaches them, and it takes no parameters
            settings = [f"tracedesk.{kind}_id = '{id and UUID(id).hex}'" for kind, id in tenant.items()]
            for setting in (*settings, "enable_seqscan = off", "jit = off"):
                connection.pipeline.add(f"{REPLAN}SET LOCAL {setting}", {})
            # So that the coordinator's snapshots show this transaction, even if it writes only to a shard.
            connection.pipeline.add("SELECT pg_current_xact_id()", {})


class Database:
    def __init__(self, settings: Settings) -> None:
        self.pool = Pool(settings.database_url)
        self.settings = settings

    async def run(
        self,
        work: Callable[[Db], Awaitable[T]],
        org_id: str | None = None,
        project_id: str | None = None,
        *,
        atomic: bool = True,
        patient: bool = False,
    ) -> T:
        """Run `work` and commit. After a deadlock or a lost connection it runs again, if nothing was committed.

        `atomic=False` opens no transaction, and is only for working out who is calling.
        `patient` is for work that may reach a whole project, and cannot be narrowed.
        """
        attempts_left = ATTEMPTS
        while True:
            attempts_left -= 1
            db = Db(self, org_id, project_id, atomic=atomic, patient=patient)
            try:
                result = await (work(db) if atomic else self._in_time(work(db)))
                await db.commit()
            except (psycopg.Error, DBAPIError) as error:
                cause = driver_error(error)
                disconnected = isinstance(cause, psycopg.OperationalError) and (
                    cause.sqlstate is None or cause.sqlstate.startswith(("08", "57P"))
                )
                if disconnected:
                    await self.pool.close_idle()  # they are surely gone too
                passing = disconnected or isinstance(cause, psycopg.errors.DeadlockDetected)
                if db.commit_was_sent or not passing or not attempts_left:
                    raise
            else:
                return result
            finally:
                await db.close()

    async def close(self) -> None:
        await self.pool.close_idle()

    async def _in_time(self, work: Awaitable[T]) -> T:
        """Outside a transaction, PostgreSQL's own limit cannot be set safely behind a pooler."""
        try:
            async with asyncio.timeout(self.settings.statement_seconds):
                return await work
        except TimeoutError:
            raise psycopg.errors.QueryCanceled from None


def driver_error(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error
