"""Who may do what: the permission table, and the `Actor` that every rule is given."""

from collections.abc import Iterable
from enum import Enum, StrEnum
from functools import cache
from typing import Literal

from msgspec import Struct

from tracedesk.platform.errors import Forbidden, Invalid


class Role(StrEnum):
    """In order of precedence: someone who holds two is known by the first."""

    OWNER = "owner"
    EDITOR = "editor"
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"


class Scope(StrEnum):
    READ = "read"
    WRITE = "write"
    INGEST = "ingest"
    ERASE = "erase"
    AUDIT = "audit"


class Feature(StrEnum):
    """What a plan can include."""

    QUEUES = "queues"
    DATASETS = "datasets"
    WEBHOOKS = "webhooks"
    SINGLE_SIGN_ON = "single_sign_on"


class Permission(Enum):
    """What it allows, the roles that hold it, and the key scopes that do."""

    READ = "read traces and scores", "owner editor viewer", "read"
    SEE_QUEUES = "see queues", "owner editor viewer reviewer", "read"
    SEND_TRACES = "send traces", "owner editor", "ingest"
    WRITE_SCORES = "write scores", "owner editor viewer", "ingest"
    DELETE_SCORES = "delete scores", "owner editor viewer", "ingest write"
    WORK_QUEUES = "work a queue", "owner editor viewer reviewer", "write"
    ANSWER = "submit a review's scores", "owner editor viewer reviewer", "ingest"
    MANAGE_EVALUATIONS = "manage score configs, queues, datasets and other people's work", "owner editor", "write"
    DELETE_TRACES = "delete traces, erase an end user or set retention", "owner editor", "erase"
    SEE_EMAILS = "see members' email addresses", "owner editor", ""
    SEE_ACCESS = "list members and keys", "owner editor auditor", ""
    MANAGE_KEYS = "manage keys", "owner editor", ""
    MANAGE_ORGANISATION = "manage members, projects, sign-on and webhooks", "owner", ""
    READ_AUDIT = "read the audit log", "owner auditor", "audit"
    ENTER = "open this project", "owner editor viewer reviewer auditor", "read write ingest erase audit"
    # These belong to no project.
    PUBLIC = "do this without signing in", "", ""
    OWN_ACCOUNT = "use an account", "", ""
    OWN_CREDENTIALS = "do this without signing in by password", "", ""
    OPERATE = "operate this server", "", ""

    def __init__(self, purpose: str, roles: str, scopes: str) -> None:
        self.purpose = purpose
        self.roles = tuple(map(Role, roles.split()))
        self.scopes = tuple(map(Scope, scopes.split()))


@cache
def _permissions_of(grants: frozenset[str]) -> frozenset[Permission]:
    return frozenset(p for p in Permission if not grants.isdisjoint(p.roles + p.scopes))


def permissions_of(roles_or_scopes: Iterable[str]) -> frozenset[Permission]:
    return _permissions_of(frozenset(roles_or_scopes))


def leading_role(roles: Iterable[str]) -> Role | None:
    held = set(roles)
    return next((role for role in Role if role in held), None)


class Actor(Struct, frozen=True, kw_only=True):
    """Whoever makes a request, with their standing in the tenant that it addresses."""

    type: Literal["account", "key", "operator", "system", "anonymous"]
    id: str | None = None
    label: str = ""
    permissions: frozenset[Permission] = frozenset()
    role: Role | None = None
    org_id: str | None = None
    project_id: str | None = None
    plan: str | None = None
    session_id: str | None = None
    # The organisation whose provider vouched for this session. It reaches no other.
    provider_org_id: str | None = None
    ip: str | None = None
    user_agent: str | None = None
    request_id: str | None = None

    @property
    def account_id(self) -> str | None:
        return self.id if self.type == "account" else None

    def may(self, permission: Permission) -> bool:
        return permission in self.permissions

    def require(self, permission: Permission) -> None:
        if permission in self.permissions:
            return
        if self.type != "key":
            who = f"your role ({self.role})" if self.role else "this account"
            raise Forbidden(f"{who} may not {permission.purpose}")
        if not permission.scopes:
            raise Forbidden(f"no key may {permission.purpose}; sign in instead", code="INSUFFICIENT_SCOPE")
        scopes = " or ".join(f"`{scope}`" for scope in permission.scopes)
        raise Forbidden(f"this key needs the {scopes} scope to {permission.purpose}", code="INSUFFICIENT_SCOPE")

    def resolve_account(self, id_or_me: str, parameter: str) -> str:
        if id_or_me != "me":
            return id_or_me.lower()
        if self.account_id is None:
            raise Invalid(f"`{parameter}=me` needs a signed-in person; a key has no account")
        return self.account_id


SYSTEM = Actor(type="system", label="Tracedesk", permissions=frozenset(Permission))
