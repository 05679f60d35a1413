from advanced_alchemy.repository import SQLAlchemyAsyncRepository
from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import DirectoryModel, HexId


class Organisation(DirectoryModel):
    __tablename__ = "organisations"

    name: Mapped[str] = mapped_column(Text)
    plan: Mapped[str] = mapped_column(Text)


class Project(DirectoryModel):
    __tablename__ = "projects"

    org_id: Mapped[str] = mapped_column(HexId, ForeignKey(Organisation.id, ondelete="CASCADE"), index=True)
    name: Mapped[str] = mapped_column(Text)
    is_sample: Mapped[bool] = mapped_column(default=False)


class Organisations(SQLAlchemyAsyncRepository[Organisation]):
    model_type = Organisation


class Projects(SQLAlchemyAsyncRepository[Project]):
    model_type = Project
