from datetime import datetime
from typing import Any

from sqlalchemy import JSON, CheckConstraint, Computed, Double, Index, Text, UniqueConstraint, false, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import (
    Exact,
    HexId,
    ProjectModel,
    Timestamp,
    belongs_to,
    on_request,
    project_index,
    time_of_insert,
    time_of_writing,
)

# An arbitrary order of targets, the same each time. Its start is a random sample, however many there are.
LOT = "hashtext(COALESCE(trace_id::text, session_id))"
# Always true, and like `on_request` it keeps two indexes for the queries that repeat it.
BY_ANSWER = "length(name) > 0"
CHOICE_LENGTH = 100
_CHOICE = f"CASE WHEN string_values IS NULL THEN left(string_value, {CHOICE_LENGTH}) ELSE '' END"


class ScoreConfig(ProjectModel):
    """Deleting one only marks it, so that its versions outlive it and their numbers are never reused."""

    __tablename__ = "score_configs"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    name: Mapped[str] = mapped_column(Exact)
    latest_version: Mapped[int]
    deleted: Mapped[bool] = mapped_column(server_default=false())
    created_at: Mapped[datetime] = time_of_insert()


class ScoreConfigVersion(ProjectModel):
    __tablename__ = "score_config_versions"
    __table_args__ = (belongs_to("score_configs", "config_id"),)

    config_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    definition: Mapped[dict[str, Any]] = mapped_column(JSONB)
    created_at: Mapped[datetime] = time_of_insert()


class Score(ProjectModel):
    """No key to its target, which need not have arrived."""

    __tablename__ = "scores"
    __table_args__ = (
        CheckConstraint("num_nonnulls(trace_id, session_id) = 1", name="one_target"),
        CheckConstraint("num_nonnulls(value, string_value) = 1", name="one_value"),
        project_index("scores_by_time", "timestamp", "id", where=on_request("timestamp")),
        project_index("scores_by_name", "name", "timestamp", "id", where=on_request("timestamp")),
        Index(
            "scores_by_lot",
            *("project_id", "name", "human_annotated", text(LOT)),
            postgresql_where=text(f"NOT superseded AND {on_request('written_at')}"),
        ),
        project_index("scores_by_arrival", "written_at", where=on_request("written_at")),
        project_index("scores_by_answer", "name", "choice", "value", where=BY_ANSWER),
        project_index("scores_by_verdict", "verdict", where=f"verdict IS NOT NULL AND {BY_ANSWER}"),
        project_index("scores_by_trace", "trace_id", "name", "superseded", where="trace_id IS NOT NULL"),
        project_index("scores_by_observation", "observation_id", where="observation_id IS NOT NULL"),
        project_index("scores_by_session", "session_id", where="session_id IS NOT NULL"),
        project_index("scores_by_author", "author_account", "timestamp", "id", where="author_account IS NOT NULL"),
        project_index("scores_by_queue", "queue", "timestamp", "id", where="queue IS NOT NULL"),
        project_index("scores_by_queue_id", "queue_id", "timestamp", "id", where="queue_id IS NOT NULL"),
    )

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    trace_id: Mapped[str | None] = mapped_column(HexId)
    observation_id: Mapped[str | None] = mapped_column(Exact)
    session_id: Mapped[str | None] = mapped_column(Exact)
    name: Mapped[str] = mapped_column(Exact)
    data_type: Mapped[str] = mapped_column(Text)
    value: Mapped[float | None] = mapped_column(Double)
    string_value: Mapped[str | None] = mapped_column(Text)
    # Of a multiple choice; `string_value` then lists the same, for reading.
    string_values: Mapped[list[str] | None] = mapped_column(JSONB)
    # The start of `string_value`, short enough to index. Of a multiple choice it is empty.
    choice: Mapped[str | None] = mapped_column(Exact, Computed(_CHOICE, persisted=True))
    verdict: Mapped[str | None] = mapped_column(Text)
    comment: Mapped[str | None] = mapped_column(Text)
    metadata_: Mapped[Any | None] = mapped_column("metadata", JSON)
    timestamp: Mapped[datetime] = mapped_column(Timestamp)
    written_at: Mapped[datetime] = time_of_writing()
    config_version: Mapped[int | None]
    judge_version: Mapped[str | None] = mapped_column(Text)
    human_annotated: Mapped[bool]
    source: Mapped[str] = mapped_column(Text)
    # An account is named when the score is read; a program is known by its key's name or its annotator's.
    author_account: Mapped[str | None] = mapped_column(HexId)
    author_name: Mapped[str | None] = mapped_column(Text)
    queue: Mapped[str | None] = mapped_column(Exact)
    queue_id: Mapped[str | None] = mapped_column(HexId)
    # Set while a current review stands behind the score; only that review can then change it.
    review_id: Mapped[str | None] = mapped_column(HexId)
    superseded: Mapped[bool] = mapped_column(server_default=false())
    # Given in a review that showed no other score.
    blind: Mapped[bool] = mapped_column(server_default=false())
    # An editor's ruling on a disputed item.
    decision: Mapped[bool] = mapped_column(server_default=false())
