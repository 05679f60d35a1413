"""Who holds which role, and which keys exist, with the last use of each."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

from litestar import Response
from msgspec.structs import astuple

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record
from tracedesk.auth.keys import list_keys
from tracedesk.auth.members import list_members
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.http import downloads
from tracedesk.platform.models import now
from tracedesk.platform.paging import every_row
from tracedesk.platform.schemas import Output


class Access(Output, kw_only=True):
    kind: str
    id: str
    name: str
    email: str | None = None
    access: str
    standing: str
    two_factor: bool | None = None
    ends_at: datetime | None = None
    last_used_at: datetime | None = None


async def review_access(db: Db, reader: Actor) -> list[Access]:
    people = [
        Access(
            kind="person",
            id=member.id,
            name=member.name or member.email,
            email=member.email,
            access=member.role,
            standing="disabled" if member.disabled else "active",
            two_factor=member.two_factor,
            ends_at=member.until,
            last_used_at=member.last_used_at,
        )
        for member in await every_row(lambda query: list_members(db, query), "members")
    ]
    keys = [
        Access(
            kind="key",
            id=key.id,
            name=key.name,
            access=", ".join(key.scopes),
            standing="revoked"
            if key.revoked_at
            else "expired"
            if key.expires_at and key.expires_at < now()
            else "active",
            ends_at=key.revoked_at or key.expires_at,
            last_used_at=key.last_used_at,
        )
        for key in await every_row(lambda query: list_keys(db, reader, query), "keys")
    ]
    return people + keys


async def export(db: Db, actor: Actor, format: downloads.Format) -> Response[Any]:
    rows = await review_access(db, actor)
    await record(db, actor, Action.ACCESS_EXPORTED, db.project_id, "the access review", format=format)

    async def parts() -> AsyncIterator[bytes]:
        if format == "csv":
            yield downloads.csv_heading(Access.__struct_fields__) + downloads.csv_rows(map(astuple, rows))
        else:
            yield downloads.json_lines(rows)

    return downloads.download("access-review", format, parts())
