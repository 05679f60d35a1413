"""The two other shapes of the same queues."""

import pytest
from veri_sdk.client import Client, VeriError, VeriNotFoundError

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE

PINNED = "/v1/annotation-queues"
NEW = {"name": "weekly-review", "target_type": "trace", "evaluators": ["accuracy", "tone"]}


@pytest.fixture
def veri(team, key):
    team.declare_configs()
    return Client(api_key=key.secret, base_url=key.url).annotation_queues


@pytest.fixture
def of_project(team):
    return f"/v1/projects/{team.project_id}/annotation-queues"


def test_the_veri_client_runs_a_queue_from_creation_to_archive(team, key, veri):
    tone = key.get("/score-configs/tone")["id"]
    queue = veri.create("weekly", target_type="trace", evaluators=["accuracy", f"{tone}@1"], instructions="Be *fair*")
    assert queue.items() >= {"object": "annotation_queue", "reservation_minutes": 15, "created_by": "script"}.items()
    assert queue["id"].startswith("aq_") and "evaluator_specs" not in queue
    assert queue["evaluators"][1] == {
        "evaluator_id": tone, "version": 1, "name": "tone", "method": "human", "scope": "single_turn",
        "output_type": "categorical",
    }  # fmt: skip
    key.put("/score-configs/accuracy", {"data_type": "numeric", "min": 1, "max": 5})
    assert veri.get("weekly")["evaluator_specs"][0]["output_config"] == {"min": 0, "max": 1, "direction": "higher"}

    traces = key.send(*(spans.chat(f"Question {n}") for n in range(3)))
    targets = [{"request_id": id} for id in traces]
    assert [veri.add_items("weekly", targets=part)["already_present"] for part in (targets[:1], targets)] == [0, 1]
    first = veri.next(queue["id"])
    assert (first["item"]["status"], first["context"]["input"]) == ("reserved", "Question 0")
    assert first["queue"]["counts"] == {"pending": 2, "reserved": 1, "completed": 0, "skipped": 0}
    assert [len(veri.items("weekly", status=status)["data"]) for status in ("pending", "reserved")] == [2, 1]
    with pytest.raises(VeriError) as refusal:
        veri.complete("weekly", first["item"]["id"], {"accuracy": 0.5})
    assert (refusal.value.code, refusal.value.details) == ("MISSING_SCORES", {"missing": ["tone"]})
    review = {
        "note": "close",
        "correction": [{"role": "assistant", "content": "Monday"}],
        "append_to_dataset": "golden",
    }
    assert (
        veri.complete("weekly", first["item"]["id"], {"accuracy": 0.5, tone: "curt"}, **review)["status"] == "completed"
    )
    for score in key.get("/scores")["scores"]:
        assert (score["human_annotated"], score["config_version"], score["author"]["name"]) == (True, 1, "script")
    assert key.get("/datasets/golden/items")["items"][0]["expected_output"] == review["correction"]

    second = veri.next("weekly")["item"]["id"]
    assert veri.release("weekly", second)["status"] == "pending"
    assert [veri.skip("weekly", veri.next("weekly")["item"]["id"], "n/a")["skip_reason"] for _ in "12"] == ["n/a"] * 2
    assert veri.next("weekly") is None
    page = veri.items("weekly", limit=1, after=first["item"]["id"])
    assert ([item["id"] for item in page["data"]], page["has_more"]) == ([second], True)

    changed = veri.update("weekly", name="monthly", instructions="", reservation_minutes=1440)
    assert "instructions" not in changed and changed["reservation_minutes"] == 1440
    assert "archived_at" in veri.archive("monthly")
    assert (veri.list(), len(veri.list(include_archived=True))) == ([], 1)
    for refused in (lambda: veri.next("monthly"), lambda: veri.add_items("monthly", targets=targets)):
        with pytest.raises(VeriError, match="archived"):
            refused()
    with pytest.raises(VeriNotFoundError, match="no queue weekly"):
        veri.get("weekly")


def test_the_veri_client_fills_threads_experiment_items_and_a_judges_failures(team, key, veri):
    key.put("/score-configs/resolved", {"data_type": "boolean", "scope": "thread", "method": "llm_judge"})
    veri.create("threads", target_type="thread", evaluators=["resolved"])
    key.send(spans.chat("Hi", attributes={"session.id": "t-1"}))
    veri.add_items("threads", targets=[{"deployment_id": "dep_1", "thread_id": "t-1", "target_revision": 3}])
    taken = veri.next("threads")
    assert taken["context"]["thread"]["traces"][0]["input"] == "Hi"
    veri.complete("threads", taken["item"]["id"], {"resolved": True})

    run = team.start_run({"input": "How long?", "expected_output": "30 days"}, {"input": "Where?"})
    answers = key.send(spans.answering(run, "1" * 32), spans.answering(run, "2" * 32), spans.chat())
    key.post("/scores", [{"trace_id": id, "name": "accuracy", "value": 0, "verdict": "fail"} for id in answers[1:]])
    veri.create("cases", target_type="experiment_item", evaluators=["tone"])
    veri.add_items("cases", targets=[{"experiment_id": run, "item_id": "1" * 32}])
    added = veri.add_items("cases", from_scores={"evaluator": "accuracy", "passed": False, "deployment_id": "dep_1"})
    assert (added["added"], added["skipped"], added["counts"]["pending"]) == (1, 1, 2)
    context = veri.next("cases")["context"]
    assert (context["input"], context["expected_output"], context["output"]) == ("How long?", "30 days", "Thirty days.")


