"""MLflow. It writes every value as JSON, even a string, and records a model call as the raw request and response."""

from tracedesk.traces.dialects import common, payloads
from tracedesk.traces.dialects.attributes import (
    parsed_copy,
    take_amount,
    take_count,
    take_label,
    take_prefixed,
    unquoted,
)
from tracedesk.traces.steps import MODEL_CALLS, Span, Step

PREFIXES = {"mlflow"}


def read(span: Span, step: Step) -> None:
    attributes, content, context = span.attributes, step.content, step.context
    tags = take_prefixed(attributes, "mlflow.traceTag")
    attributes.update({key: unquoted(value) for key, value in attributes.items()})
    named = {"user": unquoted(context.user_id, scalars=False), "session": unquoted(context.session_id, scalars=False)}
    context.user_id = take_label(named, "user") or take_label(attributes, "mlflow.trace.user")
    context.session_id = take_label(named, "session") or take_label(attributes, "mlflow.trace.session")
    context.metadata = tags or context.metadata
    step.type = step.type or common.type_named(take_label(attributes, "mlflow.spanType"))
    content.input, content.output = (
        attributes.pop("mlflow.spanInputs", None),
        attributes.pop("mlflow.spanOutputs", None),
    )

    usage = parsed_copy(attributes, "mlflow.chat.tokenUsage")
    step.input_tokens, step.output_tokens = take_count(usage, "input_tokens"), take_count(usage, "output_tokens")
    step.cached_input_tokens = take_count(usage, "cache_read_input_tokens")
    step.cost = take_amount(parsed_copy(attributes, "mlflow.llm.cost"), "total_cost")
    if step.type in MODEL_CALLS:
        step.model = take_label(attributes, "mlflow.llm.model")
        payloads.fill_model(step, content.output, content.input)
