from datetime import datetime

from advanced_alchemy.repository import SQLAlchemyAsyncRepository
from sqlalchemy import ARRAY, ForeignKey, LargeBinary, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import DirectoryModel, Exact, HexId, Timestamp
from tracedesk.tenants.models import Organisation, Project


def _goes_with(owner: type[DirectoryModel]) -> ForeignKey:
    return ForeignKey(owner.id, ondelete="CASCADE")


class Account(DirectoryModel):
    __tablename__ = "accounts"

    email: Mapped[str] = mapped_column(Exact, unique=True)
    name: Mapped[str | None] = mapped_column(Text)
    password_hash: Mapped[str] = mapped_column(Text)
    is_operator: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False)
    # Every organisation that it has ever joined. Row-level security hides the account from all others.
    known_to: Mapped[list[str]] = mapped_column(ARRAY(HexId), default=list)


class Session(DirectoryModel):
    __tablename__ = "sessions"

    token_hash: Mapped[bytes] = mapped_column(LargeBinary, unique=True)
    account_id: Mapped[str] = mapped_column(HexId, _goes_with(Account), index=True)
    expires_at: Mapped[datetime] = mapped_column(Timestamp)


class Membership(DirectoryModel):
    """Without a project, the role holds in the whole organisation."""

    __tablename__ = "memberships"
    __table_args__ = (UniqueConstraint("account_id", "org_id", "project_id", postgresql_nulls_not_distinct=True),)

    account_id: Mapped[str] = mapped_column(HexId, _goes_with(Account))
    org_id: Mapped[str] = mapped_column(HexId, _goes_with(Organisation), index=True)
    project_id: Mapped[str | None] = mapped_column(HexId, _goes_with(Project))
    role: Mapped[str] = mapped_column(Text)


class Invitation(DirectoryModel):
    __tablename__ = "invitations"

    token_hash: Mapped[bytes] = mapped_column(LargeBinary, unique=True)
    org_id: Mapped[str] = mapped_column(HexId, _goes_with(Organisation), index=True)
    project_id: Mapped[str | None] = mapped_column(HexId, _goes_with(Project))
    email: Mapped[str] = mapped_column(Exact)
    role: Mapped[str] = mapped_column(Text)
    queue_ids: Mapped[list[str]] = mapped_column(ARRAY(HexId), default=list)
    invited_by: Mapped[str | None] = mapped_column(HexId, _goes_with(Account))
    expires_at: Mapped[datetime] = mapped_column(Timestamp)


class ApiKey(DirectoryModel):
    __tablename__ = "api_keys"

    org_id: Mapped[str] = mapped_column(HexId, _goes_with(Organisation))
    project_id: Mapped[str] = mapped_column(HexId, _goes_with(Project), index=True)
    name: Mapped[str] = mapped_column(Text)
    scopes: Mapped[list[str]] = mapped_column(ARRAY(Text))
    public_key: Mapped[str] = mapped_column(Text)
    secret_hash: Mapped[bytes] = mapped_column(LargeBinary, unique=True)
    created_by: Mapped[str | None] = mapped_column(HexId)
    revoked_at: Mapped[datetime | None] = mapped_column(Timestamp)


class Accounts(SQLAlchemyAsyncRepository[Account]):
    model_type = Account


class Sessions(SQLAlchemyAsyncRepository[Session]):
    model_type = Session


class Memberships(SQLAlchemyAsyncRepository[Membership]):
    model_type = Membership


class Invitations(SQLAlchemyAsyncRepository[Invitation]):
    model_type = Invitation


class ApiKeys(SQLAlchemyAsyncRepository[ApiKey]):
    model_type = ApiKey
