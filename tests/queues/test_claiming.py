from datetime import UTC, datetime, timedelta

import pytest

from tests.support.callers import ANSWERS, QUEUE, with_key
from tests.support.racing import at_once

NEXT = f"{QUEUE}/next"


def take(key, annotator):
    return (key.get(NEXT, annotator=annotator)["item"] or {}).get("id")


def minutes_left(item):
    return round((datetime.fromisoformat(item["claimed_until"]) - datetime.now(UTC)) / timedelta(minutes=1))


def test_next_hands_out_the_oldest_item_claimed_for_ten_minutes(key, item):
    reply = key.get(NEXT, annotator="ada")
    assert reply["pending"] == 3
    assert reply["item"].items() >= (item | {"status": "pending", "seq": 1, "claimed_by": "ada"}).items()
    assert minutes_left(reply["item"]) == 10
    assert key.get(f"{QUEUE}/items/{item['id']}") == reply["item"]


def test_a_queue_can_set_its_own_window(key, items):
    key.patch(QUEUE, {"reservation_minutes": 45})
    assert minutes_left(key.get(NEXT, annotator="ada")["item"]) == 45


def test_asking_again_renews_the_same_item_without_an_audit_entry(team, key, item):
    first, again = (key.get(NEXT, annotator="ada")["item"] for _ in range(2))
    assert again["id"] == item["id"] and again["claimed_until"] > first["claimed_until"]
    assert len(team.audit("annotation_item.claimed")) == 1


def test_asking_again_keeps_the_item_even_when_an_older_one_has_come_free(key, items):
    take(key, "ada")
    assert take(key, "bo") == items[1]["id"]
    key.post(f"{QUEUE}/items/{items[0]['id']}/reopen", {"annotator": "ada"})
    assert take(key, "bo") == items[1]["id"]


def test_with_nothing_claimable_pending_is_what_others_hold(key, items):
    assert [take(key, name) for name in ("ada", "bo", "cy")] == [item["id"] for item in items]
    assert key.get(NEXT, annotator="di") == {"item": None, "pending": 3}


def test_an_empty_queue_has_no_next(key, queue):
    assert key.get(NEXT, annotator="ada") == {"item": None, "pending": 0}


def test_a_lapsed_claim_is_anybodys_next(team, key, items):
    take(key, "ada")
    team.let_claims_lapse()
    assert "claimed_by" not in key.get(f"{QUEUE}/items/{items[0]['id']}")
    assert (take(key, "bo"), take(key, "ada")) == (items[0]["id"], items[1]["id"])


def test_a_lapsed_claim_that_nobody_took_comes_back_to_its_holder(team, key, items):
    take(key, "ada"), take(key, "bo")
    team.let_claims_lapse()
    assert (take(key, "bo"), take(key, "cy"), take(key, "di")) == (items[1]["id"], items[0]["id"], items[2]["id"])


@pytest.mark.parametrize("query", [{}, {"annotator": ""}, {"annotator": " "}, {"annotator": "a" * 201}])
def test_a_key_must_send_a_name_of_1_to_200_characters(key, items, query):
    assert "annotator" in key.get(NEXT, expect=400, **query)["error"]
    assert take(key, "é" * 200) == items[0]["id"]


def test_the_name_holds_the_claim_whichever_key_sends_it(team, key, items):
    assert take(key, "ada") == take(team.key_with("write"), "ada")


def test_a_session_that_sends_annotator_is_refused(team, item):
    assert "annotator" in team.owner.get(NEXT, annotator="ada", expect=400)["error"]
    for action in ("complete", "submit", "skip", "reopen"):
        refusal = team.owner.post(f"{QUEUE}/items/{item['id']}/{action}", {"annotator": "ada"}, expect=400)
        assert "annotator" in refusal["error"]


def test_two_people_and_a_program_of_one_name_are_three_reviewers(team, key, items):
    people = [team.member("viewer", "Sam") for _ in range(2)]
    taken = [person.get(NEXT)["item"]["id"] for person in people] + [take(key, "Sam")]
    assert taken == [item["id"] for item in items]


