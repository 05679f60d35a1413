"""Vercel's AI SDK. From version 7 it writes GenAI's attributes, and only the application's context here."""

from typing import Any

from tracedesk.traces.dialects import common
from tracedesk.traces.dialects.attributes import take_count, take_json, take_label, take_prefixed, take_typed
from tracedesk.traces.messages import as_messages, request_messages, with_system
from tracedesk.traces.steps import MODEL_CALLS, Attributes, Span, Step

PREFIXES = {"ai"}

_TYPES = {"doGenerate": "generation", "doStream": "generation", "doEmbed": "embedding", "toolCall": "tool"}


def read(span: Span, step: Step) -> None:
    attributes, content = span.attributes, step.content
    for prefix in ("ai.telemetry.metadata", "ai.settings.context"):
        common.read_properties(take_prefixed(attributes, prefix), step)
    operation = attributes.get("ai.operationId")
    if operation is None:
        return
    step.type = step.type or _TYPES.get(str(operation).rpartition(".")[2], "span")
    if step.type in MODEL_CALLS:
        step.model = step.model or take_label(attributes, "ai.response.model", "ai.model.id")
    if step.input_tokens is None and step.output_tokens is None:
        step.input_tokens = take_count(attributes, "ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens")
        step.output_tokens = take_count(attributes, "ai.usage.outputTokens", "ai.usage.completionTokens")
        step.cached_input_tokens = take_count(
            attributes, "ai.usage.cachedInputTokens", "ai.usage.inputTokenDetails.cacheReadTokens"
        )
    if content.input is None:
        keys = "ai.prompt.messages", "ai.prompt", "ai.toolCall.args", "ai.toolCall.input", "ai.value", "ai.values"
        content.input = _prompt(take_json(attributes, *keys)) if step.type != "tool" else take_json(attributes, *keys)
    if content.output is None:
        content.output = _answer(attributes)


def _prompt(value: Any) -> Any:
    if isinstance(value, dict) and "prompt" in value:
        said = value["prompt"]
        messages = as_messages({"role": "user", "content": said} if isinstance(said, str) else said)
        return with_system(value.get("system"), messages) if messages else value
    return request_messages(value) or value


def _answer(attributes: Attributes) -> Any:
    if calls := take_typed(attributes, "ai.response.toolCalls", list):
        return as_messages(
            {"role": "assistant", "content": attributes.pop("ai.response.text", None), "tool_calls": calls}
        )
    if "ai.response.text" in attributes:
        return attributes.pop("ai.response.text")
    return take_json(attributes, "ai.response.object", "ai.toolCall.result", "ai.toolCall.output", "ai.result.text")
