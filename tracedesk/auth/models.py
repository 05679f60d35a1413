from datetime import datetime

from advanced_alchemy.repository import SQLAlchemyAsyncRepository
from sqlalchemy import ARRAY, BigInteger, ForeignKey, LargeBinary, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tracedesk.platform.models import DirectoryModel, Exact, HexId, Model, Timestamp, time_of_insert
from tracedesk.tenants.models import Organisation, Project


def _goes_with(owner: type[DirectoryModel]) -> ForeignKey:
    return ForeignKey(owner.id, ondelete="CASCADE")


class Account(DirectoryModel):
    __tablename__ = "accounts"

    email: Mapped[str] = mapped_column(Exact, unique=True)
    name: Mapped[str | None] = mapped_column(Text)
    # Until its holder has followed a link sent to it, the address may be a squatter's.
    email_confirmed: Mapped[bool] = mapped_column(default=False)
    password_hash: Mapped[str | None] = mapped_column(Text)
    totp_secret: Mapped[str | None] = mapped_column(Text)
    totp_last_step: Mapped[int | None] = mapped_column(BigInteger)
    recovery_hashes: Mapped[list[bytes] | None] = mapped_column(ARRAY(LargeBinary))
    is_operator: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False)
    # Set while they want a mail each morning.
    daily_mail_zone: Mapped[str | None] = mapped_column(Text)
    # Every organisation that it has ever joined. Row-level security hides the account from all others.
    known_to: Mapped[list[str]] = mapped_column(ARRAY(HexId), default=list)


class Session(DirectoryModel):
    __tablename__ = "sessions"

    token_hash: Mapped[bytes] = mapped_column(LargeBinary, unique=True)
    account_id: Mapped[str] = mapped_column(HexId, _goes_with(Account), index=True)
    provider_org_id: Mapped[str | None] = mapped_column(HexId, _goes_with(Organisation))
    last_seen_at: Mapped[datetime] = time_of_insert()
    ip: Mapped[str | None] = mapped_column(Text)
    user_agent: Mapped[str | None] = mapped_column(Text)


class AccountLink(DirectoryModel):
    """A single-use link to sign up, to confirm an address or to choose a new password."""

    __tablename__ = "account_links"

    token_hash: Mapped[bytes] = mapped_column(LargeBinary, unique=True)
    purpose: Mapped[str] = mapped_column(Text)
    email: Mapped[str] = mapped_column(Exact, index=True)
    expires_at: Mapped[datetime] = mapped_column(Timestamp, index=True)


class Attempts(Model):
    __tablename__ = "attempts"

    subject: Mapped[bytes] = mapped_column(LargeBinary, primary_key=True)
    count: Mapped[int]
    resets_at: Mapped[datetime] = mapped_column(Timestamp, index=True)


class Membership(DirectoryModel):
    """Without a project, the role holds in the whole organisation. The view `roles` has those not yet ended."""

    __tablename__ = "memberships"
    __table_args__ = (UniqueConstraint("account_id", "org_id", "project_id", postgresql_nulls_not_distinct=True),)

    account_id: Mapped[str] = mapped_column(HexId, _goes_with(Account))
    org_id: Mapped[str] = mapped_column(HexId, _goes_with(Organisation), index=True)
    project_id: Mapped[str | None] = mapped_column(HexId, _goes_with(Project))
    role: Mapped[str] = mapped_column(Text)
    until: Mapped[datetime | None] = mapped_column(Timestamp)
    # It came with an account that was taken back, and its holder has not yet said that it is theirs.
    inherited: Mapped[bool] = mapped_column(default=False)
    last_used_at: Mapped[datetime | None] = mapped_column(Timestamp)


class PastMember(Model):
    """Each address that an organisation has ever admitted, hashed. Deleting the account does not make it new."""

    __tablename__ = "past_members"

    org_id: Mapped[str] = mapped_column(HexId, _goes_with(Organisation), primary_key=True)
    email_hash: Mapped[bytes] = mapped_column(LargeBinary, primary_key=True)


class Provider(DirectoryModel):
    __tablename__ = "providers"

    org_id: Mapped[str] = mapped_column(HexId, _goes_with(Organisation), unique=True)
    issuer: Mapped[str] = mapped_column(Text)
    client_id: Mapped[str] = mapped_column(Text)
    client_secret: Mapped[str] = mapped_column(Text)
    required: Mapped[bool]
    default_role: Mapped[str | None] = mapped_column(Text)
    default_projects: Mapped[list[str]] = mapped_column(ARRAY(HexId))


class Identity(DirectoryModel):
    """A person as one organisation's provider knows them. Cut from its account, it still marks them as not new."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("org_id", "issuer", "subject"),)

    org_id: Mapped[str] = mapped_column(HexId, _goes_with(Organisation))
    issuer: Mapped[str] = mapped_column(Exact)
    subject: Mapped[str] = mapped_column(Exact)
    account_id: Mapped[str | None] = mapped_column(HexId, ForeignKey(Account.id, ondelete="SET NULL"), index=True)


class Invitation(DirectoryModel):
    __tablename__ = "invitations"

    token_hash: Mapped[bytes] = mapped_column(LargeBinary, unique=True)
    # The mail holds a token of its own. The inviter never sees it, so following it proves the address.
    mailed_token_hash: Mapped[bytes | None] = mapped_column(LargeBinary, unique=True)
    until: Mapped[datetime | None] = mapped_column(Timestamp)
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
    expires_at: Mapped[datetime | None] = mapped_column(Timestamp)
    last_used_at: Mapped[datetime | None] = mapped_column(Timestamp)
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


class Providers(SQLAlchemyAsyncRepository[Provider]):
    model_type = Provider


class Identities(SQLAlchemyAsyncRepository[Identity]):
    model_type = Identity
