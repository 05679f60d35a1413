"""Files that are streamed, a part at a time."""

import csv
import io
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

import msgspec
from litestar import Response
from litestar.response import Stream

from tracedesk.platform.http.replies import SAFE_HEADERS
from tracedesk.platform.jsontext import as_text
from tracedesk.platform.schemas import Input

Format = Literal["csv", "jsonl"]

_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson"}
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_encoder = msgspec.json.Encoder()


class FormatQuery(Input, kw_only=True):
    format: Format = "jsonl"


def download(name: str, format: Format, parts: AsyncIterator[bytes]) -> Response[Any]:
    """`parts` runs after the request's transaction has ended. If it fails, the reply is cut short, not ended."""
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}.{format}"
    return Stream(parts, media_type=_MEDIA_TYPES[format], headers=SAFE_HEADERS | {"Content-Disposition": disposition})


def json_lines(records: Iterable[Any]) -> bytes:
    return _encoder.encode_lines(records)


def csv_heading(columns: Sequence[str]) -> bytes:
    """Without the byte-order mark, Excel would not read it as Unicode."""
    return "\ufeff".encode() + csv_rows([columns])


def csv_rows(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> str:
    """Text that a spreadsheet would run gets a leading quote."""
    if isinstance(value, msgspec.Raw):
        value = msgspec.json.decode(value)
    if value is None:
        return ""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_STARTS_A_FORMULA) else value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return as_text(msgspec.to_builtins(value) if isinstance(value, datetime) else value)
