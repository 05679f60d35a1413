"""What each type of queue points at, and how traces and scores lead to its targets."""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from tracedesk.platform.batches import Batch
from tracedesk.queues.item_schemas import Item
from tracedesk.queues.schemas import Target, TargetType

_IS_ID = "~ '^[0-9a-f]{32}$'"


class Pointer(Struct, kw_only=True):
    """A target, as an item stores it."""

    trace_id: str | None = None
    observation_id: str | None = None
    session_id: str | None = None
    run_id: str | None = None
    case_id: str | None = None

    @classmethod
    def to(cls, target: Target | Item) -> "Pointer":
        same = {name: getattr(target, name) for name in ("trace_id", "observation_id", "session_id", "run_id")}
        return cls(**same, case_id=target.item_id)

    @property
    def identity(self) -> tuple[str | None, ...]:
        return (self.run_id, self.case_id) if self.run_id else (self.trace_id, self.observation_id, self.session_id)

    @property
    def scored(self) -> dict[str, Any]:
        """Where its scores go."""
        return {"trace_id": self.trace_id, "observation_id": self.observation_id, "session_id": self.session_id}


POINTER_TYPES = {
    "trace_id": "uuid",
    "observation_id": "text",
    "session_id": "text",
    "run_id": "uuid",
    "case_id": "uuid",
}
POINTERS = Batch(**POINTER_TYPES)


def _columns(**given: str) -> str:
    return ", ".join(f"({given.get(name, 'NULL')})::{type} AS {name}" for name, type in POINTER_TYPES.items())


@dataclass(frozen=True)
class Kind:
    """`t` is a trace, `s` a score on it or on a thread, `m` a pointer and `i` an item."""

    shape: str
    identity: str
    same_target: str
    of_trace: str
    trace_has_one: str
    of_score: str
    score_has_one: str

    @property
    def item_of_m(self) -> str:
        return f"queue_items i WHERE i.project_id = %(project)s AND i.queue_id = %(queue)s AND {self.same_target}"


_CASE = _columns(trace_id="t.id", run_id="t.run_id", case_id="t.item_id")
_ANSWERS_A_CASE = f"t.run_id {_IS_ID} AND t.item_id {_IS_ID}"
KINDS: dict[TargetType, Kind] = {
    "trace": Kind(
        shape="a `trace_id`",
        identity="trace_id, observation_id",
        same_target="i.trace_id = m.trace_id AND i.observation_id IS NOT DISTINCT FROM m.observation_id",
        of_trace=_columns(trace_id="t.id"),
        trace_has_one="true",
        of_score=_columns(trace_id="s.trace_id", observation_id="s.observation_id"),
        score_has_one="s.trace_id IS NOT NULL",
    ),
    "thread": Kind(
        shape="a `session_id`",
        identity="session_id",
        same_target="i.session_id = m.session_id",
        of_trace=_columns(session_id="t.session_id"),
        trace_has_one="t.session_id IS NOT NULL",
        of_score=_columns(session_id="coalesce(s.session_id, t.session_id)"),
        score_has_one="coalesce(s.session_id, t.session_id) IS NOT NULL",
    ),
    "experiment_item": Kind(
        shape="a `run_id` and an `item_id`",
        identity="run_id, case_id",
        same_target="i.run_id = m.run_id AND i.case_id = m.case_id",
        of_trace=_CASE,
        trace_has_one=_ANSWERS_A_CASE,
        of_score=_CASE,
        score_has_one=_ANSWERS_A_CASE,
    ),
}


def newest_answer(pointer: str) -> str:
    """The id of the latest trace that answered the case of `pointer`, an alias."""
    return f"""(
    SELECT t.id FROM (SELECT id, timestamp FROM traces WHERE project_id = %(project)s
                      AND run_id = replace({pointer}.run_id::text, '-', '')
                      AND item_id = replace({pointer}.case_id::text, '-', '') OFFSET 0) t
    ORDER BY t.timestamp DESC, t.id DESC LIMIT 1)
    """
