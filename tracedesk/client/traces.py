from collections.abc import Iterator
from typing import Unpack

from tracedesk.client.transport import Resource
from tracedesk.client.types import Deletion, Trace, TraceFilter, TraceRow


class Traces(Resource):
    path = "traces"

    def list(self, *, limit: int | None = None, **filters: Unpack[TraceFilter]) -> Iterator[TraceRow]:
        """Newest first."""
        return self._rows("traces", limit=limit, **filters)

    def get(self, trace_id: str, *, content: bool = False) -> Trace:
        """`content` adds each observation's input, output and metadata."""
        return self._call(Trace, "GET", trace_id, expand="io" if content else None)

    def delete(self, trace_id: str, *, confirm: str | None = None) -> Deletion:
        """A dry run unless `confirm` is the trace's id."""
        return self._call(Deletion, "DELETE", trace_id, confirm=confirm)

    def delete_matching(self, *, confirm: str | None = None, **filters: Unpack[TraceFilter]) -> Deletion:
        """A dry run unless `confirm` is the project's name."""
        return self._call(Deletion, "DELETE", confirm=confirm, **filters)
