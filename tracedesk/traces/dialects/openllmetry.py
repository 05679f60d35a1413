"""OpenLLMetry's workflows, tasks and tools. Its model calls are GenAI's, in the current or the flattened form."""

from tracedesk.traces.dialects import common
from tracedesk.traces.dialects.attributes import take_label, take_prefixed, unquoted
from tracedesk.traces.steps import Span, Step

PREFIXES = {"traceloop"}


def read(span: Span, step: Step) -> None:
    attributes, content = span.attributes, step.content
    common.read_properties(take_prefixed(attributes, "traceloop.association.properties"), step)
    step.type = step.type or common.type_named(take_label(attributes, "traceloop.span.kind"))
    if content.input is None:
        content.input = common.without_call_wrapper(unquoted(attributes.pop("traceloop.entity.input", None)))
    if content.output is None:
        content.output = unquoted(attributes.pop("traceloop.entity.output", None))
