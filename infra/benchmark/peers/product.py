"""What the trials need of a product: how to run it, and the calls that do each job in its own API."""

import asyncio
import os
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import aiohttp
import msgspec
import psutil

from tests.support.servers import free_port

LAUNCHERS = Path(__file__).with_name("launchers")
REVIEWERS = 8
START_SECONDS = 300


class Product(ABC):
    name: str
    # Installed in an environment of its own. The first is the product.
    packages: tuple[str, ...] = ()
    health = "/health"
    # The tables whose rows show what it has committed.
    span_table: str | None = None
    score_table: str
    has_queues = True
    # Without claims, reviewers who share a queue would all get the same item.
    has_claims = True

    def __init__(self, http: aiohttp.ClientSession, cluster_url: str, cache: Path, scratch: Path) -> None:
        self.http, self.scratch = http, scratch
        self.database = self.name.lower().replace(" ", "")
        self.socket_folder = parse_qs(urlsplit(cluster_url).query)["host"][0]
        self.database_url = f"postgresql://tracedesk@/{self.database}?host={self.socket_folder}"
        self.programs = cache / self.database / "bin" if self.packages else Path(sys.executable).parent
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.headers: dict[str, str] = {}

    def install(self) -> None:
        if self.packages:
            subprocess.run(["uv", "venv", "-q", "--allow-existing", self.programs.parent], check=True)
            install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", self.programs / "python"]
            subprocess.run([*install, *self.packages], check=True, cwd=self.scratch)

    def spawn(self, program: str, *arguments: object) -> subprocess.Popen[bytes]:
        bare = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(self.scratch), "DO_NOT_TRACK": "1"}
        with (self.scratch / f"{self.database}.log").open("ab") as log:
            command = [self.programs / program, *map(str, arguments)]
            return subprocess.Popen(command, env=bare | self.settings(), cwd=self.scratch, stdout=log, stderr=log)

    async def start(self) -> float:
        """Returns the seconds until it answers."""
        began, self._server = time.perf_counter(), self.spawn(*self.command())
        while self._server.poll() is None and time.perf_counter() - began < START_SECONDS:
            with suppress(aiohttp.ClientError):
                async with self.http.get(self.url + self.health) as reply:
                    if reply.ok:
                        return time.perf_counter() - began
            await asyncio.sleep(0.03)
        raise RuntimeError(f"{self.name} did not start:\n{(self.scratch / f'{self.database}.log').read_text()[-3000:]}")

    def processes(self) -> list[psutil.Process]:
        if self._server.poll() is not None:
            return []
        parent = psutil.Process(self._server.pid)
        return [parent, *parent.children(recursive=True)]

    def kill(self) -> None:
        for process in (doomed := self.processes()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._server.wait()
        psutil.wait_procs(doomed, timeout=1)

    async def call(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Any:
        """Bytes are sent as protobuf, and anything else as JSON."""
        is_protobuf = isinstance(body, bytes)
        sent = self.headers | (headers or {})
        if body is not None:
            sent["Content-Type"] = "application/x-protobuf" if is_protobuf else "application/json"
        data = body if is_protobuf or body is None else msgspec.json.encode(body)
        async with self.http.request(method, self.url + path, data=data, headers=sent) as reply:
            content = await reply.read()
        if not reply.ok:
            raise RuntimeError(f"{self.name} answered {reply.status} to {path}: {content[:300]!r}")
        return None if is_protobuf else msgspec.json.decode(content)

    async def send(self, export: bytes) -> None:
        await self.call("POST", "/v1/traces", export)

    async def set_up(self) -> None:  # noqa: B027
        """Once it runs for the first time."""

    @abstractmethod
    def command(self) -> list[Any]: ...

    @abstractmethod
    def settings(self) -> dict[str, str]: ...

    @abstractmethod
    async def newest_traces(self) -> list[Any]: ...

    @abstractmethod
    async def spans_of(self, trace: str) -> list[Any]: ...

    @abstractmethod
    async def score(self, trace: str, who: int) -> None: ...

    async def new_queue(self, name: str) -> str:
        raise NotImplementedError

    async def add_items(self, queue: str, traces: list[str]) -> None:
        raise NotImplementedError

    async def review_next(self, queue: str, who: int) -> str | None:
        """Take an item, read its whole trace, give two answers and finish. Returns which it was, if any was left."""
        raise NotImplementedError
