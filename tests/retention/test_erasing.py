import secrets
from urllib.parse import quote

import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE


def test_after_an_erasure_no_table_holds_the_users_id_or_words(team, key):
    user, words, thread = (f"{kind}{secrets.token_hex(6)}" for kind in ("auth0|a/b ", "zebra", "chat"))
    theirs = {"user.id": user, "session.id": thread}
    first, _, expired, shared = key.send(
        spans.showing(spans.PICTURE_URL, attributes=theirs | {"topic": words}),
        spans.chat(f"No user named, {words}", attributes={"session.id": thread}),
        spans.chat(words, attributes={"user.id": user}),
        spans.chat("Someone else", attributes={"user.id": "other", "session.id": thread}),
    )
    team.declare_queue(filter={"user_id": user, "q": user})
    key.post(f"{QUEUE}/items/from-traces", user_id=user)
    for item in key.get(f"{QUEUE}/items")["items"]:
        review = {"scores": [ANSWERS[0] | {"comment": words}, ANSWERS[1]], "note": words, "correction": words}
        team.owner.post(f"{QUEUE}/items/{item['id']}/submit", review | {"append_to_dataset": "golden"})
    key.put("/queues/threads", {"form": "pass_fail", "target_type": "thread", "reviewers_per_item": 2})
    [item] = key.post("/queues/threads/items", {"session_id": thread})["ids"]
    team.owner.post(f"/queues/threads/items/{item}/annotate", {"verdict": "fail", "notes": words})
    key.post("/scores", {"session_id": thread, "name": "summary", "string_value": words})
    cases = [case["id"] for case in key.get("/datasets/golden/items")["items"]]
    key.post("/datasets/golden/items", [{"id": cases[0], "input": f"Reworded, {words}"}, {"input": "Unrelated"}])
    run = key.post("/datasets/golden/runs", {"name": "replay"})["id"]
    key.send(spans.answering(run, cases[1], words))
    team.owner.delete(f"/traces/{expired}", confirm=expired)
    assert len(team.tables_holding(words)) > 5

    eraser, path = team.key_with("erase"), f"{team.project}/users/{quote(user, safe='')}/data"
    counts = {
        "traces": 3,
        "observations": 3,
        "scores": 3,
        "annotation_items": 2,
        "dataset_items": 2,
        "stored_filters": 2,
    }
    assert eraser.delete(path) == {"dry_run": True, "would_delete": counts, "confirm": user}
    assert eraser.delete(path, confirm=user) == {"dry_run": False, "deleted": counts}
    assert team.tables_holding(user) == team.tables_holding(words) == []
    key.get(f"/media/{spans.PICTURE_ID}", expect=404)
    assert [trace["id"] for trace in key.get("/traces")["traces"]] == [shared]
    assert key.get("/datasets/golden")["item_count"] == 1 and key.post(f"{QUEUE}/populate")["matched"] == 0

    key.send(spans.chat(words, attributes=theirs, trace=first))
    assert not any(eraser.delete(path, confirm=user)["deleted"].values())
    assert [entry["details"] for entry in team.audit("end_user")] == [{"deleted": counts}]


def test_only_the_whole_path_erases(team):
    team.owner.delete(f"{team.project}/users/ada", expect=404)
    team.owner.delete(f"{team.project}/users/ada/data", confirm="bo", expect=400)


def erase(team, user):
    return team.owner.delete(f"{team.project}/users/{user}/data", confirm=user)["deleted"]


@pytest.mark.parametrize("gone_earlier", [[0], [1], [0, 1]])
def test_a_thread_is_found_whichever_of_its_turns_went_earlier(team, key, run_jobs, gone_earlier):
    words, thread = f"zebra{secrets.token_hex(6)}", {"session.id": f"chat{secrets.token_hex(6)}"}
    turns = key.send(spans.chat(attributes=thread | {"user.id": "alice"}), spans.chat(words, attributes=thread))
    key.post("/scores", {"session_id": thread["session.id"], "name": "summary", "string_value": words})
    key.post("/datasets/golden/items", {"input": words, "source_trace_id": turns[1]})
    for place in gone_earlier:
        team.owner.delete(f"/traces/{turns[place]}", confirm=turns[place])
    run_jobs(team, "deletion")  # a month later
    erase(team, "alice")
    assert team.tables_holding(words) == team.tables_holding(thread["session.id"]) == []


def test_what_was_made_from_a_runs_answer_goes_too_and_nothing_late_comes_back(team, key):
    words, user = f"zebra{secrets.token_hex(6)}", "u" * 600
    [theirs] = key.send(spans.chat(words, attributes={"user.id": user, "session.id": "chat"}))
    [answer] = key.send(spans.answering(team.start_run({"input": words, "source_trace_id": theirs}), "1" * 32, words))
    key.post("/datasets/second/items", {"input": words, "source_trace_id": answer})
    assert erase(team, user).items() >= {"traces": 2, "dataset_items": 2}.items()
    key.post("/scores", {"session_id": "chat", "name": "summary", "string_value": words})
    key.post("/datasets/second/items", {"input": words, "source_trace_id": theirs}, expect=400)
    assert team.tables_holding(words) == []


def test_filters_that_only_look_like_a_short_id_are_left_alone(team, key):
    key.send(spans.chat(attributes={"user.id": "42"}))
    unrelated = team.declare_queue(filter={"q": "error 429", "release": "42"})["filter"]
    assert erase(team, "42")["stored_filters"] == 0 and key.get(QUEUE)["filter"] == unrelated
