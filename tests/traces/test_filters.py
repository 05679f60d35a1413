import pytest

from tests.support import spans
from tests.support.callers import Team


@pytest.fixture(scope="module")
def project(server, sql):
    """Traces `a`, `b` and `c`, oldest first."""
    key = Team(server.url, sql).key
    first = {"user.id": "u1", "session.id": "s1", "tag.tags": ["x", "y z"], "deployment.environment.name": "prod"}
    first |= {"metadata": '{"plan": "gold", "seats": 3, "geo": {"city": "Oslo"}}', "tracedesk.run_id": "r1"}
    a, b, c = key.send(
        spans.chat("Où est ma THÉIÈRE ?", "Straße 5, Łódź", first, name="a", id="1" * 16),
        spans.chat("返品できますか？", "Привет", {"tag.tags": ["x"]}, name="b", second=1, lasts=3, error="boom"),
        spans.chat("100% of_it", '{"role": "plain", "said": "मुझे काम चाहिए"}', {"channel": "web"}, name="c", second=2),
    )
    key.send(spans.generation(a, "1" * 16, attributes={"gen_ai.usage.cost": 0.02}))
    key.put("/score-configs/accuracy", {"data_type": "numeric", "pass_threshold": 0.5})
    key.post("/scores", [{"trace_id": id, "name": "accuracy", "value": value} for id, value in [(a, 0.9), (b, 0.2)]])
    key.post("/scores", {"trace_id": c, "name": "stars", "string_value": "5"})
    return key


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "cba"), ({"from": spans.at(1)}, "cb"), ({"to": spans.at(1)}, "a"),
        ({"to": "2026-09-08T11:00:01+02:00"}, "a"),
        ({"environment": "prod"}, "a"), ({"name": "b"}, "b"), ({"user_id": "u1"}, "a"), ({"session_id": "s1"}, "a"),
        ({"release": "9"}, ""), ({"run_id": "r1"}, "a"), ({"tag": "x"}, "ba"), ({"tag": ["x", "y z"]}, "a"),
        ({"tag": "y"}, ""), ({"status": "error"}, "b"), ({"status": "ok"}, "ca"), ({"min_cost": 0.02}, "a"),
        ({"min_latency_ms": 3000}, "b"), ({"type": "generation"}, "a"), ({"model": "small-model"}, "a"),
        ({"operation": "chat"}, "a"), ({"verdict": "fail"}, "b"), ({"score": "accuracy<0.5"}, "b"),
        ({"score": "accuracy >= 0.9"}, "a"), ({"score": "stars=5"}, "c"), ({"score": "stars!=few"}, "c"),
        ({"score": ["accuracy>0", "accuracy<0.5"]}, "b"), ({"unscored": "accuracy"}, "c"),
        ({"metadata.plan": "gold"}, "a"), ({"metadata.seats": "3"}, "a"), ({"metadata.geo.city": "Oslo"}, "a"),
        ({"metadata.channel": "web"}, "c"), ({"metadata.plan": "web"}, ""), ({"q": "theiere"}, "a"),
        ({"q": "STRASSE lodz où"}, "a"), ({"q": "返品"}, "b"), ({"q": "品"}, "b"), ({"q": "品返"}, ""),
        ({"q": "ПРИВЕТ"}, "b"), ({"q": "100%"}, "c"), ({"q": "plain काम"}, "c"), ({"q": "कीमा"}, ""),
        ({"q": "plain theiere"}, ""),
        ({"tag": "x", "status": "ok"}, "a"), ({"name": "' OR 1=1 --"}, ""), ({"name": "{0}%(project)s\0"}, ""),
    ],
    ids=str,
)  # fmt: skip
def test_a_filter_finds_exactly_its_traces_newest_first(project, query, expected):
    listing = project.get("/traces", count=1, **query)
    assert "".join(trace["name"] for trace in listing["traces"]) == expected and listing["total"] == len(expected)


@pytest.mark.parametrize("query", [{"score": "accuracy"}, {"score": "accuracy<high"}, {"q": "?!"}])
def test_a_filter_that_means_nothing_is_refused(project, query):
    assert f"`{next(iter(query))}`" in project.get("/traces", expect=400, **query)["error"]


def test_pages_of_traces_with_one_timestamp_miss_and_repeat_nothing(key):
    sent = key.send(*(spans.span() for _ in range(25)))
    pages = [key.get("/traces", limit=10)]
    while "next_cursor" in pages[-1]:
        key.send(spans.span(second=len(pages)))
        pages.append(key.get("/traces", limit=10, cursor=pages[-1]["next_cursor"]))
    assert [trace["id"] for page in pages for trace in page["traces"]] == sorted(sent, reverse=True)
    assert key.get("/traces", limit=10, cursor=pages[2]["prev_cursor"], direction="prev") == pages[1]
