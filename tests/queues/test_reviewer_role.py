import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE


@pytest.fixture
def reviewer(team, items):
    team.declare_queue("/queues/other")
    return team.member("reviewer", queues=["weekly-review"])


def test_an_invitation_assigns_its_queues_and_the_rest_do_not_exist(key, reviewer):
    assert key.get(QUEUE)["assignees"] == [reviewer.id]
    assert [queue["name"] for queue in reviewer.get("/queues")["queues"]] == ["weekly-review"]
    for path in ("", "/next", "/items"):
        reviewer.get(f"/queues/other{path}", expect=404)


def test_an_invitation_cannot_name_a_queue_that_is_not_there(team):
    body = {"email": "r@example.com", "role": "reviewer", "queues": ["absent"]}
    assert "absent" in team.owner.post(f"{team.project}/invitations", body, expect=400)["error"]


def test_a_reviewer_reaches_only_the_items_handed_to_them_lapsed_or_not(team, key, reviewer, items):
    handed, other = (f"{QUEUE}/items/{item['id']}" for item in items[:2])
    reviewer.get(f"{QUEUE}/next")
    team.let_claims_lapse()
    key.get(f"{QUEUE}/next", annotator="ada")
    for action in ("complete", "submit", "skip", "reopen"):
        reviewer.post(f"{other}/{action}", expect=404)
    for part in ("", "/content", "/reviews"):
        reviewer.get(other + part, expect=404)
    assert reviewer.get(f"{handed}/content")["trace"]["input"] == "Question 1"
    assert reviewer.post(f"{handed}/submit", {"scores": ANSWERS})["completed_by_standing"] == "reviewer"
    assert [item["id"] for item in reviewer.get(f"{QUEUE}/items")["items"]] == [items[0]["id"]]


def test_taking_the_assignment_away_takes_the_items_too(key, reviewer, item):
    reviewer.get(f"{QUEUE}/next")
    key.patch(QUEUE, {"assignees": []})
    reviewer.get(f"{QUEUE}/items/{item['id']}/content", expect=404)


def test_assignees_confine_reviewers_only(team, reviewer):
    assert team.member("viewer").get(f"{QUEUE}/next")["item"]


def test_a_reviewer_is_not_shown_the_filter_that_chose_an_item(team, key, queue):
    key.send(spans.chat(attributes={"user.id": "u1"}))
    key.post(f"{QUEUE}/items/from-traces", user_id="u1")
    assert "fill" not in team.member("reviewer", queues=["weekly-review"]).get(f"{QUEUE}/next")["item"]
