from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from tracedesk.platform.confirming import Deletion
from tracedesk.platform.schemas import Input, Label, Output
from tracedesk.tenants.schemas import ProjectOut

Days = Annotated[int, Meta(ge=1, le=36_500, description="a whole number of days from 1 to 36500, or null for no limit")]


class ProjectChange(Input):
    name: Label | None = None
    retention_days: Days | UnsetType | None = UNSET


class ChangedProject(Deletion, kw_only=True):
    """With the fields of a deletion, if its retention was to be shortened."""

    id: str
    name: str
    retention_days: int | None = None
    dry_run: bool | None = None  # type: ignore[assignment]


class ProjectList(Output):
    projects: list[ProjectOut]
