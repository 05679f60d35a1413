"""Receiving a request's body, within limits of size and of time."""

import asyncio
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from typing import IO

from litestar.exceptions import InternalServerException

from tracedesk.platform.errors import Forbidden, Invalid, TimedOut, TooLarge, UnsupportedMedia
from tracedesk.platform.http.admission import MIB, Admission
from tracedesk.platform.http.parsing import HttpRequest

MAX_JSON_BODY = 10 * MIB
SLOWEST_BYTES_A_SECOND = 32 * 1024
RECHECK_AFTER_SECONDS = 0.1


class BodyReader:
    """Reads when a route asks, which may be after checks of its own, and only once if the route runs again.

    Gzip is inflated as it arrives. `limit` holds both on the wire and after inflating.
    """

    def __init__(self, request: HttpRequest, admission: Admission, limit: int) -> None:
        self._request, self._admission, self._limit = request, admission, limit
        self._body: bytes | None = None
        self._file: IO[bytes] | None = None
        self._admitted_at = time.monotonic()
        self._was_held_back = False

    async def __call__(self) -> bytes:
        if self._body is None:
            parts = []

            def keep(part: bytes) -> None:
                self._admission.hold(len(part))
                parts.append(part)

            await self._receive(keep)
            self._body = b"".join(parts)
        await self._admit_again()
        return self._body

    async def into_file(self) -> IO[bytes]:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            await self._receive(self._file.write)
            self._file.flush()
        await self._admit_again()
        return self._file

    async def _receive(self, keep: Callable[[bytes], object]) -> None:
        request, received = self._request, 0
        encoding = request.headers.get("content-encoding", "identity").strip().lower()
        if encoding not in ("identity", "gzip"):
            raise UnsupportedMedia(f"Content-Encoding `{encoding[:40]}` is not supported; send gzip or none")
        self._check_size(request.content_length or 0)
        gzip = _Inflater(self._limit) if encoding == "gzip" else None
        due = asyncio.get_running_loop().time() + request.app.state.settings.body_seconds
        try:
            async with asyncio.timeout_at(due) as deadline:
                async for chunk in request.stream():
                    self._check_size(received := received + len(chunk))
                    for part in gzip.inflate(chunk) if gzip else (chunk,):
                        keep(part)
                    if received > SLOWEST_BYTES_A_SECOND:
                        deadline.reschedule(due + received / SLOWEST_BYTES_A_SECOND)
        except TimeoutError:
            raise TimedOut("the body arrived too slowly") from None
        except InternalServerException:  # how Litestar reports a client that has gone
            raise Invalid("the connection closed before the body was complete") from None
        if gzip and received and not gzip.has_ended:
            raise Invalid("the body is not valid gzip: it stops short")
        self._was_held_back = time.monotonic() - self._admitted_at > RECHECK_AFTER_SECONDS

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(f"the body is larger than the limit of {self._limit // MIB} MiB")

    async def _admit_again(self) -> None:
        """A body held back must not carry a role past its removal. If the database fails here, the body is kept."""
        if not self._was_held_back:
            return
        request, before = self._request, self._request.scope["user"]
        await request.route_handler.authorize_connection(request)
        if not request.scope["user"].permissions >= before.permissions:
            raise Forbidden("your role changed while this request was under way")
        self._was_held_back = False


class _Inflater:
    def __init__(self, limit: int) -> None:
        self._member, self._limit, self._size = zlib.decompressobj(wbits=31), limit, 0

    @property
    def has_ended(self) -> bool:
        return self._member.eof

    def inflate(self, chunk: bytes) -> Iterator[bytes]:
        while chunk:
            if self._member.eof:  # several may follow each other
                self._member = zlib.decompressobj(wbits=31)
            try:
                part = self._member.decompress(chunk, MIB)
            except zlib.error as error:
                raise Invalid(f"the body is not valid gzip: {error}") from None
            self._size += len(part)
            if self._size > self._limit:
                raise TooLarge(f"the body inflates past the limit of {self._limit // MIB} MiB")
            yield part
            chunk = self._member.unused_data if self._member.eof else self._member.unconsumed_tail
