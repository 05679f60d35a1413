"""A project's prices per model, for the calls whose library reports no cost."""

from msgspec.structs import asdict

from tracedesk.audit.actions import Action
from tracedesk.audit.recording import record, settings_only
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid, NotFound
from tracedesk.platform.models import on_request
from tracedesk.traces.costs import CALLS_OF_T
from tracedesk.traces.dialects.attributes import MAX_LABEL
from tracedesk.traces.schemas import Price, Prices, Rates

MAX_PRICES = 2000
RECENT_TRACES = 2000

_PRICES = """
SELECT model, input::float8, output::float8, cached_input::float8 FROM model_prices
WHERE project_id = %(project)s ORDER BY model
"""
_RECENT_MODELS = f"""
SELECT DISTINCT u.model FROM (
    SELECT uncosted FROM traces WHERE project_id = %(project)s AND {on_request("timestamp")}
    ORDER BY timestamp DESC LIMIT {RECENT_TRACES}) t, {CALLS_OF_T}
WHERE u.model IS NOT NULL ORDER BY 1
"""
_SAVE = """
INSERT INTO model_prices (project_id, model, input, output, cached_input)
VALUES (%(project)s, %(model)s, %(input)s, %(output)s, %(cached_input)s)
ON CONFLICT (project_id, model)
DO UPDATE SET input = excluded.input, output = excluded.output, cached_input = excluded.cached_input
"""


async def list_prices(db: Db) -> Prices:
    prices = await _by_model(db)
    return Prices(list(prices.values()), [model for model in await db.column(_RECENT_MODELS) if model not in prices])


async def put_price(db: Db, actor: Actor, model: str, rates: Rates) -> tuple[Price, bool]:
    """Returns the price and whether it is new."""
    if not 0 < len(model) <= MAX_LABEL:
        raise Invalid(f"a model's name must be 1 to {MAX_LABEL} characters")
    await db.take_turns(f"prices of {db.project_id}")
    prices, price = await _by_model(db), Price(model=model, **asdict(rates))
    before = prices.get(model)
    if before is None and len(prices) >= MAX_PRICES:
        raise Invalid(f"a project holds at most {MAX_PRICES:,} prices")
    if price != before:
        await db.execute(_SAVE, **asdict(price))
        await record(db, actor, Action.PRICE_SET, None, model, before=before and _rates(before), after=_rates(price))
    return price, before is None


async def delete_price(db: Db, actor: Actor, model: str) -> None:
    if not await db.execute("DELETE FROM model_prices WHERE project_id = %(project)s AND model = %(id)s", id=model):
        raise NotFound(f"there is no price for {model[:200]}")
    await record(db, actor, Action.PRICE_DELETED, None, model)


async def _by_model(db: Db) -> dict[str, Price]:
    return {price.model: price for price in await db.all(Price, _PRICES)}


def _rates(price: Price) -> dict[str, float]:
    return settings_only(asdict(price), ("model",))
