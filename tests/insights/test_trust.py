import random

import pytest
from pytest import approx

from tests.support import spans
from tests.support.callers import QUEUE
from tests.support.racing import eventually

CALIBRATION = "/score-configs/ok/calibration"


@pytest.fixture(autouse=True)
def config(key):
    key.put("/score-configs/ok", {"data_type": "boolean", "method": "llm_judge"})


def review(key, item_id, annotator, path=QUEUE, **answers):
    scores = [
        {"name": name, "string_value" if isinstance(said, str) else "value": said} for name, said in answers.items()
    ]
    key.post(f"{path}/items/{item_id}/submit", {"annotator": annotator, "scores": scores, "human_annotated": True})


def test_agreement_is_per_score_and_version_with_the_items_behind_it(team, key):
    team.declare_queue(score_configs=["tone", "ok"], reviewers_per_item=2)
    items = [item["id"] for item in team.queue_items(6)]
    key.get(f"{QUEUE}/next", annotator="ada")
    for item, tones in zip(items, ["warm warm", "curt curt", "warm curt", "warm warm"], strict=False):
        for who, tone in zip(("ada", "bo"), tones.split(), strict=True):
            review(key, item, who, tone=tone, ok=True)
    key.put("/score-configs/tone", {"data_type": "categorical", "categories": ["kind", "curt"]})
    key.post(f"{QUEUE}/items/{items[4]}/skip", {"annotator": "cy"})
    for who in ("ada", "bo"):
        review(key, items[4], who, tone="kind", ok=True)
    review(key, items[5], "ada", tone="kind", ok=False)

    report = key.get(f"{QUEUE}/agreement")
    ok, renamed, tone = report["scores"]
    assert (tone["version"], tone["items"], tone["percent_agreement"]) == (1, 4, 0.75)
    assert tone["krippendorff_alpha"] == approx(1 - 7 * 2 / 30) and tone["disagreements"][0]["item_id"] == items[2]
    assert tone["pairs"][0].items() >= {"a": "ada", "b": "bo", "items": 4, "cohen_kappa": 0.5}.items()
    assert (renamed["version"], renamed["items"]) == (2, 1) and ok["percent_agreement"] == 1
    for undefined in (ok, renamed):
        assert "undefined" in undefined["meaning"] and not {"krippendorff_alpha", "cohen_kappa"} & {
            *undefined,
            *undefined["pairs"][0],
        }
    ada, _, cy = report["reviewers"]
    assert (
        (ada["reviews"], ada["agreement"], cy["skips"]) == (5, 0.9, 1)
        and ada["median_seconds"] > 0
        and "agreement" not in cy
    )

    key.post(f"{QUEUE}/items/{items[2]}/reopen", {"annotator": "boss"})
    assert key.get(f"{QUEUE}/agreement")["scores"][2]["percent_agreement"] == 1


def test_calibration_counts_each_target_once_by_the_judges_latest_and_the_human_label(team, key):
    key.put(QUEUE, {"score_configs": ["ok"], "mode": "independent"})
    # The judge, then the person.
    cases = [(True, True)] * 4 + [(False, True)] + [(False, False)] * 2 + [(True, False)] * 3
    items = team.queue_items(len(cases) + 2)
    for n, (item, (judge, human)) in enumerate(zip(items, cases, strict=False)):
        scores = [{"value": not judge, "judge_version": "old"}, {"value": judge, "judge_version": f"v{n % 2}"}]
        key.post("/scores", [{"trace_id": item["trace_id"], "name": "ok", **score} for score in scores])
        review(key, item["id"], "ada", ok=human) if n else team.owner.post(
            "/scores", {"trace_id": item["trace_id"], "name": "ok", "value": human}
        )
    review(key, items[-1]["id"], "ada", ok=True)
    split = {"trace_id": items[-2]["trace_id"], "name": "ok"}
    key.post("/scores", split | {"value": 1}), team.owner.post("/scores", split | {"value": 0})
    review(key, items[-2]["id"], "ada", ok=True)

    report = key.get(CALIBRATION)
    assert (
        report.items()
        >= {
            "items": 10,
            "accuracy": 0.6,
            "true_positive_rate": 0.8,
            "true_negative_rate": 0.4,
            "unjudged": 1,
            "tied": 1,
        }.items()
    )
    assert report["cohen_kappa"] == approx(0.2) and report["confusion"] == {
        "labels": ["pass", "fail"],
        "counts": [[4, 1], [3, 2]],
    }
    assert [(one["judge_version"], one["items"]) for one in report["by_judge_version"]] == [("v0", 5), ("v1", 5)]
    assert [(one["could_see_judge"], one["items"]) for one in report["by_visibility"]] == [(False, 9), (True, 1)]
    assert (
        key.get(CALIBRATION, judge_version="old")["accuracy"] == 0.4
        and key.get(CALIBRATION, queue="weekly-review")["items"] == 10
    )

    assert len(key.get("/score-configs/ok/disagreements")["disagreements"]) == report["disagreeing"] == 4
    key.put("/queues/second-look", {"form": "pass_fail"})
    assert key.post("/queues/second-look/items/from-disagreements", {"name": "ok"})["added"] == 4
    key.get("/score-configs/okk/calibration", expect=404)


