from datetime import datetime
from typing import Any, Self

from tracedesk.platform.schemas import Input, Label, Output
from tracedesk.tenants.plans import Plan


class PlanChange(Input):
    plan: Plan


class OrganisationOut(Output):
    id: str
    name: str
    plan: str
    requested_plan: str | None = None
    suspended: bool = False
    require_two_factor: bool = False

    @classmethod
    def of(cls, org: object, **more: Any) -> Self:
        return cls(**{field: getattr(org, field) for field in OrganisationOut.__struct_fields__}, **more)


class OrganisationChange(Input):
    name: Label | None = None
    require_two_factor: bool | None = None


class NewProject(Input):
    name: Label


class ProjectOut(Output):
    id: str
    name: str
    retention_days: int | None = None
    restorable_until: datetime | None = None
    deleted_at: datetime | None = None
