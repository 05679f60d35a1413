"""What an organisation uses of its plan."""

from datetime import date

from tracedesk.auth.seats import seated
from tracedesk.platform.database import Db
from tracedesk.platform.schemas import Output
from tracedesk.tenants import metering
from tracedesk.tenants.organising import current_organisation
from tracedesk.tenants.plans import Allowance, allowance

MONTHS_SHOWN = 12

_BY_PROJECT = f"""
SELECT p.id, p.name, p.is_sample, coalesce(sum(u.traces), 0)::bigint AS traces_this_month
FROM projects p
LEFT JOIN trace_usage u ON u.org_id = p.org_id AND u.project_id = p.id AND u.month = {metering.THIS_MONTH}
WHERE p.org_id = %(org)s AND p.deleted_at IS NULL GROUP BY p.id ORDER BY p.name, p.id
"""
_BY_MONTH = f"""
SELECT month, sum(traces)::bigint AS traces FROM trace_usage WHERE org_id = %(org)s
GROUP BY month ORDER BY month DESC LIMIT {MONTHS_SHOWN}
"""


class ProjectUsage(Output):
    id: str
    name: str
    traces_this_month: int
    is_sample: bool = False


class MonthUsage(Output):
    month: date
    traces: int


class Usage(Output):
    plan: str
    allowance: Allowance
    projects: int
    members: int
    traces_this_month: int
    past_allowance: bool
    by_project: list[ProjectUsage]
    by_month: list[MonthUsage]


async def measure(db: Db) -> Usage:
    org, traces = await current_organisation(db), await metering.traces_this_month(db)
    by_project = await db.all(ProjectUsage, _BY_PROJECT, org=org.id)
    return Usage(
        plan=org.plan,
        allowance=allowance(org.plan_in_force),
        projects=sum(not project.is_sample for project in by_project),
        members=len(await seated(db)),
        traces_this_month=traces,
        past_allowance=metering.past_allowance(org.plan_in_force, traces),
        by_project=by_project,
        by_month=await db.all(MonthUsage, _BY_MONTH, org=org.id),
    )
