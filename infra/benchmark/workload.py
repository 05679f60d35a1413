"""Seeded traces of a support agent, as OpenInference's instrumentation would export them."""

import json
import time
from collections.abc import Iterable
from itertools import accumulate, product
from random import Random
from typing import Any

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

SPANS_PER_TRACE = 5
_SYLLABLES = "ba de fi go ku la me ni po ru sa te vi wo zu har len tor"
# About 6,000 words, used as unevenly as those of a language: the n-th is 1/n as common as the first.
_WORDS = ["".join(parts) for length in (1, 2, 3) for parts in product(_SYLLABLES.split(), repeat=length)]
_ODDS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_AVERAGE_WORD = 5.5


class Workload:
    def __init__(self, seed: int = 1) -> None:
        self._dice, self._made = Random(seed), 0
        self._epoch = (int(time.time()) - 3600) * 10**9

    def text(self, characters: int) -> str:
        return " ".join(self._dice.choices(_WORDS, cum_weights=_ODDS, k=round(characters / _AVERAGE_WORD)))

    def trace(self, *, history: int = 1800, more_tools: int = 0) -> list[Span]:
        """A search, two model calls and a tool under one agent: about 3 KB a span. Children come first."""
        self._made += 1
        question, answer = self.text(200), self.text(500)
        steps = [
            ("search", "RETRIEVER", self._search(question)),
            ("plan", "LLM", self._call(question, self.text(500), history)),
            *(("look_up", "TOOL", self._tool()) for _ in range(1 + more_tools)),
            ("reply", "LLM", self._call(question, answer, history)),
            ("agent", "AGENT", {"input.value": question, "output.value": answer}),
        ]
        who = {"session.id": f"thread-{self._made // 4}", "user.id": f"user-{self._made // 20}"}
        trace_id, start = self._dice.randbytes(16), self._epoch + self._made * 10**7
        spans = [Span(trace_id=trace_id, span_id=self._dice.randbytes(8), name=name) for name, _, _ in steps]
        for place, (span, (_, kind, attributes)) in enumerate(zip(spans, steps, strict=True)):
            if kind != "AGENT":
                span.parent_span_id = spans[-1].span_id
            span.start_time_unix_nano = start + (0 if kind == "AGENT" else place * 10**8)
            span.end_time_unix_nano = start + (place + 1) * 10**8
            span.status.code = span.status.STATUS_CODE_OK
            for key, value in {"openinference.span.kind": kind, **who, **attributes}.items():
                field = {str: "string_value", int: "int_value", float: "double_value"}[type(value)]
                span.attributes.add(key=key, value={field: value})
        return spans

    def _search(self, question: str) -> dict[str, Any]:
        found: dict[str, Any] = {"input.value": question}
        for n in range(3):
            document = {"id": f"page-{self._dice.randrange(9999)}", "content": self.text(300), "score": 1 / (n + 1)}
            found |= {f"retrieval.documents.{n}.document.{key}": value for key, value in document.items()}
        return found

    def _tool(self) -> dict[str, Any]:
        asked, told = {"order": self._dice.randrange(10**6)}, {"note": self.text(120)}
        return {"tool.name": "look_up", "input.value": json.dumps(asked), "output.value": json.dumps(told)}

    def _call(self, question: str, answer: str, history: int) -> dict[str, Any]:
        earlier = [{"role": role, "content": self.text(history // 3)} for role in ("system", "user", "assistant")]
        chat = {"input": [*earlier, {"role": "user", "content": question}]}
        chat["output"] = [{"role": "assistant", "content": answer}]
        return {
            "llm.provider": "openai",
            "llm.model_name": self._dice.choice(["small-model", "large-model"]),
            "llm.invocation_parameters": '{"temperature": 0}',
            "llm.token_count.prompt": history // 4,
            "llm.token_count.completion": len(answer) // 4,
            "input.mime_type": "application/json",
            "input.value": json.dumps({"messages": chat["input"]}),
            "output.value": answer,
        } | {
            f"llm.{side}_messages.{n}.message.{key}": value
            for side, messages in chat.items()
            for n, message in enumerate(messages)
            for key, value in message.items()
        }


def export_of(spans: Iterable[Span]) -> ExportTraceServiceRequest:
    request = ExportTraceServiceRequest()
    group = request.resource_spans.add()
    for key in ("service.name", "openinference.project.name"):
        group.resource.attributes.add(key=key, value={"string_value": "benchmark"})
    group.scope_spans.add().spans.extend(spans)
    return request


def as_json(request: ExportTraceServiceRequest) -> bytes:
    """OTLP/JSON spells ids in hex, where protobuf's own mapping has base64."""
    plain = MessageToDict(request, use_integers_for_enums=True)
    written = plain["resourceSpans"][0]["scopeSpans"][0]["spans"]
    for fields, span in zip(written, request.resource_spans[0].scope_spans[0].spans, strict=True):
        fields.update(traceId=span.trace_id.hex(), spanId=span.span_id.hex(), parentSpanId=span.parent_span_id.hex())
    return json.dumps(plain).encode()
