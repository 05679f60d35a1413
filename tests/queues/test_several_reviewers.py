"""Claims and reviews count places, so that an item can need more than one review."""

from collections import Counter

import pytest

from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once


@pytest.fixture(autouse=True)
def two_reviews_needed(team, queue):
    team.sql("UPDATE queues SET reviewers_per_item = 2, mode = 'independent' WHERE project_id = %s", team.project_id)


@pytest.fixture
def only(team):
    return team.queue_items(1)[0]["id"]


def take(key, annotator):
    return (key.get(f"{QUEUE}/next", annotator=annotator)["item"] or {}).get("id")


def answer(key, item_id, annotator):
    return key.post(f"{QUEUE}/items/{item_id}/submit", {"annotator": annotator, "scores": ANSWERS})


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
