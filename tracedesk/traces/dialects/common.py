"""Shapes that several dialects share."""

from typing import Any

from tracedesk.traces.dialects.attributes import take_label, take_prefixed, take_tags, take_typed
from tracedesk.traces.steps import Attributes, Step

_TYPES = ("generation", "embedding", "tool", "retriever", "reranker", "agent", "guardrail", "evaluator", "event")
_SYNONYMS = {"llm": "generation", "chat_model": "generation"}
_LEVELS = ("DEBUG", "DEFAULT", "WARNING", "ERROR")
_USER_KEYS = ("userId", "user_id", "user")
_SESSION_KEYS = ("sessionId", "session_id", "threadId", "thread_id", "conversationId", "conversation_id", "chat_id")


def type_named(kind: str | None) -> str:
    """Chains, workflows, tasks and whatever else is not known are plain spans. Empty if nothing was said."""
    kind = _SYNONYMS.get((kind or "").lower(), (kind or "").lower())
    return kind if kind in _TYPES or not kind else "span"


def read_own_fields(attributes: Attributes, step: Step, vendor: str) -> None:
    """`<vendor>.trace.*` and `<vendor>.observation.*`."""
    context = step.context
    step.type = step.type or type_named(take_label(attributes, f"{vendor}.observation.type"))
    if attributes.get(f"{vendor}.observation.level") in _LEVELS:
        step.level = attributes.pop(f"{vendor}.observation.level")
    if type(attributes.get(f"{vendor}.observation.status_message")) is str:
        step.status_message = attributes.pop(f"{vendor}.observation.status_message")
    context.name = context.name or take_label(attributes, f"{vendor}.trace.name")
    context.tags = context.tags or take_tags(attributes, f"{vendor}.trace.tags")
    context.metadata = _take_metadata(attributes, f"{vendor}.trace.metadata") or context.metadata
    step.content.metadata = _take_metadata(attributes, f"{vendor}.observation.metadata") or step.content.metadata


def read_properties(properties: dict[str, Any], step: Step) -> None:
    """Fields that the application names itself. The usual names for a user, a session and tags are understood."""
    context = step.context
    context.user_id = context.user_id or take_label(properties, *_USER_KEYS)
    context.session_id = context.session_id or take_label(properties, *_SESSION_KEYS)
    context.tags = context.tags or take_tags(properties, "tags")
    context.metadata = (context.metadata or {}) | properties or None


def without_call_wrapper(value: Any) -> Any:
    """A decorator records `{args, kwargs}`. Where only one of them is used, that is the input."""
    if not (isinstance(value, dict) and value.keys() == {"args", "kwargs"} and isinstance(value["args"], list)):
        return value
    if not value["args"]:
        return value["kwargs"] or None
    return value["args"][0] if len(value["args"]) == 1 and not value["kwargs"] else value


def as_documents(value: Any) -> list[dict[str, Any]] | None:
    """A retriever's output, if it is a list of texts or of records."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("documents", "results", "chunks") if key in value), None)
    if not (isinstance(value, list) and value and all(isinstance(found, dict | str) for found in value)):
        return None
    return [_document(dict(found) if isinstance(found, dict) else {"content": found}) for found in value]


def _document(fields: dict[str, Any]) -> dict[str, Any]:
    if "content" not in fields and (
        key := next((k for k in ("page_content", "pageContent", "text") if k in fields), None)
    ):
        fields["content"] = fields.pop(key)
    if "score" not in fields and isinstance(fields.get("metadata"), dict) and "score" in fields["metadata"]:
        fields["score"] = fields["metadata"]["score"]
    return fields


def _take_metadata(attributes: Attributes, key: str) -> dict[str, Any]:
    return (take_typed(attributes, key, dict) or {}) | take_prefixed(attributes, key)
