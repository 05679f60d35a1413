"""Strict reading of query strings and of JSON."""

from dataclasses import dataclass
from functools import cache
from typing import Any, get_origin
from urllib.parse import parse_qsl

import msgspec
from litestar import Request

from tracedesk.platform import jsontext
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.explaining import explain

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
