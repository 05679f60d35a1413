"""A trace, or one step of it, retold as the conversation that a reviewer judges."""

from dataclasses import dataclass, field
from typing import Any

from tracedesk.traces.messages import Message, last_question_at, request_messages, response_messages, text_of
from tracedesk.traces.schemas import Observation, Trace, Turn
from tracedesk.ui.formats import decoded

MAX_ACTIONS = 30  # the step tree has the rest

_TOOL_NAMES = ("gen_ai.tool.name", "ai.toolCall.name", "tool.name", "traceloop.entity.name")
_SHOWN_OR_ROUTINE = (
    "role",
    "content",
    "data",
    "tool_calls",
    "tool_call_id",
    "name",
    "finish_reason",
    "id",
    "type",
    "status",
)


@dataclass
class Conversation:
    """A turn is a message, or `{role, data}` for a value that is not chat."""

    earlier: list[Message] = field(default_factory=list)
    asked: list[Message] = field(default_factory=list)
    actions: list[Observation] = field(default_factory=list)
    more_actions: int = 0
    answered: list[Message] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def of_trace(trace: Trace) -> Conversation:
    asked = _turns(decoded(trace.input), "user")
    earlier, asked = _split_at_question(_with_history(asked, trace.observations))
    actions = sorted((o for o in trace.observations if o.type in ("tool", "retriever")), key=lambda o: o.start_time)
    failures = (o.status_message or f"{o.name} failed" for o in trace.observations if o.level == "ERROR")
    return Conversation(
        earlier=earlier,
        asked=asked,
        actions=actions[:MAX_ACTIONS],
        more_actions=len(actions[MAX_ACTIONS:]),
        answered=_answer(trace, has_actions=bool(actions)),
        errors=_distinct(list(dict.fromkeys(failures))[:MAX_ACTIONS]),
    )


def of_turn(turn: Turn, *, is_first: bool) -> Conversation:
    """Within a thread, where the earlier messages that a prompt repeats are the turns above."""
    earlier, asked = _split_at_question(_turns(decoded(turn.input), "user"))
    return Conversation(
        earlier=earlier if is_first else [],
        asked=asked[:1] if asked and asked[0]["role"] == "user" else asked,
        answered=_answer(turn, has_actions=False),
        errors=["A step of this turn failed."] if turn.error_count else [],
    )


def _answer(turn: Turn | Trace, *, has_actions: bool) -> list[Message]:
    """An agent's output may replay its tool calls, which are shown as actions already."""
    answered = _turns(decoded(turn.output), "assistant")
    is_replay = has_actions and any(message["role"] == "tool" for message in answered)
    spoken = [message for message in answered if message["role"] != "tool" and "content" in message]
    return spoken if is_replay and spoken else answered


def of_value(value: Any, role: str) -> list[Message]:
    """An input, if `role` is user, or an output."""
    return _turns(decoded(value), role)


def retrievals(trace: Trace) -> list[Observation]:
    return [step for step in trace.observations if step.type == "retriever"][:MAX_ACTIONS]


def of_step(step: Observation) -> Conversation:
    is_chat = step.type in ("generation", "agent")
    earlier, asked = _split_at_question(_turns(decoded(step.input), "user" if is_chat else "input"))
    return Conversation(
        earlier=earlier,
        asked=asked,
        answered=[] if step.documents else _turns(decoded(step.output), "assistant" if is_chat else "output"),
        errors=[step.status_message or "This step failed."] if step.level == "ERROR" else [],
    )


def _turns(value: Any, role: str) -> list[Message]:
    if value is None:
        return []
    messages = request_messages(value) if role in ("user", "input") else response_messages(value)
    if not messages:
        return [{"role": role, "content" if isinstance(value, str) else "data": value}]
    # An application's own object may hold more than its messages. A vendor's request holds only settings.
    is_own = isinstance(value, dict) and "messages" in value and "model" not in value
    rest = {key: inner for key, inner in value.items() if key != "messages"} if is_own else None
    return [*messages, {"role": "input", "data": rest}] if rest else messages


def tool_name(step: Observation) -> str:
    """Some libraries give every tool's span the same name, or add a word to it."""
    metadata = decoded(step.metadata) or {}
    return next((metadata[key] for key in _TOOL_NAMES if isinstance(metadata.get(key), str)), step.name)


def beside_the_text(turn: Message) -> dict[str, Any]:
    return {key: value for key, value in turn.items() if key not in _SHOWN_OR_ROUTINE and value not in (None, [], {})}


def _with_history(asked: list[Message], steps: list[Observation]) -> list[Message]:
    """A root often holds only the last question. The prompt that ends in that very question has what led to it."""
    # A function's one argument, such as {"question": …}, is the question too.
    arguments = list(data.values()) if len(asked) == 1 and isinstance(data := asked[0].get("data"), dict) else []
    said = arguments[0] if len(arguments) == 1 else text_of(asked[0]) if len(asked) == 1 else None
    if isinstance(said, str) and (question := said.strip()):
        for step in [step for step in steps if step.type == "generation"][:MAX_ACTIONS]:
            earlier, rest = _split_at_question(request_messages(decoded(step.input)) or [])
            if rest and text_of(rest[0]).strip() == question:
                return [*earlier, rest[0]]
    return asked


def _split_at_question(turns: list[Message]) -> tuple[list[Message], list[Message]]:
    last = last_question_at(turns)
    return turns[:last], turns[last:]


def _distinct(errors: list[str]) -> list[str]:
    """A failure is usually repeated, with a prefix, by each span that it passes through."""
    return [error for error in errors if not any(error != other and error in other for other in errors)]
