"""Listing a log."""

import re

from tracedesk.audit import sealing
from tracedesk.audit.actions import Action
from tracedesk.audit.entries import COLUMNS, Row
from tracedesk.audit.recording import log_of
from tracedesk.audit.schemas import EntryPage, EntryQuery, LogChoice
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid, NotFound
from tracedesk.platform.paging import Listing, Seq, Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.platform.schemas import Time
from tracedesk.platform.settings import Settings

_ID = re.compile("(aq_|ev_)?[0-9a-fA-F]{32}")
_NEWEST = Listing("entries", Row, COLUMNS, "audit_entries", {"seq": Seq}, newest_first=True)
_BY_TIME = Listing("entries in a period", Row, COLUMNS, "audit_entries", {"at": Time, "seq": Seq}, newest_first=True)
_FOLLOWING = Listing("following entries", Row, COLUMNS, "audit_entries", {"seq": Seq})


async def open_log(db: Db, choice: LogChoice) -> None:
    if choice.project:
        if db.project_id:
            raise Invalid("`project` is only for an organisation's routes")
        sql = "SELECT true FROM projects WHERE org_id = %(org)s AND id = %(id)s"
        if not await db.value(sql, org=db.org_id, id=choice.project):
            raise NotFound(f"there is no project {choice.project}")
        await db.enter(db.org_id, choice.project.lower())


def actions_named(name: str) -> list[str]:
    """An action, or all those of a noun."""
    found = [one.verb for one in Action if name in (one.verb, one.verb.partition(".")[0])]
    if not found:
        raise Invalid(
            f"there is no audit action {name}; one is like annotation_item.completed, or just annotation_item"
        )
    return found


async def list_entries(db: Db, settings: Settings, query: EntryQuery) -> EntryPage:
    """It includes everything committed before it."""
    where = Where("log_id = %(log)s", log=log_of(db))
    if query.action:
        # No such action matches nothing, so that a reader can ask for one that a later release adds.
        is_noun = "." not in query.action
        where.add(
            "action = ANY({})" if is_noun else "action = {}", actions_named(query.action) if is_noun else query.action
        )
    for party, sought in (("actor", query.actor), ("target", query.target)):
        is_id = bool(sought and _ID.fullmatch(sought))
        where.add(
            f"{party}_id = {{}}" if is_id else f"{party}_label = {{}}", sought.lower() if sought and is_id else sought
        )
    if query.about:
        if not _ID.fullmatch(query.about):
            raise Invalid("`about` takes an id; to search by name, use `target` or `actor`")
        other = "queue" if query.about.startswith("aq_") else "actor_id"
        where.add(f"(target_id = {{0}} OR {other} = {{0}})", query.about.lower())
    where.add("at >= {}", query.from_)
    where.add("at < {}", query.to)
    where.add("seq > {}", query.after)
    await sealing.catch_up(db, settings)
    listing = _FOLLOWING if query.after is not None else _BY_TIME if query.from_ or query.to else _NEWEST
    rows, paging = await listing.page(db, where, query, prefix=REPLAN)
    return EntryPage(entries=[row.entry() for row in rows], **paging)
