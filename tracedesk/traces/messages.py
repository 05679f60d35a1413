"""Chat messages in one shape, from the shapes of OpenTelemetry GenAI and of the model vendors' own APIs.

A message is `{role, content?, tool_calls?, tool_call_id?}`. `content` is text, or a list of parts:
`{type: "text", text}`, `{type: "image", url}`, or any other part as it was sent. A tool call is
`{id?, name, arguments}`. A tool's result is a message of the role `tool`. Other keys are kept.
"""

from typing import Any

from tracedesk.platform.jsontext import as_text, parsed

Message = dict[str, Any]

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool", "developer": "system"}
_TEXTS = ("text", "input_text", "output_text")
_CALLS = ("tool_call", "tool_use", "function_call", "tool-call", "function")
_RESULTS = ("tool_call_response", "tool_result", "function_call_output", "tool-result")
_GEMINI_PARTS = {
    "function_call": "tool_call", "functionCall": "tool_call", "inline_data": "blob", "inlineData": "blob",
    "function_response": "tool_result", "functionResponse": "tool_result",
}  # fmt: skip
_PLAIN_ROLES = ("system", "user", "assistant")
PROMPT_KEYS = ("messages", "input", "contents", "system", "instructions")
_READ = ("role", "content", "parts", "tool_calls", "function_call")


def is_plain_chat(items: list[Any]) -> bool:
    """Already in shape, as most prompts are."""
    return all(
        type(item) is dict and len(item) == 2 and item.get("role") in _PLAIN_ROLES and type(item.get("content")) is str
        for item in items
    )


def as_messages(value: Any) -> list[Message] | None:
    """None unless all of `value` is a list of messages, or one message."""
    items = value if isinstance(value, list) else [value]
    if len(items) == 1 and isinstance(items[0], list):  # LangChain sends a batch of one
        items = items[0]
    messages: list[Message] = []
    for item in map(_from_langchain, items):
        if not isinstance(item, dict):
            return None
        if isinstance(role := item.get("role"), str) and any(key in item for key in _READ[1:]):
            messages += _read_message(_ROLES.get(role.lower(), role.lower()), item)
        elif item.get("type") in (*_CALLS, *_RESULTS, "reasoning") and item["type"] != "function":
            messages += _read_message("assistant", {"content": [item]})
        else:
            return None
    return messages or None


def request_messages(request: Any) -> list[Message] | None:
    """The prompt inside a request to a model's API, or a bare list of messages."""
    if messages := as_messages(request):
        return messages
    if not isinstance(request, dict):
        return None
    prompt = request.get("messages") or (_first(request, "input", "contents") if "model" in request else None)
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else as_messages(prompt)
    return messages and with_system(_first(request, "system", "instructions"), messages)


def response_messages(response: Any) -> list[Message] | None:
    """The answer inside a response from a model's API, or a bare list of messages."""
    if isinstance(response, dict):
        if isinstance(choices := _first(response, "choices", "candidates"), list):
            return as_messages([_first(choice, "message", "content") for choice in _dicts(choices)])
        if response.get("object") == "response":
            return as_messages(response.get("output"))
        if response.get("type") == "message":
            return as_messages({"role": response.get("role"), "content": response.get("content")})
        if response.keys() == {"messages"} and (history := as_messages(response["messages"])):
            return history[-1:]  # a graph returns its whole state
    return as_messages(response)


def _from_langchain(item: Any) -> Any:
    """It names the role `type`, and may wrap the fields in `kwargs` or `data`."""
    if not isinstance(item, dict) or "role" in item:
        return item
    fields = next((item[key] for key in ("kwargs", "data") if isinstance(item.get(key), dict)), item)
    role = fields.get("type") or item.get("type")
    return fields | {"role": role} if role in ("human", "ai", "system", "tool") and "content" in fields else item


def with_system(instructions: Any, messages: list[Message]) -> list[Message]:
    return [*_read_message("system", {"content": instructions}), *messages] if instructions else messages


