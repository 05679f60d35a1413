"""The server's log: a line of JSON for each event, or plain text at a terminal.

An exception's own text can quote trace content or a secret, so only its kind and its place are ever written.
"""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

log = logging.getLogger("tracedesk")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    log.setLevel(logging.INFO)


def facts(**named: Any) -> dict[str, Any]:
    """For the `extra` of a line."""
    return {"facts": named}


def kind_of(error: BaseException) -> str:
    return f"{type(error).__name__} {getattr(error, 'sqlstate', None) or ''}".strip()


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        details = {"request_id": request_id.get(), **getattr(record, "facts", {})}
        if record.exc_info and (error := record.exc_info[1]):
            details |= {"error": kind_of(error), "stack": "".join(traceback.format_tb(error.__traceback__))}
        details = {name: value for name, value in details.items() if value is not None}
        # Other libraries may put what they were handling in a message's arguments, or on its later lines.
        message = record.getMessage() if record.name == log.name else str(record.msg).partition("\n")[0]
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if sys.stderr.isatty():
            return " ".join([time, record.levelname, message, *(f"{name}={value}" for name, value in details.items())])
        return json.dumps({"time": time, "level": record.levelname.lower(), "message": message, **details})
