"""Responses, and the refusal that any exception amounts to."""

import errno
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
import psycopg
from litestar import Response
from litestar.datastructures import Cookie
from litestar.exceptions import HTTPException

from tracedesk.platform.database import driver_error
from tracedesk.platform.errors import Fault, NotFound, Refusal, Unavailable
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.platform.logs import facts, kind_of, log

T = TypeVar("T")

# The route families whose clients expect `{"error": {"message", "code"}}`.
NESTS_ITS_ERRORS = ("/v1/annotation-queues", "/v1/projects/")
# Their errors are OTLP's.
SPEAKS_OTLP = ("/v1/traces", "/api/public/otel/v1/traces")
# A database that is read-only is in the middle of a failover.
_MAY_PASS = (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction, MemoryError)
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE)
SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@dataclass(frozen=True)
class Reply(Generic[T]):
    """A JSON reply that sets cookies, or whose status is not its route's usual one."""

    body: T
    status: int = 200
    cookies: Sequence[Cookie] = ()


def respond(
    content: bytes | str,
    media_type: str,
    status: int = 200,
    *,
    headers: dict[str, str] | None = None,
    cookies: Sequence[Cookie] = (),
) -> Response[Any]:
    all_headers = SAFE_HEADERS | (headers or {})
    return Response(content, media_type=media_type, status_code=status, headers=all_headers, cookies=cookies)


def respond_json(reply: Reply[Any]) -> Response[Any]:
    return respond(msgspec.json.encode(reply.body), "application/json", reply.status, cookies=reply.cookies)


def no_content() -> Response[Any]:
    return respond(b"", "text/plain", 204)


def refuse_in_json(refusal: Refusal, path: str) -> Response[Any]:
    facts = {"code": refusal.code, **refusal.extra}
    nested = path.startswith(NESTS_ITS_ERRORS)
    body = {"error": {"message": refusal.message, **facts}} if nested else {"error": refusal.message, **facts}
    return respond(msgspec.json.encode(body), "application/json", refusal.status, headers=refusal.headers)


def as_refusal(request: HttpRequest, error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException) and error.status_code < 500:
        return _from_router(request, error)
    cause = driver_error(error)
    if isinstance(cause, psycopg.errors.QueryCanceled):
        return Unavailable("this took the database longer than its limit; narrow it, or try again later")
    if isinstance(cause, _MAY_PASS) or (isinstance(cause, OSError) and cause.errno in _OUT_OF_ROOM):
        log.warning("A request could not be served", extra=facts(error=kind_of(cause)))
        return Unavailable("the server or its database is busy, full or unreachable; try again shortly")
    log.error("A request failed", exc_info=error, extra=facts(cause=kind_of(cause)))
    return Fault("the server failed on this request; its log has the cause, under this reply's X-Request-Id")


def _from_router(request: HttpRequest, error: HTTPException) -> Refusal:
    path = request.scope["path"][:200]
    if error.status_code == 404:
        return NotFound(f"there is nothing at {path}")
    if error.status_code == 405:
        refusal = Refusal(f"{path} does not take {request.method}", code="METHOD_NOT_ALLOWED")
    else:
        refusal = Refusal(error.detail)
    refusal.status, refusal.headers = error.status_code, error.headers or {}
    return refusal
