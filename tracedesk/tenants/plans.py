"""The plan table, which the operator can change in a file."""

import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from tracedesk.platform.access import Feature
from tracedesk.platform.errors import Forbidden, StartupError
from tracedesk.platform.http.explaining import explain
from tracedesk.platform.schemas import Input

# Stands in for the plan of the organisation that set the server up, so that no edit of the table limits it.
UNLIMITED = "unlimited"

Limit = Annotated[int, Meta(ge=0, description='a whole number, or "any"')] | None


class Plan(StrEnum):
    """From least to most."""

    FREE = "free"
    PRO = "pro"
    TEAM = "team"


class Allowance(Input, omit_defaults=True):
    """A limit that is left out does not apply. Passing `traces_per_month` warns; `trace_ceiling` refuses."""

    features: list[Feature]
    projects: Limit = None
    members: Limit = None
    traces_per_month: Limit = None
    trace_ceiling: Limit = None


_DEFAULTS = {
    Plan.FREE: Allowance([], projects=2, members=3, traces_per_month=50_000),
    Plan.PRO: Allowance([Feature.QUEUES, Feature.DATASETS, Feature.WEBHOOKS], members=10, traces_per_month=500_000),
    Plan.TEAM: Allowance(list(Feature)),
}
_FEATURE_NAMES = {
    Feature.QUEUES: "managing queues",
    Feature.DATASETS: "managing datasets",
    Feature.WEBHOOKS: "setting up webhooks",
    Feature.SINGLE_SIGN_ON: "single sign-on",
}
_table: dict[str, Allowance] = {UNLIMITED: Allowance(list(Feature))}


def use_file(path: str) -> None:
    """Called as a process starts. The file's tables, such as `[free]`, change only the fields that they name."""
    try:
        changes = tomllib.loads(Path(path).read_text(encoding="utf-8-sig")) if path else {}
        changes = msgspec.convert(changes, dict[str, dict[str, object]])
    except (OSError, ValueError) as error:
        raise StartupError(f"cannot read the plans file {path}: {error}") from None
    for name in changes.keys() - set(Plan):
        raise StartupError(f"{path} has a table [{name}]; the plans are {', '.join(Plan)}")
    for plan, default in _DEFAULTS.items():
        changed = {field: None if value == "any" else value for field, value in changes.get(plan, {}).items()}
        try:
            _table[plan] = msgspec.convert(msgspec.to_builtins(default) | changed, Allowance)
        except msgspec.ValidationError as error:
            raise StartupError(f"in [{plan}] of {path}, {explain(error, Allowance, 'field')}") from None


def allowance(plan: str | None) -> Allowance:
    return _table[plan or Plan.FREE]


def includes(plan: str | None, feature: Feature) -> bool:
    return feature in allowance(plan).features


def least_plan_with(feature: Feature) -> Plan | None:
    return next((plan for plan in Plan if includes(plan, feature)), None)


def require_feature(plan: str | None, feature: Feature) -> None:
    if includes(plan, feature):
        return
    if required := least_plan_with(feature):
        message = f"{_FEATURE_NAMES[feature]} needs the {required} plan; this organisation is on {plan}"
        raise Forbidden(message, code="PLAN_REQUIRED", required_plan=required)
    raise Forbidden(f"no plan on this server includes {_FEATURE_NAMES[feature]}", code="PLAN_REQUIRED")


def require_room(plan: str, what: Literal["projects", "members"], in_use: int) -> None:
    """The caller holds the organisation's lock, so that `in_use` stays true until it commits."""
    limit: int | None = getattr(allowance(plan), what)
    if limit is not None and in_use >= limit:
        raise Forbidden(f"the {plan} plan allows {limit} {what}", code="PLAN_LIMIT", limit=limit)


use_file("")
