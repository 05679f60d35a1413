"""Several statements in one round trip, through psycopg's binding of libpq.

A short request spends most of its time in going back and forth to the database. psycopg's own pipeline still wakes
the database for each statement, and forgets what it has prepared at every rollback.
"""

import asyncio
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus, Format
from psycopg.pq.abc import PGresult

# Starts a statement whose best plan depends on its values, so that it is never prepared.
REPLAN = "/* replan */ "
MOST_PREPARED = 300

T = TypeVar("T")
_Signature = tuple[bytes, tuple[int, ...]]
_PLACEHOLDER = re.compile(r"%(?:%|\((\w+)\)([sbt]))")


class Pipeline:
    def __init__(self, driver: psycopg.AsyncConnection[Any], *, prepares: bool) -> None:
        self._libpq, self._values, self._prepares = driver.pgconn, Transformer(driver), prepares
        self._prepared: dict[_Signature, bytes] = {}
        self._names = (b"s%d" % number for number in itertools.count())
        self.largest_value = 0
        self.waiting: list[tuple[_Signature, Any, Any, bool]] = []

    def add(self, sql: str, params: Mapping[str, Any]) -> None:
        text, names, formats = _numbered(sql)
        dumped = self._values.dump_sequence([params[name] for name in names], formats)
        self.largest_value = max(self.largest_value, max(map(len, filter(None, dumped)), default=0))
        keep = self._prepares and not sql.startswith(REPLAN)
        self.waiting.append(((text, self._values.types or ()), dumped, self._values.formats, keep))

    async def run(self) -> PGresult:
        """All that was added. Returns the last result, or raises the first error."""
        results = []
        for preparing in await self._send():
            results.append(result := await self._next_result())
            if result.status == ExecStatus.FATAL_ERROR and result.error_field(ord("V")) != b"ERROR":
                raise psycopg.OperationalError("the connection was lost") from error_from_result(result)
            if preparing and result.status == ExecStatus.COMMAND_OK:
                self._prepared[preparing[0]] = preparing[1]
        await self._next_result()  # the end of the pipeline
        self._libpq.exit_pipeline_mode()
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise error_from_result(result)
        return results[-1]

    def rows(self, result: PGresult, make: Callable[[Sequence[Any]], T]) -> list[T]:
        self._values.set_pgresult(result)
        try:
            return self._values.load_rows(0, result.ntuples, make)
        finally:
            self._values.set_pgresult(None)

    async def _send(self) -> list[tuple[_Signature, bytes] | None]:
        """Returns, for each result to come, what it is the preparing of."""
        libpq, waiting, self.waiting = self._libpq, self.waiting, []
        expected: list[tuple[_Signature, bytes] | None] = []
        libpq.enter_pipeline_mode()
        if len(self._prepared) > MOST_PREPARED:
            for name in self._prepared.values():
                libpq.send_close_prepared(name)
                expected.append(None)
            self._prepared.clear()
        for signature, values, formats, keep in waiting:
            text, types = signature
            if not keep:
                libpq.send_query_params(text, values, types, formats, Format.BINARY)
            else:
                if not (name := self._prepared.get(signature, b"")):
                    libpq.send_prepare(name := next(self._names), text, types)
                    expected.append((signature, name))
                libpq.send_query_prepared(name, values, formats, Format.BINARY)
            expected.append(None)
        libpq.pipeline_sync()
        while libpq.flush():
            await self._ready(or_writable=True)
        return expected

    async def _next_result(self) -> PGresult:
        for _ in range(2):  # a None parts one statement's result from the next
            while self._libpq.is_busy():
                await self._ready()
            if (result := self._libpq.get_result()) is not None:
                return result
        raise psycopg.OperationalError("the connection was lost")

    async def _ready(self, *, or_writable: bool = False) -> None:
        loop, socket = asyncio.get_running_loop(), self._libpq.socket
        ready = loop.create_future()

        def wake() -> None:
            if not ready.done():
                ready.set_result(None)

        loop.add_reader(socket, wake)
        if or_writable:
            loop.add_writer(socket, wake)
        try:
            await ready
        finally:
            loop.remove_reader(socket)
            if or_writable:
                loop.remove_writer(socket)
        self._libpq.consume_input()


@lru_cache(maxsize=2000)
def _numbered(sql: str) -> tuple[bytes, list[str], list[PyFormat]]:
    """With `$1` for `%(name)s`, and each parameter's name and format."""
    formats: dict[str, PyFormat] = {}

    def number(found: re.Match[str]) -> str:
        if not found[1]:
            return "%"
        formats.setdefault(found[1], PyFormat(found[2]))
        return f"${list(formats).index(found[1]) + 1}"

    return _PLACEHOLDER.sub(number, sql).encode(), list(formats), list(formats.values())
