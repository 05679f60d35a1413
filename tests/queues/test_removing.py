from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once

REVIEW = {"annotator": "ada", "scores": ANSWERS}


def test_deleting_a_queue_is_a_dry_run_until_confirmed_by_its_name(team, key, items):
    counts = {"annotation_queues": 1, "annotation_items": 3}
    assert key.delete(QUEUE) == {"dry_run": True, "would_delete": counts, "confirm": "weekly-review"}
    key.delete(QUEUE, confirm="yes", expect=400)
    assert key.get(QUEUE)["counts"]["pending"] == 3 and team.audit("annotation_queue.deleted") == []
    assert key.delete(QUEUE, confirm="weekly-review") == {"dry_run": False, "deleted": counts}
    key.get(QUEUE, expect=404)


def test_deleting_a_queue_takes_its_items_and_nothing_else(team, key, item):
    key.post(f"{QUEUE}/items/{item['id']}/submit", REVIEW)
    scores = key.get("/scores")
    key.delete(QUEUE, confirm="weekly-review")
    assert key.get("/scores") == scores and len(key.get("/traces")["traces"]) == 3
    assert team.declare_queue()["counts"] == {"pending": 0, "completed": 0, "skipped": 0}
    assert key.get(f"{QUEUE}/items") == {"items": []}
    key.delete(f"/scores/{scores['scores'][0]['id']}")


def test_removing_an_item_keeps_its_scores_and_frees_its_holder(key, items):
    key.post(f"{QUEUE}/items/{items[0]['id']}/submit", REVIEW)
    key.get(f"{QUEUE}/next", annotator="ada")
    for item in items[:2]:
        key.delete(f"{QUEUE}/items/{item['id']}")
        key.delete(f"{QUEUE}/items/{item['id']}", expect=404)
    assert key.get(QUEUE)["counts"] == {"pending": 1, "completed": 0, "skipped": 0}
    assert len(key.get("/scores")["scores"]) == 2
    assert key.get(f"{QUEUE}/next", annotator="ada")["item"]["id"] == items[2]["id"]


def test_deleting_a_config_touches_neither_the_queue_nor_the_scores(team, key, items):
    team.score_fully(items[0])
    before = key.get(QUEUE), key.get("/scores")
    key.delete("/score-configs/tone")
    assert (key.get(QUEUE), key.get("/scores")) == before

    path = f"{QUEUE}/items/{items[1]['id']}"
    assert key.post(f"{path}/submit", REVIEW | {"scores": ANSWERS[:1]}, expect=409)["missing"] == ["tone"]
    assert key.get(f"{path}/content")["questions"][1] == {"name": "tone"}
    key.post(f"{path}/submit", REVIEW | {"scores": [ANSWERS[0], {"name": "tone", "string_value": "anything"}]})

    key.put(QUEUE, {"score_configs": ["accuracy"]})
    key.post(f"{QUEUE}/items/{items[2]['id']}/submit", REVIEW | {"scores": ANSWERS[:1]})


def test_deleting_a_queue_under_its_reviewers_loses_no_acknowledged_score(team, key, queue):
    items = team.queue_items(24)

    def work(n):
        if n == 12:
            return key.request("DELETE", QUEUE, params={"confirm": "weekly-review"}).status_code
        return key.request("POST", f"{QUEUE}/items/{items[n]['id']}/submit", REVIEW).status_code

    statuses = at_once(24, work)
    assert statuses.pop(12) == 200 and set(statuses) <= {200, 404}
    assert key.get("/scores", count=1)["total"] == 2 * statuses.count(200)
