import pytest
from pytest import approx

from tests.support import spans

DAY = 86_400


def scored(key, value, human=None, *, model="small", day=0, release="1"):
    root = spans.chat(attributes={"langfuse.release": release}, second=day * DAY)
    call = spans.generation(
        root["traceId"], root["spanId"], (1_000_000, 0), {"gen_ai.request.model": model}, second=day * DAY
    )
    [trace] = key.send(root, call)
    score = {"trace_id": trace, "name": "accuracy"}
    key.post(
        "/scores",
        [score | {"value": value}] + ([] if human is None else [score | {"value": human, "human_annotated": True}]),
    )
    return trace


def lines(report, *fields):
    return {
        (series["source"], series.get("version")): [
            tuple(point.get(field) for field in fields) for point in series["points"]
        ]
        for series in report["series"]
    }


@pytest.fixture(autouse=True)
def config(key):
    key.put("/score-configs/accuracy", {"data_type": "numeric", "pass_threshold": 0.5})


def test_people_and_the_judge_are_separate_lines_by_the_day_of_the_trace(key):
    rejudged = scored(key, 0, 0.2)
    key.post("/scores", {"trace_id": rejudged, "name": "accuracy", "value": 1})
    scored(key, 0.5), scored(key, 0.25, 0.75, day=3)
    trend = key.get("/score-configs/accuracy/trend")
    assert (trend["interval"], trend["measure"]) == ("day", "mean")
    assert lines(trend, "at", "count", "mean", "pass_rate") == {
        ("judge", 1): [("2026-09-08T00:00:00Z", 2, 0.75, 1), ("2026-09-11T00:00:00Z", 1, 0.25, 0)],
        ("human", 1): [("2026-09-08T00:00:00Z", 1, 0.2, 0), ("2026-09-11T00:00:00Z", 1, 0.75, 1)],
    }
    later = key.get(
        "/score-configs/accuracy/trend", interval="day", timezone="Pacific/Honolulu", **{"from": spans.at(1)}
    )
    assert lines(later, "at")["judge", 1] == [("2026-09-10T00:00:00-10:00",)]
    key.get("/score-configs/accuracy/trend", timezone="Mars/Olympus", expect=400)


def test_versions_are_never_mixed(key):
    scored(key, 0.9)
    key.put("/score-configs/accuracy", {"data_type": "numeric", "min": 1, "max": 5})
    scored(key, 4)
    assert lines(key.get("/score-configs/accuracy/trend"), "value") == {("judge", 1): [(0.9,)], ("judge", 2): [(4,)]}


def test_pass_fail_reviews_have_a_trend_and_can_stand_beside_a_judges(team, key):
    key.put("/queues/triage", {"form": "pass_fail"})
    items = key.post("/queues/triage/items", [{"trace_id": scored(key, 1)} for _ in range(2)])["ids"]
    for item, form in zip(items, ({"score": 0.9}, {"verdict": "fail"}), strict=True):
        team.owner.post(f"/queues/triage/items/{item}/annotate", form)
    assert lines(key.get("/score-configs/human_review/trend"), "value") == {("human", None): [(0.5,)]}
    beside = key.get("/score-configs/accuracy/trend", against="human_review")
    assert lines(beside, "value") == {("judge", 1): [(1,)], ("human", None): [(0.5,)]}


def test_the_frontier_is_what_nothing_cheaper_matches_and_an_unknown_cost_is_not_zero(key):
    for model, price, quality in [("small", 1, 0.6), ("dear", 5, 0.6), ("large", 9, 0.9), ("own", None, 1)]:
        scored(key, quality, 1 - quality, model=model)
        if price:
            key.put(f"/prices/{model}", {"input": price, "output": 0})
    report = lines(key.get("/score-configs/accuracy/cost-quality"), "group", "mean_cost", "frontier")
    assert report["judge", 1] == [("small", 1, True), ("dear", 5, False), ("large", 9, True), ("own", None, False)]
    assert [group for group, _, on_frontier in report["human", 1] if on_frontier] == ["small"]
    by_release = key.get("/score-configs/accuracy/cost-quality", by="release")
    assert lines(by_release, "group", "count", "costed", "mean_cost")["judge", 1] == [("1", 4, 3, approx(5))]


def test_where_lower_is_better_so_is_the_frontier(key):
    key.put("/score-configs/accuracy", {"data_type": "numeric", "direction": "lower"})
    for model, price, value in [("small", 1, 0.2), ("large", 9, 0.8)]:
        scored(key, value, model=model), key.put(f"/prices/{model}", {"input": price, "output": 0})
    assert lines(key.get("/score-configs/accuracy/cost-quality"), "frontier") == {("judge", 2): [(True,), (False,)]}


@pytest.mark.parametrize("value", [0, -3, 1e100, 5e-324])
def test_the_pages_draw_any_value(team, key, value):
    key.put("/prices/small", {"input": 0, "output": 0})
    scored(key, value), scored(key, value)
    for page in ("insights", "insights/cost"):
        assert "<polyline" in team.owner.http.get(f"{team.pages}/{page}").text


def test_a_steps_score_has_that_steps_model_and_cost_and_a_thread_each_model_once(key):
    trace, thread = spans.trace_id(), {"session.id": "s"}
    calls = [("a", 1.0, trace), ("b", 9.0, trace), ("a", 2.0, spans.trace_id())]
    steps = [
        spans.generation(id, None, attributes={"gen_ai.request.model": m, "gen_ai.usage.cost": c, **thread})
        for m, c, id in calls
    ]
    key.send(*steps)
    targets = [{"trace_id": trace, "observation_id": step["spanId"]} for step in steps[:2]] + [{"session_id": "s"}]
    key.post("/scores", [{"name": "accuracy", "value": 1, **target} for target in targets])
    report = lines(key.get("/score-configs/accuracy/cost-quality"), "group", "mean_cost")
    assert report == {("judge", 1): [("a", 1), ("b", 9), ("a + b", 12)]}


def test_a_programs_review_does_not_displace_the_judges_score(key):
    key.put("/queues/q", {"score_configs": ["accuracy"]})
    [item] = key.post("/queues/q/items", {"trace_id": scored(key, 0.9)})["ids"]
    key.post(f"/queues/q/items/{item}/submit", {"annotator": "ada", "scores": [{"name": "accuracy", "value": 0.1}]})
    assert lines(key.get("/score-configs/accuracy/trend"), "value") == {("judge", 1): [(0.9,)]}
