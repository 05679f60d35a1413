from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import Exact, HexId, ProjectModel, Timestamp, belongs_to, project_index, time_of_insert


class Dataset(ProjectModel):
    __tablename__ = "datasets"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    name: Mapped[str] = mapped_column(Exact)
    description: Mapped[str | None] = mapped_column(Text)
    metadata_: Mapped[Any | None] = mapped_column("metadata", JSON)
    version: Mapped[int] = mapped_column(server_default="0")
    item_count: Mapped[int] = mapped_column(server_default="0")
    last_seq: Mapped[int] = mapped_column(BigInteger, server_default="0")
    created_at: Mapped[datetime] = time_of_insert()
    updated_at: Mapped[datetime] = time_of_insert()


class Case(ProjectModel):
    """One wording of a case. It is part of the dataset from `version` until just before `ended_at_version`."""

    __tablename__ = "dataset_cases"
    __table_args__ = (
        belongs_to("datasets", "dataset_id"),
        project_index("cases_in_order", "dataset_id", "seq", where="seq > 0"),
        project_index("cases_by_source", "source_trace_id", where="source_trace_id IS NOT NULL"),
    )

    dataset_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    ended_at_version: Mapped[int | None]
    seq: Mapped[int] = mapped_column(BigInteger)
    fingerprint: Mapped[str] = mapped_column(HexId)
    input: Mapped[Any] = mapped_column(JSON)
    expected_output: Mapped[Any | None] = mapped_column(JSON)
    metadata_: Mapped[Any | None] = mapped_column("metadata", JSON)
    source_trace_id: Mapped[str | None] = mapped_column(HexId)
    source_observation_id: Mapped[str | None] = mapped_column(Text)


class Run(ProjectModel):
    """Its traces name it, and the case that each answers; nothing else links them."""

    __tablename__ = "runs"
    __table_args__ = (
        belongs_to("datasets", "dataset_id"),
        project_index("runs_by_dataset", "dataset_id", "created_at", "id"),
    )

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    dataset_id: Mapped[str] = mapped_column(HexId)
    dataset_version: Mapped[int]
    name: Mapped[str] = mapped_column(Text)
    metadata_: Mapped[Any | None] = mapped_column("metadata", JSON)
    status: Mapped[str] = mapped_column(Text, server_default="running")
    error: Mapped[str | None] = mapped_column(Text)
    created_at: Mapped[datetime] = time_of_insert()
    finished_at: Mapped[datetime | None] = mapped_column(Timestamp)
