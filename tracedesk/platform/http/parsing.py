"""Strict reading of paths, query strings and bodies."""

import asyncio
import gzip
import io
import time
import zlib
from dataclasses import dataclass
from functools import cache
from typing import Any, get_origin
from urllib.parse import parse_qsl

import msgspec
from litestar import Request
from litestar.exceptions import InternalServerException

from tracedesk.platform import jsontext
from tracedesk.platform.errors import Forbidden, Invalid, TimedOut, TooLarge, UnsupportedMedia
from tracedesk.platform.http.explaining import explain

MIB = 1024 * 1024
MAX_JSON_BODY = 10 * MIB
BODY_SECONDS = 30
SLOWEST_BYTES_A_SECOND = 32 * 1024
RECHECK_AFTER_SECONDS = 0.1

HttpRequest = Request[Any, Any, Any]


@dataclass(frozen=True)
class AtMost:
    """Annotates a body that may be an array: a longer one is refused before any element is read."""

    length: int
    message: str


def convert(value: Any, expected: Any, noun: str, *, strict: bool = True) -> Any:
    try:
        return msgspec.convert(value, expected, strict=strict)
    except msgspec.ValidationError as error:
        raise Invalid(explain(error, expected, noun)) from None


def parse_json_body(body: bytes, expected: Any) -> Any:
    try:
        value = jsontext.loads(body) if body.strip() else {}
    except ValueError as error:
        raise Invalid(f"the body is not valid JSON: {error}") from None
    for note in getattr(expected, "__metadata__", ()):
        if isinstance(note, AtMost) and isinstance(value, list) and len(value) > note.length:
            raise Invalid(note.message)
    return convert(value, expected, "field")


@cache
def _homes(*parts: type[msgspec.Struct]) -> dict[str, tuple[int, Any]]:
    """For each parameter: which part it belongs to, and whether it is a list or a dict."""
    return {
        field.encode_name: (position, get_origin(field.type))
        for position, part in enumerate(parts)
        for field in msgspec.structs.fields(part)
    }


def parse_query(query_string: bytes, *parts: type[msgspec.Struct], forgiving: bool = False) -> list[Any]:
    """One struct for each of `parts`. A list field may repeat, and a dict `metadata` is `metadata.<key>`.

    `forgiving` drops empty and unknown parameters, which forms and shared links add to a page's address.
    """
    homes = _homes(*parts)
    values: list[dict[str, Any]] = [{} for _ in parts]
    for name, value in parse_qsl(query_string.decode(errors="replace"), keep_blank_values=True):
        name, value = jsontext.storable(name), jsontext.storable(value)
        field, _, key = name.partition(".")
        position, shape = homes.get(field, (-1, None))
        known = position >= 0 and (bool(key) if shape is dict else name == field)
        if forgiving and not (known and value):
            continue
        if not known:
            raise Invalid(f"unknown query parameter `{name[:100]}`")
        if not value:
            raise Invalid(f"the query parameter `{name}` is empty")
        if shape is list:
            values[position].setdefault(field, []).append(value)
            continue
        holder = values[position].setdefault(field, {}) if key else values[position]
        if (key or field) in holder:
            raise Invalid(f"the query parameter `{name}` is given more than once")
        holder[key or field] = value
    return [convert(given, part, "query parameter", strict=False) for given, part in zip(values, parts, strict=True)]


async def _receive(request: HttpRequest, limit: int) -> bytes:
    """The body, inflated if it is gzip. `limit` holds both on the wire and after inflating."""
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip"):
        raise UnsupportedMedia(f"Content-Encoding `{encoding[:40]}` is not supported; send gzip or none")
    too_large = TooLarge(f"the body is larger than the limit of {limit // MIB} MiB")
    if (request.content_length or 0) > limit:
        raise too_large
    chunks, size = [], 0
    try:
        async with asyncio.timeout(BODY_SECONDS) as deadline:
            started = asyncio.get_running_loop().time()
            async for chunk in request.stream():
                size += len(chunk)
                if size > limit:
                    raise too_large
                chunks.append(chunk)
                deadline.reschedule(started + BODY_SECONDS + size / SLOWEST_BYTES_A_SECOND)
    except TimeoutError:
        raise TimedOut("the body arrived too slowly") from None
    except InternalServerException:  # how Litestar reports a client that has gone
        raise Invalid("the connection closed before the body was complete") from None
    body = b"".join(chunks)
    return await asyncio.to_thread(_inflate, body, limit) if encoding == "gzip" else body


class BodyReader:
    """Reads when a route asks, which may be after checks of its own, and only once if the route runs again."""

    def __init__(self, request: HttpRequest, limit: int) -> None:
        self._request, self._limit = request, limit
        self._body: bytes | None = None
        self._admitted_at = time.monotonic()

    async def __call__(self) -> bytes:
        if self._body is None:
            self._body = await _receive(self._request, self._limit)
            if time.monotonic() - self._admitted_at > RECHECK_AFTER_SECONDS:
                await self._admit_again()
        return self._body

    async def _admit_again(self) -> None:
        """A body held back must not carry a role past its removal."""
        request, before = self._request, self._request.scope["user"]
        await request.route_handler.authorize_connection(request)
        if not request.scope["user"].permissions >= before.permissions:
            raise Forbidden("your role changed while this request was under way")


def _inflate(body: bytes, limit: int) -> bytes:
    try:
        inflated = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Invalid(f"the body is not valid gzip: {error}") from None
    if len(inflated) > limit:
        raise TooLarge(f"the body inflates past the limit of {limit // MIB} MiB")
    return inflated
