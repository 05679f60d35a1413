import pytest

from tests.support.callers import QUEUE


@pytest.fixture
def path(team, key):
    assert key.put(QUEUE, {"form": "pass_fail"})["score_configs"] == []
    return f"{QUEUE}/items/{team.queue_items(1)[0]['id']}"


@pytest.mark.parametrize(
    ("form", "stored"),
    [
        ({"score": 0.5}, ("numeric", 0.5, "pass")),
        ({"score": 0.49}, ("numeric", 0.49, "fail")),
        ({"score": 0}, ("numeric", 0, "fail")),
        ({"score": 0.9, "verdict": "fail"}, ("numeric", 0.9, "fail")),
        ({"score": 0.1, "verdict": "pass", "label": "fine"}, ("numeric", 0.1, "pass")),
        ({"label": "bad", "verdict": "pass"}, ("categorical", "bad", "pass")),
        ({"label": " ", "verdict": "fail"}, ("categorical", "fail", "fail")),
    ],
)
def test_it_writes_one_ordinary_human_score(team, key, path, form, stored):
    key.put("/score-configs/human_review", {"data_type": "text"})
    for _ in ("first", "repeated"):
        assert team.owner.post(f"{path}/annotate", form | {"notes": "why"})["status"] == "completed"
    [score] = key.get("/scores")["scores"]
    assert (score["data_type"], score.get("value", score.get("string_value")), score["verdict"]) == stored
    assert (score["name"], score["human_annotated"], score["comment"]) == ("human_review", True, "why")
    assert score["author"]["id"] == team.owner.id and score["metadata"].get("label", " ") == form.get("label", " ")
    assert len(key.get("/traces", verdict=stored[2])["traces"]) == 1


@pytest.mark.parametrize(
    "form",
    [{}, {"label": "good"}, {"notes": "hm"}, {"score": 1.1}, {"score": -0.1}, {"score": True}, {"verdict": "warning"}],
)
def test_a_form_that_is_not_valid_is_refused_and_skip_needs_nothing(key, path, form):
    key.post(f"{path}/annotate", {"annotator": "ada", **form}, expect=400)
    assert key.get("/scores")["scores"] == []
    assert key.post(f"{path}/skip", {"annotator": "ada"})["status"] == "skipped"


def test_a_keys_annotation_is_human_and_another_verdict_is_not_a_repeat(key, path):
    key.post(f"{path}/annotate", {"annotator": "ada", "score": 0.9})
    key.post(f"{path}/annotate", {"annotator": "ada", "score": 0.9, "verdict": "fail"}, expect=409)
    assert key.get("/scores")["scores"][0]["human_annotated"] is True


def test_the_wrong_call_names_the_right_one(team, key, path):
    for call in ("complete", "submit"):
        assert "`annotate`" in key.post(f"{path}/{call}", {"annotator": "ada"}, expect=409)["error"]
    team.declare_queue("/queues/other", mode="independent")
    other = f"/queues/other/items/{team.queue_items(1, '/queues/other')[0]['id']}"
    for call in ("complete", "annotate"):
        assert "`submit`" in key.post(f"{other}/{call}", {"annotator": "ada"}, expect=409)["error"]
    key.put("/queues/third", {"form": "pass_fail", "score_configs": ["tone"]}, expect=400)
