"""The one grammar of trace filters: for listing, for filling queues and for deleting."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.http.parsing import convert
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Input, Time, text_up_to
from tracedesk.scores.models import BY_ANSWER, CHOICE_LENGTH
from tracedesk.scores.schemas import Verdict
from tracedesk.traces import terms
from tracedesk.traces.costs import COST_OF_T, MOST_COST_OF_T

MAX_REPEATS = 20
FEW = 2000

Amount = Annotated[float, Meta(ge=0, le=1e15, description="a number, 0 or more")]

_EQUAL = ("environment", "name", "user_id", "session_id", "release", "run_id")
_COMPARISON = re.compile(r"\s*(?P<name>[^<>=!]*[^<>=!\s])\s*(?P<operator><=|>=|!=|<|>|=)\s*(?P<value>.*\S)\s*", re.S)
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_WITH_TERMS = "SELECT trace_id FROM searchable_traces WHERE project_id = %(project)s AND terms @> {}::text[]"
_IS_COMMON = """
SELECT true FROM (SELECT terms FROM trace_terms WHERE project_id = %(project)s ORDER BY trace_id LIMIT 300) sample
WHERE terms @> %(terms)s::text[] OFFSET 2 LIMIT 1
"""
_SCORED = """
EXISTS (SELECT FROM scores s WHERE s.project_id = %(project)s AND s.trace_id = t.id AND NOT s.superseded AND {})
"""


class TraceFilter(Input, kw_only=True, omit_defaults=True):
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
    environment: str | None = None
    name: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    release: str | None = None
    run_id: str | None = None
    tag: list[str] = []
    status: Literal["error", "ok"] | None = None
    min_cost: Amount | None = None
    min_latency_ms: Amount | None = None
    type: str | None = None
    model: str | None = None
    operation: str | None = None
    verdict: Verdict | None = None
    score: list[str] = []
    unscored: list[str] = []
    metadata: dict[str, str] = {}
    q: Annotated[str, text_up_to(1000)] | None = None


_REPEATABLE = ("tag", "score", "unscored")


def read_stored(given: dict[str, Any]) -> TraceFilter:
    """A filter as an object, in which a parameter may also be spelled as in a query string."""
    fields: dict[str, Any] = {}
    for name, value in given.items():
        if value == "":
            raise Invalid(f"`filter.{name[:100]}` is empty")
        if name.startswith("metadata.") and isinstance(fields.setdefault("metadata", {}), dict):
            fields["metadata"] = fields["metadata"] | {name.removeprefix("metadata."): value}
        elif name == "metadata" and isinstance(value, dict):
            fields[name] = fields.get(name, {}) | value
        elif value is not None:
            fields[name] = [value] if name in _REPEATABLE and isinstance(value, str) else value
    wanted: TraceFilter = convert(fields, TraceFilter, "filter", strict=False)
    matching_traces(wanted)
    return wanted


async def matching_for_a_page(db: Db, wanted: TraceFilter) -> Where:
    """Told to find only a page, the planner walks back in time, which for something rare means through every trace.
    It cannot tell the rare from the uncommon, so a look at the data does."""
    sought = _terms(wanted)
    where = matching_traces(wanted, from_index=bool(sought) and not await db.value(_IS_COMMON, terms=sought))
    for condition, *values in _answers_sought(wanted):
        scores = Where("project_id = %(project)s", BY_ANSWER)
        scores.add(condition, *values)
        if not await db.value(f"{REPLAN}SELECT true FROM scores WHERE {scores} OFFSET {FEW} LIMIT 1", **scores.params):
            few = f"SELECT trace_id FROM scores WHERE project_id = %(project)s AND {BY_ANSWER} AND {condition}"
            where.add(f"t.id = ANY(ARRAY({few}))", *values)
    return where


def matching_traces(wanted: TraceFilter, *, from_index: bool = False) -> Where:
    """Conditions on `traces t`."""
    if max(len(wanted.score), len(wanted.unscored)) > MAX_REPEATS:
        raise Invalid(f"`score` and `unscored` may each be given at most {MAX_REPEATS} times")
    where = Where("t.project_id = %(project)s", on_request("t.timestamp"))
    where.add("t.timestamp >= {}", wanted.from_)
    where.add("t.timestamp < {}", wanted.to)
    for column in _EQUAL:
        where.add(f"t.{column} = {{}}", getattr(wanted, column))
    if wanted.status:
        where.add("t.error_count > 0" if wanted.status == "error" else "t.error_count = 0")
    where.add(f"{MOST_COST_OF_T} >= {{0}} AND {COST_OF_T} >= {{0}}", wanted.min_cost)
    where.add("t.latency_ms >= {}", wanted.min_latency_ms)
    where.add(f"t.id = ANY(ARRAY({_WITH_TERMS}))" if from_index else f"t.id IN ({_WITH_TERMS})", _terms(wanted) or None)
    where.add(_SCORED.format("s.verdict = {}"), wanted.verdict)
    for comparison in wanted.score:
        _compare(where, *_read_comparison(comparison))
    for name in wanted.unscored:
        where.add("NOT " + _SCORED.format("s.name = {}"), name)
    return where


def _terms(wanted: TraceFilter) -> list[str]:
    facets = [("tag", tag) for tag in wanted.tag]
    facets += [(f"metadata.{key}", value) for key, value in wanted.metadata.items()]
    facets += [(kind, value) for kind in ("type", "model", "operation") if (value := getattr(wanted, kind))]
    words = terms.words(wanted.q or "", for_query=True)
    if wanted.q and not words:
        raise Invalid("`q` must hold at least one letter or digit")
    return [*words, *(terms.facet(*pair) for pair in facets)]


def _read_comparison(comparison: str) -> tuple[str, str, str, float | None]:
    """The name, the operator, the value as text, and as a number if it is one."""
    parts = _COMPARISON.fullmatch(comparison[:1000])
    if parts is None:
        raise Invalid("`score` must be a name, a comparison and a value, such as accuracy<0.5 or tone=curt")
    name, operator, text = parts.groups()
    number = float(text) if _NUMBER.fullmatch(text) else {"true": 1.0, "false": 0.0}.get(text)
    if number is None and operator not in ("=", "!="):
        raise Invalid(f"`score` compares with `{operator}`, so `{text}` must be a number")
    return name, operator, text, number


def _compare(where: Where, name: str, operator: str, text: str, number: float | None) -> None:
    is_chosen = "coalesce(s.string_values, to_jsonb(s.string_value)) ? {}"
    as_number, as_text = f"s.value {operator} {{}}", is_chosen if operator == "=" else f"NOT {is_chosen}"
    if operator not in ("=", "!="):
        where.add(_SCORED.format(f"s.name = {{}} AND {as_number}"), name, number)
    elif number is None:
        where.add(_SCORED.format(f"s.name = {{}} AND {as_text}"), name, text)
    else:  # a category may be spelled like a number
        where.add(_SCORED.format(f"s.name = {{}} AND ({as_number} OR {as_text})"), name, number, text)


def _answers_sought(wanted: TraceFilter) -> Iterator[tuple[Any, ...]]:
    """Conditions that an index of scores can answer, with their values. A match has a score that meets each."""
    if wanted.verdict:
        yield "verdict = {}", wanted.verdict
    for name, operator, text, number in map(_read_comparison, wanted.score):
        numeric, chosen = f"choice IS NULL AND value {operator} {{}}", "choice IN ('', {})"
        if operator == "=" and number is None:
            yield f"name = {{}} AND {chosen}", name, text[:CHOICE_LENGTH]
        elif operator == "=":
            yield f"name = {{}} AND ({numeric} OR {chosen})", name, number, text[:CHOICE_LENGTH]
        elif operator != "!=":
            yield f"name = {{}} AND {numeric}", name, number
