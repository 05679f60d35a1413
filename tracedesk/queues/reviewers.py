"""Who is reviewing: a person by their account, or a program by the name that it sends."""

from collections.abc import Iterable
from typing import Any

from tracedesk.auth.naming import Person, name_accounts
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid

_ACCOUNT, _NAME = "account:", "name:"


def by_account(account_id: str) -> str:
    return _ACCOUNT + account_id


def by_name(annotator: str) -> str:
    return _NAME + annotator


def account_of(reviewer: str | None) -> str | None:
    return reviewer.removeprefix(_ACCOUNT) if reviewer and reviewer.startswith(_ACCOUNT) else None


def annotator_of(reviewer: str | None) -> str | None:
    return reviewer.removeprefix(_NAME) if reviewer and reviewer.startswith(_NAME) else None


def reviewer_for(actor: Actor, annotator: str | None) -> str:
    if actor.account_id:
        if annotator is not None:
            raise Invalid("a signed-in person reviews under their account, so `annotator` must not be sent")
        return by_account(actor.account_id)
    if annotator is None:
        raise Invalid("`annotator` is required with a key: the name, of 1 to 200 characters, that holds the work")
    return by_name(annotator)


def acting_reviewer(actor: Actor) -> str:
    """Where a call names no annotator, a key goes by its own name."""
    return by_account(actor.account_id) if actor.account_id else by_name(actor.label)


class Names:
    """Reviewers as one reader sees them."""

    def __init__(self, people: dict[str, Person]) -> None:
        self._people = people

    @classmethod
    async def of(cls, db: Db, reader: Actor, reviewers: Iterable[str | None]) -> "Names":
        return cls(await name_accounts(db, reader, map(account_of, reviewers)))

    def __getitem__(self, reviewer: str | None) -> str | None:
        account = account_of(reviewer)
        return self._people[account].name if account else annotator_of(reviewer)

    def fields(self, field: str, reviewer: str | None) -> dict[str, Any]:
        """For a reply: `field`, and for an account `field_account` and `field_standing`."""
        if account := account_of(reviewer):
            person = self._people[account]
            return {field: person.name, f"{field}_account": account, f"{field}_standing": person.standing}
        return {field: annotator_of(reviewer)}
