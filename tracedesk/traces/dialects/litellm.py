"""LiteLLM. It writes GenAI's attributes, and beside them the provider's own usage, as a Python repr."""

import re

from tracedesk.traces.dialects.attributes import take_label
from tracedesk.traces.steps import Span, Step

PREFIXES = {"litellm", "hidden_params"}

_CACHED = re.compile(r"""['"]cached_tokens['"]: ([0-9]{1,12})\b""")


def read(span: Span, step: Step) -> None:
    attributes = span.attributes
    user = take_label(attributes, "llm.user", "metadata.user_api_key_end_user_id")
    step.context.user_id = step.context.user_id or user
    if step.cached_input_tokens is None and (cached := _CACHED.search(str(attributes.get("metadata.usage_object")))):
        step.cached_input_tokens = int(cached[1])