def _read_message(role: str, item: dict[str, Any]) -> list[Message]:
    """A tool's result that a vendor puts inside a message becomes a message of its own, in its place."""
    content = item.get("parts") or item.get("content")
    messages: list[Message] = []
    parts: list[dict[str, Any]] = []
    calls: list[dict[str, Any]] = []
    for part in map(_from_gemini, content) if isinstance(content, list) else ():
        kind = part.get("type") if isinstance(part, dict) else None
        if kind in _RESULTS:
            messages += [_message(role, parts, calls)] if parts or calls else []
            messages.append(_result(part))
            parts, calls = [], []
        elif kind in _CALLS:
            calls.append(_call(part))
        else:
            parts.append(_part(part))
    # Some libraries write a call both among the parts and beside them.
    beside = map(_call, _dicts(item.get("tool_calls")) + _dicts(item.get("function_call")))
    calls += [call for call in beside if call not in calls]
    if content is not None and not isinstance(content, list):
        parts = [{"type": "text", "text": as_text(content)}]
    if parts or calls or not messages:
        others = {key: value for key, value in item.items() if key not in _READ and value is not None}
        messages.append(_message(role, parts, calls) | others)
    return messages


def _message(role: str, parts: list[dict[str, Any]], calls: list[dict[str, Any]]) -> Message:
    message: Message = {"role": role}
    if len(parts) == 1 and parts[0].get("type") == "text":
        text = parts[0]["text"]
        # JSON inside a tool's result is often written with every accent escaped.
        message["content"] = as_text(parsed(text)) if role == "tool" and "\\u" in text else text
    elif parts:
        message["content"] = parts
    return message | {"tool_calls": calls} if calls else message


def _from_gemini(part: Any) -> Any:
    """Its parts have no `type`; the one key that is set says what they are."""
    for key, kind in _GEMINI_PARTS.items() if isinstance(part, dict) and "type" not in part else ():
        if isinstance(part.get(key), dict):
            return part[key] | {"type": kind}
    return part


def _part(part: Any) -> dict[str, Any]:
    if not isinstance(part, dict):
        return {"type": "text", "text": as_text(part)}
    if part.get("type", "text") in _TEXTS and (text := _first(part, "text", "content")) is not None:
        return {"type": "text", "text": as_text(text)}
    if url := _image_url(part):
        return {"type": "image", "url": url}
    return {"type": "data", "data": part} if part.get("type") in _TEXTS else part


def _image_url(part: dict[str, Any]) -> str | None:
    source = _first(part, "image_url", "source", "image", "url")
    details = part | source if isinstance(source, dict) else part | {"url": source}
    media_type = _first(details, "mime_type", "mimeType", "media_type", "mediaType")
    if "image" not in f"{part.get('type')} {part.get('modality')} {media_type}":
        return None
    value = _first(details, "url", "uri", "data", "content")
    if not isinstance(value, str):
        return None
    is_bare_base64 = ":" not in value[:30] and not value.startswith("/api/")
    return f"data:{media_type or 'image/png'};base64,{value}" if is_bare_base64 else value


def _call(call: dict[str, Any]) -> dict[str, Any]:
    fields = call | call["function"] if isinstance(call.get("function"), dict) else call
    found = {
        "id": _first(call, "call_id", "toolCallId", "id"),
        "name": _first(fields, "name", "toolName"),
        "arguments": parsed(_first(fields, "arguments", "input", "args")),
    }
    return {key: value for key, value in found.items() if value is not None}


def _result(part: dict[str, Any]) -> Message:
    content = _first(part, "response", "result", "output", "content")
    if isinstance(content, dict) and content.keys() == {"type", "value"}:  # Vercel's wrapper
        content = content["value"]
    is_parts = isinstance(content, list) and all(isinstance(item, dict) and "type" in item for item in content)
    found = {
        "content": content if is_parts or content is None else as_text(content),
        "tool_call_id": _first(part, "call_id", "tool_use_id", "toolCallId", "id"),
        "name": _first(part, "name", "toolName"),
    }
    return _read_message("tool", found)[-1]


def _first(fields: dict[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _dicts(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def last_question_at(messages: list[Message]) -> int:
    return max((position for position, message in enumerate(messages) if message["role"] == "user"), default=0)
