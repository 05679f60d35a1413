import pytest
from pytest import approx

from tests.support import spans

ROOT = "1" * 16
MILLION = (1_000_000, 1_000_000)


def send(key, *calls, root=None):
    """Each call is a model, its tokens and its other attributes."""
    trace = spans.trace_id()
    children = [
        spans.generation(trace, ROOT, tokens, {"gen_ai.request.model": model, **more}) for model, tokens, more in calls
    ]
    key.send(spans.chat(attributes={"session.id": "s", **(root or {})}, trace=trace, id=ROOT), *children)
    return trace


def cost(key, trace):
    found = key.get(f"/traces/{trace}")
    return found.get("total_cost"), found.get("cost_incomplete", False)


@pytest.fixture
def priced(key):
    return key.put("/prices/acme/small", {"input": 2, "output": 10, "cached_input": 1}, expect=201)


def test_a_price_reaches_earlier_traces_everywhere_and_without_it_the_cost_is_unknown(team, key):
    trace = send(key, ("acme/small", MILLION, {"gen_ai.usage.cache_read.input_tokens": 500_000}))
    assert cost(key, trace) == (None, False) and key.get("/prices") == {"prices": [], "unpriced": ["acme/small"]}
    for status in (201, 200):
        key.put("/prices/acme%2Fsmall", {"input": 2, "output": 10, "cached_input": 1}, expect=status)
    assert cost(key, trace) == (11.5, False) and key.get("/prices")["unpriced"] == []
    assert key.get(f"/traces/{trace}")["observations"][1]["cost"] == key.get("/sessions/s")["total_cost"] == 11.5
    assert [len(key.get("/traces", min_cost=least)["traces"]) for least in (11, 12)] == [1, 0]
    key.delete("/prices/acme/small")
    assert cost(key, trace) == (None, False)
    assert [entry["action"] for entry in team.audit("price")] == ["price.updated", "price.deleted"]


def test_a_reported_cost_wins_also_when_a_parent_reports_it(key, priced):
    own = send(key, ("acme/small", MILLION, {"gen_ai.usage.cost": 0.25}), ("acme/small", (1000, 0), {}))
    assert cost(key, own) == (approx(0.252), False)
    assert cost(key, send(key, ("acme/small", MILLION, {}), root={"gen_ai.usage.cost": 3.0})) == (3, False)


def test_a_part_that_is_unknown_is_never_counted_as_zero(key, priced):
    assert cost(key, send(key, ("acme/small", MILLION, {}), ("unpriced", MILLION, {}))) == (12, True)
    trace = send(key, ("acme/small", MILLION, {}))
    silent = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "acme/small"}
    key.send(spans.span(trace, silent, parent=ROOT, error="timed out"))
    assert cost(key, trace) == (12, False)
    key.send(spans.span(trace, silent, parent=ROOT))
    assert cost(key, trace) == (12, True) and key.get("/sessions/s")["cost_incomplete"] is True


@pytest.mark.parametrize("rates", [{"input": 1}, {"input": -1, "output": 1}, {"input": "1", "output": 1}])
def test_a_bad_price_is_refused(key, rates):
    key.put("/prices/small", rates, expect=400)