def test_renaming_yourself_keeps_the_item_in_your_hands(team, item):
    sam = team.member("viewer", "Sam")
    sam.get(NEXT)
    sam.patch("/auth/me", {"name": "Samira"})
    held = sam.get(NEXT)["item"]
    assert (held["id"], held["claimed_by"], held["claimed_by_account"]) == (item["id"], "Samira", sam.id)


def test_reopening_a_pending_item_releases_its_claim(team, key, item):
    take(key, "ada")
    released = key.post(f"{QUEUE}/items/{item['id']}/reopen", {"annotator": "ada"})
    assert released["status"] == "pending" and "claimed_by" not in released and "claimed_until" not in released
    assert take(key, "bo") == item["id"]
    assert len(team.audit("annotation_item.released")) == 1


def test_releasing_an_item_that_nobody_holds_changes_nothing(team, key, item):
    key.post(f"{QUEUE}/items/{item['id']}/reopen", {"annotator": "ada"})
    assert team.audit("annotation_item.released") == []


def test_only_a_manager_releases_someone_elses_claim(team, key, item):
    take(key, "ada")
    team.member("viewer").post(f"{QUEUE}/items/{item['id']}/reopen", expect=403)
    assert "claimed_by" not in team.member("editor").post(f"{QUEUE}/items/{item['id']}/reopen")


def test_items_put_off_come_last_for_that_reviewer_only(key, items):
    seen = []
    for _ in range(5):
        seen.append(take(key, "ada"))
        key.post(f"{QUEUE}/items/{seen[-1]}/release", {"annotator": "ada", "later": True})
    assert seen == [items[n]["id"] for n in (0, 1, 2, 0, 1)]
    assert take(key, "bo") == items[0]["id"]


def test_putting_off_an_item_that_someone_else_now_holds_leaves_their_claim(team, key, item):
    take(key, "ada")
    team.let_claims_lapse()
    take(key, "bo")
    assert key.post(f"{QUEUE}/items/{item['id']}/release", {"annotator": "ada", "later": True})["claimed_by"] == "bo"


def test_fifty_calls_at_once_on_thirty_items_get_thirty_different_items(team, key, queue):
    team.queue_items(30)
    taken = at_once(50, lambda n: take(key, f"r{n}"))
    assert taken.count(None) == 20 and len(set(taken) - {None}) == 30


def test_one_reviewer_asking_many_times_at_once_holds_one_item(key, item):
    assert set(at_once(10, lambda _: take(key, "ada"))) == {item["id"]}


def test_lapsed_holders_and_newcomers_racing_never_share_an_item(team, key, queue):
    team.queue_items(12)
    at_once(12, lambda n: take(key, f"r{n}"))
    for _ in range(5):
        team.let_claims_lapse()
        taken = [id for id in at_once(24, lambda n: take(key, f"r{n}")) if id]
        assert len(taken) == len(set(taken)) == 12


def test_fifty_reviewers_racing_through_two_server_processes_never_share_an_item(team, queue, serve, server_settings):
    keys = [team.key, with_key(serve(**server_settings).url, team.key.secret)]
    everything = {item["id"] for item in team.queue_items(400)}

    def work(n):
        done = []
        while item_id := take(keys[(n + len(done)) % 2], f"r{n}"):
            keys[n % 2].post(f"{QUEUE}/items/{item_id}/submit", {"annotator": f"r{n}", "scores": ANSWERS})
            done.append(item_id)
        return done

    handed = [id for done in at_once(50, work) for id in done]
    assert len(handed) == 400 and set(handed) == everything
    assert team.key.get(QUEUE)["counts"] == {"pending": 0, "completed": 400, "skipped": 0}
    assert team.key.get("/scores", count=1)["total"] == 800
    assert len(team.audit("annotation_item.claimed")) == len(team.audit("annotation_item.completed")) == 400


def test_releasing_never_undoes_a_review_finished_meanwhile(key, item):
    take(key, "ada")
    done = key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "bo", "scores": ANSWERS})
    assert key.post(f"{QUEUE}/items/{item['id']}/release", {"annotator": "ada", "later": True}) == done
