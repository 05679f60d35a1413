"""A trace's row, as a function of all its observations. Their order of arrival cannot matter."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from tracedesk.traces import terms
from tracedesk.traces.costs import Call, uncosted_calls
from tracedesk.traces.dialects.attributes import MAX_LABEL
from tracedesk.traces.messages import request_messages, text_of
from tracedesk.traces.steps import Step, TraceContext
from tracedesk.traces.tree import Tree

PREVIEW_LENGTH = 160
_MILLISECOND = timedelta(milliseconds=1)
_LABELS = ("name", "user_id", "session_id", "environment", "release", "run_id", "item_id")


class Summary(Struct, kw_only=True, gc=False):
    id: str
    name: str
    timestamp: datetime
    latency_ms: float
    user_id: str | None
    session_id: str | None
    environment: str | None
    release: str | None
    run_id: str | None
    item_id: str | None
    tags: list[str] | None
    metadata: dict[str, Any] | None
    input_tokens: int | None
    output_tokens: int | None
    reported_cost: float | None
    uncosted: list[Call] | None
    models: str | None
    observation_count: int
    error_count: int
    input_from: str | None
    output_from: str | None
    preview: str | None = None
    terms: str = ""


def reports_usage(step: Any) -> bool:
    return bool(step.input_tokens or step.output_tokens)


def summarise(steps: Iterable[Step]) -> Summary:
    """Needs no step's content; `describe` adds what does."""
    tree = Tree(steps)
    ordered, root = tree.nodes, tree.nodes[0]
    context = _merged_context(ordered)
    metered = tree.deepest(reports_usage)
    counted = metered or ordered  # if none reports more than zero, zero is the answer
    costed = [step for step in tree.deepest(lambda step: bool(step.cost)) or ordered if step.cost is not None]
    models = sorted({step.model for step in ordered if step.model and step.type == "generation"})
    start = min(step.start_time for step in ordered)
    return Summary(
        id=root.trace_id,
        name=context.name or root.name[:MAX_LABEL],
        timestamp=start,
        latency_ms=(max(step.end_time for step in ordered) - start) / _MILLISECOND,
        user_id=context.user_id,
        session_id=context.session_id,
        environment=context.environment,
        release=context.release,
        run_id=context.run_id,
        item_id=context.item_id,
        tags=context.tags,
        metadata=context.metadata,
        input_tokens=_total(step.input_tokens for step in counted),
        output_tokens=_total(step.output_tokens for step in counted),
        reported_cost=math.fsum(step.cost or 0 for step in costed) if costed else None,
        uncosted=uncosted_calls(tree, metered, costed),
        models=" + ".join(models)[:MAX_LABEL] or None,
        observation_count=len(ordered),
        error_count=sum(step.level == "ERROR" for step in ordered),
        input_from=_source(root, [step for step in ordered if step.has_input]),
        output_from=_source(root, sorted((s for s in ordered if s.has_output), key=lambda s: s.end_time)[::-1]),
    )


def describe(summary: Summary, steps: dict[str, Step]) -> None:
    """Add the preview and the search terms, for which the two source steps need their content."""
    question = steps[summary.input_from].content.input if summary.input_from else None
    answer = steps[summary.output_from].content.output if summary.output_from else None
    summary.preview = preview(question)
    summary.terms = " ".join(terms.of_trace(steps.values(), summary.tags, summary.metadata, [question, answer]))


def _merged_context(steps: list[Step]) -> TraceContext:
    """The span nearest the root wins."""
    merged = TraceContext()
    for context in (step.context for step in steps):
        for label in _LABELS:
            if getattr(merged, label) is None:
                setattr(merged, label, getattr(context, label))
        if context.tags and context.tags != merged.tags:
            merged.tags = list(dict.fromkeys((merged.tags or []) + context.tags))
        if context.metadata:
            merged.metadata = merged.metadata or {}
            for key, value in context.metadata.items():
                merged.metadata.setdefault(key, value)
    return merged


def _source(root: Step, candidates: list[Step]) -> str | None:
    """The root, else a generation, else a step that wraps others. A tool's result is no trace's answer."""
    for wanted in (lambda s: s is root, lambda s: s.type == "generation", lambda s: s.type in ("agent", "span")):
        if found := next(filter(wanted, candidates), None):
            return found.id
    return None


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def preview(value: Any, length: int = PREVIEW_LENGTH) -> str | None:
    """Of a chat, its last question."""
    asked = [text_of(message) for message in request_messages(value) or () if message["role"] == "user"]
    text = asked[-1] if asked else " ".join(terms.texts_in(value))
    return " ".join(text[: length * 4].split())[:length] or None
