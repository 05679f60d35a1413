from collections.abc import Callable
from typing import Any

from tracedesk.audit.actions import Action
from tracedesk.audit.webhooks import managing
from tracedesk.audit.webhooks.schemas import Delivery, DeliveryPage, NewWebhook, Webhook, WebhookChange, Webhooks
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Function, Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Done, Id
from tracedesk.platform.settings import Settings

route = Routes("Webhooks")
_LOGGED_AS_A_DELIVERY = "it is in the delivery log, and an entry for it would be sent in turn"


def of_either_log(method: str, path: str = "", **options: Any) -> Callable[[Function], Function]:
    of_project, of_organisation = (
        route(f"{method} {tenant}/webhooks{path}", Permission.MANAGE_ORGANISATION, **options)
        for tenant in ("/projects/{project}", "/orgs/{org}")
    )
    return lambda function: of_organisation(of_project(function))


@of_either_log("GET")
async def list_webhooks(db: Db, settings: Settings) -> Webhooks:
    """The webhooks on this log."""
    return Webhooks(await managing.list_webhooks(db, settings))


@of_either_log("POST", feature=Feature.WEBHOOKS, status=201, records=Action.WEBHOOK_CREATED)
async def create_webhook(db: Db, actor: Actor, settings: Settings, body: NewWebhook) -> Webhook:
    """Send this log's entries to an address from now on. The secret that signs them is shown this once."""
    return await managing.create_webhook(db, actor, settings, body)


@of_either_log("PATCH", "/{id}", feature=Feature.WEBHOOKS, records=Action.WEBHOOK_UPDATED)
async def update_webhook(db: Db, actor: Actor, settings: Settings, id: Id, body: WebhookChange) -> Webhook:
    """Change only the fields given."""
    return await managing.update_webhook(db, actor, settings, id, body)


@of_either_log("DELETE", "/{id}", records=Action.WEBHOOK_DELETED)
async def delete_webhook(db: Db, actor: Actor, settings: Settings, id: Id) -> Done:
    """Delete a webhook, with its delivery log."""
    await managing.delete_webhook(db, actor, settings, id)
    return Done(ok=True)


@of_either_log("POST", "/{id}/test", unrecorded=_LOGGED_AS_A_DELIVERY)
async def test_webhook(db: Db, settings: Settings, id: Id) -> Delivery:
    """Send a `webhook.test` message now, and say what came of it."""
    return await managing.send_test(db, settings, await managing.get_webhook(db, settings, id))


@of_either_log("GET", "/{id}/deliveries")
async def list_webhook_deliveries(db: Db, settings: Settings, id: Id, query: PageQuery) -> DeliveryPage:
    """What was sent or is owed, newest first."""
    return await managing.list_deliveries(db, await managing.get_webhook(db, settings, id), query)


@of_either_log("POST", "/{id}/deliveries/{delivery}/retry", unrecorded=_LOGGED_AS_A_DELIVERY)
async def retry_webhook_delivery(db: Db, settings: Settings, id: Id, delivery: Id) -> Delivery:
    """Send a message again, under the same id."""
    return await managing.send_again(db, await managing.get_webhook(db, settings, id), delivery)
