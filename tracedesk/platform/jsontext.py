"""JSON and text from outside, in a form that PostgreSQL can store."""

import re
from typing import Any

import msgspec

MAX_JSON_DEPTH = 100
MAX_VALUES = 5_000_000
REPLACEMENT = "\ufffd"

_SUSPECT_ESCAPE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_ESCAPE = re.compile(
    rb"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<unstorable>u0000|ud[89a-f][0-9a-f]{2}))", re.I
)


def storable(text: str) -> str:
    return text.replace("\0", REPLACEMENT)


def loads(data: bytes) -> Any:
    """Decode JSON, with U+FFFD for each NUL and each half of a surrogate pair. Raises `ValueError`."""
    if _SUSPECT_ESCAPE.search(data):
        data = _ESCAPE.sub(lambda match: b"\\ufffd" if match["unstorable"] else match[0], data)
    if len(data) > MAX_VALUES and _values_in(data) > MAX_VALUES and _values_in(_STRING.sub(b"", data)) > MAX_VALUES:
        raise ValueError(f"it holds more than {MAX_VALUES:,} values")
    try:
        value = msgspec.json.decode(data)
        too_deep = data.count(b"[") + data.count(b"{") > MAX_JSON_DEPTH and _is_too_deep(value)
    except RecursionError:
        too_deep = True
    if too_deep:
        raise ValueError(f"it is nested more than {MAX_JSON_DEPTH} levels deep")
    return value


def parsed(value: Any) -> Any:
    """The object or array that a string spells out; anything else as it is."""
    if type(value) is str and value.lstrip()[:1] in ("{", "["):
        try:
            return loads(value.encode())
        except ValueError:
            pass
    return value


def dumps(value: Any, *, indent: int = 0) -> str:
    encoded = msgspec.json.encode(value)
    return (msgspec.json.format(encoded, indent=indent) if indent else encoded).decode()


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value)


def _values_in(data: bytes) -> int:
    """At most, since these can also stand inside a string."""
    return sum(map(data.count, (b",", b"[", b"{")))


def _is_too_deep(value: Any) -> bool:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return False
    return True
