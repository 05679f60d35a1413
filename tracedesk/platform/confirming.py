"""Destructive calls: a dry run until they are sent `?confirm=`."""

from datetime import datetime

from tracedesk.platform.errors import Invalid
from tracedesk.platform.schemas import Input, Output


class ConfirmQuery(Input, kw_only=True):
    confirm: str | None = None


class Deletion(Output, kw_only=True):
    dry_run: bool
    would_delete: dict[str, int] | None = None
    confirm: str | None = None
    deleted: dict[str, int] | None = None
    # The id of a large deletion that is still going on.
    continuing: str | None = None
    restorable_until: datetime | None = None


def is_confirmed(given: str | None, expected: str) -> bool:
    if given is not None and given != expected:
        raise Invalid(f"`confirm` must be `{expected}`; nothing was deleted")
    return given is not None


def dry_run(confirm: str, **counts: int) -> Deletion:
    return Deletion(dry_run=True, would_delete=counts, confirm=confirm)


def deleted(**counts: int) -> Deletion:
    return Deletion(dry_run=False, deleted=counts)
