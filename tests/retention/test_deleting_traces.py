import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE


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
