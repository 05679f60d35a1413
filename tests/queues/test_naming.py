"""How `claimed_by` and `completed_by` name an account, and its standing."""

import pytest

from tests.support.callers import ANSWERS, QUEUE


@pytest.fixture
def worker(team, items):
    """Has no display name; has completed the first item and holds the second."""
    person = team.member("viewer")
    person.post(f"{QUEUE}/items/{items[0]['id']}/submit", {"scores": ANSWERS})
    person.get(f"{QUEUE}/next")
    return person


def seen_by(reader, worker):
    """The name and standing, which must be the same wherever the account appears."""
    done, held, _ = reader.get(f"{QUEUE}/items")["items"]
    author = reader.get("/scores")["scores"][0]["author"]
    assert done["completed_by_account"] == held["claimed_by_account"] == author["id"] == worker.id
    [seen] = {
        (done["completed_by"], done["completed_by_standing"]),
        (held["claimed_by"], held["claimed_by_standing"]),
        (author["name"], author["standing"]),
    }
    return seen


def test_a_display_name_shows_to_everyone(team, key, worker):
    worker.patch("/auth/me", {"name": "Wanda"})
    assert seen_by(key, worker) == seen_by(team.owner, worker) == ("Wanda", "viewer")


def test_without_one_the_email_shows_only_to_an_editor_or_an_owner(team, key, worker):
    assert seen_by(team.owner, worker) == seen_by(team.member("editor"), worker) == (worker.email, "viewer")
    assert seen_by(team.member("viewer"), worker) == seen_by(key, worker) == ("a member", "viewer")


def test_standing_is_where_the_account_is_now(team, key, worker):
    for role in ("editor", "owner", "reviewer"):
        team.owner.put(f"{team.project}/members/{worker.id}", {"role": role})
        assert seen_by(key, worker) == ("a member", role)
    team.owner.delete(f"{team.project}/members/{worker.id}")
    assert seen_by(team.owner, worker) == (worker.email, "removed")
    team.operator.patch(f"/admin/accounts/{worker.id}", {"disabled": True})
    assert seen_by(team.owner, worker) == (worker.email, "disabled")
    team.operator.delete(f"/admin/accounts/{worker.id}", confirm=worker.email)
    assert seen_by(team.owner, worker) == ("a deleted account", "deleted")


@pytest.mark.parametrize("action", ["complete", "skip", "submit"])
def test_a_409_names_the_first_finisher_as_whoever_it_refuses_may_see_them(team, key, worker, item, action):
    path = f"{QUEUE}/items/{item['id']}/{action}"
    assert worker.email in team.member("editor").post(path, expect=409)["error"]
    for refusal in (team.member("viewer").post(path, expect=409), key.post(path, {"annotator": "ada"}, expect=409)):
        assert "completed by a member" in refusal["error"] and worker.email not in str(refusal)
