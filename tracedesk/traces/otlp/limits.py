"""A small body can stand for a great deal. Each part is counted before anything is made of it."""

from typing import Any

import msgspec

from tracedesk.platform.errors import TooLarge
from tracedesk.platform.http.admission import MIB
from tracedesk.platform.jsontext import MAX_VALUES

MAX_SPANS, MAX_EVENTS = 100_000, 500_000
MAX_REPEATED = 256 * MIB


class Budget:
    def __init__(self) -> None:
        self._spans = self._events = self._values = self._repeated = 0

    def spend_spans(self, count: int, *stored_with_each: Any) -> None:
        self._spans += count
        self._repeated += count and count * len(msgspec.json.encode(stored_with_each))
        if self._spans > MAX_SPANS:
            raise TooLarge(f"a request takes at most {MAX_SPANS:,} spans")
        if self._repeated > MAX_REPEATED:
            raise TooLarge(f"each span keeps its resource, and these copies may take at most {MAX_REPEATED // MIB} MiB")

    def spend_events(self, count: int) -> None:
        self._events += count
        if self._events > MAX_EVENTS:
            raise TooLarge(f"a request takes at most {MAX_EVENTS:,} events and links")

    def spend_values(self, count: int) -> None:
        self._values += count
        if self._values > MAX_VALUES:
            raise TooLarge(f"a request takes at most {MAX_VALUES:,} values")
