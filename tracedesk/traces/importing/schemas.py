from typing import Literal

from tracedesk.platform.schemas import Id, Input, Label, Output


class ImportOptions(Input, kw_only=True):
    """`column.input=Ticket text` names the column for a field. `progress` is an id to ask about meanwhile."""

    column: dict[str, str] = {}
    dates: Literal["day-first", "month-first"] | None = None
    timezone: Label = "UTC"
    encoding: Label | None = None
    sheet: Label | None = None
    queue: str | None = None
    progress: Id | None = None


class Imported(Output):
    imported: int
    existing: int
    queued: int | None = None


class Progress(Output):
    done: int
    total: int
