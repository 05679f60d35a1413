from typing import Any

from litestar import Response

from tracedesk.audit import proving, reading
from tracedesk.audit.actions import Action
from tracedesk.audit.schemas import (
    EntryPage,
    EntryQuery,
    ExportQuery,
    LogChoice,
    PublicKeys,
    SignedCheckpoint,
    Verification,
)
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.settings import Settings

route = Routes("Audit log", "/api/v1")
READ = Permission.READ_AUDIT


@route("GET /audit", READ)
@route("GET /orgs/{org}/audit", READ)
async def list_audit_entries(db: Db, settings: Settings, filters: LogChoice, query: EntryQuery) -> EntryPage:
    """Entries, newest first; with `after`, those that follow that `seq`, oldest first."""
    await reading.open_log(db, filters)
    return await reading.list_entries(db, settings, query)


@route("GET /audit/export", READ, records=Action.LOG_EXPORTED)
@route("GET /orgs/{org}/audit/export", READ, records=Action.LOG_EXPORTED)
async def export_audit_log(
    db: Db, actor: Actor, settings: Settings, filters: LogChoice, query: ExportQuery
) -> Response[Any]:
    """Entries, oldest first. As JSON Lines they end in a signed checkpoint, and can be verified offline."""
    await reading.open_log(db, filters)
    return await proving.export(db, actor, settings, query)


@route("GET /audit/checkpoint", READ)
@route("GET /orgs/{org}/audit/checkpoint", READ)
async def get_audit_checkpoint(db: Db, settings: Settings, filters: LogChoice) -> SignedCheckpoint:
    """A signed statement of where the log ends now. Keep it, to check later exports against."""
    await reading.open_log(db, filters)
    return SignedCheckpoint(await proving.checkpoint(db, settings))


@route("GET /audit/verify", READ)
@route("GET /orgs/{org}/audit/verify", READ)
async def verify_audit_log(db: Db, settings: Settings, filters: LogChoice) -> Verification:
    """Check the whole log as it is stored."""
    await reading.open_log(db, filters)
    return await proving.verify(db, settings)


@route("GET /audit/public-keys", READ)
@route("GET /orgs/{org}/audit/public-keys", READ)
async def list_audit_keys(db: Db, settings: Settings) -> PublicKeys:
    """Every key that has signed this server's checkpoints."""
    return await proving.public_keys(db, settings)
