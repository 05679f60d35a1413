"""Who counts towards a plan's members."""

from tracedesk.platform.access import Role
from tracedesk.platform.database import Db
from tracedesk.tenants.organising import locked_organisation
from tracedesk.tenants.plans import require_room

_TAKES_A_SEAT = [role.value for role in (Role.OWNER, Role.EDITOR, Role.VIEWER)]
# An open invitation holds a seat, so that whoever follows a link is not turned away.
_SEATED = """
SELECT a.email FROM roles m JOIN accounts a ON a.id = m.account_id WHERE m.org_id = %(org)s AND m.role = ANY(%(roles)s)
UNION SELECT email FROM invitations WHERE org_id = %(org)s AND role = ANY(%(roles)s) AND expires_at > now()
"""


async def seated(db: Db) -> list[str]:
    return await db.column(_SEATED, org=db.org_id, roles=_TAKES_A_SEAT)


async def require_seat(db: Db, email: str, role: Role) -> None:
    if role in _TAKES_A_SEAT:
        org = await locked_organisation(db)
        if email not in (taken := await seated(db)):
            require_room(org.plan_in_force, "members", len(taken))
