"""From a key or a session cookie to an `Actor`. Nothing is cached, so a revocation holds at once."""

import base64
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from tracedesk.auth.sessions import COOKIE, IS_LIVE, lifetimes
from tracedesk.auth.tokens import is_the_token, token_hash
from tracedesk.platform import logs
from tracedesk.platform.access import Actor, Permission, Role, leading_role, permissions_of
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden, Unauthenticated
from tracedesk.platform.http.parsing import HttpRequest
from tracedesk.tenants.models import PLAN_IN_FORCE
from tracedesk.tenants.standing import refuse_suspended

# A use is written down only once the last one `is_stale`, so that nearly every request only reads.
_UNUSED_LATELY = "coalesce({}.last_used_at < now() - interval '1 minute', true)"
_KEY = f"""
SELECT k.id, k.name, k.scopes, k.public_key, k.org_id, k.project_id, {PLAN_IN_FORCE} AS plan, o.suspended,
       {_UNUSED_LATELY.format("k")} AS is_stale
FROM api_keys k JOIN organisations o ON o.id = k.org_id JOIN projects p ON p.id = k.project_id AND p.deleted_at IS NULL
WHERE k.secret_hash = %(hash)s AND k.revoked_at IS NULL AND coalesce(k.expires_at > now(), true)
"""

_SESSION = f"""
SELECT s.id AS session_id, s.provider_org_id, s.last_seen_at < now() - least(%(idle)s / 100, '1 minute') AS is_stale,
       a.id, a.email, a.is_operator, o.id AS org_id, {PLAN_IN_FORCE} AS plan, o.suspended,
       o.require_two_factor AND a.totp_secret IS NULL AS lacks_two_factor,
       EXISTS (SELECT FROM providers WHERE org_id = o.id AND required) AS provider_required,
       coalesce(held.roles, '{{}}') AS roles, held.stale_role,
       EXISTS (SELECT FROM roles m WHERE m.account_id = a.id AND m.org_id = o.id) AS in_org
FROM sessions s
JOIN accounts a ON a.id = s.account_id AND NOT a.disabled
LEFT JOIN projects p ON p.id = %(project_id)s::uuid AND p.deleted_at IS NULL
LEFT JOIN organisations o ON o.id = coalesce(p.org_id, %(org_id)s::uuid) AND o.id = coalesce(s.provider_org_id, o.id),
LATERAL (SELECT array_agg(m.role) AS roles,
                any_value(m.id) FILTER (WHERE {_UNUSED_LATELY.format("m")}) AS stale_role
         FROM roles m WHERE m.account_id = a.id AND m.org_id = o.id
         AND (m.project_id IS NULL OR m.project_id = p.id)) held
WHERE s.token_hash = %(hash)s AND {IS_LIVE}
"""
_NOTE_USE = "UPDATE {0} SET {1} = now() WHERE id = (SELECT id FROM {0} WHERE id = %(id)s FOR NO KEY UPDATE SKIP LOCKED)"


class _KeyRow(Struct):
    id: str
    name: str
    scopes: list[str]
    public_key: str
    org_id: str
    project_id: str
    plan: str
    suspended: bool
    is_stale: bool


class _SessionRow(Struct):
    session_id: str
    provider_org_id: str | None
    is_stale: bool
    id: str
    email: str
    is_operator: bool
    org_id: str | None
    plan: str | None
    suspended: bool | None
    lacks_two_factor: bool | None
    provider_required: bool
    roles: list[str]
    stale_role: str | None
    in_org: bool


@dataclass(frozen=True)
class Tenant:
    """The one that a request names, if any."""

    org_id: str | None = None
    project_id: str | None = None


def anonymous(request: HttpRequest) -> Actor:
    client = request.scope.get("client")
    return Actor(
        type="anonymous",
        ip=client[0] if client else None,
        user_agent=request.headers.get("user-agent", "")[:300] or None,
        request_id=logs.request_id.get(),
    )


def as_operator(request: HttpRequest) -> Actor | None:
    if not is_the_token(_key_pair(request)[1], request.app.state.settings.admin_token):
        return None
    permissions = frozenset({Permission.OPERATE})
    return replace(anonymous(request), type="operator", label="admin token", permissions=permissions)


async def as_key(db: Db, request: HttpRequest) -> Actor:
    public, secret = _key_pair(request)
    key = await db.first(_KeyRow, _KEY, hash=token_hash(secret))
    if key is None or public not in (None, key.public_key):
        raise Unauthenticated("this key is not valid: it is mistyped, expired or revoked, or its project is deleted")
    refuse_suspended(key.suspended)
    if key.is_stale:
        await db.execute(_NOTE_USE.format("api_keys", "last_used_at"), id=key.id)
    return replace(
        anonymous(request),
        type="key",
        id=key.id,
        label=key.name,
        permissions=permissions_of(key.scopes),
        org_id=key.org_id,
        project_id=key.project_id,
        plan=key.plan,
    )


async def as_person(db: Db, request: HttpRequest, tenant: Tenant) -> Actor | None:
    """The actor is inside `tenant` only if they belong to it."""
    cookie_hash = token_hash(request.cookies[COOKIE])
    limits = lifetimes(request.app.state.settings)
    found = await db.first(_SessionRow, _SESSION, hash=cookie_hash, **vars(tenant), **limits)
    if found is None:
        return None
    if found.is_stale:
        await db.execute(_NOTE_USE.format("sessions", "last_seen_at"), id=found.session_id)
    # An organisation's owners run its provider, so they can make it vouch for anyone. Its word counts only there.
    own = {Permission.OWN_ACCOUNT}
    if found.provider_org_id is None:
        own |= {Permission.OWN_CREDENTIALS, Permission.OPERATE} if found.is_operator else {Permission.OWN_CREDENTIALS}
    actor = replace(
        anonymous(request),
        type="account",
        id=found.id,
        label=found.email,
        session_id=found.session_id,
        provider_org_id=found.provider_org_id,
        permissions=permissions_of(found.roles) | own,
    )
    if not (found.roles if tenant.project_id else found.in_org):
        return actor
    refuse_suspended(found.suspended)
    if found.provider_org_id is None:
        if found.provider_required and Role.OWNER not in found.roles:
            raise Forbidden("this organisation requires signing in through its own provider", code="SSO_REQUIRED")
        if found.lacks_two_factor:
            message = "this organisation requires two-factor sign-in; turn it on from your account page"
            raise Forbidden(message, code="TWO_FACTOR_REQUIRED")
    if found.stale_role:
        await db.execute(_NOTE_USE.format("memberships", "last_used_at"), id=found.stale_role)
    role = leading_role(found.roles)
    return replace(actor, role=role, org_id=found.org_id, project_id=tenant.project_id, plan=found.plan)


def _key_pair(request: HttpRequest) -> tuple[str | None, str]:
    scheme, _, value = request.headers["authorization"].strip().partition(" ")
    if scheme.lower() == "bearer":
        return None, value.strip()
    if scheme.lower() == "basic":
        try:
            public, secret = base64.b64decode(value).decode().split(":", 1)
        except ValueError:
            pass
        else:
            return public, secret
    raise Unauthenticated("Authorization must be `Bearer <secret key>`, or Basic with `<public key>:<secret key>`")
