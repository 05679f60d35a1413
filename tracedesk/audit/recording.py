"""Appending to the log, in the transaction of the change itself."""

from collections.abc import Collection, Mapping
from typing import Any

from psycopg.types.json import Json

from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db

_INSERT = """
INSERT INTO audit_inbox (log_id, org_id, action, actor_type, actor_id, actor_label, target_type, target_id,
                         target_label, ip, user_agent, request_id, details)
VALUES (%(log)s, %(org)s, %(action)s, %(actor_type)s, %(actor_id)s, %(actor_label)s, %(target_type)s, %(target_id)s,
        %(target_label)s, %(ip)s, %(user_agent)s, %(request_id)s, %(details)s)
"""


def log_of(db: Db) -> str:
    return db.project_id or db.org_id or ""


async def record(
    db: Db,
    actor: Actor,
    action: Action,
    target_id: str | None,
    target_label: str,
    *,
    org_wide: bool = False,
    **details: Any,
) -> None:
    """Into the log of the transaction's project, or of its organisation if it has none or `org_wide`."""
    if not action.details.issuperset(details):
        raise ValueError(f"{action.verb} may not carry {sorted(details.keys() - action.details)}")
    await db.defer(
        _INSERT,
        log=db.org_id if org_wide else log_of(db),
        org=db.org_id,
        action=action.verb,
        actor_type=actor.type,
        actor_id=actor.id,
        actor_label=actor.label,
        target_type=action.target_type,
        target_id=target_id,
        target_label=target_label,
        ip=actor.ip,
        user_agent=actor.user_agent,
        request_id=actor.request_id,
        details=Json({name: value for name, value in details.items() if value is not None}),
    )


def settings_only(fields: Mapping[str, Any], free_text: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in free_text and value is not None}


def difference(before: Mapping[str, Any], after: Mapping[str, Any], free_text: Collection[str]) -> dict[str, Any]:
    """Details of an update: which fields changed, with the values of those that are not free text."""
    changed = [name for name in after if before[name] != after[name]]
    return {
        "changed": changed,
        "before": settings_only({name: before[name] for name in changed}, free_text),
        "after": settings_only({name: after[name] for name in changed}, free_text),
    }
