"""The terms by which a trace is found: the words of its input and output, and facets such as its tags."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from tracedesk.platform.jsontext import MAX_JSON_DEPTH, as_text, parsed
from tracedesk.traces.media import MEDIA_PATH
from tracedesk.traces.steps import Step

MAX_WORD = 60

# Scripts written without spaces: Thai, Lao, Burmese, Khmer, kana and Han; and Hangul, which joins its particles.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
# The vowel signs of Indic scripts are no letters to `\w`, but they are part of the word.
_WORD = re.compile(f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff]){{1,{MAX_WORD}}}")
_ASCII_WORD = re.compile(f"[a-z0-9]{{1,{MAX_WORD}}}")
# Latin, Greek and Cyrillic accents, Hebrew points and Arabic vowel signs; not the marks that voice kana.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_STRUCTURAL_KEYS = ("role", "type", "tool_call_id", "finish_reason")


def facet(kind: str, value: str) -> str:
    """Hashed, so that any value makes a short term without spaces. No word starts with `#`."""
    return "#" + hashlib.blake2b(f"{kind}\0{value}".encode(), digest_size=10).hexdigest()


def words(text: str, *, for_query: bool = False) -> set[str]:
    """Folded for case and accents. Unspaced text gives its pairs of characters, and each character."""
    if text.isascii():
        return set(_ASCII_WORD.findall(text.lower()))
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    folded = unicodedata.normalize("NFC", bare).translate(_STROKED)
    found = set(_WORD.findall(folded))
    for run in _UNSPACED_RUN.findall(folded):
        found.update(run[i : i + 2] for i in range(len(run) - 1))
        if len(run) == 1 or not for_query:
            found.update(run)
    return found


def of_trace(steps: Iterable[Step], tags: list[str] | None, metadata: dict[str, Any] | None, text: Any) -> set[str]:
    facets = {("tag", tag) for tag in tags or ()}
    facets.update(_metadata_facets("metadata", metadata or {}))
    for step in steps:
        facets.update([("type", step.type), ("operation", step.name)])
        if step.model:
            facets.add(("model", step.model))
    return words("\n".join(texts_in(text))).union(facet(*pair) for pair in facets)


def texts_in(value: Any, depth: int = 0) -> Iterator[str]:
    """What a reader would see as text: no keys, roles or inline images."""
    value = parsed(value) if depth < MAX_JSON_DEPTH else value
    if isinstance(value, dict):
        is_chat = not value.keys().isdisjoint(("content", "tool_calls", "text", "url"))
        for key, inner in value.items():
            if not (is_chat and key in _STRUCTURAL_KEYS):
                yield from texts_in(inner, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from texts_in(inner, depth + 1)
    elif value is not None and not (isinstance(value, str) and value.startswith(("data:image/", MEDIA_PATH))):
        yield as_text(value)


def _metadata_facets(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _metadata_facets(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _metadata_facets(path, inner)
    else:
        yield path, as_text(value)
