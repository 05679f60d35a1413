"""Claims and reviews count places, so that an item can need more than one review."""

import re
from collections import Counter

import pytest

from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once


@pytest.fixture(autouse=True)
def two_reviews_needed(team):
    assert team.declare_queue(reviewers_per_item=2, dataset="golden")["mode"] == "independent"


@pytest.fixture
def only(team):
    return team.queue_items(1)[0]["id"]


def take(key, annotator):
    return (key.get(f"{QUEUE}/next", annotator=annotator)["item"] or {}).get("id")


def answer(key, item_id, annotator, accuracy=0.9, **options):
    scores = [ANSWERS[0] | {"value": accuracy}, ANSWERS[1]]
    return key.post(
        f"{QUEUE}/items/{item_id}/submit",
        {"annotator": annotator, "scores": scores, "human_annotated": True},
        **options,
    )


def act(key, item_id, action, annotator="boss", expect=200, **body):
    return key.post(f"{QUEUE}/items/{item_id}/{action}", {"annotator": annotator, **body}, expect=expect)


def accuracies(key):
    return sorted(
        score["value"] for score in key.get("/scores", name="accuracy")["scores"] if "superseded" not in score
    )


def test_an_item_is_handed_to_no_more_reviewers_than_it_needs(key, only):
    assert Counter(at_once(8, lambda n: take(key, f"r{n}"))) == {only: 2, None: 6}


def test_after_one_answers_another_is_offered_it_and_the_first_never_again(key, only):
    assert answer(key, only, "a")["status"] == "pending"
    assert (take(key, "a"), take(key, "b"), take(key, "c")) == (None, only, None)


def test_after_one_skips_two_others_get_it(key, only):
    assert key.post(f"{QUEUE}/items/{only}/skip", {"annotator": "a"})["status"] == "pending"
    assert [take(key, name) for name in "abcd"] == [None, only, only, None]


def test_answers_become_scores_only_when_the_item_is_finished(key, only):
    answer(key, only, "a")
    assert key.get("/scores")["scores"] == key.get(f"{QUEUE}/items/{only}/reviews")["reviews"] == []
    assert answer(key, only, "b")["status"] == "completed"
    assert len(key.get("/scores")["scores"]) == 4


def test_removing_the_item_strands_no_answer(key, only):
    answer(key, only, "a")
    key.delete(f"{QUEUE}/items/{only}")
    assert len(key.get("/scores")["scores"]) == 2


def test_a_submission_without_a_claim_evicts_the_newest_claim(key, only):
    take(key, "a"), take(key, "b")
    answer(key, only, "c")
    assert (take(key, "b"), take(key, "a")) == (None, only)


def test_racing_reviewers_give_every_item_exactly_two_reviews(team, key):
    team.queue_items(40)

    def work(n):
        done = []
        while item_id := take(key, f"r{n}"):
            done.append(answer(key, item_id, f"r{n}")["id"])
        return done

    reviews = Counter(id for done in at_once(10, work) for id in done)
    assert len(reviews) == 40 and set(reviews.values()) == {2}
    assert key.get(QUEUE)["counts"] == {"pending": 0, "completed": 40, "skipped": 0}


def test_a_review_is_hidden_from_everyone_but_its_author_in_every_reply_page_report_and_export(team, key, only):
    author, path = team.member("viewer"), f"{QUEUE}/items/{only}"
    secret = {"note": "zebra", "correction": "zebra", "append_to_dataset": "golden"}
    author.post(
        f"{path}/submit", {"scores": [{"name": "accuracy", "value": 0.123, "comment": "zebra"}, ANSWERS[1]], **secret}
    )
    assert "zebra" in str(author.get(f"{path}/reviews"))
    trace = key.get(path)["trace_id"]
    routes = [
        path,
        f"{path}/content",
        f"{path}/reviews",
        "/scores",
        f"{QUEUE}/export",
        f"{QUEUE}/agreement",
        "/audit",
        "/datasets/golden/items",
    ]
    routes += ["/score-configs/accuracy/trend", "/score-configs/accuracy/calibration"]
    pages = [QUEUE, f"{QUEUE}/results", f"{QUEUE}/desk/list", f"/traces/{trace}", "/insights?name=accuracy"]

    def everything():
        replies = [team.owner.request("GET", route) for route in routes]
        replies += [team.owner.http.get(team.pages + page) for page in pages]
        return "".join(
            reply.text for reply in [*replies, team.owner.http.post(f"{team.pages}{QUEUE}/desk/items/{only}")]
        )

    assert not re.search(r"zebra|\b0\.123\b", everything())
    assert (
        key.get("/traces", score="accuracy<1")["traces"] == key.get(f"{QUEUE}/items", account=author.id)["items"] == []
    )
    answer(key, only, "b")
    assert "zebra" in everything() and key.get("/datasets/golden")["item_count"] == 1
    assert len(key.get(f"{QUEUE}/items", account=author.id, status="completed")["items"]) == 1


def test_racing_submissions_without_claims_give_exactly_two_reviews_and_keep_the_rest_as_late(key, only):
    replies = at_once(6, lambda n: answer(key, only, f"r{n}", expect=(200, 409)))
    outcomes = Counter(review["outcome"] for review in key.get(f"{QUEUE}/items/{only}/reviews")["reviews"])
    assert outcomes == {"answered": 2, "late": 4} and sum("error" in reply for reply in replies) == 4


