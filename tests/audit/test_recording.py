from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE

PRIVATE = "zebra-private"


def test_every_change_leaves_one_entry_and_no_free_text(team, key):
    [trace_id] = key.send(spans.chat(PRIVATE, attributes={"user.id": PRIVATE}))
    team.declare_configs()
    person, seen = team.member("viewer"), len(team.audit())

    def entry_for(_reply):
        nonlocal seen
        [entry] = team.audit()[seen:]
        seen += 1
        return entry["action"]

    config = {"data_type": "text", "description": PRIVATE}
    assert entry_for(key.put("/score-configs/note", config)) == "score_config.created"
    assert entry_for(key.put("/score-configs/note", config | {"instructions": PRIVATE})) == "score_config.updated"
    assert entry_for(key.delete("/score-configs/note")) == "score_config.deleted"
    queue = {"score_configs": ["accuracy", "tone"], "description": PRIVATE}
    assert entry_for(key.put(QUEUE, queue)) == "annotation_queue.created"
    assert entry_for(key.patch(QUEUE, {"instructions": PRIVATE})) == "annotation_queue.updated"
    assert entry_for(key.post(f"{QUEUE}/items/from-traces", user_id=PRIVATE)) == "annotation_item.added"
    taken = person.get(f"{QUEUE}/next")
    assert entry_for(taken) == "annotation_item.claimed"
    item = f"{QUEUE}/items/{taken['item']['id']}"
    assert entry_for(person.post(f"{item}/reopen")) == "annotation_item.released"
    assert entry_for(person.post(f"{item}/skip", {"reason": PRIVATE})) == "annotation_item.skipped"
    assert entry_for(person.post(f"{item}/reopen")) == "annotation_item.reopened"
    assert entry_for(person.post(f"{item}/submit", {"scores": ANSWERS, "note": PRIVATE})) == "annotation_item.completed"
    assert entry_for(key.delete(item)) == "annotation_item.removed"
    assert entry_for(key.delete(QUEUE, confirm="weekly-review")) == "annotation_queue.deleted"
    score = {"id": "5" * 32, "session_id": PRIVATE, "name": "remark", "string_value": PRIVATE}
    key.post("/scores", score)
    assert entry_for(key.post("/scores", score | {"comment": PRIVATE})) == "score.replaced"
    assert entry_for(key.delete(f"/scores/{score['id']}")) == "score.deleted"
    assert entry_for(team.owner.delete(f"/traces/{trace_id}", confirm=trace_id)) == "trace.deleted"
    assert entry_for(person.patch("/auth/me", {"name": "Vera"})) == "account.updated"
    assert entry_for(team.owner.put(f"{team.project}/members/{person.id}", {"role": "editor"})) == "member.updated"
    assert entry_for(team.owner.patch(team.project, {"name": "Renamed"})) == "project.updated"
    assert entry_for(team.owner.delete(f"{team.project}/keys/{key.id}")) == "key.revoked"
    assert entry_for(team.set_plan("pro")) == "plan.changed"
    wrong = {"email": person.email, "password": PRIVATE}
    assert entry_for(person.post("/auth/login", wrong, expect=401)) == "account.sign_in_failed"
    assert entry_for(team.owner.delete(f"{team.project}/members/{person.id}")) == "member.removed"
    assert PRIVATE not in str(team.audit()) and key.secret not in str(team.audit())


def test_an_entry_says_who_did_what_to_what_and_from_where(team):
    team.owner.patch(team.project, {"name": "Renamed"})
    [entry] = team.audit("project.updated")
    assert (entry["actor_type"], entry["actor_id"], entry["actor_label"]) == (
        "account",
        team.owner.id,
        team.owner.email,
    )
    assert (entry["target_type"], entry["target_id"], entry["ip"]) == ("project", team.project_id, "127.0.0.1")
    assert entry["details"] == {"before": {"name": "Support"}, "after": {"name": "Renamed"}}
    assert entry["user_agent"].startswith("python-httpx") and entry["request_id"]


def test_a_call_that_changes_nothing_leaves_no_entry(team, key, item):
    score = {"id": "5" * 32, "trace_id": item["trace_id"], **ANSWERS[0]}
    key.post("/scores", score)
    before = team.audit()
    team.declare_queue()
    key.post("/scores", score)
    key.post(f"{QUEUE}/items", {"trace_id": item["trace_id"]})
    key.delete(QUEUE)
    team.owner.patch(team.project, {"name": "Support"})
    team.owner.patch("/auth/me", {"name": "Olive Owner"})
    team.owner.put(f"{team.project}/members/{team.owner.id}", {"role": "owner"})
    team.set_plan("team")
    assert team.audit() == before
