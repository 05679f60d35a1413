"""Observations and terms have no foreign key to their trace: checking one per span would slow ingest.
They are only ever written and deleted under their trace's row lock."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ARRAY, JSON, BigInteger, Double, Index, LargeBinary, Numeric, Text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import (
    Exact,
    HexId,
    ProjectModel,
    Timestamp,
    on_request,
    project_index,
    time_of_insert,
    time_of_writing,
)

_INDEXED = ("name", "user_id", "session_id", "environment", "release", "run_id")


class Trace(ProjectModel):
    """Derived from its observations, whenever one arrives."""

    __tablename__ = "traces"
    __table_args__ = (
        project_index("traces_by_case", "run_id", "item_id", where="run_id IS NOT NULL"),
        project_index("traces_by_time", "timestamp", "id", where=on_request("timestamp")),
        project_index("traces_by_arrival", "arrived_at", where=on_request("arrived_at")),
        project_index("traces_continued", "continued_at", where="continued_at IS NOT NULL"),
        project_index("traces_by_latency", "latency_ms", where="latency_ms > 0"),
        project_index("traces_failed", "timestamp", "id", where="error_count > 0"),
        *(
            project_index(
                f"traces_by_{c}", c, "timestamp", "id", where=f"{c} IS NOT NULL AND {on_request('timestamp')}"
            )
            for c in _INDEXED
        ),
    )

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    name: Mapped[str] = mapped_column(Exact)
    timestamp: Mapped[datetime] = mapped_column(Timestamp)
    latency_ms: Mapped[float] = mapped_column(Double)
    user_id: Mapped[str | None] = mapped_column(Exact)
    session_id: Mapped[str | None] = mapped_column(Exact)
    environment: Mapped[str | None] = mapped_column(Exact)
    release: Mapped[str | None] = mapped_column(Exact)
    run_id: Mapped[str | None] = mapped_column(Exact)
    item_id: Mapped[str | None] = mapped_column(Exact)
    tags: Mapped[list[str] | None] = mapped_column(JSONB)
    metadata_: Mapped[Any | None] = mapped_column("metadata", JSON)
    input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    output_tokens: Mapped[int | None] = mapped_column(BigInteger)
    reported_cost: Mapped[float | None] = mapped_column(Double)
    # The calls that report no cost, for the project's prices to apply to.
    uncosted: Mapped[Any | None] = mapped_column(JSONB)
    models: Mapped[str | None] = mapped_column(Exact)
    observation_count: Mapped[int]
    error_count: Mapped[int]
    preview: Mapped[str | None] = mapped_column(Text)
    # The observations whose input and output are the trace's.
    input_from: Mapped[str | None] = mapped_column(Text)
    output_from: Mapped[str | None] = mapped_column(Text)
    arrived_at: Mapped[datetime] = time_of_writing()
    # When a later request last brought one of its spans.
    continued_at: Mapped[datetime | None] = mapped_column(Timestamp)


class Tombstone(ProjectModel):
    """A trace that is deleted or about to be, so that an exporter's retry does not bring it back."""

    __tablename__ = "tombstones"
    __table_args__ = (
        project_index("tombstones_to_come", "deletion_id", "trace_id", where="deleted_at IS NULL"),
        project_index("tombstones_by_deletion", "deletion_id", where="deleted_at IS NOT NULL"),
        project_index("tombstones_by_user", "user_hash", where="user_hash IS NOT NULL"),
        project_index("tombstones_by_thread", "session_id", where="session_id IS NOT NULL"),
        project_index("tombstones_by_erased_thread", "erased_thread", where="erased_thread IS NOT NULL"),
    )

    trace_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    deletion_id: Mapped[str] = mapped_column(HexId)
    takes_scores: Mapped[bool]
    # Scores, dataset cases and other turns can outlive a trace, and an erasure must still find them.
    user_hash: Mapped[bytes | None] = mapped_column(LargeBinary)
    session_id: Mapped[str | None] = mapped_column(Exact)
    # An erasure keeps neither of those, but a hash of the thread's id, by which to drop its late scores.
    erased_thread: Mapped[bytes | None] = mapped_column(LargeBinary)
    deleted_at: Mapped[datetime | None] = mapped_column(Timestamp)


class Observation(ProjectModel):
    __tablename__ = "observations"

    trace_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    id: Mapped[str] = mapped_column(Exact, primary_key=True)
    parent_id: Mapped[str | None] = mapped_column(Exact)
    type: Mapped[str] = mapped_column(Text)
    name: Mapped[str] = mapped_column(Text)
    start_time: Mapped[datetime] = mapped_column(Timestamp)
    end_time: Mapped[datetime] = mapped_column(Timestamp)
    level: Mapped[str] = mapped_column(Text)
    status_message: Mapped[str | None] = mapped_column(Text)
    model: Mapped[str | None] = mapped_column(Text)
    input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    output_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cached_input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cost: Mapped[float | None] = mapped_column(Double)
    has_input: Mapped[bool]
    has_output: Mapped[bool]
    # `json`, not `jsonb`: it is cheaper to write, and keeps the order of keys and every digit.
    context: Mapped[Any] = mapped_column(JSON)
    content: Mapped[Any] = mapped_column(JSON)


class TraceTerms(ProjectModel):
    """Searched through the view `searchable_traces`: under row-level security the planner may not use GIN."""

    __tablename__ = "trace_terms"
    __table_args__ = (Index("trace_terms_inverted", "terms", postgresql_using="gin"),)

    trace_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    terms: Mapped[list[str]] = mapped_column(ARRAY(Exact))


class ModelPrice(ProjectModel):
    """In dollars for a million tokens."""

    __tablename__ = "model_prices"

    model: Mapped[str] = mapped_column(Exact, primary_key=True)
    input: Mapped[Decimal] = mapped_column(Numeric)
    output: Mapped[Decimal] = mapped_column(Numeric)
    cached_input: Mapped[Decimal | None] = mapped_column(Numeric)


class Media(ProjectModel):
    """A file, under a hash of its bytes; or, with `same_as`, an address that was given out before they were known."""

    __tablename__ = "media"
    __table_args__ = (project_index("media_by_original", "same_as", where="same_as IS NOT NULL"),)

    id: Mapped[str] = mapped_column(Exact, primary_key=True)
    data: Mapped[bytes | None] = mapped_column(LargeBinary)
    same_as: Mapped[str | None] = mapped_column(Exact)


class TraceMedia(ProjectModel):
    """No foreign keys: either side may arrive first."""

    __tablename__ = "trace_media"
    __table_args__ = (project_index("traces_by_media", "media_id"),)

    trace_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    media_id: Mapped[str] = mapped_column(Exact, primary_key=True)


class ImportProgress(ProjectModel):
    __tablename__ = "import_progress"

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    done: Mapped[int]
    total: Mapped[int]
    started_at: Mapped[datetime] = time_of_insert()
