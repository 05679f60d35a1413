import pytest

from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once

REVIEW = {"annotator": "ada", "scores": ANSWERS}
OTHER_ANSWERS = [{"name": "accuracy", "value": 0.1}, {"name": "tone", "string_value": "curt"}]


@pytest.fixture
def path(item):
    return f"{QUEUE}/items/{item['id']}"


def scores(key, **filters):
    return key.get("/scores", **filters)["scores"]


def test_submit_writes_the_scores_and_completes_the_item(key, item, path):
    done = key.post(f"{path}/submit", REVIEW, expect=200)
    assert (done["status"], done["completed_by"]) == ("completed", "ada")
    [tone] = scores(key, name="tone", trace_id=item["trace_id"], queue="weekly-review")
    assert (tone["string_value"], tone["source"], tone["config_version"]) == ("warm", "annotation", 1)
    assert tone["author"] == {"type": "key", "name": "ada"} and tone["human_annotated"] is False


def test_a_persons_review_is_theirs_and_carries_the_queue(team, key, path):
    vera = team.member("viewer", "Vera")
    vera.post(f"{path}/submit", {"scores": ANSWERS})
    mine = scores(vera, author="me")
    assert len(mine) == 2 and mine == scores(key, author=vera.id)
    assert mine[0]["metadata"]["queue"] == "weekly-review" and mine[0]["human_annotated"] is True
    assert mine[0]["author"] == {"type": "account", "id": vera.id, "name": "Vera", "standing": "viewer"}


def test_a_review_is_a_row_that_holds_its_answers_and_note(key, path):
    answers = [ANSWERS[0] | {"comment": "close"}, ANSWERS[1]]
    key.post(f"{path}/submit", REVIEW | {"scores": answers, "note": "n", "correction": "c", "human_annotated": True})
    [review] = key.get(f"{path}/reviews")["reviews"]
    assert review.items() >= {"reviewer": "ada", "outcome": "answered", "note": "n", "correction": "c"}.items()
    types = [{"data_type": name, "config_version": 1} for name in ("numeric", "categorical")]
    assert review["answers"] == [answer | type for answer, type in zip(answers, types, strict=True)]
    assert review["saw_other_scores"] is True
    assert len(scores(key, human_annotated="true")) == 2


def test_a_missing_answer_is_a_409_and_nothing_is_written(key, path):
    assert key.post(f"{path}/submit", REVIEW | {"scores": ANSWERS[:1]}, expect=409)["missing"] == ["tone"]
    assert scores(key) == key.get(f"{path}/reviews")["reviews"] == []
    assert key.get(path)["status"] == "pending"


@pytest.mark.parametrize(
    ("extra", "cause"),
    [({"name": "tone", "string_value": "rude"}, "warm, neutral, curt"), (ANSWERS[0], "more than once"),
     ({"name": "brevity", "value": 1}, "does not ask for brevity")],
)  # fmt: skip
def test_a_bad_answer_is_a_400_and_nothing_is_written(key, path, extra, cause):
    assert cause in key.post(f"{path}/submit", REVIEW | {"scores": [ANSWERS[0], extra]}, expect=400)["error"]
    assert scores(key) == []


def test_a_judges_score_stands_in_for_an_answer_left_out(key, item, path):
    key.post("/scores", ANSWERS[0] | {"trace_id": item["trace_id"]})
    assert key.post(f"{path}/submit", REVIEW | {"scores": ANSWERS[1:]})["status"] == "completed"


def test_changing_a_judges_value_writes_the_reviewers_own_score(team, key, item, path):
    judged = team.score_fully(item)
    before = [key.get(f"/scores/{id}") for id in judged]
    team.owner.post(f"{path}/submit", {"scores": OTHER_ANSWERS})
    assert [key.get(f"/scores/{id}") for id in judged] == before
    assert sorted(score["value"] for score in scores(key, name="accuracy")) == [0.1, 0.9]


def test_the_same_review_again_changes_nothing(team, key, path):
    done = key.post(f"{path}/submit", REVIEW)
    written, entries = scores(key), team.audit()
    assert at_once(5, lambda _: key.post(f"{path}/submit", REVIEW | {"scores": ANSWERS[::-1]})) == [done] * 5
    assert (scores(key), team.audit()) == (written, entries)


def test_other_answers_by_the_same_reviewer_need_the_item_reopened(key, path):
    key.post(f"{path}/submit", REVIEW)
    assert "reopen" in key.post(f"{path}/submit", REVIEW | {"scores": OTHER_ANSWERS}, expect=409)["error"]
    key.post(f"{path}/reopen", {"annotator": "ada"})
    key.post(f"{path}/submit", REVIEW | {"scores": OTHER_ANSWERS})
    assert [(s["value"], s.get("superseded")) for s in scores(key, name="accuracy")] == [(0.1, None), (0.9, True)]
    assert ["superseded_at" in review for review in key.get(f"{path}/reviews")["reviews"]] == [True, False]


def test_the_loser_of_a_race_is_told_who_won_and_keeps_their_scores(key, path):
    replies = at_once(2, lambda n: key.request("POST", f"{path}/submit", REVIEW | {"annotator": f"r{n}"}))
    winner, loser = sorted(range(2), key=lambda n: replies[n].status_code)
    assert (replies[winner].status_code, replies[loser].status_code) == (200, 409)
    assert f"completed by r{winner}" in replies[loser].json()["error"]
    key.post(f"{path}/submit", REVIEW | {"annotator": f"r{loser}"}, expect=409)
    assert sorted(score["author"]["name"] for score in scores(key)) == ["r0", "r0", "r1", "r1"]


def test_an_answer_is_stored_under_the_version_that_was_shown(key, path):
    key.put("/score-configs/tone", {"data_type": "categorical", "categories": ["kind", "curt"]})
    key.post(f"{path}/submit", REVIEW, expect=400)
    key.post(f"{path}/submit", REVIEW | {"scores": [ANSWERS[0], ANSWERS[1] | {"config_version": 1}]})
    assert scores(key, name="tone")[0]["config_version"] == 1


def test_a_reviews_score_cannot_be_replaced_or_deleted_while_the_review_stands(key, item, path):
    key.post(f"{path}/submit", REVIEW)
    [score] = scores(key, name="accuracy")
    key.post("/scores", {"id": score["id"], "trace_id": item["trace_id"], "name": "accuracy", "value": 0}, expect=409)
    key.delete(f"/scores/{score['id']}", expect=409)
    key.post(f"{path}/reopen", {"annotator": "ada"})
    key.delete(f"/scores/{score['id']}")


@pytest.mark.parametrize("scope", ["write", "ingest"])
def test_submit_needs_both_write_and_ingest(team, path, scope):
    assert team.key_with(scope).post(f"{path}/submit", REVIEW, expect=403)["code"] == "INSUFFICIENT_SCOPE"


def test_a_reopened_reviews_scores_match_no_trace_filter(key, path):
    key.post(f"{path}/submit", REVIEW)
    assert len(key.get("/traces", score="tone=warm")["traces"]) == 1
    key.post(f"{path}/reopen", {"annotator": "ada"})
    assert key.get("/traces", score="tone=warm")["traces"] == []


def test_scores_follow_their_queue_through_a_rename(key, queue, path):
    key.post(f"{path}/submit", REVIEW)
    key.delete("/score-configs/tone")
    key.patch(QUEUE, {"name": "renamed", "score_configs": queue["score_configs"]})
    assert [len(scores(key, queue=name)) for name in ("renamed", queue["id"], "weekly-review")] == [2, 2, 0]
