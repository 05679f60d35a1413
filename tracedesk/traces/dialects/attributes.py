"""Taking values out of a span's attributes. A value of the wrong type is left where it is."""

from typing import Any

from tracedesk.platform.jsontext import loads, parsed
from tracedesk.traces.steps import Attributes

MAX_LABEL = 500  # characters; longer ones would not fit in an index
MAX_AMOUNT = 10**12  # tokens or cost of one span


def take_label(attributes: Attributes, *keys: str) -> str | None:
    """The first of `keys` that holds a name or an id. One that had to be cut also stays, whole."""
    for key in keys:
        value = attributes.get(key)
        if type(value) in (str, int) and (label := str(value)):
            if len(label) <= MAX_LABEL:
                del attributes[key]
            return label[:MAX_LABEL]
    return None


def take_amount(attributes: Attributes, *keys: str) -> float | None:
    for key in keys:
        if type(value := attributes.get(key)) in (int, float, str):
            try:
                amount = float(value)  # type: ignore[arg-type]
            except (ValueError, OverflowError):
                continue
            if 0 <= amount <= MAX_AMOUNT:
                del attributes[key]
                return amount
    return None


def take_count(attributes: Attributes, *keys: str) -> int | None:
    amount = take_amount(attributes, *keys)
    return None if amount is None else int(amount)


def take_json(attributes: Attributes, *keys: str) -> Any:
    for key in keys:
        if (value := attributes.pop(key, None)) is not None:
            return parsed(value)
    return None


def take_typed(attributes: Attributes, key: str, expected: type) -> Any:
    """A list or a dict, whether it was sent as one or spelled in JSON."""
    if key in attributes and isinstance(value := parsed(attributes[key]), expected):
        del attributes[key]
        return value
    return None


def take_tags(attributes: Attributes, key: str) -> list[str] | None:
    tags = take_typed(attributes, key, list) or [take_label(attributes, key)]
    return [str(tag) for tag in tags if tag not in (None, "")] or None


def take_flattened(attributes: Attributes, prefix: str) -> list[dict[str, Any]]:
    """`prefix.0.a = x, prefix.1.a = y` as `[{"a": x}, {"a": y}]`, in numeric order. Keys below stay dotted."""
    prefix += "."
    start = len(prefix)
    rows: dict[int, dict[str, Any]] = {}
    for key in [key for key in attributes if key.startswith(prefix)]:
        index, _, field = key[start:].partition(".")
        if field and len(index) < 10 and index.isdecimal():
            rows.setdefault(int(index), {})[field] = attributes.pop(key)
    return [rows[index] for index in sorted(rows)]


def without_prefix(fields: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in fields.items()}


def take_prefixed(attributes: Attributes, prefix: str) -> dict[str, Any]:
    """`prefix.a = x` as `{"a": x}`."""
    prefix += "."
    return {
        key[len(prefix) :]: unquoted(attributes.pop(key), scalars=False)
        for key in [k for k in attributes if k.startswith(prefix)]
    }


def parsed_copy(attributes: Attributes, key: str) -> dict[str, Any]:
    """An object to take values from. The attribute stays, for whatever else it holds."""
    value = parsed(attributes.get(key))
    return dict(value) if isinstance(value, dict) else {}


def unquoted(value: Any, *, scalars: bool = True) -> Any:
    """For libraries that write even a string as JSON. Without `scalars`, `12` stays text: it may be an id."""
    if type(value) is str and (scalars or value[:1] in ('"', "{", "[")):
        try:
            return loads(value.encode())
        except ValueError:
            pass
    return value
