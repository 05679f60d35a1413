import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO, Unpack

from tracedesk.client.transport import Resource, TracedeskError
from tracedesk.client.types import Deletion, Imported, ImportOptions, Record, Trace, TraceFilter, TraceRow


class Traces(Resource):
    path = "traces"

    def list(self, *, limit: int | None = None, **filters: Unpack[TraceFilter]) -> Iterator[TraceRow]:
        """Newest first."""
        return self._rows("traces", limit=limit, **filters)

    def get(self, trace_id: str, *, content: bool = False) -> Trace:
        """`content` adds each observation's input, output and metadata."""
        return self._call(Trace, "GET", trace_id, expand="io" if content else None)

    def import_file(
        self,
        content: bytes | BinaryIO,
        *,
        on_progress: Callable[[int, int], None] | None = None,
        **options: Unpack[ImportOptions],
    ) -> Imported:
        """A CSV, Excel or JSON Lines file, open or as bytes.

        `on_progress` is told, now and then, the rows done and the rows in all.
        """
        if on_progress is None:
            return self._call(Imported, "POST", "import", body=content, **options)
        progress, finished = os.urandom(16).hex(), threading.Event()

        def watch() -> None:
            while not finished.wait(0.3):
                with suppress(TracedeskError):  # nothing is stored yet, or the import itself is about to say why
                    reached = self._transport.call("GET", "imports", progress)
                    on_progress(reached["done"], reached["total"])

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            return self._call(Imported, "POST", "import", body=content, progress=progress, **options)
        finally:
            finished.set()
            watcher.join()

    def delete(self, trace_id: str, *, confirm: str | None = None) -> Deletion:
        """A dry run unless `confirm` is the trace's id."""
        return self._call(Deletion, "DELETE", trace_id, confirm=confirm)

    def delete_matching(self, *, confirm: str | None = None, **filters: Unpack[TraceFilter]) -> Deletion:
        """A dry run unless `confirm` is the project's name."""
        return self._call(Deletion, "DELETE", confirm=confirm, **filters)


class Threads(Resource):
    path = "sessions"

    def list(self, *, user_id: str | None = None, limit: int | None = None) -> Iterator[Record]:
        """Most recently active first."""
        return self._rows("sessions", user_id=user_id, limit=limit)

    def get(self, session_id: str) -> Record:
        """Its totals, and all its `traces`, oldest first."""
        thread = self._call(Record, "GET", session_id)
        while cursor := thread.pop("next_cursor", None):
            more = self._call(Record, "GET", session_id, cursor=cursor)
            thread |= {"traces": thread["traces"] + more["traces"], "next_cursor": more.get("next_cursor")}
        return thread