def test_numbers_get_error_and_correlation_and_pass_fail_labels_count_too(team, key):
    key.put("/score-configs/quality", {"data_type": "numeric", "pass_threshold": 3})
    key.put(QUEUE, {"form": "pass_fail"})
    for item, judge, people in zip(team.queue_items(3), (2, 4, 5), [(1, 1), (1, 5), (5, 5)], strict=True):
        score = {"trace_id": item["trace_id"], "name": "quality"}
        key.post("/scores", score | {"value": judge})
        (
            team.owner.post("/scores", score | {"value": people[0]}),
            key.post("/scores", score | {"value": people[1], "human_annotated": True}),
        )
        team.owner.post(f"{QUEUE}/items/{item['id']}/annotate", {"verdict": "pass"})
    report = key.get("/score-configs/quality/calibration")
    assert (report["mean_absolute_error"], report["accuracy"], report["correlation"]) == approx(
        (2 / 3, 1, 0.98198), abs=1e-5
    )
    against = key.get("/score-configs/quality/calibration", against="human_review")
    assert (
        against["true_positive_rate"] == approx(2 / 3) and "true_negative_rate" not in against and "bias" not in against
    )


def test_scores_on_different_scales_are_not_compared(team, key):
    key.put("/score-configs/stars", {"data_type": "numeric", "max": 1})
    team.owner.post("/scores", {"trace_id": "a" * 32, "name": "stars", "value": 1})
    key.put("/score-configs/stars", {"data_type": "numeric", "max": 5})
    key.post("/scores", {"trace_id": "a" * 32, "name": "stars", "value": 5})
    assert key.get("/score-configs/stars/calibration").items() >= {"items": 0, "incomparable": 1}.items()


def judged_traces(key, count, true_rate, dice):
    """The judge passes everything that is good, and half of the rest."""
    truth = {id: dice.random() < true_rate for id in key.send(*(spans.span() for _ in range(count)))}
    judged = {id: good or dice.random() < 0.5 for id, good in truth.items()}
    key.post("/scores", [{"trace_id": id, "name": "ok", "value": said} for id, said in judged.items()])
    return truth, judged


def work_through(key, truth, most=1000):
    labelled = []
    while len(labelled) < most and (item := key.get(f"{QUEUE}/next", annotator="ada")["item"]):
        review(key, item["id"], "ada", ok=truth[item["trace_id"]])
        labelled.append(item["trace_id"])
    return labelled


def test_the_true_pass_rate_is_the_judges_on_all_plus_its_error_on_the_sample(key):
    dice = random.Random(1)
    truth, judged = judged_traces(key, 400, 0.7, dice)
    key.put(QUEUE, {"score_configs": ["ok"], "mode": "independent"})
    key.post(f"{QUEUE}/items/from-traces", order="random", limit=50)
    assert "there are 0" in key.get(f"{QUEUE}/pass-rate")["reason"]
    key.post(f"{QUEUE}/items/{key.get(f'{QUEUE}/next', annotator='bo')['item']['id']}/skip", {"annotator": "bo"})
    labelled = work_through(key, truth, 40)
    judged_traces(key, 100, 0, dice)  # they came after the draw

    report, judge_says = key.get(f"{QUEUE}/pass-rate"), sum(judged.values()) / 400
    assert (
        report.items()
        >= {"judge": "ok", "judged": 400, "labelled": 40, "skipped": 1, "judge_pass_rate": judge_says}.items()
    )
    assert report["estimate"] == approx(judge_says + sum(truth[id] - judged[id] for id in labelled) / 40)
    assert report["reviews_to_halve"] == 84 and report["summary"].startswith(
        f"the judge says {judge_says:.0%}; corrected"
    )

    key.post(f"{QUEUE}/items/from-traces", order="random", status="ok")
    assert "different filters" in key.get(f"{QUEUE}/pass-rate")["reason"]


def test_each_draw_is_weighed_by_its_chance_and_auto_fill_counts_too(key):
    dice = random.Random(2)
    bad, _ = judged_traces(key, 300, 0, dice)
    key.post("/scores", [{"trace_id": id, "name": "ok", "value": 1} for id in bad])
    key.put(QUEUE, {"score_configs": ["ok"], "mode": "independent"})
    key.post(f"{QUEUE}/items/from-traces", order="random", limit=10)
    key.patch(QUEUE, {"auto_fill": {"sample_rate": 1}})
    good, _ = judged_traces(key, 30, 1, dice)
    eventually(lambda: key.get(QUEUE)["counts"]["pending"] == 40)
    work_through(key, bad | good)
    assert key.get(f"{QUEUE}/pass-rate")["estimate"] == approx(30 / 330)


