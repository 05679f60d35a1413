"""How much of one worker a tenant may take up. Past that it is told to try again, as exporters do by themselves."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self, TypeVar

from tracedesk.platform.errors import Busy, Unavailable

MIB = 1024 * 1024
TENANTS_REQUESTS, WORKERS_REQUESTS = 200, 2000
# Of request bodies in memory. A tenant's only body is always let in, and so is anyone's small one.
TENANTS_BYTES, WORKERS_BYTES, SMALL_BODY = 64 * MIB, 192 * MIB, MIB

T = TypeVar("T")


@dataclass(slots=True)
class _Load:
    requests: int = 0
    size: int = 0
    computing: asyncio.Lock = field(default_factory=asyncio.Lock)
    storing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Gate:
    def __init__(self) -> None:
        self.whole = _Load()
        self.tenants: dict[str, _Load] = {}


class Admission:
    """One request's place, from when it is let in until its reply begins."""

    def __init__(self, gate: Gate, tenant: str) -> None:
        self._gate, self._tenant, self._size = gate, tenant, 0
        self._own = gate.tenants.get(tenant) or _Load()

    def __enter__(self) -> Self:
        if self._own.requests >= TENANTS_REQUESTS:
            raise Busy(f"you have {TENANTS_REQUESTS} requests under way already; try again shortly")
        if self._gate.whole.requests >= WORKERS_REQUESTS:
            raise Unavailable("the server has too many requests under way; try again shortly")
        self._gate.tenants[self._tenant] = self._own
        self._add(1, 0)
        return self

    def __exit__(self, *_: object) -> None:
        self._add(-1, -self._size)
        if not self._own.requests:
            del self._gate.tenants[self._tenant]

    def hold(self, size: int) -> None:
        """That many more bytes of its body."""
        if self._own.size > self._size and self._own.size + size > TENANTS_BYTES:
            raise Busy(f"your requests under way hold {TENANTS_BYTES // MIB} MiB already; try again shortly")
        if self._size + size > SMALL_BODY and self._gate.whole.size + size > WORKERS_BYTES:
            raise Unavailable("the server holds too many large requests; try again shortly")
        self._add(0, size)

    async def compute(self, work: Callable[[], T]) -> T:
        """Off the event loop. A tenant has one thread at a time: more would only take the interpreter from others."""
        async with self._own.computing:
            return await asyncio.to_thread(work)

    def turn_to_store(self) -> asyncio.Lock:
        """For a large write. One at a time keeps up with that thread, and leaves the database's cores to others."""
        return self._own.storing

    def _add(self, requests: int, size: int) -> None:
        self._size += size
        for load in (self._own, self._gate.whole):
            load.requests, load.size = load.requests + requests, load.size + size
