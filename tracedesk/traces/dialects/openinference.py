"""OpenInference."""

from typing import Any

from tracedesk.platform.jsontext import parsed
from tracedesk.traces.dialects import common, payloads
from tracedesk.traces.dialects.attributes import (
    take_amount,
    take_count,
    take_flattened,
    take_json,
    take_label,
    take_tags,
    take_typed,
    without_prefix,
)
from tracedesk.traces.messages import Message, as_messages, request_messages, response_messages
from tracedesk.traces.steps import MODEL_CALLS, Attributes, Span, Step

PREFIXES = {"openinference", "input", "output", "llm", "retrieval", "tag", "metadata"}


def read(span: Span, step: Step) -> None:
    attributes, content, context = span.attributes, step.content, step.context
    # Applications also set these by hand, on spans that have no kind.
    context.tags = context.tags or take_tags(attributes, "tag.tags")
    context.metadata = context.metadata or take_typed(attributes, "metadata", dict)
    kind = take_label(attributes, "openinference.span.kind")
    if kind:
        step.type = common.type_named(kind)
    elif not step.type and span.dropped_attributes and any(key.startswith("llm.") for key in attributes):
        step.type = "generation"  # the kind itself was among the attributes dropped
    if step.type in MODEL_CALLS:
        _read_model_call(span, step)
    elif documents := take_flattened(attributes, "retrieval.documents"):
        content.documents = [without_prefix(document, "document.") for document in documents]
    if content.input is None:
        content.input = _take_value(attributes, "input")
    if content.output is None:
        content.output = _take_value(attributes, "output")


def _read_model_call(span: Span, step: Step) -> None:
    attributes, content = span.attributes, step.content
    step.model = step.model or take_label(
        attributes, "llm.response.model_name", "llm.model_name", "embedding.model_name", "llm.request.model_name"
    )
    if step.input_tokens is None and step.output_tokens is None:
        step.input_tokens = take_count(attributes, "llm.token_count.prompt")
        step.output_tokens = take_count(attributes, "llm.token_count.completion")
    if step.cached_input_tokens is None:
        step.cached_input_tokens = take_count(attributes, "llm.token_count.prompt_details.cache_read")
    if step.cost is None:
        step.cost = take_amount(attributes, "llm.cost.total")
    prompt = _take_messages(attributes, "llm.input_messages", "user")
    answer = _take_messages(attributes, "llm.output_messages", "assistant")
    if span.dropped_attributes or not (prompt and answer and step.model and step.input_tokens is not None):
        # Past the SDK's limit on attributes the flattened messages stop short, but the raw call is whole.
        request, response = parsed(attributes.get("input.value")), parsed(attributes.get("output.value"))
        if step.type == "generation" and (span.dropped_attributes or not prompt):
            prompt = request_messages(request) or prompt
        if span.dropped_attributes or not answer:
            answer = response_messages(response) or answer
        payloads.fill_model(step, response, request, parsed(attributes.get("llm.invocation_parameters")))
        payloads.fill_usage(step, response.get("usage") if isinstance(response, dict) else None)
    content.input = content.input or prompt
    content.output = content.output or answer


def _take_value(attributes: Attributes, side: str) -> Any:
    if attributes.pop(f"{side}.mime_type", None) == "text/plain":
        return attributes.pop(f"{side}.value", None)
    return take_json(attributes, f"{side}.value")


def _take_messages(attributes: Attributes, prefix: str, usual_role: str) -> list[Message] | None:
    messages: list[Message] = []
    for row in take_flattened(attributes, prefix):
        if len(row) == 2 and type(role := row.get("message.role")) is str and type(row.get("message.content")) is str:
            messages.append({"role": role, "content": row["message.content"]})
        else:
            messages += as_messages(_unflattened(without_prefix(row, "message."), usual_role)) or ()
    return messages or None


def _unflattened(fields: dict[str, Any], usual_role: str) -> dict[str, Any]:
    calls = [_call(call) for call in take_flattened(fields, "tool_calls")]
    if name := fields.pop("function_call_name", None):
        calls.append({"name": name, "arguments": fields.pop("function_call_arguments_json", None)})
    parts = [_part(without_prefix(part, "message_content.")) for part in take_flattened(fields, "contents")]
    text = fields.pop("content", None)
    if text and parts and not any(part.get("text") for part in parts):  # some libraries write it in both places
        parts.insert(0, {"type": "text", "text": text})
    return fields | {"role": str(fields.get("role") or usual_role), "content": parts or text, "tool_calls": calls}


def _part(fields: dict[str, Any]) -> dict[str, Any]:
    if "tool_call.function.name" in fields:
        return {"type": "tool_call", **_call(fields)}
    if url := fields.get("image.image.url") or fields.get("image.url"):
        return {"type": "image", "url": url}
    return fields


def _call(fields: dict[str, Any]) -> dict[str, Any]:
    return without_prefix(without_prefix(fields, "tool_call."), "function.")
