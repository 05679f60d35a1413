"""The tracepad SDK. It writes GenAI's attributes for the rest."""

from tracedesk.traces.dialects import common
from tracedesk.traces.dialects.attributes import take_label
from tracedesk.traces.steps import Span, Step

PREFIXES = {"tracepad"}


def read(span: Span, step: Step) -> None:
    common.read_own_fields(span.attributes, step, "tracepad")
    step.context.run_id = take_label(span.attributes, "tracepad.run_id") or step.context.run_id
    step.context.item_id = take_label(span.attributes, "tracepad.item_id") or step.context.item_id
