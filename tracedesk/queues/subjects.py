"""What items point at: whole, for one that is being reviewed, and in brief, for many."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from tracedesk.datasets.cases import cases_of_runs
from tracedesk.platform.database import Db
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import PageQuery
from tracedesk.queues.item_schemas import Item, Subject
from tracedesk.queues.targets import POINTERS, Pointer, newest_answer
from tracedesk.traces import reading, threads
from tracedesk.traces.messages import last_question_at, request_messages, response_messages
from tracedesk.traces.schemas import Turn
from tracedesk.traces.summarising import preview

TURNS_AT_ONCE = 100

_TURNS = f"SELECT {reading.TURN_COLUMNS} FROM traces t WHERE t.project_id = %(project)s"
_STEPS = f"""
SELECT o.trace_id, o.id AS observation_id, o.content -> 'input' AS input, o.content -> 'output' AS output
FROM {POINTERS.rows}
JOIN observations o ON o.project_id = %(project)s AND o.trace_id = batch.trace_id AND o.id = batch.observation_id
"""


class Exchange(Struct, kw_only=True):
    """What went in and what came out, and the trace that they are from."""

    trace_id: str | None = None
    observation_id: str | None = None
    input: Any = None
    output: Any = None
    expected_output: Any = None


async def subject_of(db: Db, item: Item, cursor: str | None = None) -> Subject:
    subject = Subject()
    if item.session_id:
        subject.thread = await threads.find_thread(db, item.session_id, PageQuery(limit=TURNS_AT_ONCE, cursor=cursor))
        for turn in subject.thread.traces if subject.thread else ():
            turn.after_queued = turn.arrived_at is not None and turn.arrived_at > item.added_at
        return subject
    if item.run_id and item.item_id:
        subject.case = next(iter((await cases_of_runs(db, [(item.run_id, item.item_id)])).values()), None)
    for trace_id in await traces_of(db, item):
        subject.trace = await reading.find_trace(db, trace_id, with_content=True)
    return subject


async def traces_of(db: Db, item: Item) -> list[str]:
    """Those that the item's reviewer may read."""
    if item.session_id:
        return await threads.trace_ids_of(db, item.session_id)
    sql = f"SELECT {newest_answer('batch')} FROM {POINTERS.rows}"
    trace_id = item.trace_id or await db.value(sql, **POINTERS.of([Pointer.to(item)]))
    return [trace_id] if trace_id else []


async def exchanges_of(db: Db, pointers: Sequence[Pointer], last_turn: str | None = None) -> list[Exchange]:
    """One for each pointer, empty where its target has not arrived. A thread ends at `last_turn`, if it has it."""
    found: dict[tuple[str | None, ...], Exchange] = {}
    if ids := [pointer.trace_id for pointer in pointers if pointer.trace_id and not pointer.observation_id]:
        for turn in await db.all(Turn, f"{_TURNS} AND t.id = ANY(%(ids)s::uuid[])", ids=ids):
            found[turn.id, None, None] = Exchange(trace_id=turn.id, input=turn.input, output=turn.output)
    if steps := [pointer for pointer in pointers if pointer.observation_id]:
        for step in await db.all(Exchange, _STEPS, **POINTERS.of(steps)):
            found[step.trace_id, step.observation_id, None] = step
    if ids := [pointer.session_id for pointer in pointers if pointer.session_id]:
        by_thread: dict[str | None, list[Turn]] = defaultdict(list)
        sql = f"{_TURNS} AND t.session_id = ANY(%(ids)s) AND {on_request('t.timestamp')} ORDER BY t.timestamp, t.id"
        for turn in await db.all(Turn, sql, ids=ids):
            if all(earlier.id != last_turn for earlier in by_thread[turn.session_id][-1:]):
                by_thread[turn.session_id].append(turn)
        found.update(((None, None, id), _transcript(turns)) for id, turns in by_thread.items())
    exchanges = [msgspec.structs.replace(found.get(tuple(p.scored.values()), Exchange())) for p in pointers]
    if pairs := [(pointer.run_id, pointer.case_id) for pointer in pointers if pointer.run_id and pointer.case_id]:
        cases = await cases_of_runs(db, pairs)
        for pointer, exchange in zip(pointers, exchanges, strict=True):
            if case := cases.get((pointer.run_id or "", pointer.case_id or "")):
                exchange.input, exchange.expected_output = case.input, case.expected_output
    return exchanges


async def previews_of(db: Db, items: Sequence[Item]) -> dict[str, str | None]:
    """By item, for those whose target has arrived."""
    traces = await reading.rows_by_id(db, [item.trace_id for item in items if item.trace_id])
    sessions = await threads.rows_by_id(db, [item.session_id for item in items if item.session_id])
    previews = {id: row.preview or row.name for id, row in traces.items()}
    previews |= {f"thread {id}": row.preview or id for id, row in sessions.items()}
    unanswered = [(item.run_id, item.item_id) for item in items if item.run_id and item.item_id and not item.trace_id]
    for (run_id, case_id), case in (await cases_of_runs(db, unanswered) if unanswered else {}).items():
        previews[f"{run_id} {case_id}"] = preview(msgspec.json.decode(case.input)) or case_id
    keys = (item.trace_id or f"{item.run_id or 'thread'} {item.item_id or item.session_id}" for item in items)
    return {item.id: previews.get(key) for item, key in zip(items, keys, strict=True)}


def _transcript(turns: list[Turn]) -> Exchange:
    """A thread as one chat. Its last answer is the output; what led to that is the input."""
    messages: list[Any] = []
    for turn in turns:
        asked, answered = (raw and msgspec.json.decode(raw) for raw in (turn.input, turn.output))
        if prompt := request_messages(asked):
            # A later prompt repeats the turns before it.
            messages += prompt if not messages else prompt[last_question_at(prompt) :][:1]
        elif asked is not None:
            messages.append({"role": "user", "content": asked})
        if answered is not None and turn is not turns[-1]:
            messages += response_messages(answered) or [{"role": "assistant", "content": answered}]
    return Exchange(trace_id=turns[-1].id, input=messages or None, output=turns[-1].output)
