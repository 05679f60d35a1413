from datetime import datetime
from typing import Annotated

from msgspec import Meta

from tracedesk.platform.paging import Page
from tracedesk.platform.schemas import Input, Label, Output, matching

Address = Annotated[str, matching(r"https?://[^\s/?#]\S{0,2000}", "an address that starts with https://")]
Actions = Annotated[list[Label], Meta(max_length=200)]


class NewWebhook(Input, kw_only=True):
    """Each of `actions` is an audit action or a noun. With none, it gets every entry."""

    url: Address
    actions: Actions = []


class WebhookChange(Input, kw_only=True):
    url: Address | None = None
    actions: Actions | None = None
    enabled: bool | None = None


class Webhook(Output, kw_only=True):
    """`secret` is shown once, when it is made."""

    id: str
    url: str
    actions: list[str]
    enabled: bool
    failures: int
    created_at: datetime
    secret: str | None = None


class Webhooks(Output):
    webhooks: list[Webhook]


class Delivery(Output, kw_only=True):
    """`status` is `pending`, `delivered` or `failed`. `id` is sent as `webhook-id`."""

    id: str
    action: str
    seq: int | None = None
    status: str
    attempts: int
    response_status: int | None = None
    error: str | None = None
    created_at: datetime
    attempted_at: datetime | None = None
    due_at: datetime | None = None


class DeliveryPage(Page):
    deliveries: list[Delivery]
