from datetime import date, datetime

from advanced_alchemy.repository import SQLAlchemyAsyncRepository
from sqlalchemy import BigInteger, ForeignKey, SmallInteger, Text
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import DirectoryModel, HexId, Model, Timestamp
from tracedesk.tenants.plans import UNLIMITED


class Organisation(DirectoryModel):
    __tablename__ = "organisations"

    name: Mapped[str] = mapped_column(Text)
    plan: Mapped[str] = mapped_column(Text)
    unlimited: Mapped[bool] = mapped_column(default=False)
    requested_plan: Mapped[str | None] = mapped_column(Text)
    suspended: Mapped[bool] = mapped_column(default=False)
    require_two_factor: Mapped[bool] = mapped_column(default=False)

    @property
    def plan_in_force(self) -> str:
        return UNLIMITED if self.unlimited else self.plan


# `plan_in_force`, for the organisation `o`.
PLAN_IN_FORCE = f"CASE WHEN o.unlimited THEN '{UNLIMITED}' ELSE o.plan END"


class Project(DirectoryModel):
    __tablename__ = "projects"

    org_id: Mapped[str] = mapped_column(HexId, ForeignKey(Organisation.id, ondelete="CASCADE"), index=True)
    name: Mapped[str] = mapped_column(Text)
    is_sample: Mapped[bool] = mapped_column(default=False)
    retention_days: Mapped[int | None]
    # The row stays for as long as its organisation, since the project's audit log does.
    deleted_at: Mapped[datetime | None] = mapped_column(Timestamp)


class TraceUsage(Model):
    """No key to the project: deleting one must not reset the month."""

    __tablename__ = "trace_usage"

    org_id: Mapped[str] = mapped_column(HexId, ForeignKey(Organisation.id, ondelete="CASCADE"), primary_key=True)
    month: Mapped[date] = mapped_column(primary_key=True)
    project_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    slot: Mapped[int] = mapped_column(SmallInteger, primary_key=True)
    traces: Mapped[int] = mapped_column(BigInteger)


class Organisations(SQLAlchemyAsyncRepository[Organisation]):
    model_type = Organisation


class Projects(SQLAlchemyAsyncRepository[Project]):
    model_type = Project
