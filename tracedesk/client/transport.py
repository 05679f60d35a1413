"""Requests, replies and errors."""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar, cast
from urllib.parse import quote, urlencode

import urllib3

DEFAULT_URL = "http://127.0.0.1:4318"
PAGE_SIZE = 500

T = TypeVar("T")


class TracedeskError(Exception):
    """The call did not succeed. The message says why."""


class ApiError(TracedeskError):
    """The server refused. The message is its sentence, and `body` its whole reply."""

    def __init__(self, status: int, body: dict[str, Any]) -> None:
        super().__init__(body["error"])
        self.status = status
        self.code: str | None = body.get("code")
        self.body = body


def server_address(url: str | None) -> str:
    address = (url or os.environ.get("TRACEDESK_URL") or DEFAULT_URL).rstrip("/")
    if not address.startswith(("http://", "https://")):
        raise TracedeskError(f"the server's address must start with http:// or https://, unlike {address}")
    return address


def bearer(token: str | None, variable: str, what: str) -> dict[str, str]:
    token = (token or os.environ.get(variable, "")).strip()
    if not token:
        raise TracedeskError(f"set {variable} to {what}")
    if not (token.isascii() and token.isprintable()):
        raise TracedeskError("the key holds characters that no key has; copy it again")
    return {"Authorization": f"Bearer {token}"}


class Transport:
    def __init__(self, url: str | None, headers: dict[str, str], timeout: float = 120) -> None:
        self.url = server_address(url)
        self.headers = headers | {"User-Agent": "tracedesk-python"}
        self.last_cookie = ""
        self._timeout = timeout
        self._pool = urllib3.PoolManager(retries=False, maxsize=8)

    def call(self, method: str, *segments: str, body: Any = None, query: Mapping[str, Any] | None = None) -> Any:
        """`segments` make the path below /api/v1. Values of None are left out of `query`."""
        response = self._send(method, segments, body, query)
        self.last_cookie = response.headers.get("Set-Cookie", "").partition(";")[0]
        return self._read(response)

    def download(self, *segments: str, query: Mapping[str, Any]) -> Iterator[bytes]:
        """A refusal is raised at once; the file then comes a part at a time."""
        response = self._send("GET", segments, None, query, preload_content=False)
        if response.status != 200:
            self._read(response)

        def parts() -> Iterator[bytes]:
            try:
                yield from response.stream()
            except urllib3.exceptions.HTTPError as error:
                raise TracedeskError(f"the download was cut short: {error}") from error

        return parts()

    def _send(
        self, method: str, segments: Sequence[str], body: Any, query: Mapping[str, Any] | None, **options: Any
    ) -> urllib3.BaseHTTPResponse:
        if not all(segment.strip(".") for segment in segments):
            raise TracedeskError("a name or an id is empty")
        path = "/".join(quote(segment, safe="", errors="replace") for segment in segments)
        encoded_query = urlencode(list(_pairs(query or {})), errors="replace")
        is_file, headers = isinstance(body, bytes | io.IOBase), self.headers | {"Content-Type": "application/json"}
        if isinstance(body, io.IOBase) and body.seekable():  # so that one that is too large is refused at once
            start = body.tell()
            headers["Content-Length"] = str(body.seek(0, io.SEEK_END) - body.seek(start))
        try:
            payload = body if is_file or body is None else json.dumps(body, default=_text, allow_nan=False).encode()
        except ValueError:
            raise TracedeskError("a number must be finite") from None
        try:
            return self._pool.request(
                method,
                f"{self.url}/api/v1/{path}?{encoded_query}".removesuffix("?"),
                body=payload,
                timeout=urllib3.Timeout(connect=10, read=None if is_file else self._timeout),
                headers=headers,
                **options,
            )
        except urllib3.exceptions.HTTPError as error:
            raise TracedeskError(f"cannot reach Tracedesk at {self.url}: {error.__cause__ or error}") from error

    def rows(self, plural: str, *segments: str, query: Mapping[str, Any], limit: int | None) -> Iterator[Any]:
        """Up to `limit` rows of a listing, or all of them, fetched a page at a time."""
        cursor = None
        while limit is None or limit > 0:
            paging = {"limit": min(limit or PAGE_SIZE, PAGE_SIZE), "cursor": cursor}
            page = self.call("GET", *segments, query={**query, **paging})
            yield from page[plural]
            limit = limit and limit - len(page[plural])
            if not (cursor := page.get("next_cursor")):
                return

    def close(self) -> None:
        self._pool.clear()

    def _read(self, response: urllib3.BaseHTTPResponse) -> Any:
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if 200 <= response.status < 300 and reply is not None:
            return reply
        if not (isinstance(reply, dict) and "error" in reply):
            reply = {"error": f"{self.url} answered {response.status}, and not as Tracedesk does"}
        raise ApiError(response.status, reply)


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _pairs(query: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in given(**query).items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{key}", _text(one)) for key, one in value.items())
        else:
            values = value if isinstance(value, list | tuple) else [value]
            yield from ((name.removesuffix("_"), _text(one)) for one in values)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, datetime) else str(value)


class Resource:
    """The routes below one path."""

    path: str

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def _call(self, _reply: type[T], method: str, *segments: str, body: Any = None, **query: Any) -> T:
        return cast(T, self._transport.call(method, self.path, *segments, body=body, query=query))

    def _rows(self, plural: str, *segments: str, limit: int | None = None, **query: Any) -> Iterator[Any]:
        return self._transport.rows(plural, self.path, *segments, query=query, limit=limit)
