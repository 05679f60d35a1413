from uuid import UUID

import pytest

from tests.support import spans
from tests.support.racing import at_once

DATASET = "/datasets/refunds"
A, B, C = (digit * 32 for digit in "abc")
CASES = [{"id": A, "input": {"q": "one", "n": 107505301260286111}, "expected_output": "1"}, {"id": B, "input": "two"}]


def inputs(key, **query):
    return [case["input"] for case in key.get(f"{DATASET}/items", **query)["items"]]


def answering(run, case, output="out", **options):
    return spans.chat("in", output, {"tracedesk.run_id": run["id"], "tracedesk.item_id": case}, **options)


@pytest.fixture
def run(key):
    key.post(f"{DATASET}/items", CASES)
    return key.post(f"{DATASET}/runs", {"name": "first"}, expect=201)


def test_a_dataset_is_declared_and_the_same_body_again_writes_nothing(team, key):
    declared = key.put(DATASET, {"description": "Refunds", "metadata": {"owner": "qa"}}, expect=201)
    assert key.put(DATASET, {"description": "Refunds", "metadata": {"owner": "qa"}}, expect=200) == declared
    assert key.get("/datasets") == {"datasets": [declared]} and len(team.audit("dataset")) == 1
    assert "metadata" not in key.put(DATASET, {"description": "Refunds"})


def test_each_change_is_a_version_and_earlier_ones_stay_readable_in_their_order(key):
    assert key.post(f"{DATASET}/items", CASES) == {"version": 1, "changed": 2}
    assert key.post(f"{DATASET}/items", CASES[::-1]) == {"version": 1, "changed": 0}
    assert (
        key.post(f"{DATASET}/items", [{"id": C, "input": "three"}, {"id": A.upper(), "input": "uno"}])["version"] == 2
    )
    assert key.delete(f"{DATASET}/items/{B}") == {"version": 3, "changed": 1}
    versions = [inputs(key, version=version) for version in range(4)]
    assert versions == [[], [CASES[0]["input"], "two"], ["uno", "two", "three"], ["uno", "three"]]
    assert key.get(DATASET)["item_count"] == 2
    key.get(f"{DATASET}/items", version=4, expect=404)
    key.delete(f"{DATASET}/items/{B}", expect=404)


def test_cases_without_ids_are_not_added_twice_and_bad_ones_change_nothing(key):
    assert [key.post(f"{DATASET}/items", [{"input": 0}, {"input": False}])["changed"] for _ in range(2)] == [2, 0]
    for bad in ([CASES[0], CASES[0]], [CASES[0], {"input": None}], [{"input": 1}] * 10_001):
        key.post(f"{DATASET}/items", bad, expect=400)
    assert key.get(DATASET)["version"] == 1


def test_parallel_pushes_each_get_a_version(key):
    assert sorted(at_once(6, lambda n: key.post(f"{DATASET}/items", {"input": n})["version"])) == [1, 2, 3, 4, 5, 6]
    assert sorted(inputs(key)) == list(range(6))


def test_a_run_lists_the_traces_that_answered_each_case_of_its_version(key, run):
    key.post(f"{DATASET}/items", [{"id": A, "input": "reworded"}, {"id": C, "input": "later"}])
    first, retry, stray = key.send(answering(run, A, "no"), answering(run, A, "yes", second=1), answering(run, C))
    answered, unanswered = key.get(f"/runs/{run['id']}/items")["items"]
    assert answered["input"] == CASES[0]["input"] and unanswered["traces"] == []
    assert [(trace["id"], trace["output"]) for trace in answered["traces"]] == [(first, "no"), (retry, "yes")]
    assert [item["traces"][0]["id"] for item in key.get(f"/runs/{run['id']}/items", unknown=True)["items"]] == [stray]


def test_a_runs_summary_takes_each_traces_newest_score_and_keeps_people_apart(team, key, run):
    key.put("/score-configs/accuracy", {"data_type": "numeric", "pass_threshold": 0.5})
    one, two, stray = key.send(answering(run, A), answering(run, B, error="boom"), answering(run, "not a case"))
    judged = [(one, 0), (one, 1), (two, 0.25), (stray, 1)]
    key.post("/scores", [{"trace_id": id, "name": "accuracy", "value": value} for id, value in judged])
    key.post("/scores", {"trace_id": two, "observation_id": "1" * 16, "name": "accuracy", "value": 1})
    team.owner.post("/scores", {"trace_id": one, "name": "tone", "data_type": "categorical", "string_value": "warm"})
    team.owner.post("/scores", {"trace_id": one, "name": "accuracy", "value": 0})
    assert key.get(f"/runs/{run['id']}")["summary"] == {
        "items": 2,
        "answered": 2,
        "traces": 3,
        "unknown_traces": 1,
        "failed_traces": 1,
        "scores": [
            {
                "name": "accuracy",
                "human_annotated": False,
                "count": 2,
                "mean": 0.625,
                "min": 0.25,
                "max": 1,
                "pass_rate": 0.5,
            },
            {"name": "accuracy", "human_annotated": True, "count": 1, "mean": 0, "min": 0, "max": 0, "pass_rate": 0},
            {"name": "tone", "human_annotated": True, "count": 1, "categories": {"warm": 1}},
        ],
    }


def test_starting_and_finishing_a_run_are_safe_to_retry(key, run):
    assert key.post(f"{DATASET}/runs", {"name": "first", "id": run["id"]}, expect=200) == run
    key.post(f"{DATASET}/runs", {"name": "another", "id": run["id"]}, expect=409)
    key.post(f"{DATASET}/runs", {"name": "early", "dataset_version": 9}, expect=404)
    assert key.post(f"/runs/{run['id']}/finish") == key.post(f"/runs/{run['id']}/finish")
    key.post(f"/runs/{run['id']}/finish", {"status": "failed"}, expect=409)


def test_a_case_may_be_named_as_a_uuid(key, run):
    key.send(answering(run, str(UUID(A)).upper()))
    assert key.get(f"/runs/{run['id']}")["summary"]["answered"] == 1


def test_deleting_a_dataset_is_a_dry_run_first_and_leaves_its_traces(key, run):
    key.send(answering(run, A))
    assert key.delete(DATASET)["would_delete"] == key.delete(DATASET, confirm="refunds")["deleted"]
    key.get(f"/runs/{run['id']}", expect=404)
    assert len(key.get("/traces")["traces"]) == 1


def test_below_pro_datasets_can_be_read_and_runs_finished(team, key, run):
    team.set_plan("free")
    assert key.post(f"{DATASET}/items", CASES, expect=403)["required_plan"] == "pro"
    assert key.post(f"/runs/{run['id']}/finish")["status"] == "finished" and len(inputs(key)) == 2
