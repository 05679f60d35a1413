"""A log is a project's, or an organisation's for the events that belong to no one project; `log_id` is that id.

There are no foreign keys to what an entry describes, since it outlives that.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, JSON, BigInteger, Computed, ForeignKey, Identity, Index, LargeBinary, Text, text
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import DirectoryModel, Exact, HexId, Model, Timestamp, time_of_insert, time_of_writing


class _Event(Model):
    __abstract__ = True

    log_id: Mapped[str] = mapped_column(HexId, primary_key=True, sort_order=-2)
    at: Mapped[datetime] = time_of_writing()
    action: Mapped[str] = mapped_column(Exact)
    actor_type: Mapped[str] = mapped_column(Text)
    actor_id: Mapped[str | None] = mapped_column(Exact)
    actor_label: Mapped[str] = mapped_column(Text)
    target_type: Mapped[str] = mapped_column(Text)
    target_id: Mapped[str | None] = mapped_column(Exact)
    target_label: Mapped[str] = mapped_column(Text)
    ip: Mapped[str | None] = mapped_column(Text)
    user_agent: Mapped[str | None] = mapped_column(Text)
    request_id: Mapped[str | None] = mapped_column(Text)
    # `json`, since `jsonb` would respell numbers.
    details: Mapped[Any] = mapped_column(JSON)


class UnsealedEntry(_Event):
    """Written with the change itself. It has no place in the chain yet, so writers never wait for each other."""

    __tablename__ = "audit_inbox"

    id: Mapped[int] = mapped_column(BigInteger, Identity(), primary_key=True, sort_order=-1)
    org_id: Mapped[str] = mapped_column(HexId)


class SealedEntry(_Event):
    """The application's role can add and read these, and nothing else."""

    __tablename__ = "audit_entries"
    __table_args__ = tuple(
        Index(f"audit_by_{column}", "log_id", column, "seq", postgresql_where=text(f"{column} IS NOT NULL"))
        for column in ("at", "action", "actor_id", "target_id", "queue")
    )

    seq: Mapped[int] = mapped_column(BigInteger, primary_key=True, sort_order=-1)
    queue: Mapped[str | None] = mapped_column(Exact, Computed("details ->> 'queue'::text", persisted=True))
    prev_hash: Mapped[bytes] = mapped_column(LargeBinary)
    hash: Mapped[bytes] = mapped_column(LargeBinary)
    # Keyed by the server's secret, so that an entry is found even if the whole chain was worked out anew after it.
    mac: Mapped[bytes] = mapped_column(LargeBinary)


class LogHead(Model):
    """Where a log ends. Without it, removing the last entries would leave no sign."""

    __tablename__ = "audit_heads"

    log_id: Mapped[str] = mapped_column(HexId, primary_key=True)
    seq: Mapped[int] = mapped_column(BigInteger)
    hash: Mapped[bytes] = mapped_column(LargeBinary)
    mac: Mapped[bytes] = mapped_column(LargeBinary)


class SigningKey(Model):
    """The public half only."""

    __tablename__ = "audit_keys"

    public_key: Mapped[str] = mapped_column(Exact, primary_key=True)
    mac: Mapped[bytes] = mapped_column(LargeBinary)
    first_used_at: Mapped[datetime] = time_of_insert()


class Webhook(DirectoryModel):
    __tablename__ = "webhooks"

    org_id: Mapped[str] = mapped_column(HexId, ForeignKey("organisations.id", ondelete="CASCADE"))
    log_id: Mapped[str] = mapped_column(HexId, index=True)
    # Both encrypted: an address often is a credential too.
    url: Mapped[str] = mapped_column(Text)
    secret: Mapped[str] = mapped_column(Text)
    actions: Mapped[list[str]] = mapped_column(ARRAY(Text))
    enabled: Mapped[bool]
    # Rounds in a row in which nothing got through.
    failures: Mapped[int] = mapped_column(server_default="0")
    # Until then some server is sending to it, or it is being left in peace.
    resting_until: Mapped[datetime] = time_of_insert()


class Delivery(DirectoryModel):
    __tablename__ = "webhook_deliveries"
    __table_args__ = (
        Index("deliveries_in_order", "webhook_id", "id"),
        Index("deliveries_due", "webhook_id", "due_at", postgresql_where=text("due_at IS NOT NULL")),
    )

    webhook_id: Mapped[str] = mapped_column(HexId, ForeignKey(Webhook.id, ondelete="CASCADE"))
    log_id: Mapped[str] = mapped_column(HexId)
    action: Mapped[str] = mapped_column(Text)
    # A test has no entry.
    seq: Mapped[int | None] = mapped_column(BigInteger)
    status: Mapped[str] = mapped_column(Text, server_default="pending")
    attempts: Mapped[int] = mapped_column(server_default="0")
    response_status: Mapped[int | None]
    error: Mapped[str | None] = mapped_column(Text)
    attempted_at: Mapped[datetime | None] = mapped_column(Timestamp)
    due_at: Mapped[datetime | None] = mapped_column(Timestamp)
