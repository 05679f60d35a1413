"""What a trace cost: what its spans report, plus the project's prices for the calls that report nothing.

Prices are applied as a trace is read, so that they also reach the traces that came before them.
"""

from msgspec import Struct

from tracedesk.traces.steps import MODEL_CALLS, Step
from tracedesk.traces.tree import Tree

_PRICE_OF_U = "model_prices p WHERE p.project_id = %(project)s AND p.model = u.model"
# Cached tokens are among the input tokens.
_CACHED = "least(coalesce(u.cached_input_tokens, 0), u.input_tokens)"
# For a call `u`: NULL without a price, or without its tokens.
COST_OF_U = f"""(
SELECT ((p.input * (u.input_tokens - {_CACHED}) + coalesce(p.cached_input, p.input) * {_CACHED}
         + p.output * coalesce(u.output_tokens, 0)) / 1000000)::float8 FROM {_PRICE_OF_U})
"""
CALLS_OF_T = """
jsonb_to_recordset(t.uncosted) u(model text, input_tokens bigint, cached_input_tokens bigint, output_tokens bigint)
"""
_NEEDS_PRICING = "t.uncosted IS NOT NULL AND EXISTS (SELECT FROM model_prices WHERE project_id = %(project)s)"
# For a trace `t`: all of its cost that is known, and whether any is not.
COST_OF_T = f"""
CASE WHEN {_NEEDS_PRICING} THEN (
    SELECT coalesce(t.reported_cost + priced, t.reported_cost, priced)
    FROM (SELECT sum({COST_OF_U}) AS priced FROM {CALLS_OF_T}) calls
) ELSE t.reported_cost END
"""
_DEAREST = "(SELECT coalesce(max({}), 0)::float8 / 999999 FROM model_prices WHERE project_id = %(project)s)"
# Never less than that, even after rounding, and far quicker to work out.
MOST_COST_OF_T = f"""(
coalesce(t.reported_cost, 0) + coalesce(t.input_tokens, 0) * {_DEAREST.format("greatest(input, cached_input)")}
+ coalesce(t.output_tokens, 0) * {_DEAREST.format("output")})
"""
LACKS_A_COST = f"""
CASE WHEN {_NEEDS_PRICING} THEN EXISTS (SELECT FROM {CALLS_OF_T} WHERE {COST_OF_U} IS NULL)
ELSE t.uncosted IS NOT NULL END
"""
# Over a group of traces `t`.
TOTAL_COST = f"""
sum({COST_OF_T}) AS total_cost,
coalesce(bool_or({LACKS_A_COST}) AND sum({COST_OF_T}) IS NOT NULL, false) AS cost_incomplete
"""


class Call(Struct, omit_defaults=True, gc=False):
    model: str | None = None
    input_tokens: int | None = None
    cached_input_tokens: int | None = None
    output_tokens: int | None = None


def uncosted_calls(tree: Tree[Step], metered: list[Step], costed: list[Step]) -> list[Call] | None:
    """Those whose cost no span reports, added up by model. `metered` are the steps whose tokens count."""
    with_cost = tree.lineage(costed)
    calls: dict[str | None, Call] = {}
    for step in metered:
        if step.id not in with_cost:
            call = calls.setdefault(step.model, Call(step.model, 0, 0, 0))
            for tokens in ("input_tokens", "cached_input_tokens", "output_tokens"):
                setattr(call, tokens, getattr(call, tokens) + (getattr(step, tokens) or 0))
    # No price helps a call that reports no tokens, as streamed ones may. One that failed used none.
    silent = [s for s in tree.nodes if s.type in MODEL_CALLS and s.input_tokens is None and s.level != "ERROR"]
    accounted_for = with_cost | tree.lineage(metered) if silent else with_cost
    unknown = dict.fromkeys(step.model for step in silent if step.id not in accounted_for)
    return [*calls.values(), *map(Call, unknown)] or None
