"""Counting the traces that arrive in each calendar month (UTC). Deleting one gives nothing back."""

import random

from tracedesk.platform.database import Db
from tracedesk.tenants.plans import allowance

SLOTS = 8  # rows to a project and month, so that exporters do not wait for each other's commits

THIS_MONTH = "date_trunc('month', now(), 'UTC')::date"
# For the organisation `o`.
TRACES_THIS_MONTH = f"""
(SELECT coalesce(sum(u.traces), 0)::bigint FROM trace_usage u WHERE u.org_id = o.id AND u.month = {THIS_MONTH})
"""
_COUNT = f"""
INSERT INTO trace_usage AS u (org_id, month, project_id, slot, traces)
VALUES (%(org)s, {THIS_MONTH}, %(project)s, %(slot)s, %(traces)s)
ON CONFLICT (org_id, month, project_id, slot) DO UPDATE SET traces = u.traces + excluded.traces
"""


async def count_new_traces(db: Db, traces: int) -> None:
    if traces:
        await db.defer(_COUNT, org=db.org_id, slot=random.randrange(SLOTS), traces=traces)


async def traces_this_month(db: Db) -> int:
    return int(await db.value(f"SELECT {TRACES_THIS_MONTH} FROM (SELECT %(org)s::uuid AS id) o", org=db.org_id))


async def room_for_traces(db: Db, plan: str | None) -> int | None:
    """None without a ceiling. With one, the organisation's exports take turns, so that it is exact."""
    ceiling = allowance(plan).trace_ceiling
    if ceiling is None:
        return None
    await db.take_turns(f"traces of {db.org_id}")
    return max(0, ceiling - await traces_this_month(db))


async def is_past_allowance(db: Db, plan: str | None) -> bool:
    limits = allowance(plan)
    return (limits.traces_per_month, limits.trace_ceiling) != (None, None) and past_allowance(
        plan, await traces_this_month(db)
    )


def past_allowance(plan: str | None, traces: int) -> bool:
    limits = allowance(plan)
    if limits.trace_ceiling is not None and traces >= limits.trace_ceiling:
        return True
    return limits.traces_per_month is not None and traces > limits.traces_per_month
