"""A worker's connections to the database, shared so that no one tenant can take them all."""

import asyncio
from dataclasses import dataclass
from typing import Any, cast
from weakref import WeakValueDictionary

import msgspec
import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format, TransactionStatus
from psycopg.types.json import set_json_dumps, set_json_loads
from sqlalchemy import NullPool
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from tracedesk.platform.errors import Busy, Unavailable
from tracedesk.platform.pipeline import Pipeline

POOL_SIZE = 12
TENANTS_SHARE = 8
WAIT_SECONDS = 15
LARGEST_BUFFER_KEPT = 8 * 2**20  # libpq never shrinks the buffer of a connection
SERVERS_NAME = "tracedesk server"
OPTIONS: dict[str, Any] = {
    "client_encoding": "UTF8",
    "prepare_threshold": None,
    "connect_timeout": 10,
    # A database that vanishes without a word is given up on within half a minute.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}

Driver = psycopg.AsyncConnection[Any]
_GREETING = """
SELECT pg_backend_pid(), current_setting('citus.propagate_set_commands', true) = 'local',
       set_config('TimeZone', 'UTC', false)
"""


@dataclass(slots=True)
class Connection:
    driver: Driver
    pipeline: Pipeline
    is_to_shards: bool
    for_repositories: AsyncConnection
    share: asyncio.Semaphore | None = None


class Pool:
    def __init__(self, url: str) -> None:
        self._engine = create_async_engine(
            "postgresql+psycopg://",
            async_creator=lambda: _connect(url),
            isolation_level="AUTOCOMMIT",  # Db sends BEGIN itself
            poolclass=NullPool,
            pool_reset_on_return=None,
            hide_parameters=True,
            use_native_hstore=False,
        )
        self._idle: list[Connection] = []
        self._places = asyncio.Semaphore(POOL_SIZE)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def take(self, tenant: str | None) -> Connection:
        share = self._shares.setdefault(tenant, asyncio.Semaphore(TENANTS_SHARE)) if tenant else None
        if share and not await _acquired(share):
            raise Busy("this project has too many slow requests under way; try again shortly")
        has_place = False
        try:
            if not (has_place := await _acquired(self._places)):
                raise Unavailable("the database is busy; try again shortly")
            connection = self._idle.pop() if self._idle else await self._open()
        except BaseException:
            if has_place:
                self._places.release()
            if share:
                share.release()
            raise
        connection.share = share
        return connection

    async def give_back(self, connection: Connection) -> None:
        self._places.release()
        if connection.share:
            connection.share.release()
        connection.share = None
        libpq = connection.driver.pgconn
        is_sound = libpq.transaction_status == TransactionStatus.IDLE and not libpq.pipeline_status
        is_small = connection.pipeline.largest_value < LARGEST_BUFFER_KEPT
        if is_sound and is_small and not connection.for_repositories.invalidated:
            self._idle.append(connection)
        else:
            await _discard(connection)

    async def close_idle(self) -> None:
        while self._idle:
            await _discard(self._idle.pop())

    async def _open(self) -> Connection:
        try:
            connection = await self._engine.connect()
        except DBAPIError as error:
            raise error.orig or error from None
        driver: Driver = cast(Any, connection.sync_connection).connection.driver_connection
        [(process_id, is_to_shards, _)] = await (await driver.execute(_GREETING)).fetchall()
        # A pooler announces a process id of its own. Behind one, what was prepared may be on another connection.
        pipeline = Pipeline(driver, prepares=process_id == driver.info.backend_pid)
        return Connection(driver, pipeline, bool(is_to_shards), connection)


async def _acquired(semaphore: asyncio.Semaphore) -> bool:
    if not semaphore.locked():
        return await semaphore.acquire()
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            return await semaphore.acquire()
    except TimeoutError:
        return False


async def _discard(connection: Connection) -> None:
    await connection.for_repositories.invalidate()
    await connection.for_repositories.close()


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
    driver = await psycopg.AsyncConnection.connect(url, autocommit=True, application_name=SERVERS_NAME, **OPTIONS)
    set_json_dumps(msgspec.json.encode, driver)
    set_json_loads(msgspec.json.decode, driver)
    driver.adapters.register_loader("uuid", _HexLoader)
    driver.adapters.register_loader("json", _VerbatimJsonLoader)
    return driver
