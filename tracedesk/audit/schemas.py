from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, field

from tracedesk.platform.http.downloads import FormatQuery
from tracedesk.platform.paging import Page, PageQuery
from tracedesk.platform.schemas import Id, Input, Output, Time, text_up_to

Sought = Annotated[str, text_up_to(500)]


class LogChoice(Input):
    """Under an organisation, `project` reads that project's log instead, even once it is deleted."""

    project: Id | None = None


class EntryQuery(PageQuery, kw_only=True):
    """`action` may be just a noun. `actor` and `target` are ids or labels. `about` is the history of one id.

    With `after`, a `seq`, the entries that follow it come oldest first.
    """

    action: Sought | None = None
    actor: Sought | None = None
    target: Sought | None = None
    about: Sought | None = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
    after: Annotated[int, Meta(ge=0, lt=2**63 - 1, description="a seq, 0 or more")] | None = None


class EntryPage(Page):
    entries: list[dict[str, Any]]


class ExportQuery(FormatQuery, kw_only=True):
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None


class SignedCheckpoint(Output):
    checkpoint: dict[str, Any]


class Verification(Output, kw_only=True):
    """If it is not `intact`, `seq` is the first entry that cannot be trusted."""

    intact: bool
    entries: int
    seq: int | None = None
    problem: str | None = None


class PublicKey(Output):
    public_key: str
    algorithm: str
    fingerprint: str
    current: bool
    first_used_at: datetime


class PublicKeys(Output):
    public_keys: list[PublicKey]
