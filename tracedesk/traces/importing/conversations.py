"""From a file's records to traces of one step each. The whole file is checked before any of it is stored."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import IO, Any

import msgspec

from tracedesk.platform.errors import Invalid, TooLarge
from tracedesk.platform.jsontext import as_text, parsed
from tracedesk.platform.models import now
from tracedesk.platform.spooling import Spool
from tracedesk.traces.dialects.attributes import MAX_LABEL
from tracedesk.traces.importing.columns import plain
from tracedesk.traces.importing.dates import TimeReader, joined
from tracedesk.traces.importing.files import Record, records_in
from tracedesk.traces.importing.schemas import ImportOptions
from tracedesk.traces.messages import as_messages
from tracedesk.traces.steps import TRACE_ID, Content, Step, TraceContext

MAX_ROWS = 500_000
PART = 1000
TRACE_NAME = "imported"


def read_conversations(file: IO[bytes], options: ImportOptions) -> Spool[Step]:
    records = Spool(islice(_one_to_a_target(records_in(file, options)), MAX_ROWS + 1), PART)
    if len(records) > MAX_ROWS:
        raise TooLarge(f"a file holds at most {MAX_ROWS:,} conversations; split it")
    if not records:
        raise Invalid("the file has no conversation in it")
    return Spool(_steps(records, TimeReader(map(_time_cell, records), options)), PART)


def _steps(records: Iterable[Record], times: TimeReader) -> Iterator[Step]:
    started, seen = now(), Counter[int]()
    for number, record in enumerate(records):
        time = times.read(*_time_cell(record))
        step = _step(record, time or started + timedelta(microseconds=number))
        step.trace_id = _trace_id(record, step, time, seen)
        step.id = hashlib.sha256(step.trace_id.encode()).hexdigest()[:16]
        yield step


def _one_to_a_target(records: Iterable[Record]) -> Iterator[Record]:
    """An export of reviews has a row for each, and so several for one item; or for one whose trace never came."""
    items: set[str] = set()
    for record in records:
        if "review_id" in record.values and (item := str(record.values.get("item_id") or "")):
            if item in items or (_value(record, "input") is None and _value(record, "output") is None):
                continue
            items.add(item)
        yield record


def _step(record: Record, time: datetime) -> Step:
    question: Any
    question, answer = parsed(_value(record, "input")), parsed(_value(record, "output"))
    used = set(record.fields.values())
    if instruction := _text(record, "instruction"):
        question = "\n\n".join(filter(None, (instruction, _text(record, "input"))))
    if _when(record) == (_text(record, "timestamp") or ""):
        used.discard(record.fields.get("time", ""))  # such as a latency
    if (history := _value(record, "messages")) is not None and question is None:
        question = as_messages(parsed(history))
        if not question:
            raise Invalid(
                f'{_place(record, "messages")}: this must be a JSON list such as [{{"role": "user", "content": "Hi"}}]'
            )
        if answer is None and question[-1]["role"] == "assistant":
            question, answer = question[:-1] or None, question[-1:]
    else:
        used.discard(record.fields.get("messages", ""))
    if question is None and answer is None:
        raise Invalid(f"{_place(record, 'input')}: the row has neither an input nor an output")
    if not _own_trace_id(record):
        used.discard(record.fields.get("id", ""))  # it stays findable, as metadata
    metadata: dict[str, Any] = {}
    for key, value in record.values.items():
        if key not in used and value not in (None, ""):
            inner = parsed(value) if plain(key) == "metadata" else None
            metadata |= inner if isinstance(inner, dict) else {key: value}
    context = TraceContext(
        user_id=_label(record, "user_id"), session_id=_label(record, "session_id"), metadata=metadata or None
    )
    return Step(
        trace_id="",
        id="",
        parent_id=None,
        name=TRACE_NAME,
        type="span",
        start_time=time,
        end_time=time,
        has_input=question is not None,
        has_output=answer is not None,
        context=context,
        content=Content(input=question, output=answer, metadata=metadata or None),
    )


def _trace_id(record: Record, step: Step, time: datetime | None, seen: Counter[int]) -> str:
    """A row is known by all that it says, so the same file adds nothing twice, and two files that each number
    their rows from 1 do not hide each other's. Only an id that is a trace id already is taken as it is;
    a UUID is often a question's, which two files answer differently."""
    if own := _own_trace_id(record):
        if seen[int(own, 16)]:
            raise Invalid(f"{_place(record, 'id')}: an earlier row has the same id")
        seen[int(own, 16)] += 1
        return own
    context, content = step.context, step.content
    metadata = {plain(key): as_text(value) for key, value in (context.metadata or {}).items()}
    said = [content.input, content.output, context.user_id, context.session_id, time, metadata]
    digest = hashlib.sha256(msgspec.json.encode(said, order="sorted")).hexdigest()
    seen[row := int(digest[:22], 16)] += 1  # two identical rows are two conversations
    return hashlib.sha256(f"{digest} {seen[row]}".encode()).hexdigest()[:32]


def _time_cell(record: Record) -> tuple[str, str]:
    return _place(record, "timestamp"), _when(record)


def _own_trace_id(record: Record) -> str | None:
    id = "" if record.values.get("observation_id") else (_text(record, "id") or "").lower()  # a step is not its trace
    return id if TRACE_ID.fullmatch(id) else None


def _when(record: Record) -> str:
    return joined(_text(record, "timestamp") or "", _text(record, "time") or "")


def _value(record: Record, field: str) -> Any:
    value = record.values.get(record.fields[field]) if field in record.fields else None
    value = value.strip() if isinstance(value, str) else value
    return None if value == "" else value


def _text(record: Record, field: str) -> str | None:
    value = _value(record, field)
    return None if value is None else as_text(value)


def _label(record: Record, field: str) -> str | None:
    label = _text(record, field)
    if label and len(label) > MAX_LABEL:
        raise Invalid(f"{_place(record, field)}: this is longer than {MAX_LABEL} characters")
    return label


def _place(record: Record, field: str) -> str:
    return f"{record.place}, column {record.fields[field]}" if field in record.fields else record.place