@pytest.mark.parametrize(
    ("fill", "body", "reason"),
    [
        ("populate", None, "newest"),
        ("items/from-scores", {"name": "ok"}, "by their scores"),
        ("items", {"trace_id": "a" * 32}, "by hand"),
    ],
)
def test_a_queue_that_was_not_sampled_at_random_gets_no_estimate_and_the_reason(key, fill, body, reason):
    judged_traces(key, 3, 1, random.Random(0))
    key.put(QUEUE, {"score_configs": ["ok"]})
    key.post(f"{QUEUE}/{fill}", body)
    report = key.get(f"{QUEUE}/pass-rate")
    assert reason in report["reason"] and "estimate" not in report


def sampled_and_judged_good(key, count, **settings):
    key.put(QUEUE, {"score_configs": ["ok"], **settings})
    traces = key.send(*(spans.chat(second=n) for n in range(count)))
    key.post("/scores", [{"trace_id": id, "name": "ok", "value": 1} for id in traces])
    key.post(f"{QUEUE}/items/from-traces", order="random")
    return [item["id"] for item in key.get(f"{QUEUE}/items")["items"]]


@pytest.mark.parametrize("adjudicate", [False, True])
def test_the_pass_rate_allows_for_either_outcome_of_what_is_evenly_split(key, adjudicate):
    items = sampled_and_judged_good(key, 20, reviewers_per_item=2, adjudicate=adjudicate)
    for place, item in enumerate(items):
        review(key, item, "ada", ok=True), review(key, item, "bo", ok=place < 10)
    report = key.get(f"{QUEUE}/pass-rate")
    assert (report["labelled"], report["undecided"], report["interval"]) == (10, 10, approx([0.5, 1]))
    key.delete(f"{QUEUE}/items/{items[-1]}")
    assert "removed after their review" in key.get(f"{QUEUE}/pass-rate")["reason"]


def test_an_overruled_correction_is_not_what_a_case_expects(key):
    [item] = sampled_and_judged_good(key, 1, reviewers_per_item=2, adjudicate=True)
    review(key, item, "ada", ok=True)
    against = {"annotator": "bo", "scores": [{"name": "ok", "value": False}], "correction": "Never."}
    key.post(f"{QUEUE}/items/{item}/submit", against)
    key.post(f"{QUEUE}/items/{item}/resolve", {"annotator": "boss", "scores": [{"name": "ok", "value": True}]})
    key.post(f"{QUEUE}/export-to-dataset", {"dataset": "golden"})
    [case] = key.get("/datasets/golden/items")["items"]
    assert case["expected_output"] == "It arrives on Tuesday." and case["metadata"]["labels"]["ok"] is True


def test_an_answer_after_skips_have_published_the_others_is_not_blind(key):
    [item] = sampled_and_judged_good(key, 1, reviewers_per_item=2)
    review(key, item, "ada", ok=True)
    for who in ("bo", "cy"):
        key.post(f"{QUEUE}/items/{item}/skip", {"annotator": who})
    review(key, item, "bo", ok=True)
    assert key.get(f"{QUEUE}/agreement")["scores"][0]["items"] == 0


def test_the_judges_rate_on_very_many_traces_is_sampled(team, key):
    [model] = key.send(spans.span())
    key.post("/scores", {"trace_id": model, "name": "ok", "value": 1})
    copies = "generate_series(1, 50001) n WHERE project_id = %s"
    columns = "name, timestamp, latency_ms, observation_count, error_count"
    team.sql(
        f"INSERT INTO traces (project_id, id, {columns}) SELECT project_id, md5(n::text)::uuid, {columns}"
        f" FROM traces, {copies}",
        team.project_id,
    )
    columns = "name, data_type, value, timestamp, config_version, human_annotated, source"
    team.sql(
        f"INSERT INTO scores (project_id, id, trace_id, verdict, {columns}) SELECT project_id, md5(n::text)::uuid,"
        f" md5(n::text)::uuid, CASE WHEN mod(n, 5) = 0 THEN 'fail' ELSE 'pass' END, {columns} FROM scores, {copies}",
        team.project_id,
    )
    team.sql("ANALYZE traces, scores")  # as autovacuum would within a minute
    key.put(QUEUE, {"score_configs": ["ok"]})
    key.post(f"{QUEUE}/items/from-traces", order="random", limit=10)
    for item in key.get(f"{QUEUE}/items")["items"]:
        review(key, item["id"], "ada", ok=True)
    report = key.get(f"{QUEUE}/pass-rate")
    assert report["matched"] == report["judged"] == 50_002 and report["judge_pass_rate"] == approx(0.8, abs=0.005)


def test_two_choices_are_not_the_one_whose_name_lists_them(key):
    key.put("/score-configs/kinds", {"data_type": "categorical", "categories": ["a", "b", "a, b"], "multiple": True})
    given = {"trace_id": "a" * 32, "name": "kinds"}
    key.post(
        "/scores", [given | {"string_values": ["a", "b"]}, given | {"string_values": ["a, b"], "human_annotated": True}]
    )
    assert key.get("/score-configs/kinds/calibration")["disagreeing"] == 1
    assert [score["string_value"] for score in key.get("/scores")["scores"]] == ['"a, b"', "a, b"]
