import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once


@pytest.fixture
def eraser(team):
    return team.key_with("erase")


def test_items_follow_their_trace_and_the_dry_run_counts_them(team, key, eraser, items):
    team.declare_queue("/queues/second")
    trace_id = items[0]["trace_id"]
    key.post("/queues/second/items", [{"trace_id": trace_id}, {"trace_id": trace_id, "observation_id": "1" * 16}])
    key.post(f"{QUEUE}/items/{items[0]['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    counts = {"traces": 1, "observations": 1, "scores": 2, "annotation_items": 3}

    assert eraser.delete(f"/traces/{trace_id}") == {"dry_run": True, "would_delete": counts, "confirm": trace_id}
    eraser.delete(f"/traces/{trace_id}", confirm="yes", expect=400)
    assert eraser.delete(f"/traces/{trace_id}", confirm=trace_id) == {"dry_run": False, "deleted": counts}

    key.get(f"/traces/{trace_id}", expect=404)
    eraser.delete(f"/traces/{trace_id}", expect=404)
    assert [tuple(queue["counts"].values()) for queue in key.get("/queues")["queues"]] == [(0, 0, 0), (2, 0, 0)]
    assert key.get("/scores")["scores"] == []
    assert team.sql("SELECT count(*) FROM trace_terms WHERE trace_id = %s", trace_id) == [(0,)]


def test_a_filters_worth_goes_with_its_pending_held_and_finished_items(team, key, eraser, queue):
    items = team.queue_items(4)
    key.post(f"{QUEUE}/items/{items[0]['id']}/skip", {"annotator": "ada"})
    key.get(f"{QUEUE}/next", annotator="ada")
    preview = eraser.delete("/traces", to=spans.at(3))
    assert preview["confirm"] == "Support" and preview["would_delete"]["annotation_items"] == 3
    assert eraser.delete("/traces", to=spans.at(3), confirm="Support")["deleted"] == preview["would_delete"]
    assert key.get(QUEUE)["counts"] == {"pending": 1, "completed": 0, "skipped": 0}
    assert key.get(f"{QUEUE}/next", annotator="ada")["item"]["id"] == items[3]["id"]


def test_a_retry_a_late_span_or_a_late_score_does_not_bring_a_trace_back(key, eraser):
    first, other = spans.chat(), spans.chat()
    [gone] = key.send(first)
    eraser.delete(f"/traces/{gone}", confirm=gone)
    key.send(first, spans.generation(gone, first["spanId"]), other)
    key.post("/scores", [{"trace_id": id, "name": "late", "value": 1} for id in (gone, other["traceId"])])
    assert [trace["id"] for trace in key.get("/traces")["traces"]] == [other["traceId"]]
    assert len(key.get("/scores")["scores"]) == 1


def test_spans_that_race_a_deletion_leave_nothing(team, key, eraser):
    for trace_id in key.send(*(spans.chat() for _ in range(10))):
        at_once(
            4,
            lambda n, id=trace_id: (
                key.send(spans.generation(id, None)) if n else eraser.delete(f"/traces/{id}", confirm=id)
            ),
        )
    for table in ("traces", "observations", "trace_terms"):
        assert team.sql(f"SELECT count(*) FROM {table} WHERE project_id = %s", team.project_id) == [(0,)]


def test_a_file_can_be_imported_again_after_its_traces_were_deleted(key, eraser):
    for _ in "12":
        assert key.request("POST", "/traces/import", content=b"input,output\na,b").json()["imported"] == 1
        assert eraser.delete("/traces", confirm="Support")["deleted"]["traces"] == 1


def test_a_large_deletion_equals_its_dry_run_and_a_thread_goes_with_its_last_trace(team, key, eraser, queue, run_jobs):
    key.send(*(spans.chat(attributes={"session.id": f"s{n % 3}"}, second=n) for n in range(1201)))
    key.put("/queues/threads", {"form": "pass_fail", "target_type": "thread"})
    for name in ("threads", "weekly-review"):
        key.post(f"/queues/{name}/populate")
    key.post("/scores", [{"session_id": f"s{n}", "name": "ok", "value": 1} for n in range(3)])
    counts = {"traces": 1200, "observations": 1200, "scores": 2, "annotation_items": 501}
    assert eraser.delete("/traces", to=spans.at(1200))["would_delete"] == counts
    assert eraser.delete("/traces", to=spans.at(1200), confirm="Support") == {"dry_run": False, "deleted": counts}
    assert [entry["details"]["deleted"] for entry in team.audit("trace.deleted")] == [counts]
    assert [queue["counts"]["pending"] for queue in key.get("/queues")["queues"]] == [1, 1]

    run_jobs(team, "deletion")
    assert team.sql("SELECT count(*) FROM tombstones WHERE project_id = %s", team.project_id) == [(0,)]
