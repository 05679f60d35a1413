import pytest

from tests.support.callers import ANSWERS, QUEUE


def age(team, items, days):
    ids = [item["trace_id"] for item in items]
    team.sql("UPDATE traces SET arrived_at = now() - make_interval(days => %s) WHERE id = ANY(%s::uuid[])", days, ids)


@pytest.fixture
def eraser(team):
    return team.key_with("erase")


def test_shortening_previews_then_takes_pending_held_and_completed_items_and_leaves_fresh_scores(
    team, key, eraser, queue
):
    items = team.queue_items(4)
    key.post(f"{QUEUE}/items/{items[0]['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    key.get(f"{QUEUE}/next", annotator="ada")
    key.post("/scores", ANSWERS[0] | {"trace_id": items[3]["trace_id"], "timestamp": "2020-01-01T00:00:00Z"})
    age(team, items[:3], 31)
    counts = {"traces": 3, "observations": 3, "scores": 1, "annotation_items": 3}
    assert eraser.patch(team.project, {"retention_days": 30})["would_delete"] == counts
    assert "retention_days" not in key.get("/project") and team.audit("retention") == []

    done = eraser.patch(team.project, {"retention_days": 30}, confirm="Support")
    assert (done["deleted"], done["retention_days"]) == (counts, 30)
    assert key.get(QUEUE)["counts"] == {"pending": 1, "completed": 0, "skipped": 0}
    assert key.get(f"{QUEUE}/next", annotator="ada")["item"]["id"] == items[3]["id"]
    kept = key.get("/scores")["scores"]
    assert len(kept) == 2 and key.delete(f"/scores/{kept[0]['id']}")


def test_the_sweep_follows_the_window_until_it_is_turned_off(team, key, eraser, items, run_jobs):
    eraser.patch(team.project, {"retention_days": 30}, confirm="Support")
    assert "dry_run" not in eraser.patch(team.project, {"retention_days": 60})
    age(team, items[:1], 61), age(team, items[1:], 59)
    for _ in "12":
        run_jobs(team, "retention")
    assert len(key.get("/traces")["traces"]) == 2 and len(team.audit("retention.applied")) == 1
    eraser.patch(team.project, {"retention_days": None})
    age(team, items, 1000)
    run_jobs(team, "retention")
    assert len(key.get("/traces")["traces"]) == 2


def test_only_an_owner_renames(team):
    team.member("editor").patch(team.project, {"name": "Mine"}, expect=403)
