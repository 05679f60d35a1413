import pytest

from tests.support.callers import ANSWERS, QUEUE

RENAMED = {"data_type": "categorical", "categories": ["kind", "blunt"]}


@pytest.fixture
def path(team, key):
    team.declare_queue(score_configs=["accuracy", "tone@1"])
    return f"{QUEUE}/items/{team.queue_items(1)[0]['id']}"


def test_every_change_is_a_version_and_the_history_outlives_the_config(team, key):
    team.declare_configs()
    latest = key.put("/score-configs/tone", RENAMED)
    assert key.get(f"/score-configs/{latest['id']}") == latest
    key.delete("/score-configs/tone")
    history = key.get("/score-configs/tone/versions")["versions"]
    assert [(one["version"], one["categories"][0], one["deleted"]) for one in history] == [
        (2, "kind", True),
        (1, "warm", True),
    ]
    key.get("/score-configs/never/versions", expect=404)


@pytest.mark.parametrize("fate", ["changed", "deleted"])
def test_a_pinned_queue_keeps_asking_validating_and_recording_its_version(team, key, path, fate):
    key.put("/score-configs/tone", RENAMED)
    if fate == "deleted":
        key.delete("/score-configs/tone")
    assert key.get(f"{path}/content")["questions"][1]["config"]["categories"] == ["warm", "neutral", "curt"]
    for wrong in ({"string_value": "kind"}, {"string_value": "kind", "config_version": 2}):
        key.post(f"{path}/submit", {"annotator": "ada", "scores": [ANSWERS[0], {"name": "tone", **wrong}]}, expect=400)
    key.post(f"{path}/submit", {"annotator": "ada", "scores": ANSWERS})
    assert key.get("/scores", name="tone")["scores"][0]["config_version"] == 1
    assert key.put(QUEUE, {"score_configs": ["accuracy", "tone@1"]}, expect=200)["score_configs"][1] == "tone@1"


def test_a_stored_score_counts_only_if_the_pinned_version_would_take_it(key, path):
    trace = {"trace_id": key.get(path)["trace_id"]}
    key.put("/score-configs/tone", {"data_type": "categorical", "categories": ["kind", "curt"]})
    key.post("/scores", [ANSWERS[0] | trace, {"name": "tone", "string_value": "kind"} | trace])
    assert key.post(f"{path}/complete", {"annotator": "ada"}, expect=409)["missing"] == ["tone"]
    key.post("/scores", {"name": "tone", "string_value": "curt"} | trace)
    key.post(f"{path}/complete", {"annotator": "ada"})


@pytest.mark.parametrize(
    "entries", [["tone@2"], ["tone@0"], ["tone@x"], ["tone@"], ["tone", "tone@1"], ["tone@99999999999"]]
)
def test_a_bad_pin_is_refused(team, key, entries):
    team.declare_configs()
    key.put(QUEUE, {"score_configs": entries}, expect=400)


@pytest.mark.parametrize(
    ("target_type", "fits", "does_not"),
    [("trace", "tone", "resolved"), ("experiment_item", "tone", "resolved"), ("thread", "resolved", "tone")],
)
def test_a_queue_refuses_evaluators_of_the_wrong_scope(team, key, target_type, fits, does_not):
    team.declare_configs()
    key.put("/score-configs/resolved", {"data_type": "boolean", "scope": "thread"})
    refusal = key.put(QUEUE, {"target_type": target_type, "score_configs": [fits, does_not]}, expect=400)
    assert does_not in refusal["error"] and refusal["code"] == "WRONG_SCOPE"
    key.put(QUEUE, {"target_type": target_type, "score_configs": [fits]}, expect=201)
    key.patch(QUEUE, {"target_type": "trace" if target_type == "thread" else "thread"}, expect=400)
