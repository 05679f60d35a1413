"""A reviewer is `account:<id>` for a person, and `name:<annotator>` for a program."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    CheckConstraint,
    Computed,
    Double,
    Index,
    PrimaryKeyConstraint,
    SmallInteger,
    Text,
    UniqueConstraint,
    text,
)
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

# To callers, a disputed item is a pending one with a mark.
STATES = ("pending", "disputed", "completed", "skipped")
IS_OPEN = "status IN ('pending', 'disputed')"
_GROUP = "CASE WHEN status = 'pending' THEN hash_array_extended(answered_by || skipped_by, 0) END"


class Queue(ProjectModel):
    __tablename__ = "queues"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    name: Mapped[str] = mapped_column(Exact)
    description: Mapped[str | None] = mapped_column(Text)
    instructions: Mapped[str | None] = mapped_column(Text)
    # Names, each perhaps pinned as `name@version`.
    score_configs: Mapped[list[str]] = mapped_column(ARRAY(Text))
    # Names that it no longer asks for. Older reviews have them, so an export needs their columns.
    once_asked: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    optional: Mapped[list[str]] = mapped_column(ARRAY(Text))
    target_type: Mapped[str] = mapped_column(Text)
    form: Mapped[str] = mapped_column(Text)
    mode: Mapped[str] = mapped_column(Text)
    reservation_minutes: Mapped[int]
    reviewers_per_item: Mapped[int]
    adjudicate: Mapped[bool]
    tolerance: Mapped[float] = mapped_column(Double)
    assignees: Mapped[list[str]] = mapped_column(ARRAY(HexId))
    filter: Mapped[dict[str, Any] | None] = mapped_column(JSONB)
    auto_fill: Mapped[dict[str, Any] | None] = mapped_column(JSONB)
    dataset: Mapped[str | None] = mapped_column(Text)
    created_by: Mapped[str | None] = mapped_column(Text)
    archived_at: Mapped[datetime | None] = mapped_column(Timestamp)
    last_seq: Mapped[int] = mapped_column(BigInteger, server_default="0")
    created_at: Mapped[datetime] = time_of_insert()
    updated_at: Mapped[datetime] = time_of_insert()


class _InQueue(ProjectModel):
    __abstract__ = True

    queue_id: Mapped[str] = mapped_column(HexId, primary_key=True, sort_order=-1)


class Counts(_InQueue):
    """A queue's counts are the sums over its slots. With one row, reviewers would wait for each other's commits."""

    __tablename__ = "queue_counts"
    __table_args__ = (belongs_to("queues", "queue_id"),)

    slot: Mapped[int] = mapped_column(SmallInteger, primary_key=True)
    pending: Mapped[int] = mapped_column(BigInteger, server_default="0")
    disputed: Mapped[int] = mapped_column(BigInteger, server_default="0")
    completed: Mapped[int] = mapped_column(BigInteger, server_default="0")
    skipped: Mapped[int] = mapped_column(BigInteger, server_default="0")


class Fill(_InQueue):
    __tablename__ = "queue_fills"
    __table_args__ = (belongs_to("queues", "queue_id"),)

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    filter: Mapped[dict[str, Any]] = mapped_column(JSONB)
    # `newest`, `random`, `scores`, or `auto` for all that `auto_fill` adds under one filter and rate.
    sampling: Mapped[str] = mapped_column(Text)
    matched: Mapped[int] = mapped_column(BigInteger)
    # Sampled by `auto_fill` while the queue was full.
    dropped: Mapped[int] = mapped_column(BigInteger, server_default="0")
    # Taken out by hand once they had been answered, so perhaps because of the answer.
    removed: Mapped[int] = mapped_column(BigInteger, server_default="0")
    created_at: Mapped[datetime] = time_of_writing()


class Sampled(ProjectModel):
    """A trace that `auto_fill` has added or dropped, and so never considers again."""

    __tablename__ = "queue_samples"
    __table_args__ = (belongs_to("queues", "queue_id"), belongs_to("traces", "trace_id"))

    trace_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    queue_id: Mapped[str] = mapped_column(HexId, primary_key=True)


class Item(_InQueue):
    __tablename__ = "queue_items"
    __table_args__ = (
        belongs_to("queues", "queue_id"),
        CheckConstraint("num_nonnulls(coalesce(run_id, trace_id), session_id) = 1", name="one_target"),
        CheckConstraint(f"status IN {STATES}", name="known_status"),
        Index(
            "one_item_per_trace_target",
            *("project_id", "trace_id", "queue_id", "observation_id", "run_id", "case_id"),
            unique=True,
            postgresql_nulls_not_distinct=True,
            postgresql_where=text("trace_id IS NOT NULL"),
        ),
        project_index("one_item_per_thread", "session_id", "queue_id", unique=True, where="session_id IS NOT NULL"),
        project_index("one_item_per_case", "run_id", "case_id", "queue_id", unique=True, where="run_id IS NOT NULL"),
        project_index("items_in_order", "queue_id", "seq", where=on_request("added_at")),
        *(project_index(f"items_{s}", "queue_id", "seq", where=f"status = '{s}'") for s in STATES[1:]),
        project_index("items_open", "queue_id", "seq", where=IS_OPEN),
        project_index("items_by_group", "queue_id", "waiting_group", "seq", where="waiting_group IS NOT NULL"),
    )

    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    seq: Mapped[int] = mapped_column(BigInteger)
    trace_id: Mapped[str | None] = mapped_column(HexId)
    observation_id: Mapped[str | None] = mapped_column(Exact)
    session_id: Mapped[str | None] = mapped_column(Exact)
    # An experiment item also takes the `trace_id` of the trace that answered it, once there is one.
    run_id: Mapped[str | None] = mapped_column(HexId)
    case_id: Mapped[str | None] = mapped_column(HexId)
    status: Mapped[str] = mapped_column(Exact, server_default="pending")
    added_at: Mapped[datetime] = time_of_insert()
    fill_id: Mapped[str | None] = mapped_column(HexId)
    # Who has a current review of it. Kept here, under the item's lock, so that `next` need not read reviews.
    answered_by: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    skipped_by: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    # The same for all pending items that the same reviewers have seen to.
    waiting_group: Mapped[int | None] = mapped_column(BigInteger, Computed(_GROUP, persisted=True))
    completed_by: Mapped[str | None] = mapped_column(Exact)
    completed_at: Mapped[datetime | None] = mapped_column(Timestamp)
    skip_reason: Mapped[str | None] = mapped_column(Text)


class Claim(_InQueue):
    """The row stays when the claim ends, as the record that this reviewer was handed this item, or reviewed it."""

    __tablename__ = "queue_claims"
    __table_args__ = (
        # Not led by the queue, or the planner might walk all its old claims to find the few live ones.
        PrimaryKeyConstraint("project_id", "item_id", "reviewer", "queue_id"),
        belongs_to("queue_items", "queue_id", "item_id"),
        project_index("one_claim_per_reviewer", "queue_id", "reviewer", unique=True, where="claimed_until IS NOT NULL"),
        project_index("claims_by_reviewer", "queue_id", "reviewer", "seq", where=on_request("claimed_at")),
        project_index("claims_put_off", "queue_id", "reviewer", "put_off_at", where="put_off_at IS NOT NULL"),
    )

    item_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    reviewer: Mapped[str] = mapped_column(Exact, primary_key=True)
    seq: Mapped[int] = mapped_column(BigInteger)  # its item's
    claimed_at: Mapped[datetime] = time_of_insert()
    claimed_until: Mapped[datetime | None] = mapped_column(Timestamp)
    put_off_at: Mapped[datetime | None] = mapped_column(Timestamp)


class Review(_InQueue):
    __tablename__ = "reviews"
    __table_args__ = (
        belongs_to("queue_items", "queue_id", "item_id"),
        project_index(
            "one_current_review",
            *("item_id", "reviewer"),
            unique=True,
            where="superseded_at IS NULL AND outcome <> 'decision'",
        ),
        project_index("reviews_waiting", "queue_id", "reviewer", where="NOT published AND superseded_at IS NULL"),
    )

    item_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    id: Mapped[str] = mapped_column(HexId, primary_key=True)
    reviewer: Mapped[str] = mapped_column(Exact)
    seq: Mapped[int] = mapped_column(BigInteger)  # its item's
    # `answered`, `skipped`, `late` (answered once the item needed no more) or `decision` (by whoever resolved it).
    outcome: Mapped[str] = mapped_column(Text)
    # The scores that it will become, whole. They are copied to `scores` when it is published.
    answers: Mapped[Any] = mapped_column(JSON)
    published: Mapped[bool]
    saw_other_scores: Mapped[bool]
    note: Mapped[str | None] = mapped_column(Text)
    correction: Mapped[Any | None] = mapped_column(JSON)
    # Where the correction goes, and as what. The case waits here until the review is published.
    dataset: Mapped[str | None] = mapped_column(Text)
    dataset_case: Mapped[Any | None] = mapped_column(JSON)
    # Since the item was handed to the reviewer, if it was.
    seconds: Mapped[float | None] = mapped_column(Double)
    created_at: Mapped[datetime] = time_of_insert()
    superseded_at: Mapped[datetime | None] = mapped_column(Timestamp)
