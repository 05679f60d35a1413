from urllib.parse import quote

import pytest

from tests.support import spans


def turn(session, second, **options):
    return spans.chat(
        f"Q{second}", f"A{second}", {"session.id": session, "user.id": f"of {session}"}, second=second, **options
    )


def test_a_thread_has_its_totals_and_its_traces_oldest_first(key):
    late, early, _ = key.send(turn("s", 9, error="boom"), turn("s", 1, id="1" * 16), turn("other", 5))
    key.send(spans.generation(early, "1" * 16, second=1))
    thread = key.get("/sessions/s")
    totals = {
        "trace_count": 2,
        "error_count": 1,
        "input_tokens": 10,
        "first_seen": spans.at(1),
        "last_seen": spans.at(9),
    }
    assert thread.items() >= totals.items() and "total_cost" not in thread
    assert [(one["id"], one["input"], one["output"]) for one in thread["traces"]] == [
        (early, "Q1", "A1"),
        (late, "Q9", "A9"),
    ]
    key.get("/sessions/absent", expect=404)


def test_threads_are_listed_once_each_by_their_latest_turn(key):
    key.send(turn("a", 1), turn("b", 2), turn("c", 3), turn("a", 4), turn("b", 4), spans.chat(second=9))
    first = key.get("/sessions", limit=2, count=1)
    rest = key.get("/sessions", limit=2, cursor=first["next_cursor"])
    assert {one["id"] for one in first["sessions"]} == {"a", "b"} and first["total"] == 3
    assert [(one["id"], one["preview"]) for one in rest["sessions"]] == [("c", "Q3")]
    assert [one["trace_count"] for one in key.get("/sessions", user_id="of a")["sessions"]] == [2]


@pytest.mark.parametrize("session", ["shop/eu//42/", "a b?c#d%20", "会話"])
def test_any_text_can_be_a_threads_id(team, key, session):
    key.send(turn(session, 1))
    assert key.get(f"/sessions/{quote(session, safe='')}")["id"] == session
    assert "Q1" in team.owner.http.get(f"{team.pages}/sessions/{quote(session, safe='')}").text
