"""How values are written on a page."""

import math
import re
from datetime import datetime
from typing import Any
from urllib.parse import quote

import msgspec
from markupsafe import Markup

from tracedesk.platform.jsontext import as_text
from tracedesk.platform.schemas import NAME_PATTERN
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.item_schemas import Review, ReviewAnswer
from tracedesk.queues.schemas import Queue
from tracedesk.scores.schemas import Score
from tracedesk.traces.media import MEDIA_ID, MEDIA_PATH
from tracedesk.traces.summarising import preview

_STORED_FILE = re.compile(MEDIA_PATH + MEDIA_ID)
_INLINE_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")


def when(moment: datetime, seconds: bool = False) -> Markup:
    """A script rewrites it in the reader's time zone."""
    tag = Markup('<time datetime="{}"{}>{}</time>')
    return tag.format(moment.isoformat(), " data-seconds" if seconds else "", f"{moment:%Y-%m-%d %H:%M} UTC")


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:.1f} s" if milliseconds < 120_000 else f"{milliseconds / 60_000:,.0f} min"


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.15g}"


def figure(value: float) -> str:
    """A statistic, to three digits."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"


def percent(share: float) -> str:
    """Never rounded to all or none."""
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def cost(amount: float) -> str:
    if amount >= 1 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.{max(6, 1 - math.floor(math.log10(amount)))}f}".rstrip("0").ljust(5, "0")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def score_value(score: Score | ReviewAnswer) -> str:
    if score.value is None:
        return score.string_value or ""
    return ("yes" if score.value else "no") if score.data_type == "boolean" else number(score.value)


def as_draft(review: Review) -> list[tuple[str, str]]:
    """A review as the fields of the desk's form."""
    fields = [("note", review.note), ("correction", review.correction and as_text(decoded(review.correction)))]
    for answer in review.answers:
        said = answer.string_values or [answer.string_value or "" if answer.value is None else number(answer.value)]
        fields += [(f"q-{answer.name}", one) for one in said] + [(f"q-{answer.name}-comment", answer.comment)]
        fields += [
            ("verdict", answer.verdict),
            ("label", answer.label),
            ("score", None if answer.value is None else said[0]),
        ]
    return [(name, value) for name, value in fields if value]


def queue_segment(queue: Queue | QueueRow) -> str:
    """Its name, unless that cannot stand in a path."""
    by_id = queue.id if isinstance(queue, Queue) else queue.public_id
    return quote(queue.name) if re.fullmatch(NAME_PATTERN, queue.name) else by_id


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
