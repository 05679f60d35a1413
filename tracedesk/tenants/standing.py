"""What the operator decides for an organisation: its plan, and whether it is suspended."""

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Forbidden
from tracedesk.tenants.models import Organisation
from tracedesk.tenants.organising import locked_organisation
from tracedesk.tenants.plans import Plan


async def change_plan(db: Db, actor: Actor, plan: Plan) -> Organisation:
    """It also answers any request for an upgrade."""
    org = await locked_organisation(db)
    if org.plan != plan:
        change = {"before": {"plan": org.plan}, "after": {"plan": plan}}
        await record(db, actor, Action.PLAN_CHANGED, org.id, org.name, org_wide=True, **change)
        org.plan, org.requested_plan, org.unlimited = plan, None, False
    return org


async def request_upgrade(db: Db, actor: Actor, plan: Plan) -> Organisation:
    org = await locked_organisation(db)
    if plan not in plans_above(org.plan):
        raise Conflict(f"{plan} is not above this organisation's plan, {org.plan}")
    if org.requested_plan != plan:
        org.requested_plan = plan
        await record(db, actor, Action.UPGRADE_REQUESTED, org.id, org.name, plan=plan)
    return org


async def answer_request(db: Db, actor: Actor, *, approve: bool) -> Organisation:
    org = await locked_organisation(db)
    if org.requested_plan is None:
        raise Conflict(f"{org.name} has not asked for an upgrade")
    if approve:
        return await change_plan(db, actor, Plan(org.requested_plan))
    await record(db, actor, Action.UPGRADE_DECLINED, org.id, org.name, plan=org.requested_plan)
    org.requested_plan = None
    return org


async def set_suspended(db: Db, actor: Actor, suspended: bool) -> Organisation:
    org = await locked_organisation(db)
    if org.suspended != suspended:
        org.suspended = suspended
        await record(db, actor, Action.ORG_SUSPENDED if suspended else Action.ORG_RESUMED, org.id, org.name)
    return org


def refuse_suspended(suspended: bool | None) -> None:
    if suspended:
        raise Forbidden("this organisation is suspended; ask this server's operator", code="ORG_SUSPENDED")


def plans_above(plan: str) -> list[Plan]:
    return list(Plan)[list(Plan).index(Plan(plan)) + 1 :]
