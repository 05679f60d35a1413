"""What commands print for people. Every value may be hostile text, so none can move the cursor."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

LONGEST_CELL = 80

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(line: str) -> None:
    print(printable(line))


def when(timestamp: str | None) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}" if timestamp else ""


def cell(field: str, value: Any) -> Any:
    if field.endswith(("_at", "_seen")) or field == "until":
        return when(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and field not in ("min", "max", "input", "output", "cached_input"):
        value = f"{value:.4g}" if abs(value) < 1000 else round(value)
    is_words = isinstance(value, list) and all(isinstance(one, str) for one in value)
    text = printable(", ".join(value) if is_words else value)
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], empty: str) -> None:
    """Columns are never cut, since ids get copied from them."""
    from rich.cells import cell_len

    lines = [[heading.upper() for heading in headings], *([printable(cell) for cell in row] for row in rows)]
    if len(lines) == 1:
        print(empty, file=sys.stderr)
        return
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print("  ".join(padded).rstrip())


def fields(record: Mapping[str, Any]) -> None:
    width = max(map(len, record), default=0)
    for name, value in record.items():
        print(f"{name:<{width}}  {printable(value)}")


def deletion(reply: Mapping[str, Any]) -> None:
    counts = reply["would_delete"] if reply["dry_run"] else reply["deleted"]
    listed = ", ".join(f"{kind.replace('_', ' ')}: {count:,}" for kind, count in counts.items())
    if reply["dry_run"]:
        import shlex

        say(f"Dry run. This would delete {listed}. To go ahead, add --confirm {shlex.quote(reply['confirm'])}")
    else:
        say(f"{'Deleting, in the background,' if 'continuing' in reply else 'Deleted'} {listed}.")
