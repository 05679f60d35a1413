from tracedesk.platform.schemas import Input, Label, Output
from tracedesk.tenants.plans import Plan


class PlanChange(Input):
    plan: Plan


class OrganisationOut(Output):
    id: str
    name: str
    plan: str


class NewProject(Input):
    name: Label


class ProjectChange(Input):
    name: Label | None = None


class ProjectOut(Output):
    id: str
    name: str
