"""How an account is named to a reader, and where it stands in the project now."""

from collections.abc import Iterable

from msgspec import Struct

from tracedesk.auth.members import ROLES_HERE
from tracedesk.platform.access import Actor, Permission, leading_role
from tracedesk.platform.database import Db

GONE = ("removed", "disabled", "deleted")

_PEOPLE = f"""
SELECT a.id, a.name, a.email, a.disabled, {ROLES_HERE} AS roles FROM accounts a WHERE a.id = ANY(%(ids)s::uuid[])
"""


class Person(Struct, frozen=True):
    name: str
    standing: str


class _Row(Struct):
    id: str
    name: str | None
    email: str
    disabled: bool
    roles: list[str]


async def name_accounts(db: Db, reader: Actor, account_ids: Iterable[str | None]) -> dict[str, Person]:
    people = {id: Person("a deleted account", "deleted") for id in account_ids if id}
    for row in await db.all(_Row, _PEOPLE, ids=list(people), org=db.org_id) if people else ():
        name = row.name or (row.email if reader.may(Permission.SEE_EMAILS) else "a member")
        people[row.id] = Person(name, "disabled" if row.disabled else leading_role(row.roles) or "removed")
    return people
