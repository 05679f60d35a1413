import time

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import eventually
from tests.support.servers import connected


def queued(key, path=QUEUE):
    return [item.get("trace_id") or item["session_id"] for item in key.get(f"{path}/items", limit=500)["items"]]


def after_the_next_look(team):
    """Two more polls, so that one has begun and ended since now."""
    for _ in "12":
        sql = "SELECT max(due_at) FROM jobs WHERE org_id = %s AND kind = 'auto fill'"
        before = team.sql(sql, team.org_id)
        eventually(lambda sql=sql, before=before: team.sql(sql, team.org_id) != before)


def test_it_is_off_by_default_and_takes_new_matches_once_with_late_scores_and_spans(team, key, queue, hosted):
    assert "auto_fill" not in queue and hosted.url, "a second server polls the same database"
    [old] = key.send(spans.chat(error="boom"))
    key.patch(QUEUE, {"filter": {"score": "accuracy<0.5", "status": "error"}, "auto_fill": {"sample_rate": 1}})
    scored_late, failed_late, fine = key.send(spans.chat(error="boom"), spans.chat(), spans.chat())
    key.post("/scores", [{"trace_id": id, "name": "accuracy", "value": 0} for id in (old, failed_late, fine)])
    after_the_next_look(team)
    assert queued(key) == []
    key.post("/scores", {"trace_id": scored_late, "name": "accuracy", "value": 0, "timestamp": spans.at(0)})
    key.send(spans.span(failed_late, error="boom"))
    eventually(lambda: sorted(queued(key)) == sorted([scored_late, failed_late]))

    key.delete(f"{QUEUE}/items/{key.get(f'{QUEUE}/items')['items'][0]['id']}")
    key.post("/scores", [{"trace_id": id, "name": "accuracy", "value": 0} for id in (scored_late, failed_late)])
    after_the_next_look(team)
    assert (
        len(queued(key)) == 1 and sum(entry["details"]["added"] for entry in team.audit("annotation_item.added")) == 2
    )

    key.patch(QUEUE, {"auto_fill": None})
    eventually(lambda: not team.sql("SELECT FROM jobs WHERE org_id = %s", team.org_id))


def test_a_trace_whose_commit_is_slow_is_not_missed(team, key, server_settings):
    team.declare_queue(auto_fill={})
    with connected(server_settings["migration_url"]) as slow:
        [trace] = key.send(spans.chat())
        eventually(lambda: queued(key))
        slow("BEGIN; SELECT pg_current_xact_id()")  # as every request does on a sharded database
        slow(
            "INSERT INTO traces (project_id, id, name, timestamp, latency_ms, observation_count, error_count)"
            " VALUES (%s, repeat('a', 32)::uuid, 'slow', now(), 0, 0, 0)",
            team.project_id,
        )
        time.sleep(2)
        after_the_next_look(team), after_the_next_look(team)
        slow("COMMIT")
    eventually(lambda: queued(key) == [trace, "a" * 32])


def test_it_takes_about_its_share_and_a_threads_turns_share_one_lot(team, key):
    team.declare_queue(auto_fill={"sample_rate": 0.2})
    key.put("/queues/threads", {"form": "pass_fail", "target_type": "thread", "auto_fill": {"sample_rate": 0.2}})
    key.send(*(spans.chat(attributes={"session.id": f"s{n % 200}"}) for n in range(1200)))
    assert 160 < len(eventually(lambda: queued(key))) < 320
    assert 10 < len(eventually(lambda: queued(key, "/queues/threads"))) < 75


def test_what_finds_the_queue_full_is_dropped_and_spoils_the_sample(team, key):
    team.declare_queue(auto_fill={"max_pending": 2})
    key.send(*(spans.chat() for _ in range(5)))
    item = eventually(lambda: key.get(f"{QUEUE}/next", annotator="ada")["item"])
    key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    [newer] = key.send(spans.chat())
    assert eventually(lambda: queued(key)[2:]) == [newer]
    assert "dropped 3" in key.get(f"{QUEUE}/pass-rate")["reason"]