@pytest.mark.parametrize(
    "change",
    [{"name": "Weekly"}, {"name": "a" * 65}, {"name": ""}, {"name": ".."}, {"target_type": "span"}, {"evaluators": []},
     {"evaluators": ["nope"]}, {"evaluators": ["tone@2"]}, {"target_type": "thread"}, {"reservation_minutes": 0},
     {"reservation_minutes": 1441}],
)  # fmt: skip
def test_a_bad_pinned_queue_is_refused_with_a_nested_error(team, key, change):
    team.declare_configs()
    assert key.post(PINNED, NEW | change, expect=400)["error"].keys() >= {"message", "code"}


def test_a_lapsed_reservation_counts_as_pending(team, key, veri):
    key.post(PINNED, NEW, expect=201)
    key.post(PINNED, NEW, expect=409)
    team.queue_items(1)
    veri.next("weekly-review")
    team.let_claims_lapse()
    assert veri.get("weekly-review")["counts"] == {"pending": 1, "reserved": 0, "completed": 0, "skipped": 0}
    assert veri.items("weekly-review", status="pending")["data"][0]["status"] == "pending"


def test_a_project_queue_starts_empty_is_renamed_and_is_deleted_leaving_its_scores(team, key, of_project):
    key.send(spans.chat())
    stored = {"from": spans.at(0), "to": spans.at(1)}
    queue = key.post(of_project, {"name": " Week 1 / triage ", "description": "d", "filter": stored}, expect=201)[
        "queue"
    ]
    path = f"{of_project}/{queue['id']}"
    assert (queue["name"], queue["item_count"]) == ("Week 1 / triage", 0)
    assert key.post(f"{path}/populate", expect=200)["added"] == 1
    item = team.owner.get(f"/queues/{queue['id']}/next")["item"]
    team.owner.post(f"/queues/{queue['id']}/items/{item['id']}/annotate", {"verdict": "pass"})

    renamed = team.owner.patch(path, {"name": "é" * 120, "description": None})["queue"]
    assert (renamed["item_count"], renamed["filter"], "description" in renamed) == (1, stored, False)
    assert key.get(of_project)["queues"] == [renamed]
    key.post(of_project, {"name": "other"})
    key.patch(path, {"name": " other"}, expect=409)
    for body in ({}, {"name": "  "}, {"name": "a" * 121}, {"name": None}, {"description": "a" * 501}, {"filter": {}}):
        key.patch(path, body, expect=400)
    assert key.delete(path, expect=204) is None
    assert key.patch(path, {"name": "x"}, expect=404)["error"]["code"] == "NOT_FOUND"
    key.delete(path, expect=404)
    assert len(key.get("/scores")["scores"]) == 1
    actions = [entry["action"].split(".")[1] for entry in team.audit("annotation_queue")]
    assert actions == ["created", "populated", "updated", "created", "deleted"]


def test_below_pro_queues_are_read_and_worked_but_not_managed(team, key, other_team, of_project, item):
    team.set_plan("free")
    path = f"{of_project}/weekly-review"
    for method, route, body in [
        ("POST", of_project, {"name": "x"}), ("PATCH", path, {"name": "x"}), ("DELETE", path, None),
        ("POST", f"{path}/populate", None), ("POST", PINNED, NEW), ("DELETE", f"{PINNED}/weekly-review", None),
    ]:  # fmt: skip
        refusal = key.call(method, route, body, expect=403)["error"]
        assert (refusal["code"], refusal["required_plan"]) == ("PLAN_REQUIRED", "pro")
    assert len(key.get(of_project)["queues"]) == 1 and key.post(f"{PINNED}/weekly-review/items/next")["item"]
    team.set_plan("pro")
    key.patch(path, {"description": "Pro is enough"})
    other_team.key.get(of_project, expect=404)


def test_a_pinned_queue_is_worked_through_the_main_api(team, key, veri):
    key.post(PINNED, NEW)
    assert key.get(QUEUE).items() >= {"score_configs": ["accuracy@1", "tone@1"], "mode": "independent"}.items()
    [item] = team.queue_items(1)
    key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    assert veri.items("weekly-review")["data"][0]["completed_by"] == "ada"
