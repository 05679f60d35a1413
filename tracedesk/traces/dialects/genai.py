"""OpenTelemetry's GenAI conventions."""

from typing import Any

from tracedesk.traces.dialects.attributes import take_amount, take_count, take_json, take_label, take_typed
from tracedesk.traces.messages import as_messages, with_system
from tracedesk.traces.steps import MODEL_CALLS, Span, Step

_TYPES = {
    "chat": "generation",
    "text_completion": "generation",
    "generate_content": "generation",
    "embeddings": "embedding",
    "execute_tool": "tool",
    "retrieval": "retriever",
    "invoke_agent": "agent",
    "create_agent": "agent",
}


def read(span: Span, step: Step) -> None:
    attributes, content = span.attributes, step.content
    if not any(key.startswith("gen_ai.") for key in attributes):
        return
    if step.type == "span":
        operation = attributes.get("gen_ai.operation.name")
        is_model_call = operation is None and "gen_ai.request.model" in attributes
        step.type = "generation" if is_model_call else _TYPES.get(str(operation), "span")
    if step.type in MODEL_CALLS:  # an agent's span may name a model too
        step.model = step.model or take_label(attributes, "gen_ai.response.model", "gen_ai.request.model")
    if step.input_tokens is None and step.output_tokens is None:
        step.input_tokens = take_count(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
        step.output_tokens = take_count(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
        step.cached_input_tokens = take_count(
            attributes, "gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"
        )
    if step.cost is None:
        step.cost = take_amount(attributes, "gen_ai.usage.cost", "gen_ai.cost.total_cost", "operation.cost")
    step.context.session_id = step.context.session_id or take_label(attributes, "gen_ai.conversation.id")
    if content.input is None:
        content.input = _prompt(span)
    if content.output is None:
        answer = take_json(attributes, "gen_ai.output.messages", "gen_ai.tool.call.result")
        content.output = as_messages(answer) or answer
    if documents := take_typed(attributes, "gen_ai.retrieval.documents", list):
        content.documents = [found if isinstance(found, dict) else {"content": found} for found in documents]


def _prompt(span: Span) -> Any:
    keys = "gen_ai.input.messages", "gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text"
    prompt = take_json(span.attributes, *keys)
    if messages := as_messages(prompt):
        return with_system(take_json(span.attributes, "gen_ai.system_instructions"), messages)
    return prompt
