"""What a page offers where the plan does not include a feature."""

from dataclasses import dataclass

from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.tenants.models import Organisation
from tracedesk.tenants.organising import current_organisation
from tracedesk.tenants.plans import Plan, includes, least_plan_with


@dataclass(frozen=True)
class Offer:
    plan: Plan | None
    billing_url: str
    requested: bool


def upgrade_to(request: HttpRequest, org: Organisation, plan: Plan | None) -> Offer:
    billing_url: str = request.app.state.settings.billing_url
    return Offer(plan, billing_url.replace("{org}", org.id).replace("{plan}", plan or ""), org.requested_plan == plan)


async def lock_on(db: Db, actor: Actor, request: HttpRequest, feature: Feature) -> Offer | None:
    if includes(actor.plan, feature):
        return None
    return upgrade_to(request, await current_organisation(db), least_plan_with(feature))


def may_manage(actor: Actor, feature: Feature) -> bool:
    return actor.may(Permission.MANAGE_EVALUATIONS) and includes(actor.plan, feature)
