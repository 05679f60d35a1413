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
_READ = ("role", "content", "parts", "tool_calls", "function_call")


def as_messages(value: Any) -> list[Message] | None:
    """None unless all of `value` is a list of messages, or one message."""
    items = value if isinstance(value, list) else [value]
    messages: list[Message] = []
    for item in items:
        if not isinstance(item, dict):
            return None
        if isinstance(role := item.get("role"), str) and any(key in item for key in _READ[1:]):
            messages += _read_message(_ROLES.get(role.lower(), role.lower()), item)
        elif item.get("type") in _CALLS + _RESULTS + ("reasoning",) and item["type"] != "function":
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
    prompt = request.get("messages") or (request.get("input") if "model" in request else None)
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else as_messages(prompt)
    return messages and with_system(request.get("system") or request.get("instructions"), messages)


def response_messages(response: Any) -> list[Message] | None:
    """The answer inside a response from a model's API, or a bare list of messages."""
    if isinstance(response, dict):
        if isinstance(choices := response.get("choices"), list):
            return as_messages([choice.get("message") for choice in choices if isinstance(choice, dict)])
        if response.get("object") == "response":
            return as_messages(response.get("output"))
        if response.get("type") == "message":
            return as_messages({"role": response.get("role"), "content": response.get("content")})
    return as_messages(response)


def with_system(instructions: Any, messages: list[Message]) -> list[Message]:
    return [*_read_message("system", {"content": instructions}), *messages] if instructions else messages


def _read_message(role: str, item: dict[str, Any]) -> list[Message]:
    """Tool results that a vendor puts inside a message become messages of their own, before it."""
    message: Message = {"role": role}
    content = item.get("parts") or item.get("content")
    calls = [_call(call) for call in _dicts(item.get("tool_calls")) + _dicts(item.get("function_call"))]
    results = []
    if isinstance(content, list):
        parts = []
        for part in content:
            kind = part.get("type") if isinstance(part, dict) else None
            if kind in _CALLS:
                calls += [call] if (call := _call(part)) not in calls else []
            elif kind in _RESULTS:
                results.append(_result(part))
            else:
                parts.append(_part(part))
        only_text = len(parts) == 1 and parts[0].get("type") == "text"
        content = parts[0]["text"] if only_text else parts or None
    if content is not None:
        message["content"] = content if isinstance(content, str | list) else as_text(content)
    if calls:
        message["tool_calls"] = calls
    if results and len(message) == 1:
        return results
    return [*results, message | {key: value for key, value in item.items() if key not in _READ and value is not None}]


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
    media_type = _first(details, "mime_type", "media_type", "mediaType")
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
