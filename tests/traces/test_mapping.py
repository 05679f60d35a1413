"""Whatever a span holds, it maps to something that can be stored and shown."""

import json

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import spans
from tracedesk.traces import ingesting
from tracedesk.traces.otlp.json import read_spans
from tracedesk.traces.schemas import Observation
from tracedesk.ui.rendering import _templates

WORDS = st.sampled_from([
    "role", "content", "parts", "type", "text", "user", "assistant", "tool", "system", "messages", "choices", "message",
    "tool_calls", "function", "function_call", "name", "arguments", "tool_call", "tool_call_response", "response",
    "image", "image_url", "url", "blob", "source", "data", "model", "input", "output", "usage", "id", "score", "items",
    "args", "kwargs", "prompt", "human", "candidates", "contents", "documents", "value", "metadata",
])  # fmt: skip
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)
PARTS = st.lists(st.builds(lambda kind, rest: {"type": kind} | rest, WORDS, st.dictionaries(WORDS, JSON, max_size=3)))
MESSAGES = st.lists(
    st.fixed_dictionaries({"role": WORDS}, optional={"content": JSON | PARTS, "parts": PARTS, "tool_calls": JSON}),
    max_size=2,
)
KEYS = st.sampled_from([
    "input.value", "output.value", "metadata", "tag.tags", "user.id", "llm.model_name", "llm.token_count.prompt",
    "llm.input_messages.0.message.role", "llm.input_messages.0.message.content", "llm.input_messages.x",
    "llm.input_messages.0.message.contents.0.message_content.type", "llm.input_messages.0.message.tool_calls",
    "llm.input_messages.0.message.contents.0.message_content.text", "llm.invocation_parameters",
    "llm.output_messages.1.message.tool_calls.0.tool_call.function.arguments", "retrieval.documents.0.document.content",
    "retrieval.documents.0.document.score", "gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.usage.cost",
    "gen_ai.system_instructions", "gen_ai.retrieval.documents", "gen_ai.usage.input_tokens", "gen_ai.request.model",
    "gen_ai.operation.name", "gen_ai.prompt.0.content", "gen_ai.prompt.0.tool_calls", "gen_ai.completion.0.role",
    "gen_ai.completion.0.function_call.name", "langfuse.observation.input", "langfuse.observation.output",
    "langfuse.observation.usage_details", "langfuse.observation.cost_details", "langfuse.observation.level",
    "langfuse.trace.metadata", "langfuse.trace.tags", "mlflow.spanInputs", "mlflow.spanOutputs",
    "mlflow.chat.tokenUsage",
    "ai.operationId", "ai.prompt", "ai.response.toolCalls", "ai.response.text", "ai.telemetry.metadata.tags",
    "traceloop.entity.input", "traceloop.association.properties.user", "pydantic_ai.all_messages", "tracepad.run_id",
])  # fmt: skip
VALUES = WORDS | st.integers() | st.booleans() | st.lists(WORDS, max_size=2) | (JSON | MESSAGES).map(json.dumps)


@settings(max_examples=600)
@given(st.sampled_from(["LLM", "RETRIEVER", "AGENT", ""]), st.dictionaries(KEYS, VALUES, max_size=5))
def test_any_attributes_map_and_render(kind, attributes):
    body = json.dumps(spans.request(spans.span(None, attributes | {"openinference.span.kind": kind}))).encode()
    [steps] = ingesting.prepare(read_spans(body)).traces.values()
    [step] = steps.values()
    stored = msgspec.json.decode(msgspec.json.encode(step))
    shown = msgspec.convert(stored | stored["content"] | {"depth": 0}, Observation)
    assert step.id in _templates.get_template("step.html").render(step=shown, can_queue=False, media_url="")
