"""A project's API keys."""

import secrets

import msgspec

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth.models import ApiKey, ApiKeys
from tracedesk.auth.naming import name_accounts
from tracedesk.auth.schemas import Key, KeyPage, NewKey
from tracedesk.auth.tokens import new_token, token_hash
from tracedesk.platform.access import Actor, Permission, Scope
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Forbidden, NotFound
from tracedesk.platform.models import now
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import Id, Time

OWNER_ONLY_SCOPES = (Scope.ERASE, Scope.AUDIT)

_KEYS = Listing(
    "keys",
    Key,
    "id, name, scopes, public_key, created_at, created_by, expires_at, last_used_at, revoked_at",
    "api_keys",
    {"created_at": Time, "id": Id},
    newest_first=True,
)


def mintable_scopes(actor: Actor) -> list[Scope]:
    return [s for s in Scope if s not in OWNER_ONLY_SCOPES or actor.may(Permission.MANAGE_ORGANISATION)]


async def create_key(db: Db, actor: Actor, wanted: NewKey) -> Key:
    """This reply is the only place where the secret ever appears."""
    scopes = [scope for scope in Scope if scope in wanted.scopes]
    for scope in scopes:
        if scope not in mintable_scopes(actor):
            raise Forbidden(f"only an owner may make a key with the `{scope}` scope")
    secret = f"td-sk-{new_token()}"
    key = ApiKey(
        org_id=db.org_id,
        project_id=db.project_id,
        name=wanted.name,
        scopes=[scope.value for scope in scopes],
        public_key=f"td-pk-{secrets.token_hex(12)}",
        secret_hash=token_hash(secret),
        created_by=actor.account_id,
        expires_at=wanted.expires_at,
    )
    await (await db.repository(ApiKeys)).add(key)
    await record(db, actor, Action.KEY_CREATED, key.id, key.name, scopes=scopes, expires_at=key.expires_at)
    return msgspec.structs.replace(msgspec.convert(key, Key, from_attributes=True), secret_key=secret)


async def list_keys(db: Db, reader: Actor, query: PageQuery) -> KeyPage:
    keys, paging = await _KEYS.page(db, Where("project_id = %(project)s"), query)
    makers = await name_accounts(db, reader, (key.created_by for key in keys))
    for key in keys:
        key.created_by_name = makers[key.created_by].name if key.created_by else None
    return KeyPage(keys=keys, **paging)


async def revoke_key(db: Db, actor: Actor, key_id: str) -> Key:
    keys = await db.repository(ApiKeys)
    key = await keys.get_one_or_none(project_id=db.project_id, id=key_id, with_for_update=True)
    if key is None:
        raise NotFound(f"there is no key {key_id}")
    if key.revoked_at is None:
        key.revoked_at = now()
        await record(db, actor, Action.KEY_REVOKED, key.id, key.name)
    return msgspec.convert(key, Key, from_attributes=True)
