import csv
import io
import json

import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE

AWKWARD = 'She said "no", then\r\nleft; 退款 🙂'
BIG = '{"id": 107505301260286111}'


def exported(key, format, path=QUEUE):
    reply = key.request("GET", f"{path}/export", params={"format": format})
    assert reply.status_code == 200 and "attachment" in reply.headers["Content-Disposition"]
    return reply.content


def as_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.fixture
def reviewed(team, key):
    """Two reviews of one trace, two skips of a step, and two skips of a trace that never came."""
    key.put("/score-configs/delta", {"data_type": "numeric"})
    key.put("/score-configs/note", {"data_type": "boolean"})
    key.put(QUEUE, {"score_configs": ["delta", "note"], "optional": ["note"], "reviewers_per_item": 2})
    [trace] = key.send(spans.chat(AWKWARD, BIG, id="1" * 16))
    targets = [{"trace_id": trace}, {"trace_id": trace, "observation_id": "1" * 16}, {"trace_id": "f" * 32}]
    first, *skipped = (f"{QUEUE}/items/{id}" for id in key.post(f"{QUEUE}/items", targets)["ids"])
    answers = [{"name": "delta", "value": 0, "comment": "=1+1"}, {"name": "note", "value": False}]
    key.post(f"{first}/submit", {"annotator": "@ada", "scores": answers, "note": AWKWARD, "correction": "-1"})
    key.post(f"{first}/submit", {"annotator": "bo", "scores": [{"name": "delta", "value": -0.5}]})
    for path in skipped:
        for who in ("cy", "di"):
            key.post(f"{path}/skip", {"annotator": who, "reason": f"{who}'s reason"})
    key.patch(QUEUE, {"score_configs": ["delta"]})


def test_a_csv_has_a_row_for_each_review_with_text_exact_and_inert(team, key, reviewed):
    ada, bo, *skips = as_rows(exported(key, "csv"))
    assert [(row["delta"], row["score:note"], row["delta:version"]) for row in (ada, bo)] == [
        ("0", "false", "1"),
        ("-0.5", "", "1"),
    ]
    assert (ada["reviewer"], ada["delta:comment"], ada["correction"]) == ("'@ada", "'=1+1", "'-1")
    assert (ada["note"], ada["input"]) == (AWKWARD, AWKWARD) and "107505301260286111" in ada["output"]
    assert [row["skip_reason"] for row in skips] == ["cy's reason", "di's reason"] * 2
    assert [entry["details"] for entry in team.audit("annotation_queue.exported")] == [{"format": "csv"}]


def test_json_lines_are_unchanged(key, reviewed):
    ada = json.loads(exported(key, "jsonl").splitlines()[0])
    assert (ada["reviewer"], ada["correction"], ada["scores"][0]["comment"]) == ("@ada", "-1", "=1+1")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_can_be_imported_into_another_project(key, other_team, reviewed, format):
    reply = other_team.key.request("POST", "/traces/import", content=exported(key, format))
    assert reply.json() == {"imported": 2, "existing": 0}


def test_every_review_comes_once_and_a_plain_completion_shows_the_scores_that_it_rested_on(team, key, queue):
    items = team.queue_items(260)
    key.post("/scores", [answer | {"trace_id": item["trace_id"]} for item in items for answer in ANSWERS])
    for item in items[1:]:
        key.post(f"{QUEUE}/items/{item['id']}/complete", {"annotator": "ada"})
    key.post("/scores", {"trace_id": items[1]["trace_id"], "name": "tone", "string_value": "curt"})
    rows = as_rows(exported(key, "csv"))
    assert [row["item_id"] for row in rows] == [item["id"] for item in items[1:]] and {row["tone"] for row in rows} == {
        "warm"
    }


def test_completed_items_become_cases_that_expect_the_correction_or_what_passed(team, key):
    key.put(QUEUE, {"form": "pass_fail", "dataset": "golden"})
    forms = [
        {"verdict": "pass"},
        {"verdict": "fail", "correction": "Better", "append_to_dataset": "golden"},
        {"score": 0},
    ]
    for item, form in zip(team.queue_items(4), forms, strict=False):
        team.owner.post(f"{QUEUE}/items/{item['id']}/annotate", form)
    assert [key.post(f"{QUEUE}/export-to-dataset", {"dataset": "golden"})["changed"] for _ in "12"] == [3, 0]
    cases = {
        case["input"]: (case.get("expected_output"), case["metadata"]["verdict"])
        for case in key.get("/datasets/golden/items")["items"]
    }
    assert cases == {"Question 1": ("Answer 1", "pass"), "Question 2": ("Better", "fail"), "Question 3": (None, "fail")}
    assert key.post(f"{QUEUE}/export-to-dataset", {"dataset": "bad", "verdict": "fail"})["items"] == 2
