from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once


def claim(key, item, annotator, **options):
    return key.post(f"{QUEUE}/items/{item['id']}/claim", {"annotator": annotator}, **options)


def holders(key):
    return [item.get("claimed_by") for item in key.get(f"{QUEUE}/items")["items"]]


def test_reserved_counts_live_claims_only(team, key, items):
    for annotator in "ab":
        key.get(f"{QUEUE}/next", annotator=annotator)
    assert (key.get(QUEUE)["reserved"], key.get(QUEUE)["counts"]["pending"]) == (2, 3)
    team.let_claims_lapse()
    assert key.get(QUEUE)["reserved"] == 0


def test_claiming_an_item_gives_up_the_one_held_unless_it_is_refused(key, items):
    claim(key, items[0], "ada"), claim(key, items[2], "ada"), claim(key, items[1], "bo")
    assert claim(key, items[1], "ada", expect=409)["claimed_by"] == "bo"
    assert holders(key) == [None, "bo", "ada"]
    assert key.get(f"{QUEUE}/next", annotator="ada")["item"]["id"] == items[2]["id"]
    key.post(f"{QUEUE}/items/{items[0]['id']}/skip", {"annotator": "bo"})
    assert claim(key, items[0], "ada", expect=409)["code"] == "NOT_CLAIMABLE"


def test_of_many_who_open_one_item_one_holds_it(key, item):
    replies = at_once(8, lambda n: claim(key, item, f"r{n}", expect=(200, 409)))
    assert sum("error" not in reply for reply in replies) == 1


def test_a_reviewer_cannot_claim_an_item_that_was_not_handed_to_them(team, items):
    team.member("reviewer", queues=["weekly-review"]).post(f"{QUEUE}/items/{items[1]['id']}/claim", expect=404)


def test_an_archived_queue_refuses_new_items_and_claims_but_lets_work_in_hand_finish(team, key, items):
    held = key.get(f"{QUEUE}/next", annotator="ada")["item"]
    assert key.post(f"{QUEUE}/archive") == key.post(f"{QUEUE}/archive") and "archived_at" in team.declare_queue()
    bodies = {"items": {"trace_id": "a" * 32}, "items/from-traces": None, "items/from-scores": {"name": "tone"}}
    for path, body in (bodies | {"populate": None, f"items/{items[1]['id']}/claim": {"annotator": "bo"}}).items():
        assert key.post(f"{QUEUE}/{path}", body, expect=409)["code"] == "QUEUE_ARCHIVED"
    key.get(f"{QUEUE}/next", annotator="bo", expect=409)
    assert key.get(f"{QUEUE}/next", annotator="ada")["item"]["id"] == held["id"]
    key.post(f"{QUEUE}/items/{held['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    assert [len(key.get("/queues", **query)["queues"]) for query in ({}, {"archived": "false"})] == [1, 0]

    assert "archived_at" not in key.post(f"{QUEUE}/unarchive")
    assert key.get(f"{QUEUE}/next", annotator="bo")["item"]["id"] == items[1]["id"]
    assert [entry["action"].split(".")[1] for entry in team.audit("annotation_queue")] == [
        "created",
        "archived",
        "unarchived",
    ]
