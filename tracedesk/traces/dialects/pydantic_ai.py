"""Pydantic AI's run span and older tool spans. Its model calls are GenAI's."""

from tracedesk.platform.jsontext import parsed
from tracedesk.traces.dialects.attributes import take_count, take_json
from tracedesk.traces.messages import as_messages, last_question_at
from tracedesk.traces.steps import Span, Step

PREFIXES = {"pydantic_ai", "final_result", "tool_arguments", "tool_response"}


def read(span: Span, step: Step) -> None:
    attributes, content = span.attributes, step.content
    is_tool = "tool_arguments" in attributes or "tool_response" in attributes
    step.type = step.type or ("tool" if is_tool else "agent")
    if content.output is None:
        content.output = take_json(attributes, "final_result", "tool_response")
    if content.input is None:
        content.input = take_json(attributes, "tool_arguments")
    if content.input is None and (history := as_messages(parsed(attributes.get("pydantic_ai.all_messages")))):
        # The history runs on past the question, through the run's own calls, to its answer.
        content.input = history[: last_question_at(history) + 1]
    if step.input_tokens is None and step.output_tokens is None:
        step.input_tokens = take_count(attributes, "gen_ai.aggregated_usage.input_tokens")
        step.output_tokens = take_count(attributes, "gen_ai.aggregated_usage.output_tokens")
