import pytest

from tests.support import spans
from tests.support.callers import QUEUE
from tests.support.racing import at_once

POPULATE, FROM_SCORES = f"{QUEUE}/populate", f"{QUEUE}/items/from-scores"


def queued(key):
    return [item["trace_id"] for item in key.get(f"{QUEUE}/items", limit=500)["items"]]


def test_three_presses_reach_all_of_1200_matches_once_each(team, key, queue):
    key.send(*(spans.chat(second=n) for n in range(1200)))
    replies = [key.post(POPULATE, expect=200) for _ in range(4)]
    assert [tuple(reply.values()) for reply in replies] == [
        (1200, 500, 0, True), (1200, 500, 500, True), (1200, 200, 1000, False), (1200, 0, 1200, False),
    ]  # fmt: skip
    assert key.get(QUEUE)["counts"]["pending"] == 1200
    assert [entry["details"]["added"] for entry in team.audit("annotation_queue.populated")] == [500, 500, 200]
    assert team.audit("annotation_item") == []


def test_it_is_a_snapshot_and_racing_presses_duplicate_nothing(key, queue):
    first = key.send(spans.chat())
    assert sum(reply["added"] for reply in at_once(6, lambda _: key.post(POPULATE))) == 1
    later = key.send(spans.chat(second=9))
    assert queued(key) == first
    key.post(POPULATE)
    assert queued(key) == first + later


@pytest.mark.parametrize(
    "stored",
    [{"from": spans.at(5), "to": spans.at(6)}, {"operation": "look-up"}, {"model": "large"}, {"session_id": "s-1"},
     {"verdict": "warning"}, {"score": "accuracy<0.5"}, {"metadata.plan": "gold"}, {"metadata": {"plan": "gold"}}],
)  # fmt: skip
def test_the_stored_filter_narrows_it(team, key, stored):
    assert team.declare_queue(filter=stored)["filter"] == stored
    [wanted] = key.send(spans.chat(attributes={"session.id": "s-1", "plan": "gold"}, id="1" * 16, second=5))
    call = spans.generation(wanted, "1" * 16, attributes={"gen_ai.request.model": "large"}, name="look-up", second=5)
    key.send(call, spans.chat(second=4), spans.chat(second=6))
    key.post("/scores", {"trace_id": wanted, "name": "accuracy", "value": 0.2, "verdict": "warning"})
    key.post(POPULATE)
    assert queued(key) == [wanted]
    assert team.declare_queue()["filter"] == stored and "s-1" not in str(team.audit())


@pytest.mark.parametrize(
    "stored",
    [
        {"colour": "red"},
        {"verdict": "meh"},
        {"model": ""},
        {"from": "soon"},
        {"score": "x"},
        {"metadata": 1, "metadata.a": "b"},
    ],
)
def test_a_bad_filter_is_refused_when_it_is_stored(team, key, queue, stored):
    assert next(iter(stored)) in key.patch(QUEUE, {"filter": stored}, expect=400)["error"]


def test_a_reviewer_is_not_shown_the_filter(team):
    team.declare_queue(filter={"user_id": "someone"})
    assert "filter" not in team.member("reviewer", queues=["weekly-review"]).get(QUEUE)


def test_filling_from_a_judges_failures(key, queue):
    key.put("/score-configs/safe", {"data_type": "boolean", "method": "llm_judge"})
    bad, good, worse = key.send(spans.chat(), spans.chat(), spans.chat())
    targets = [
        {"trace_id": bad},
        {"trace_id": bad},
        {"session_id": "s"},
        {"trace_id": worse, "observation_id": "1" * 16},
    ]
    key.post("/scores", [{"name": "safe", "value": 0, **target} for target in targets])
    key.post("/scores", {"name": "safe", "value": 1, "trace_id": good})
    reply = key.post(FROM_SCORES, {"name": "safe", "verdict": "fail"}, expect=201)
    assert reply == {"matched": 2, "added": 2, "existing": 0, "capped": False, "skipped": 1}
    assert [item.get("observation_id") for item in key.get(f"{QUEUE}/items")["items"]] == ["1" * 16, None]
    assert key.post(FROM_SCORES, {"name": "safe", "min": 1})["added"] == 1
    assert key.post(FROM_SCORES, {"name": "safe", "config_version": 2})["matched"] == 0


def test_filling_from_scores_takes_the_latest_and_advances_when_repeated(team, key):
    team.declare_queue(mode="independent")
    traces = [spans.trace_id() for _ in range(4)]
    key.post("/scores", [{"name": "accuracy", "value": 0.1, "trace_id": id} for id in traces])
    key.post("/scores", {"name": "accuracy", "value": 0.9, "trace_id": traces[0]})
    assert [key.post(FROM_SCORES, {"name": "accuracy", "max": 0.5, "limit": 2})["added"] for _ in "123"] == [2, 1, 0]
    assert "fill" not in key.get(f"{QUEUE}/next", annotator="ada")["item"]
    assert "acuracy" in key.post(FROM_SCORES, {"name": "acuracy"}, expect=404)["error"]