def test_lowering_the_number_finishes_what_has_enough_and_raising_it_reopens_nothing(team, key):
    first, second, third = (item["id"] for item in team.queue_items(3))
    answer(key, first, "a"), act(key, second, "skip", "a", reason="odd"), take(key, "b")
    assert key.patch(QUEUE, {"reviewers_per_item": 1})["counts"] == {"pending": 1, "completed": 1, "skipped": 1}
    assert accuracies(key) == [0.9] and key.get(f"{QUEUE}/items/{second}")["skip_reason"] == "odd"
    assert key.patch(QUEUE, {"reviewers_per_item": 3})["counts"]["completed"] == 1 and take(key, "b") == third
    key.patch(QUEUE, {"mode": "shared"}, expect=400)


def test_lowering_the_number_while_reviews_come_in_strands_none(team, key):
    items = [item["id"] for item in team.queue_items(30)]
    at_once(31, lambda n: answer(key, items[n - 1], "a") if n else key.patch(QUEUE, {"reviewers_per_item": 1}))
    assert key.get(QUEUE)["counts"]["completed"] == len(accuracies(key)) == 30


def test_a_removed_reviewers_review_still_counts(team, key, only):
    leaver = team.member("viewer")
    leaver.post(f"{QUEUE}/items/{only}/submit", {"scores": ANSWERS})
    team.owner.delete(f"{team.project}/members/{leaver.id}")
    assert answer(key, only, "b")["status"] == "completed" and len(accuracies(key)) == 2


@pytest.mark.parametrize("way_out", ["resolve", "skip twice", "delete"])
def test_a_lone_review_in_an_archived_queue_is_never_lost(key, only, way_out):
    answer(key, only, "a")
    key.post(f"{QUEUE}/archive")
    assert accuracies(key) == []
    if way_out == "delete":
        key.delete(QUEUE, confirm="weekly-review")
    elif way_out == "resolve":
        assert act(key, only, "resolve")["status"] == "completed"
    else:
        assert [act(key, only, "skip", who)["status"] for who in "bc"] == ["pending", "skipped"]
    assert accuracies(key) == [0.9]


def test_undo_takes_back_only_ones_own_and_reopening_asks_everyone_again(key, only):
    answer(key, only, "a", 0.1)
    assert act(key, only, "reopen")["answers"] == 1 and act(key, only, "undo", "a")["answers"] == 0
    answer(key, only, "a"), answer(key, only, "b")
    act(key, only, "undo", "b", expect=409)
    act(key, only, "reopen")
    assert accuracies(key) == [] and len(key.get("/scores")["scores"]) == 4 and take(key, "a") == only


def test_differing_answers_wait_for_an_editor_whose_decision_stands_above_them(team, key):
    key.patch(QUEUE, {"adjudicate": True, "tolerance": 0.1})
    close, far = (item["id"] for item in team.queue_items(2))
    answer(key, close, "a", 0.7), answer(key, far, "a", 0.7)
    assert answer(key, close, "b", 0.8)["status"] == "completed"
    assert answer(key, far, "b", 0.1).items() >= {"status": "pending", "disputed": True}.items()
    assert [item["id"] for item in key.get(f"{QUEUE}/items", disputed="true")["items"]] == [far] and take(
        key, "c"
    ) is None
    assert (key.get(QUEUE)["disputed"], key.get(QUEUE)["counts"]["pending"]) == (1, 1)

    decision = {"scores": [{"name": "accuracy", "value": 0.2}]}
    team.member("viewer").post(f"{QUEUE}/items/{far}/resolve", decision, expect=403)
    team.key_with("write").post(f"{QUEUE}/items/{far}/resolve", decision | {"annotator": "x"}, expect=403)
    assert [act(key, far, "resolve", "a", **decision)["status"] for _ in "12"] == ["completed"] * 2
    assert accuracies(key) == [0.1, 0.2, 0.7, 0.7, 0.8]
    [people] = key.get("/score-configs/accuracy/trend")["series"]
    assert people["points"][0]["mean"] == pytest.approx((0.75 + 0.2) / 2)


def test_a_wider_tolerance_ends_a_dispute_and_an_unreviewed_item_cannot_be_resolved_empty(team, key):
    key.patch(QUEUE, {"adjudicate": True})
    first, second = (item["id"] for item in team.queue_items(2))
    answer(key, first, "a", 0.1), answer(key, first, "b", 0.3)
    assert key.patch(QUEUE, {"tolerance": 0.2})["counts"]["completed"] == 1
    assert act(key, second, "resolve", expect=409)["missing"] == ["accuracy", "tone"]


def test_pass_fail_reviewers_differ_by_verdict_not_by_label(team, key):
    key.put("/queues/triage", {"form": "pass_fail", "reviewers_per_item": 2, "adjudicate": True})
    same, split = (f"/queues/triage/items/{item['id']}" for item in team.queue_items(2, "/queues/triage"))
    for path, verdicts in [(same, ("fail", "fail")), (split, ("pass", "fail"))]:
        for who, verdict in zip("ab", verdicts, strict=True):
            key.post(f"{path}/annotate", {"annotator": who, "verdict": verdict, "label": f"by {who}"})
    assert (key.get(same)["status"], key.get(split)["disputed"]) == ("completed", True)
    key.post(f"{split}/resolve", {"annotator": "boss", "verdict": "pass"})
    assert key.get("/scores")["scores"][0].items() >= {"verdict": "pass", "decision": True}.items()
