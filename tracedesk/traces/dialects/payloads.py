"""What a model call's raw request and response can supply when its attributes do not."""

from typing import Any

from tracedesk.traces.dialects.attributes import take_count, take_label
from tracedesk.traces.steps import Step


def fill_model(step: Step, *payloads: Any) -> None:
    for payload in payloads:
        if step.model is None and isinstance(payload, dict):
            step.model = take_label(dict(payload), "model")


def fill_usage(step: Step, usage: Any) -> None:
    """From a `usage` object of OpenAI's or Anthropic's API."""
    if step.input_tokens is not None or step.output_tokens is not None or not isinstance(usage, dict):
        return
    usage = dict(usage)
    step.input_tokens = take_count(usage, "prompt_tokens", "input_tokens")
    step.output_tokens = take_count(usage, "completion_tokens", "output_tokens")
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    if isinstance(details, dict):
        step.cached_input_tokens = take_count(dict(details), "cached_tokens")
    elif step.input_tokens is not None:  # Anthropic counts cached tokens beside the input, not inside it
        step.cached_input_tokens = take_count(usage, "cache_read_input_tokens")
        step.input_tokens += (step.cached_input_tokens or 0) + (take_count(usage, "cache_creation_input_tokens") or 0)
