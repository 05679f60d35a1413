import pytest

from tests.support.callers import QUEUE
from tests.support.racing import at_once

BODY = {"description": "Did support answer the question?", "score_configs": ["accuracy", "tone"]}


@pytest.fixture(autouse=True)
def configs(team):
    team.declare_configs()


def test_a_new_queue_is_a_201_with_its_names_and_zero_counts(key):
    queue = key.put(QUEUE, BODY, expect=201)
    assert queue.items() >= BODY.items()
    assert queue["name"] == "weekly-review"
    assert queue["counts"] == {"pending": 0, "completed": 0, "skipped": 0}
    assert queue["created_at"] == queue["updated_at"]
    assert key.get(QUEUE) == key.get(f"/queues/{queue['id']}") == queue
    assert key.get("/queues") == {"queues": [queue]}


def test_the_same_body_twice_writes_nothing(team, key):
    first = key.put(QUEUE, BODY)
    assert key.put(QUEUE, BODY, expect=200) == first
    assert len(team.audit("annotation_queue")) == 1


def test_a_put_replaces_the_description_and_the_list_whole(key):
    first = key.put(QUEUE, BODY)
    second = key.put(QUEUE, {"score_configs": ["tone"]}, expect=200)
    assert "description" not in second and second["score_configs"] == ["tone"]
    assert second["created_at"] == first["created_at"] and second["updated_at"] > first["updated_at"]


def test_a_put_keeps_the_settings_that_it_leaves_out(team, key):
    settings = {"instructions": "Be fair.", "reservation_minutes": 30, "assignees": [team.member("reviewer").id]}
    key.put(QUEUE, BODY | settings)
    assert key.put(QUEUE, BODY).items() >= settings.items()


def test_a_config_that_is_not_declared_is_a_400_that_names_it(key):
    assert "brevity" in key.put(QUEUE, {"score_configs": ["accuracy", "brevity"]}, expect=400)["error"]
    key.get(QUEUE, expect=404)


@pytest.mark.parametrize("names", [[], ["tone", "tone"], "tone"])
def test_the_list_of_configs_is_a_list_of_different_names(key, names):
    assert "score_configs" in key.put(QUEUE, {"score_configs": names}, expect=400)["error"]


@pytest.mark.parametrize("name", ["a", "7-up", "Weekly_review.v2", "q" * 200, "révision"])
def test_a_name_is_one_path_segment(key, name):
    assert key.put(f"/queues/{name}", BODY, expect=201)["name"] == name


@pytest.mark.parametrize("name", ["-x", "_x", ".x", "a%20b", "q" * 201, "a%0A", "a%00"])
def test_a_name_outside_the_grammar_is_refused(key, name):
    assert "starting with a letter or a digit" in key.put(f"/queues/{name}", BODY, expect=400)["error"]


def test_a_changed_list_governs_only_items_not_yet_completed(team, key):
    key.put(QUEUE, {"score_configs": ["accuracy"]})
    done, waiting = team.queue_items(2)
    key.post("/scores", [{"trace_id": item["trace_id"], "name": "accuracy", "value": 1} for item in (done, waiting)])
    key.post(f"{QUEUE}/items/{done['id']}/complete", {"annotator": "ada"})
    key.put(QUEUE, BODY)
    assert key.get(f"{QUEUE}/items/{done['id']}")["status"] == "completed"
    assert key.post(f"{QUEUE}/items/{waiting['id']}/complete", {"annotator": "ada"}, expect=409)["missing"] == ["tone"]


def test_parallel_puts_create_one_queue(key):
    statuses = at_once(8, lambda _: key.request("PUT", QUEUE, BODY).status_code)
    assert sorted(statuses) == [200] * 7 + [201]


def test_patch_changes_only_what_it_is_given_and_refuses_a_name_in_use(key):
    queue = key.put(QUEUE, BODY)
    key.put("/queues/other", BODY)
    renamed = key.patch(QUEUE, {"name": "monthly"})
    assert renamed == queue | {"name": "monthly", "updated_at": renamed["updated_at"]}
    key.patch("/queues/monthly", {"name": "other"}, expect=409)
    key.patch("/queues/monthly", {"name": "aq_" + "0" * 32}, expect=400)


def test_an_assignee_must_be_a_member(key, other_team):
    assert other_team.owner.id in key.put(QUEUE, BODY | {"assignees": [other_team.owner.id]}, expect=400)["error"]


def test_queues_are_listed_by_name_a_page_at_a_time(key):
    for name in "cab":
        key.put(f"/queues/{name}", BODY)
    first = key.get("/queues", limit=2)
    rest = key.get("/queues", limit=2, cursor=first["next_cursor"])
    assert [queue["name"] for queue in first["queues"] + rest["queues"]] == ["a", "b", "c"]
