import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once

ADA, BO = {"annotator": "ada"}, {"annotator": "bo"}


def on(item, action="", queue=QUEUE):
    return f"{queue}/items/{item['id']}/{action}".rstrip("/")


def counts(key):
    return tuple(key.get(QUEUE)["counts"].values())


def test_completing_checks_the_stored_scores_and_changes_nothing_if_one_is_missing(team, key, item):
    held = key.get(f"{QUEUE}/next", **ADA)["item"]
    key.post("/scores", {"trace_id": item["trace_id"], "name": "accuracy", "value": 0.9})
    refusal = key.post(on(item, "complete"), ADA, expect=409)
    assert (refusal["error"], refusal["missing"]) == (f"item {item['id']} is missing a score for tone", ["tone"])
    assert key.get(on(item)) == held and team.audit("annotation_item.completed") == []

    key.post("/scores", {"trace_id": item["trace_id"], "name": "tone", "string_value": "warm"})
    done = key.post(on(item, "complete"), ADA, expect=200)
    assert (done["status"], done["completed_by"]) == ("completed", "ada") and "completed_at" in done
    assert "claimed_by" not in done and "completed_by_account" not in done
    assert counts(key) == (2, 1, 0)


def test_whoever_wrote_the_score_counts_and_completing_writes_none(team, key, item):
    team.score_fully(item)
    assert team.member("viewer").post(on(item, "complete"))["status"] == "completed"
    assert len(key.get("/scores")["scores"]) == 2


def test_zero_and_false_are_answers(key, item):
    key.put("/score-configs/safe", {"data_type": "boolean"})
    key.put(QUEUE, {"score_configs": ["accuracy", "safe"]})
    target = {"trace_id": item["trace_id"]}
    key.post("/scores", [target | {"name": "accuracy", "value": 0}, target | {"name": "safe", "value": False}])
    assert key.post(on(item, "complete"), ADA)["status"] == "completed"


def test_a_trace_and_its_steps_each_need_their_own_scores(team, key, item):
    step, other_step = ({"trace_id": item["trace_id"], "observation_id": digit * 16} for digit in "12")
    step["id"], other_step["id"] = key.post(f"{QUEUE}/items", [step, other_step])["ids"]
    team.score_fully(step)
    key.post(on(item, "complete"), ADA, expect=409)
    team.score_fully(item)
    key.post(on(other_step, "complete"), ADA, expect=409)
    assert key.post(on(step, "complete"), ADA)["status"] == key.post(on(item, "complete"), ADA)["status"] == "completed"


@pytest.mark.parametrize("second", [ADA, BO])
def test_a_second_completion_is_a_409_naming_who_got_there_first(team, key, item, second):
    team.score_fully(item)
    done = key.post(on(item, "complete"), ADA)
    refusal = key.post(on(item, "complete"), second, expect=409)
    assert refusal["error"] == f"item {item['id']} was already completed by ada" and refusal["completed_by"] == "ada"
    assert key.get(on(item)) == done


def test_of_many_completions_at_once_exactly_one_wins(team, key, item):
    team.score_fully(item)
    replies = at_once(10, lambda n: key.request("POST", on(item, "complete"), {"annotator": f"r{n}"}))
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 9
    assert len({reply.json()["completed_by"] for reply in replies}) == 1
    assert counts(key) == (2, 1, 0)


def test_a_lapsed_claim_still_completes_and_evicts_whoever_holds_the_item_now(team, key, items):
    key.get(f"{QUEUE}/next", **ADA)
    team.let_claims_lapse()
    assert key.get(f"{QUEUE}/next", **BO)["item"]["id"] == items[0]["id"]
    team.score_fully(items[0])
    assert key.post(on(items[0], "complete"), ADA)["completed_by"] == "ada"
    assert key.get(f"{QUEUE}/next", **BO)["item"]["id"] == items[1]["id"]


def test_an_item_whose_trace_has_not_arrived_is_missing_every_name(team, key, queue):
    item = {"trace_id": spans.trace_id()}
    [item["id"]] = key.post(f"{QUEUE}/items", item)["ids"]
    assert key.post(on(item, "complete"), ADA, expect=409)["missing"] == ["accuracy", "tone"]
    assert "trace" not in key.get(on(item, "content"))
    team.score_fully(item)
    assert key.post(on(item, "complete"), ADA)["status"] == "completed"


