"""Filters, cursors and import, each against a plain model of what it should do."""

import base64
import csv
import io
import json
import operator
import tempfile
from datetime import UTC, datetime
from random import Random
from types import SimpleNamespace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import spans
from tests.support.callers import Team
from tracedesk.platform.errors import Refusal
from tracedesk.traces.importing.conversations import read_conversations
from tracedesk.traces.importing.schemas import ImportOptions

WORDS, NUMBERS = ["red", "green", "blue", "1"], [0, 0.5, 1, 2]
OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
WORD, NUMBER = st.sampled_from([*WORDS, "absent"]), st.sampled_from([*NUMBERS, 9])


def compares(trace, comparison):
    name, sign, wanted = comparison
    if name == "size":
        return trace.size is not None and OPERATORS[sign](trace.size, wanted)
    return bool(trace.colours) and (wanted in trace.colours) == (sign == "=")


# Each filter: the values to try, and what it means.
FILTERS = {
    "from": (st.integers(0, 12), lambda trace, second: trace.second >= second),
    "to": (st.integers(0, 12), lambda trace, second: trace.second < second),
    "user_id": (WORD, lambda trace, word: trace.user == word),
    "tag": (WORD, lambda trace, word: word in trace.tags),
    "q": (WORD, lambda trace, word: word in trace.said),
    "status": (st.sampled_from(["ok", "error"]), lambda trace, status: trace.failed == (status == "error")),
    "min_latency_ms": (NUMBER.map(lambda n: n * 1000), lambda trace, least: trace.lasts * 1000 >= least),
    "min_cost": (NUMBER, lambda trace, least: trace.cost >= least),
    "verdict": (st.sampled_from(["pass", "fail"]), lambda t, v: t.size is not None and (t.size >= 1) == (v == "pass")),
    "unscored": (st.sampled_from(["size", "colours"]), lambda trace, name: getattr(trace, name) in (None, [])),
    "score": (
        st.tuples(st.just("size"), st.sampled_from(list(OPERATORS)), NUMBER)
        | st.tuples(st.just("colours"), st.sampled_from(["=", "!="]), WORD),
        compares,
    ),
}


@pytest.fixture(scope="module")
def project(server, sql):
    """Its key, and its traces newest first. Many share a second."""
    key, dice, traces = Team(server.url, sql).key, Random(1), []
    key.put("/score-configs/size", {"data_type": "numeric", "pass_threshold": 1})
    key.put("/score-configs/colours", {"data_type": "categorical", "categories": WORDS, "multiple": True})
    key.put("/prices/small-model", {"input": 500_000, "output": 0})
    for _ in range(40):
        one = SimpleNamespace(
            id=dice.randbytes(16).hex(), second=dice.randrange(12), user=dice.choice(WORDS), failed=dice.random() < 0.3,
            lasts=dice.choice(NUMBERS), cost=dice.choice(NUMBERS), size=dice.choice([*NUMBERS, None]),
            **{many: dice.sample(WORDS, dice.randrange(3)) for many in ("tags", "said", "colours")},
        )  # fmt: skip
        facts = {"user.id": one.user, "tag.tags": one.tags, "input.value": " ".join(one.said)}
        timing = {"second": one.second, "lasts": one.lasts, "error": "boom" * one.failed}
        key.send(spans.generation(one.id, None, (int(one.cost * 2), 1), facts, **timing))
        scores = [{"name": "size", "value": one.size}] * (one.size is not None)
        scores += [{"name": "colours", "string_values": one.colours}] * bool(one.colours)
        key.post("/scores", [score | {"trace_id": one.id} for score in scores])
        traces.append(one)
    return key, sorted(traces, key=lambda one: (one.second, one.id), reverse=True)


def spelled(name, value):
    return spans.at(value) if name in ("from", "to") else "".join(map(str, value)) if name == "score" else value


WANTED = st.lists(st.sampled_from(list(FILTERS)), max_size=3, unique=True).flatmap(
    lambda names: st.fixed_dictionaries({name: FILTERS[name][0] for name in names})
)


@given(WANTED, st.integers(3, 41), st.sampled_from(["next", "prev"]))
def test_any_filters_paged_either_way_give_each_match_once_and_in_order(project, wanted, limit, direction):
    key, traces = project
    expected = [one.id for one in traces if all(FILTERS[name][1](one, value) for name, value in wanted.items())]
    query = {name: spelled(name, value) for name, value in wanted.items()} | {"limit": limit, "direction": direction}
    pages = [key.get("/traces", count=1, **query)]
    while cursor := pages[-1].get(f"{direction}_cursor"):
        pages.append(key.get("/traces", cursor=cursor, **query))
    found = [trace["id"] for page in pages[:: 1 if direction == "next" else -1] for trace in page["traces"]]
    assert (found, pages[0]["total"]) == (expected, len(expected))


PARTS = st.none() | st.integers() | st.text() | st.just("a" * 32) | st.datetimes(timezones=st.timezones()).map(str)


@given(st.sampled_from(["traces", "sessions", "scores", "queues"]), st.lists(PARTS, max_size=3))
def test_any_made_up_cursor_is_a_page_or_a_400(project, listing, parts):
    cursor = base64.urlsafe_b64encode(json.dumps([listing, *parts]).encode()).decode()
    project[0].get(f"/{listing}", cursor=cursor, expect=(200, 400))


def conversations_in(content):
    with tempfile.TemporaryFile() as file:
        file.write(content)
        return [
            (s.trace_id, s.content.input, s.content.output, s.start_time) for s in read_conversations(file, OPTIONS)
        ]


OPTIONS = ImportOptions(dates="day-first")
CELL = st.text("ab 1,;|\t\n\"'=é返😢", max_size=8).map(lambda text: f"a{text}z")
TIME = st.datetimes(datetime(1971, 1, 1), datetime(2100, 1, 1)).map(lambda time: time.replace(microsecond=0))  # noqa: DTZ001


@given(
    st.lists(st.tuples(CELL, CELL, TIME), min_size=1, max_size=4),
    st.sampled_from([",", ";", "\t", "|", "jsonl", "xlsx"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%d %B %Y %H:%M:%S"]),
    st.sampled_from([["input", "output", "timestamp"], ["Question", "ANSWER", "Created At"]]),
    st.sampled_from([[], [["Export of chats"], []]]),
)
def test_rows_read_the_same_however_they_were_saved(rows, form, encoding, dates, header, above):
    cells = [[question, answer, time.strftime(dates)] for question, answer, time in rows]
    if form == "jsonl":
        content = "\r\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in cells).encode(encoding)
    elif form == "xlsx":
        book, saved = openpyxl.Workbook(), io.BytesIO()
        for row in [*above, header, *cells]:
            book.active.append(row)
        book.save(saved)
        content = saved.getvalue()
    else:
        csv.writer(text := io.StringIO(), delimiter=form).writerows([*above, header, *cells, []])
        content = text.getvalue().encode(encoding)
    clean = "\n".join(json.dumps({"input": a, "output": b, "timestamp": time.isoformat()}) for a, b, time in rows)
    found = conversations_in(content)
    assert [row[1:] for row in found] == [(a, b, time.replace(tzinfo=UTC)) for a, b, time in rows]
    assert found == conversations_in(clean.encode())


PIECES = [b"input,output\n", b"date,", b'{"input":', b'"', b",", b"\n", b"\r", b"[", b"}", b"a", b"1", b"PK\x03\x04"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=12).map(b"".join))
def test_any_bytes_are_conversations_or_a_refusal(content):
    try:
        assert conversations_in(content)
    except Refusal as refusal:
        assert refusal.status == 400 and refusal.message
