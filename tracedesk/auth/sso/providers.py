"""An organisation's provider. Only setting it up needs the plan, so a downgrade locks nobody out."""

from typing import TYPE_CHECKING, Any

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import difference, record
from tracedesk.auth.models import Provider, Providers
from tracedesk.auth.sso.schemas import ProviderOut, ProviderSettings
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid, NotFound
from tracedesk.platform.sealing import Seal
from tracedesk.platform.settings import Settings
from tracedesk.tenants.organising import locked_organisation

if TYPE_CHECKING:
    from tracedesk.auth.sso.oidc import Conversation

SEAL = Seal("client secret")
_AN_OWNER_HAS_A_PASSWORD = """
SELECT true FROM roles m JOIN accounts a ON a.id = m.account_id
WHERE m.org_id = %(org)s AND m.role = 'owner' AND a.password_hash IS NOT NULL AND NOT a.disabled
"""


def redirect_uri(address: str, org_id: str | None) -> str:
    # One for each organisation, so that a code meant for one provider can never be handed to another.
    return f"{address}/sso/{org_id}/callback"


async def find_provider(db: Db, org_id: str | None) -> Provider | None:
    return await (await db.repository(Providers)).get_one_or_none(org_id=org_id) if org_id else None


async def get_provider(db: Db, org_id: str | None) -> Provider:
    provider = await find_provider(db, org_id)
    if provider is None:
        raise NotFound("this organisation has no single sign-on")
    return provider


def conversation_with(settings: Settings, provider: Provider) -> "Conversation":
    secret = SEAL.open(settings, provider.client_secret).decode()
    return _conversation(settings, provider.issuer, provider.client_id, secret)


def describe(provider: Provider, address: str) -> ProviderOut:
    fields = {name: getattr(provider, name) for name in ProviderOut.__struct_fields__ if name != "redirect_uri"}
    return ProviderOut(**fields, redirect_uri=redirect_uri(address, provider.org_id))


async def set_provider(db: Db, actor: Actor, settings: Settings, wanted: ProviderSettings) -> Provider:
    issuer = await _conversation(settings, wanted.issuer, wanted.client_id, "").discover()
    org = await locked_organisation(db)
    provider = await find_provider(db, org.id) or Provider(org_id=org.id)
    before: dict[str, Any] = {name: getattr(provider, name) for name in ProviderSettings.__struct_fields__}
    before["client_secret"] = provider.client_secret and SEAL.open(settings, provider.client_secret).decode()
    after: dict[str, Any] = {name: getattr(wanted, name) for name in before} | {"issuer": issuer}
    after["default_projects"] = await _own_projects(db, wanted.default_projects)
    # The secret never follows a change of issuer, which would hand it to whoever runs the new one.
    after["client_secret"] = wanted.client_secret or (before["client_secret"] if issuer == before["issuer"] else None)
    if not after["client_secret"]:
        raise Invalid("the field `client_secret` is required")
    if before == after:
        return provider
    if wanted.required or issuer != before["issuer"]:
        await _require_a_way_back(db)
    for name, value in (after | {"client_secret": await SEAL.to_store(db, after["client_secret"].encode())}).items():
        setattr(provider, name, value)
    await (await db.repository(Providers)).add(provider)
    await record(db, actor, Action.PROVIDER_SET, org.id, org.name, **difference(before, after, ["client_secret"]))
    if (before["issuer"], before["client_id"]) != (issuer, wanted.client_id):
        await _end_its_sessions(db)
    return provider


async def remove_provider(db: Db, actor: Actor) -> None:
    org = await locked_organisation(db)
    provider = await get_provider(db, org.id)
    await _require_a_way_back(db)
    await db.execute("DELETE FROM providers WHERE id = %(id)s", id=provider.id)
    await record(db, actor, Action.PROVIDER_REMOVED, org.id, org.name)
    await _end_its_sessions(db)


def _conversation(settings: Settings, issuer: str, client_id: str, client_secret: str) -> "Conversation":
    from tracedesk.auth.sso.oidc import Conversation  # a server without providers never loads authlib

    return Conversation(settings, issuer, client_id, client_secret)


async def _own_projects(db: Db, project_ids: list[str]) -> list[str]:
    own = await db.column("SELECT id FROM projects WHERE org_id = %(org)s AND deleted_at IS NULL", org=db.org_id)
    for project_id in project_ids:
        if project_id.lower() not in own:
            raise Invalid(f"`default_projects` names {project_id}, which is not one of this organisation's")
    return sorted({project_id.lower() for project_id in project_ids})


async def _require_a_way_back(db: Db) -> None:
    if not await db.value(_AN_OWNER_HAS_A_PASSWORD, org=db.org_id):
        raise Conflict("no owner has a password, so this could lock everyone out; have one choose a password first")


async def _end_its_sessions(db: Db) -> None:
    org_id = db.org_id
    await db.enter(None)
    await db.execute("DELETE FROM sessions WHERE provider_org_id = %(org)s", org=org_id)
    await db.enter(org_id)
