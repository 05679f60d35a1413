"""OpenTelemetry's GenAI conventions: the current attributes, the flattened ones before them, and span events."""

from typing import Any

from tracedesk.platform.jsontext import parsed
from tracedesk.traces.dialects import common
from tracedesk.traces.dialects.attributes import (
    take_amount,
    take_count,
    take_flattened,
    take_json,
    take_label,
    take_typed,
)
from tracedesk.traces.messages import Message, as_messages, with_system
from tracedesk.traces.steps import MODEL_CALLS, Attributes, Span, Step

PREFIXES = {"gen_ai"}

_TYPES = {
    "chat": "generation",
    "completion": "generation",
    "text_completion": "generation",
    "generate_content": "generation",
    "embedding": "embedding",
    "embeddings": "embedding",
    "execute_tool": "tool",
    "retrieval": "retriever",
    "rerank": "reranker",
    "invoke_agent": "agent",
    "create_agent": "agent",
}
_EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CONTENT_EVENTS = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")


def read(span: Span, step: Step) -> None:
    attributes, content = span.attributes, step.content
    for event in [event for event in span.events if event["name"] in _CONTENT_EVENTS]:
        attributes.update(event["attributes"] | attributes)
        span.events.remove(event)
    step.type = step.type or _type(attributes)
    if step.type in MODEL_CALLS:  # an agent's span may name a model too
        step.model = step.model or take_label(attributes, "gen_ai.response.model", "gen_ai.request.model")
    if step.input_tokens is None and step.output_tokens is None:
        step.input_tokens = take_count(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
        step.output_tokens = take_count(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
    if step.cached_input_tokens is None:
        step.cached_input_tokens = take_count(
            attributes, "gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"
        )
    if step.cost is None:
        step.cost = take_amount(attributes, "gen_ai.usage.cost", "gen_ai.cost.total_cost", "operation.cost")
    step.context.session_id = step.context.session_id or take_label(attributes, "gen_ai.conversation.id")
    if content.input is None:
        content.input = _prompt(span)
    if content.output is None:
        content.output = _answer(span)
    content.documents = common.as_documents(take_typed(attributes, "gen_ai.retrieval.documents", list))


def _type(attributes: Attributes) -> str:
    if operation := attributes.get("gen_ai.operation.name") or attributes.get("llm.request.type"):
        # LiteLLM names its asynchronous calls `acompletion` and `aembedding`.
        return _TYPES.get(str(operation)) or _TYPES.get(str(operation).removeprefix("a"), "")
    if "gen_ai.request.model" in attributes and "openinference.span.kind" not in attributes:
        return "generation"
    return "tool" if "gen_ai.tool.name" in attributes else ""


def _prompt(span: Span) -> Any:
    attributes = span.attributes
    keys = "gen_ai.input.messages", "gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "gen_ai.prompt"
    prompt = take_json(attributes, *keys)
    if prompt is None:
        prompt = _take_flattened(attributes, "gen_ai.prompt", "user") or _from_events(span, _EVENT_ROLES)
    if messages := as_messages(prompt):
        return with_system(take_json(attributes, "gen_ai.system_instructions"), messages)
    return prompt


def _answer(span: Span) -> Any:
    answer = take_json(span.attributes, "gen_ai.output.messages", "gen_ai.tool.call.result", "gen_ai.completion")
    messages = as_messages(answer)
    # LiteLLM leaves a tool call out of its messages, and writes it only in the flattened form.
    if answer is None or (messages and not any("content" in one or "tool_calls" in one for one in messages)):
        older = _take_flattened(span.attributes, "gen_ai.completion", "assistant")
        messages = as_messages(older or _from_events(span, {"gen_ai.choice": "assistant"})) or messages
    return messages or answer


def _take_flattened(attributes: Attributes, prefix: str, usual_role: str) -> list[Message] | None:
    messages = []
    for row in take_flattened(attributes, prefix):
        calls = take_flattened(row, "tool_calls")
        if name := row.pop("function_call.name", None):
            calls.append({"name": name, "arguments": row.pop("function_call.arguments", None)})
        messages.append(_message(row | ({"tool_calls": calls} if calls else {}), usual_role))
    return messages or None


def _from_events(span: Span, roles: dict[str, str]) -> list[Message] | None:
    found = [(event["attributes"], roles[event["name"]]) for event in span.events if event["name"] in roles]
    return [_message(_event_fields(fields), role) for fields, role in found] or None


def _event_fields(fields: Attributes) -> Attributes:
    said = parsed(fields.get("message", fields.get("content", fields.get("gen_ai.event.content"))))
    return said if isinstance(said, dict) and said.keys() & {"content", "tool_calls"} else {"content": said}


def _message(fields: Attributes, usual_role: str) -> Message:
    content = parsed(fields.get("content"))  # several parts are written as a JSON string
    are_parts = isinstance(content, list) and all(isinstance(p, dict) and ("type" in p or "text" in p) for p in content)
    role = str(fields.get("role") or usual_role)
    return fields | {"role": role, "content": content if are_parts else fields.get("content")}
