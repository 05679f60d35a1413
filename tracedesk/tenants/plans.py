"""The plan table."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from tracedesk.platform.access import Feature
from tracedesk.platform.errors import Forbidden


class Plan(StrEnum):
    """From least to most."""

    FREE = "free"
    PRO = "pro"
    TEAM = "team"


@dataclass(frozen=True)
class Allowance:
    """None is no limit. Reviewers and auditors do not count as members."""

    features: frozenset[Feature]
    projects: int | None
    members: int | None


PLANS = {
    Plan.FREE: Allowance(frozenset(), projects=2, members=3),
    Plan.PRO: Allowance(frozenset({Feature.QUEUES}), projects=None, members=10),
    Plan.TEAM: Allowance(frozenset(Feature), projects=None, members=None),
}


def includes(plan: str | None, feature: Feature) -> bool:
    return plan is not None and feature in PLANS[Plan(plan)].features


def require_feature(plan: str | None, feature: Feature) -> None:
    if not includes(plan, feature):
        required = next(candidate for candidate in Plan if includes(candidate, feature))
        raise Forbidden(
            f"{feature} need the {required} plan; this organisation is on {plan}",
            code="PLAN_REQUIRED",
            required_plan=required,
        )


def require_room(plan: str, what: Literal["projects", "members"], in_use: int) -> None:
    """The caller holds the organisation's lock, so that `in_use` stays true until it commits."""
    limit: int | None = getattr(PLANS[Plan(plan)], what)
    if limit is not None and in_use >= limit:
        raise Forbidden(f"the {plan} plan allows {limit} {what}", code="PLAN_LIMIT", limit=limit)
