"""Setting up a log's webhooks, and reading what was sent."""

import asyncio
import base64
import secrets
from contextlib import suppress
from typing import Any

import httpx2
from msgspec.structs import asdict, replace

from tracedesk.audit import sealing
from tracedesk.audit.actions import Action
from tracedesk.audit.reading import actions_named
from tracedesk.audit.recording import difference, log_of, record
from tracedesk.audit.webhooks import delivering
from tracedesk.audit.webhooks.delivering import DELIVERY_COLUMNS, SEAL, SECRET_PREFIX
from tracedesk.audit.webhooks.schemas import Delivery, DeliveryPage, NewWebhook, Webhook, WebhookChange
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict, Invalid, NotFound
from tracedesk.platform.outbound import DEADLINE_SECONDS, GuardedTransport, Unreachable
from tracedesk.platform.paging import Listing, PageQuery, Where
from tracedesk.platform.schemas import Id, new_id
from tracedesk.platform.settings import Settings

MAX_WEBHOOKS = 10

_OF_LOG = f"SELECT {', '.join(Webhook.__struct_fields__)} FROM webhooks WHERE log_id = %(log)s ORDER BY id"
_DELIVERIES = Listing("deliveries", Delivery, DELIVERY_COLUMNS, "webhook_deliveries", {"id": Id}, newest_first=True)
_CREATE = """
INSERT INTO webhooks (id, org_id, log_id, url, secret, actions, enabled)
VALUES (%(id)s, %(org)s, %(log)s, %(url)s, %(secret)s, %(actions)s, true)
"""
_UPDATE = """
UPDATE webhooks SET url = %(url)s, actions = %(actions)s, enabled = %(enabled)s, failures = 0, resting_until = now()
WHERE id = %(id)s
"""
_OWE_AGAIN = f"""
UPDATE webhook_deliveries SET status = 'pending', attempts = 0, due_at = now()
WHERE webhook_id = %(hook)s AND id = %(id)s RETURNING {DELIVERY_COLUMNS}
"""


async def list_webhooks(db: Db, settings: Settings) -> list[Webhook]:
    stored = await db.all(Webhook, _OF_LOG, log=log_of(db))
    return [replace(hook, url=SEAL.open(settings, hook.url).decode(), secret=None) for hook in stored]


async def get_webhook(db: Db, settings: Settings, webhook_id: str) -> Webhook:
    for hook in await list_webhooks(db, settings):
        if hook.id == webhook_id:
            return hook
    raise NotFound(f"there is no webhook {webhook_id}")


async def create_webhook(db: Db, actor: Actor, settings: Settings, wanted: NewWebhook) -> Webhook:
    await _check(settings, wanted)
    await _take_over(db, settings)
    if len(await list_webhooks(db, settings)) >= MAX_WEBHOOKS:
        raise Conflict(f"a log has at most {MAX_WEBHOOKS} webhooks")
    id, secret = new_id(), SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    sealed = {"url": await SEAL.to_store(db, wanted.url.encode()), "secret": await SEAL.to_store(db, secret.encode())}
    await db.execute(_CREATE, id=id, org=db.org_id, log=log_of(db), actions=wanted.actions, **sealed)
    hook = await get_webhook(db, settings, id)
    await record(db, actor, Action.WEBHOOK_CREATED, id, _host(hook), after={"actions": hook.actions})
    return replace(hook, secret=secret)


async def update_webhook(db: Db, actor: Actor, settings: Settings, webhook_id: str, change: WebhookChange) -> Webhook:
    await _check(settings, change)
    await _take_over(db, settings)
    before = await get_webhook(db, settings, webhook_id)
    after = replace(before, **{field: value for field, value in asdict(change).items() if value is not None})
    if after != before:
        url = await SEAL.to_store(db, after.url.encode())
        await db.execute(_UPDATE, id=after.id, url=url, actions=after.actions, enabled=after.enabled)
        details: dict[str, Any] = difference(asdict(before), asdict(after), free_text=("url",))
        await record(db, actor, Action.WEBHOOK_UPDATED, after.id, _host(after), **details)
    return await get_webhook(db, settings, webhook_id)


async def delete_webhook(db: Db, actor: Actor, settings: Settings, webhook_id: str) -> None:
    await _take_over(db, settings)
    hook = await get_webhook(db, settings, webhook_id)
    await db.execute("DELETE FROM webhooks WHERE id = %(id)s", id=hook.id)
    await record(db, actor, Action.WEBHOOK_DELETED, hook.id, _host(hook))


async def list_deliveries(db: Db, hook: Webhook, query: PageQuery) -> DeliveryPage:
    rows, paging = await _DELIVERIES.page(db, Where("webhook_id = %(hook)s", hook=hook.id), query)
    return DeliveryPage(deliveries=rows, **paging)


async def send_test(db: Db, settings: Settings, hook: Webhook) -> Delivery:
    """At once, and only once."""
    sql = (
        "INSERT INTO webhook_deliveries (id, webhook_id, log_id, action) VALUES (%(id)s, %(hook)s, %(log)s, %(action)s)"
    )
    delivery_id = new_id()
    await db.execute(sql, id=delivery_id, hook=hook.id, log=log_of(db), action="webhook.test")
    return await delivering.send_now(db, settings, hook.id, delivery_id)


async def send_again(db: Db, hook: Webhook, delivery_id: str) -> Delivery:
    delivery = await db.first(Delivery, _OWE_AGAIN, hook=hook.id, id=delivery_id)
    if delivery is None:
        raise NotFound(f"there is no delivery {delivery_id}")
    await db.execute("UPDATE webhooks SET resting_until = now() WHERE id = %(id)s AND failures > 0", id=hook.id)
    return delivery


async def _take_over(db: Db, settings: Settings) -> None:
    """What was committed before a change to the webhooks is owed to them as they were."""
    await sealing.catch_up(db, settings)
    await db.take_turns(f"webhooks of {log_of(db)}")


async def _check(settings: Settings, wanted: NewWebhook | WebhookChange) -> None:
    """A name that does not resolve yet is let through. Every delivery checks the address again."""
    for action in wanted.actions or ():
        actions_named(action)
    if wanted.url:
        try:
            with suppress(OSError):
                async with asyncio.timeout(DEADLINE_SECONDS):
                    await GuardedTransport(settings).permitted_addresses(httpx2.URL(wanted.url))
        except (Unreachable, httpx2.InvalidURL, UnicodeError) as error:
            raise Invalid(f"`url` cannot be used: {error}") from None


def _host(hook: Webhook) -> str:
    """The rest of an address may be a credential."""
    return httpx2.URL(hook.url).host
