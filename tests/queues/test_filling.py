import pytest

from tests.support import spans
from tests.support.callers import QUEUE
from tests.support.racing import at_once

pytestmark = pytest.mark.usefixtures("queue")
ITEMS, FROM_TRACES = f"{QUEUE}/items", f"{QUEUE}/items/from-traces"


def queued(key):
    return [item["trace_id"] for item in key.get(ITEMS, limit=500)["items"]]


def targets(count):
    return [{"trace_id": spans.trace_id()} for _ in range(count)]


def test_one_target_is_added_even_before_its_trace_arrives(key):
    [target] = targets(1)
    reply = key.post(ITEMS, target, expect=201)
    assert reply == {"ids": [reply["ids"][0]], "added": 1, "existing": 0}
    item = key.get(f"{ITEMS}/{reply['ids'][0]}")
    assert item == {"id": reply["ids"][0], **target, "status": "pending", "seq": 1, "added_at": item["added_at"]}


def test_an_array_keeps_its_order_and_takes_a_thousand(key):
    many = targets(1000)
    assert key.post(ITEMS, many)["added"] == 1000
    assert queued(key) == [target["trace_id"] for target in many[:500]]
    assert key.get(QUEUE)["counts"]["pending"] == 1000


def test_an_array_is_all_or_nothing(key):
    error = key.post(ITEMS, [*targets(2), {"trace_id": "nope"}], expect=400)["error"]
    assert error == "`[2].trace_id` must be 32 hex characters"
    assert queued(key) == []


def test_more_than_a_thousand_is_refused_before_any_target_is_looked_at(key):
    error = key.post(ITEMS, [{"trace_id": "nope"}] * 1001, expect=400)["error"]
    assert error == "an add takes at most 1000 targets; use items/from-traces for a filter"


@pytest.mark.parametrize("action", ["reopen", "complete", "skip"])
def test_a_target_already_held_answers_with_its_item_whatever_its_status(team, key, item, action):
    team.score_fully(item)
    status = key.post(f"{ITEMS}/{item['id']}/{action}", {"annotator": "ada"})["status"]
    again = key.post(ITEMS, {"trace_id": item["trace_id"].upper()}, expect=201)
    assert again == {"ids": [item["id"]], "added": 0, "existing": 1}
    assert key.get(f"{ITEMS}/{item['id']}")["status"] == status


def test_a_target_twice_in_one_array_is_one_item(key):
    reply = key.post(ITEMS, targets(1) * 2)
    assert (reply["added"], reply["existing"], len(set(reply["ids"]))) == (1, 1, 1)


def test_a_step_is_another_item_than_its_trace(key):
    [whole] = targets(1)
    reply = key.post(ITEMS, [whole, whole | {"observation_id": "AB" * 8}, whole | {"observation_id": "ab" * 8}])
    assert (reply["added"], reply["existing"]) == (2, 1)
    assert key.get(f"{ITEMS}/{reply['ids'][1]}")["observation_id"] == "ab" * 8


def test_a_target_of_another_kind_is_refused_by_name(key):
    assert "session_id" in key.post(ITEMS, {"session_id": "s-1"}, expect=400)["error"]


def test_twenty_parallel_adds_of_the_same_traces_add_each_once(team, key):
    same = targets(100)
    replies = at_once(20, lambda n: key.post(ITEMS, same[::-1] if n % 2 else same))
    assert sum(reply["added"] for reply in replies) == key.get(QUEUE)["counts"]["pending"] == len(queued(key)) == 100
    assert len(team.audit("annotation_item.added")) == 1


def test_a_filter_adds_the_newest_matches_and_counts_them_all(key):
    production = {"deployment.environment.name": "production"}
    failed = key.send(*(spans.chat(attributes=production, second=n, error="boom") for n in range(5)))
    key.send(spans.chat(attributes=production, second=9), spans.chat(second=9, error="boom"))
    reply = key.post(FROM_TRACES, status="error", environment="production", limit=2, expect=201)
    assert reply == {"matched": 5, "added": 2, "existing": 0, "capped": True}
    assert queued(key) == [failed[4], failed[3]]


def test_to_at_the_oldest_taken_continues_without_repeating(key):
    traces = key.send(*(spans.chat(second=n) for n in range(4)))
    key.post(FROM_TRACES, limit=2)
    assert key.post(FROM_TRACES, limit=2, to=spans.at(2)) == {"matched": 2, "added": 2, "existing": 0, "capped": False}
    assert key.post(FROM_TRACES) == {"matched": 4, "added": 0, "existing": 4, "capped": False}
    assert queued(key) == traces[::-1]


def test_no_filter_takes_the_newest_hundred(key):
    traces = key.send(*(spans.chat(second=n) for n in range(101)))
    assert key.post(FROM_TRACES) == {"matched": 101, "added": 100, "existing": 0, "capped": True}
    assert set(queued(key)) == set(traces[1:])


def test_matched_is_exact_where_a_listing_stops_counting(key):
    key.send(*(spans.span() for _ in range(10_001)))
    assert key.post(FROM_TRACES, limit=1)["matched"] == 10_001
    listing = key.get("/traces", count=1, limit=1)
    assert (listing["total"], listing["total_capped"]) == (10_000, True)


def test_a_search_queues_exactly_what_it_finds(key):
    found = key.send(*(spans.chat("My KETTLE is broken") for _ in range(7)))
    key.send(*(spans.chat() for _ in range(993)))
    assert key.post(FROM_TRACES, q="kettle", limit=1000)["added"] == 7
    assert set(queued(key)) == set(found)


def test_a_random_fill_samples_the_matches_and_its_items_remember_it(key):
    traces = key.send(*(spans.chat(second=n, attributes={"tag.tags": ["a"]}) for n in range(200)))
    key.post(FROM_TRACES, order="random", limit=20, tag="a")
    assert set(queued(key)) < set(traces) and set(queued(key)) != set(traces[-20:])
    item = key.get(ITEMS)["items"][0]
    assert item["fill"] == {"filter": {"tag": ["a"]}, "order": "random", "at": item["added_at"]}


@pytest.mark.parametrize("query", [{"colour": "red"}, {"status": "odd"}, {"environment": ""}, {"from": "today"}])
def test_a_bad_filter_is_the_listings_own_400(key, query):
    assert key.post(FROM_TRACES, expect=400, **query) == key.get("/traces", expect=400, **query)


@pytest.mark.parametrize("limit", [0, 1001, "many"])
def test_limit_runs_from_one_to_a_thousand(key, limit):
    assert key.post(FROM_TRACES, limit=limit, expect=400)["error"] == "`limit` must be a whole number from 1 to 1000"


def test_a_filter_sent_in_the_body_is_refused_rather_than_ignored(key):
    key.send(spans.chat())
    assert "status" in key.post(FROM_TRACES, {"status": "error"}, expect=400)["error"]
    assert queued(key) == []
