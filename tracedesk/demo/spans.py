"""Plays the sample conversations as the OpenInference spans that an application would send."""

import os
import tomllib
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any

import msgspec
from msgspec import Struct

from tracedesk.platform.jsontext import dumps
from tracedesk.traces.schemas import Rates
from tracedesk.traces.steps import Attributes, Span

PRICES = {"sample-small": Rates(input=0.2, output=0.8), "sample-large": Rates(input=3, output=12)}
_RESOURCE = {"service.name": "sample-support-bot", "deployment.environment.name": "sample", "service.version": "1.0"}


class Conversation(Struct):
    question: str
    tags: list[str]
    history: list[str] = []
    articles: list[str] = []
    order: dict[str, Any] | None = None
    answer: str | None = None
    error: str | None = None
    accuracy: float | None = None
    reasoning: str | None = None


class Script(Struct):
    system: str
    articles: dict[str, str]
    conversation: list[Conversation]


def load_script() -> Script:
    text = files("tracedesk.demo").joinpath("conversations.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), Script)


def spans_of(script: Script, number: int, start: datetime) -> list[Span]:
    """The root comes first."""
    told = script.conversation[number]
    trace_id, root_id = os.urandom(16).hex(), os.urandom(8).hex()
    answered_at = 900 + 6 * len(told.answer or "")

    def span(name: str, kind: str, begin: int, end: int, attributes: Attributes, error: str | None = None) -> Span:
        begin, end = (int((start + timedelta(milliseconds=ms)).timestamp() * 1e9) for ms in (begin, end))
        is_root = kind == "AGENT"
        return Span(
            trace_id=trace_id,
            id=root_id if is_root else os.urandom(8).hex(),
            parent_id="" if is_root else root_id,
            name=name,
            start=begin,
            end=end,
            failed=error is not None,
            status_message=error or "",
            attributes={"openinference.span.kind": kind} | {k: v for k, v in attributes.items() if v is not None},
            dropped_attributes=0,
            events=[],
            links=[],
            resource=_RESOURCE,
            scope="",
        )

    root = {"input.value": told.question, "output.value": told.answer, "tag.tags": ["invented", *told.tags]}
    root |= {"user.id": f"sample-customer-{number + 1}", "session.id": f"sample-chat-{number + 1}"}
    spans = [span("support-reply", "AGENT", 0, 10_200 if told.error else answered_at + 15, root, told.error)]
    if told.articles:
        spans.append(span("search_articles", "RETRIEVER", 8, 140, _retrieval(script, told)))
    if told.order:
        lookup = {"input.value": dumps({"order_id": told.order["order_id"]})}
        lookup |= {} if told.error else {"output.value": dumps(told.order)}
        spans.append(span("look_up_order", "TOOL", 150, 10_150 if told.error else 390, lookup, told.error))
    if told.answer:
        spans.append(span("write_reply", "LLM", 400, answered_at, _generation(script, told, told.answer, number)))
    return spans


def _retrieval(script: Script, told: Conversation) -> Attributes:
    attributes: Attributes = {"input.value": told.question}
    for rank, article in enumerate(told.articles):
        document = {"id": f"help/{article}", "content": script.articles[article], "score": 0.9 - rank / 4}
        attributes |= {f"retrieval.documents.{rank}.document.{key}": value for key, value in document.items()}
    return attributes


def _generation(script: Script, told: Conversation, answer: str, number: int) -> Attributes:
    turns = [("system", script.system)]
    turns += [("assistant" if i % 2 else "user", text) for i, text in enumerate([*told.history, told.question])]
    attributes: Attributes = {
        "llm.model_name": list(PRICES)[number % len(PRICES)],
        "llm.token_count.prompt": sum(len(text) for _, text in turns) // 4,
        "llm.token_count.completion": len(answer) // 4,
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": answer,
    }
    for i, (role, text) in enumerate(turns):
        attributes |= {f"llm.input_messages.{i}.message.role": role, f"llm.input_messages.{i}.message.content": text}
    return attributes
