"""The Langfuse SDK."""

from typing import Any

from tracedesk.traces.dialects import common, payloads
from tracedesk.traces.dialects.attributes import parsed_copy, take_amount, take_json, take_label
from tracedesk.traces.steps import Span, Step

PREFIXES = {"langfuse"}


def read(span: Span, step: Step) -> None:
    attributes, content, context = span.attributes, step.content, step.context
    common.read_own_fields(attributes, step, "langfuse")
    context.user_id = context.user_id or take_label(attributes, "langfuse.user.id")
    context.session_id = context.session_id or take_label(attributes, "langfuse.session.id")
    for source in (dict(span.resource), attributes):
        context.environment = take_label(source, "langfuse.environment") or context.environment
        context.release = take_label(source, "langfuse.release") or context.release
    step.model = take_label(attributes, "langfuse.observation.model.name")
    step.type = step.type or ("generation" if step.model else "")
    content.input = common.without_call_wrapper(
        take_json(attributes, "langfuse.observation.input", "langfuse.trace.input")
    )
    content.output = take_json(attributes, "langfuse.observation.output", "langfuse.trace.output")
    _read_usage(step, attributes)
    costs = parsed_copy(attributes, "langfuse.observation.cost_details")
    step.cost = take_amount(costs, "total")
    if step.cost is None and (parts := [part for key in list(costs) if (part := take_amount(costs, key)) is not None]):
        step.cost = round(sum(parts), 12)


def _read_usage(step: Step, attributes: dict[str, Any]) -> None:
    usage = parsed_copy(attributes, "langfuse.observation.usage_details")
    if "input" not in usage and "output" not in usage:
        payloads.fill_usage(step, usage)
        return
    # In Langfuse's own form each kind of token is counted apart: `input` leaves out `input_cached_tokens`.
    counts = {key: int(amount) for key in list(usage) if (amount := take_amount(usage, key)) is not None}

    def total(*marks: str) -> int | None:
        found = [count for key, count in counts.items() if any(mark in key for mark in marks)]
        return sum(found) if found else None

    step.input_tokens, step.output_tokens = total("input"), total("output")
    step.cached_input_tokens = total("cached", "cache_read")
