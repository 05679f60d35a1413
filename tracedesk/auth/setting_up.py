"""The first run: a one-time link makes the operator's account, an organisation, a project and a key."""

import hashlib
import hmac

from msgspec.structs import replace

from tracedesk.auth import accounts, keys, members
from tracedesk.auth.models import Account
from tracedesk.auth.passwords import hash_password
from tracedesk.auth.schemas import Key, NewKey, RoleChange, SetUp
from tracedesk.auth.sessions import acting_as
from tracedesk.platform.access import Actor, Role, Scope, permissions_of
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Forbidden
from tracedesk.tenants import organising
from tracedesk.tenants.models import Project
from tracedesk.tenants.plans import Plan
from tracedesk.tenants.schemas import OrganisationChange


async def setup_token(db: Db, secret_key: str) -> str | None:
    """None once an account exists. It is derived, not stored, so every server of a database prints the same."""
    nonce = await db.value("SELECT setup_nonce FROM installation WHERE NOT EXISTS (SELECT FROM accounts)")
    return nonce and hmac.new(secret_key.encode(), f"set-up {nonce}".encode(), hashlib.sha256).hexdigest()


async def enter_first_organisation(db: Db, actor: Actor, name: str) -> None:
    """The sample project may need it before the set-up link is followed, so either of them creates it."""
    if org_id := await db.value("SELECT first_org_id FROM installation FOR UPDATE"):
        await db.enter(org_id)
    else:
        org = await organising.create_organisation(db, actor, name, Plan.TEAM)
        org.unlimited = True
        await db.execute("UPDATE installation SET first_org_id = %(id)s", id=org.id)


async def set_up(db: Db, actor: Actor, secret_key: str, form: SetUp) -> tuple[Account, Project, Key]:
    await _require_token(db, secret_key, form.token)
    await db.commit()
    password_hash = await hash_password(form.password)
    await db.execute("SELECT true FROM installation FOR UPDATE")
    await _require_token(db, secret_key, form.token)
    await db.execute("UPDATE installation SET setup_nonce = gen_random_uuid()")

    account = await accounts.create_account(db, form.email, password_hash, form.name, email_confirmed=True)
    account.is_operator = True
    owner = replace(acting_as(actor, account), permissions=permissions_of([Role.OWNER]))
    await enter_first_organisation(db, owner, form.organisation)
    await organising.update_organisation(db, owner, OrganisationChange(name=form.organisation))
    project = await settle_founder(db, owner, account, form.project)
    key = await keys.create_key(db, owner, NewKey(name="First key", scopes=[Scope.READ, Scope.WRITE, Scope.INGEST]))
    return account, project, key


async def settle_founder(db: Db, actor: Actor, account: Account, project_name: str) -> Project:
    """Make them the owner of the transaction's organisation, and carry on inside its first project."""
    await members.admit(db, actor, account, RoleChange(Role.OWNER))
    project = await organising.create_project(db, actor, project_name)
    await db.enter(project.org_id, project.id)
    return project


async def _require_token(db: Db, secret_key: str, given: str) -> None:
    expected = await setup_token(db, secret_key)
    if expected is None:
        raise Conflict("this server is already set up; sign in instead")
    if not hmac.compare_digest(given.encode(), expected.encode()):
        raise Forbidden("this is not the set-up link that `tracedesk serve` printed")
