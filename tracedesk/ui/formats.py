"""How values are written on a page."""

import re
from datetime import datetime
from typing import Any

import msgspec
from markupsafe import Markup

from tracedesk.scores.schemas import Score
from tracedesk.traces.media import MEDIA_ID, MEDIA_PATH
from tracedesk.traces.summarising import preview

_STORED_FILE = re.compile(MEDIA_PATH + MEDIA_ID)
_INLINE_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")


def when(moment: datetime) -> Markup:
    """A script rewrites it in the reader's time zone."""
    return Markup('<time datetime="{}">{}</time>').format(moment.isoformat(), f"{moment:%Y-%m-%d %H:%M} UTC")


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:.1f} s" if milliseconds < 120_000 else f"{milliseconds / 60_000:,.0f} min"


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.15g}"


def cost(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or amount == 0 else f"${amount:.6f}".rstrip("0").ljust(5, "0")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def score_value(score: Score) -> str:
    if score.value is None:
        return score.string_value or ""
    return ("yes" if score.value else "no") if score.data_type == "boolean" else number(score.value)


def decoded(value: Any) -> Any:
    """Stored JSON reaches a page unparsed, as it does the API."""
    return msgspec.json.decode(value) if isinstance(value, msgspec.Raw) else value


def gist(value: Any, length: int = 240) -> str:
    """The start of what a value says, on one line."""
    return preview(decoded(value), length) or ""


def is_stored_file(value: Any) -> bool:
    return isinstance(value, str) and _STORED_FILE.fullmatch(value) is not None


def is_inline_image(url: Any) -> bool:
    return isinstance(url, str) and _INLINE_IMAGE.match(url) is not None


def browser(user_agent: str | None) -> str:
    """Enough for someone to know their own session. Each browser also names those that it descends from."""
    agent = user_agent or ""
    names = {"Edg/": "Edge", "Firefox/": "Firefox", "Chrome/": "Chrome", "Safari/": "Safari"}
    systems = {"Android": "Android", "iPhone": "iPhone", "Windows": "Windows", "Mac OS": "macOS", "Linux": "Linux"}
    found = [next((name for mark, name in table.items() if mark in agent), None) for table in (names, systems)]
    return " on ".join(filter(None, found)) or agent[:40] or "Unknown"