def test_two_queues_have_their_own_items_and_share_scores(team, key, item):
    team.declare_queue("/queues/second")
    [twin] = key.post("/queues/second/items", {"trace_id": item["trace_id"]})["ids"]
    key.post(on(item, "submit"), ADA | {"scores": ANSWERS})
    content = key.get(f"/queues/second/items/{twin}/content")
    assert content["item"]["status"] == "pending"
    assert [question["prefill"]["name"] for question in content["questions"]] == ["accuracy", "tone"]
    assert key.post(f"/queues/second/items/{twin}/complete", BO)["status"] == "completed"
    key.get(f"{QUEUE}/items/{twin}", expect=404)


def test_the_newest_score_on_exactly_the_target_prefills(key, item):
    target = {"trace_id": item["trace_id"], "name": "accuracy"}
    key.post("/scores", [target | {"value": 0.1}, target | {"value": 0.2}])
    key.post("/scores", target | {"value": 0.3, "observation_id": "1" * 16})
    accuracy, tone = key.get(on(item, "content"))["questions"]
    assert accuracy["prefill"]["value"] == 0.2 and "prefill" not in tone


def test_a_skip_records_who_and_why(key, items):
    key.get(f"{QUEUE}/next", **ADA)
    skipped = key.post(on(items[0], "skip"), ADA | {"reason": "not a support conversation"}, expect=200)
    assert skipped.items() >= {"status": "skipped", "completed_by": "ada"}.items()
    assert skipped["skip_reason"] == "not a support conversation" and "claimed_by" not in skipped
    assert counts(key) == (2, 0, 1)
    assert key.get(f"{QUEUE}/next", **ADA)["item"]["id"] == items[1]["id"]


def test_a_second_skip_keeps_the_first_skippers_record(team, key, item):
    first = key.post(on(item, "skip"), ADA | {"reason": "spam"})
    assert key.post(on(item, "skip"), BO | {"reason": "dull"}) == first == key.post(on(item, "skip"), ADA)
    assert len(team.audit("annotation_item.skipped")) == 1
    assert key.post(on(item, "skip"), ADA | {"reason": "a test"})["skip_reason"] == "a test"
    assert counts(key) == (2, 0, 1)


def test_skipping_a_completed_item_is_a_409_naming_the_finisher_until_it_is_reopened(key, item):
    done = key.post(on(item, "submit"), ADA | {"scores": ANSWERS})
    assert "ada" in key.post(on(item, "skip"), BO, expect=409)["error"]
    assert key.get(on(item)) == done
    key.post(on(item, "reopen"), BO)
    assert key.post(on(item, "skip"), BO)["status"] == "skipped"


@pytest.mark.parametrize("finisher", [ADA, BO])
def test_a_skipped_item_can_still_be_completed(team, key, item, finisher):
    key.post(on(item, "skip"), ADA | {"reason": "spam"})
    team.score_fully(item)
    done = key.post(on(item, "complete"), finisher)
    assert done["completed_by"] == finisher["annotator"] and "skip_reason" not in done
    assert counts(key) == (2, 1, 0)


@pytest.mark.parametrize("action", ["complete", "skip"])
def test_reopening_puts_an_item_back_in_its_place_and_keeps_the_scores(team, key, item, action):
    fresh = key.get(on(item))
    team.score_fully(item)
    key.post(on(item, action), ADA)
    assert key.post(on(item, "reopen"), BO, expect=200) == fresh
    assert counts(key) == (3, 0, 0) and len(key.get("/scores")["scores"]) == 2
    assert key.get(f"{QUEUE}/next", **ADA)["item"]["id"] == item["id"]


def test_a_viewer_undoes_their_own_work_and_only_a_manager_anyone_elses(team, item):
    vera, victor = team.member("viewer"), team.member("viewer")
    vera.post(on(item, "skip"))
    victor.post(on(item, "reopen"), expect=403)
    vera.post(on(item, "reopen"))
    vera.post(on(item, "skip"))
    assert team.member("editor").post(on(item, "reopen"))["status"] == "pending"


@pytest.mark.parametrize("action", ["complete", "submit", "skip", "reopen"])
def test_an_action_needs_an_annotator_and_an_item_that_exists(key, item, action):
    assert "annotator" in key.post(on(item, action), expect=400)["error"]
    key.post(on({"id": "0" * 32}, action), ADA, expect=404)
    key.post(on(item, action, "/queues/absent"), ADA, expect=404)
    assert key.post(on({"id": "c0ffee"}, action), ADA, expect=400)["error"] == "`id` must be 32 hex characters"


def test_completing_over_anothers_skip_gives_no_right_to_undo_it(team, item):
    vera = team.member("viewer")
    team.owner.post(on(item, "skip"))
    vera.post(on(item, "submit"), {"scores": ANSWERS})
    vera.post(on(item, "reopen"), expect=403)
