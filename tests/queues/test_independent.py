import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE

REVIEW = {"scores": ANSWERS, "correction": {"reply": "Tuesday", "id": 107505301260286111}}


@pytest.fixture
def item(team):
    team.declare_queue(mode="independent", dataset="golden")
    return team.queue_items(1)[0]


@pytest.fixture
def path(item):
    return f"{QUEUE}/items/{item['id']}"


@pytest.fixture
def reviewer(team, item):
    person = team.member("reviewer", queues=["weekly-review"])
    person.get(f"{QUEUE}/next")
    return person


def test_the_reviewer_gives_every_answer_and_is_shown_no_other(team, key, item, path, reviewer):
    team.score_fully(item)
    key.post(f"{path}/submit", {"annotator": "earlier", "scores": ANSWERS})
    key.post(f"{path}/reopen", {"annotator": "earlier"})
    assert not any("prefill" in question for question in reviewer.get(f"{path}/content")["questions"])
    assert reviewer.get(f"{path}/reviews")["reviews"] == []
    assert reviewer.post(f"{path}/submit", {"scores": ANSWERS[:1]}, expect=409)["missing"] == ["tone"]
    reviewer.post(f"{path}/submit", {"scores": ANSWERS})
    assert [score["blind"] for score in key.get("/scores", author=reviewer.id)["scores"]] == [True, True]
    assert team.declare_queue()["mode"] == "independent"


def test_a_correction_becomes_a_case_that_links_back_to_its_trace(team, key, item, path, reviewer):
    team.set_plan("free")
    for _ in ("first", "repeated"):
        reviewer.post(f"{path}/submit", REVIEW | {"append_to_dataset": "golden"})
    [case] = key.get("/datasets/golden/items")["items"]
    assert (case["input"], case["expected_output"]) == ("Question 1", REVIEW["correction"])
    assert case["source_trace_id"] == item["trace_id"] and key.get("/datasets/golden")["version"] == 1

    reviewer.post(f"{path}/undo")
    reviewer.post(f"{path}/submit", REVIEW | {"correction": "Monday", "append_to_dataset": "golden"})
    assert [case["expected_output"] for case in key.get("/datasets/golden/items")["items"]] == ["Monday"]


def test_another_dataset_needs_an_editor_and_a_refusal_writes_nothing(team, key, path, reviewer):
    reviewer.post(f"{path}/submit", REVIEW | {"append_to_dataset": "other"}, expect=403)
    reviewer.post(f"{path}/submit", {"scores": ANSWERS, "append_to_dataset": "golden"}, expect=400)
    assert key.get("/scores")["scores"] == key.get("/datasets")["datasets"] == []
    team.member("editor").post(f"{path}/submit", REVIEW | {"append_to_dataset": "other"})
    assert key.get("/datasets/other")["item_count"] == 1


def test_a_steps_case_is_that_steps_input(key, item):
    key.send(spans.chat("One call", trace=item["trace_id"], id="2" * 16, parent="1" * 16))
    [step] = key.post(f"{QUEUE}/items", {"trace_id": item["trace_id"], "observation_id": "2" * 16})["ids"]
    key.post(f"{QUEUE}/items/{step}/submit", REVIEW | {"annotator": "ada", "append_to_dataset": "golden"})
    [case] = key.get("/datasets/golden/items")["items"]
    assert (case["input"], case["source_observation_id"]) == ("One call", "2" * 16)
