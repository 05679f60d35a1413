"""The base of every table, and the one row that describes this installation."""

from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from advanced_alchemy.base import DefaultBase
from sqlalchemy import DateTime, ForeignKeyConstraint, Index, Table, Text, TypeDecorator, Uuid, func, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.schemas import new_id

# Compares bytes, so order and speed do not depend on the database's locale.
Exact = Text(collation="C")
Timestamp = DateTime(timezone=True)


class HexId(TypeDecorator[str]):
    """A `uuid` column that Python sees as 32 hex characters."""

    impl = Uuid(as_uuid=False)
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Any) -> str | None:  # noqa: ARG002
        return None if value is None else str(value).replace("-", "")


def now() -> datetime:
    return datetime.now(UTC)


def time_of_insert() -> Mapped[datetime]:
    return mapped_column(Timestamp, default=now, server_default=func.now())


def time_of_writing() -> Mapped[datetime]:
    """Of the statement rather than of its transaction, for rows that a job follows as they are committed."""
    return mapped_column(Timestamp, server_default=func.clock_timestamp())


class Model(DefaultBase):
    __abstract__ = True


class DirectoryModel(Model):
    """Tenants, people and credentials: small tables, read before a request's tenant is known."""

    __abstract__ = True

    id: Mapped[str] = mapped_column(HexId, primary_key=True, default=new_id, sort_order=-1)
    created_at: Mapped[datetime] = time_of_insert()


class ProjectModel(Model):
    """Project data. `project_id` leads every key, so that the table can be sharded by it."""

    __abstract__ = True

    project_id: Mapped[str] = mapped_column(HexId, primary_key=True, sort_order=-2)


def belongs_to(table: str, *columns: str) -> ForeignKeyConstraint:
    """A key to a row of project data, whose deletion takes this row too. The last column is that row's `id`."""
    parent = [f"{table}.{column}" for column in ("project_id", *columns[:-1], "id")]
    return ForeignKeyConstraint(["project_id", *columns], parent, ondelete="CASCADE")


def on_request(time_column: str) -> str:
    """Always true. An index with this condition serves only the queries that repeat it.

    A new project or queue looks empty to the planner, so that every index seems as good as any other, and it
    would as soon walk a listing's index from end to end to find one row as use the primary key.
    """
    return f"{time_column} > '-infinity'"


def project_index(name: str, *columns: str, where: str | None = None, unique: bool = False) -> Index:
    return Index(name, "project_id", *columns, unique=unique, postgresql_where=text(where) if where else None)


class OutgoingMail(DirectoryModel):
    __tablename__ = "outbox"

    # Encrypted: most hold a link that opens an account.
    message: Mapped[str] = mapped_column(Text)
    attempts: Mapped[int] = mapped_column(server_default="0")
    due_at: Mapped[datetime] = time_of_insert()


class Job(Model):
    """No key to its tenant: one job removes what a deleted organisation leaves behind."""

    __tablename__ = "jobs"

    kind: Mapped[str] = mapped_column(Exact, primary_key=True)
    subject: Mapped[str] = mapped_column(Exact, primary_key=True)
    org_id: Mapped[str | None] = mapped_column(HexId)
    project_id: Mapped[str | None] = mapped_column(HexId)
    state: Mapped[dict[str, Any]] = mapped_column(JSONB)
    due_at: Mapped[datetime] = mapped_column(Timestamp, index=True)


class Installation(Model):
    __tablename__ = "installation"

    id: Mapped[bool] = mapped_column(primary_key=True, default=True)
    key_fingerprint: Mapped[str] = mapped_column(Text)
    setup_nonce: Mapped[str] = mapped_column(HexId)
    first_org_id: Mapped[str | None] = mapped_column(HexId)


@cache
def project_tables() -> list[Table]:
    """Each after those that it refers to. Some models are imported by nothing else, as their package speaks SQL."""
    for module in Path(__file__).parents[1].glob("*/models.py"):
        import_module(f"tracedesk.{module.parent.name}.models")
    tables = {mapper.local_table for mapper in Model.registry.mappers if issubclass(mapper.class_, ProjectModel)}
    return [table for table in Model.metadata.sorted_tables if table in tables]


def hashed(text: str) -> str:
    """SQL for what recognises an id within the project, without holding it."""
    return f"sha256(convert_to(%(project)s::uuid::text || {text}, 'UTF8'))"
