import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest

from tests.support import spans
from tests.support.callers import QUEUE
from tests.support.racing import at_once

HEADER = ["Question", "ANSWER", "Session ID", "timestamp", "topic"]
ROWS = [
    ['She said "no", twice;\nthen left', "返品できます 😢", "s1", "2026-09-13 09:30", "returns"],
    ["Où est ma théière ?", "107505301260286111", "s1", "2026-09-14 10:00", "0"],
]


def delimited(rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(merged=None, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if merged:
            sheet.merge_cells(merged)
    book.save(content := io.BytesIO())
    return content.getvalue()


def with_times(*times):
    return [HEADER, *([*row[:3], time, row[4]] for row, time in zip(ROWS, times, strict=True))]


def send(key, content, expect=201, **options):
    reply = key.request("POST", "/traces/import", content=content, params=options)
    assert reply.status_code == expect, reply.text
    return reply.json()


def conversations(key):
    traces = [key.get(f"/traces/{row['id']}") for row in key.get("/traces")["traces"][::-1]]
    return [[one.get(field) for field in ("input", "output", "session_id", "timestamp", "metadata")] for one in traces]


SAME_FILE = {
    "comma": delimited([HEADER, *ROWS]),
    "semicolon and mark": delimited([HEADER, *ROWS], ";", "utf-8-sig"),
    "tab and mark": delimited([HEADER, *ROWS], "\t", "utf-8-sig"),
    "Unicode text": delimited([HEADER, *ROWS], "\t", "utf-16"),
    "title and empty rows": delimited(
        [["Answers, week 37"], [], HEADER, [""] * 5, ROWS[0], [], HEADER, ROWS[1], []], ";"
    ),
    "title in brackets": delimited([["[Draft] answers"], HEADER, *ROWS]),
    "separator hint": b"sep=;\r\n" + delimited([HEADER, *ROWS], ";"),
    "other names": delimited([[" prompt ", "Response", "session_id", "Created At", "topic", ""], *ROWS]),
    "day first": delimited(with_times("13/09/2026 09:30", "14/09/2026 10:00")),
    "month first": delimited(with_times("9/13/26 9:30 AM", "9/14/26 10:00 AM")),
    "named months": delimited(with_times("13 Sep 2026 09:30", "September 14, 2026 12:00 +02:00")),
    "offsets from GMT": delimited(with_times("2026-09-13 11:30 UTC+2", "Mon Sep 14 2026 05:00:00 GMT-0500 (CDT)")),
    "Japanese dates": delimited(with_times("2026年9月13日 09:30", "2026年09月14日10:00")),
    "time beside date": delimited(
        [[*HEADER[:3], "Date", "Time", "topic"], *([*r[:3], *r[3].split(), r[4]] for r in ROWS)]
    ),
    "time alone": delimited([[*HEADER[:3], "Time", "topic"], *ROWS]),
    "merged cells": workbook("C2:C3", data=[HEADER, *ROWS]),
    "epoch": delimited(with_times("1789291800", "1789380000000")),
    "JSON Lines": "\r\n\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS).encode("utf-8-sig"),
    "JSON array": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2).encode(),
    "Excel": workbook(data=[["Title"], [], *with_times(*(datetime.fromisoformat(row[3]) for row in ROWS))]),
}


@pytest.mark.parametrize("content", SAME_FILE.values(), ids=SAME_FILE)
def test_a_file_as_people_save_it_gives_the_same_rows_as_a_clean_one(key, content):
    assert send(key, content) == {"imported": 2, "existing": 0}
    assert conversations(key) == [[*row[:3], row[3].replace(" ", "T") + ":00Z", {"topic": row[4]}] for row in ROWS]
    assert send(key, SAME_FILE["comma"]) == {"imported": 0, "existing": 2}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"input,output\n", "no conversation"),
        (b"ticket,reply text\na,b", "among ticket, reply text; name them with `column.input`"),
        (b"question,prompt,answer\na,b,c", "line 1: question and prompt could each be the input"),
        (b'input,output\n"a\nb",c\nd,e,f', "line 4, column 3: the header has no such column"),
        (b"input,output\na,b\nTotal: 1", "line 3, column 2: the row ends before its output"),
        (b'input,output\na,b\n"c,d\ne,f', "line 3: a quoted cell is not closed"),
        (b"id,input,output\n1,a,b\n2,,", "line 3, column input: the row has neither"),
        (b"input,output,date\na,b,soon", "line 2, column date: soon is not a date"),
        (b"input,output,date\na,b,March 2026", "line 2, column date: March 2026 is not a date"),
        (b"input,output,date\na,b,01/02/2026", "line 2, column date: 01/02/2026 could be either day or month first"),
        (b"input,output,date\na,b,13/01/2026\nc,d,01/13/2026", "line 3, column date"),
        (b"input,output\na,b\ncaf\xe9,d", "line 3 is not UTF-8"),
        (b'{"input": "a"}\n{"input": ', "line 2 is not valid JSON"),
        (b'// exported today\n{"input": "a", "output": "b"}', "line 1 is not valid JSON"),
        (b'{"user": "hello", "assistant": "hi"}', "among user, assistant; name them"),
        (b'{"question": "a", "bot_answer": "b"}', "among question, bot_answer; name them"),
        (workbook(a=[["input", "output"], ["a", '=CONCAT("a","b")']]), "cell B2 is a formula with no saved value"),
        (b'{"messages": "hi"}', "line 1, column messages: this must be a JSON list"),
        (b"PK\x03\x04 not a workbook", "not an Excel workbook"),
        (workbook(a=[HEADER, *ROWS], b=[HEADER, *ROWS]), "the sheets a, b each hold conversations"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_names_its_line_and_cause_and_nothing_is_stored(key, content, cause):
    assert cause in send(key, content, expect=400)["error"]
    assert key.get("/traces") == {"traces": []}


def test_options_settle_what_the_file_leaves_open(key):
    content = "Ticket;Reply text;Opened\ncafé;b;01/02/2026 09:00".encode("cp1252")
    columns = {"column.input": "ticket", "column.output": "Reply text", "column.timestamp": "Opened"}
    options = {"dates": "day-first", "timezone": "Europe/Oslo", "encoding": "windows-1252", **columns}
    assert "no column Who" in send(key, content, expect=400, **options, **{"column.user_id": "Who"})["error"]
    send(key, content, **options)
    assert conversations(key) == [["café", "b", None, "2026-02-01T08:00:00Z", None]]


def test_messages_become_the_question_and_the_answer(key):
    said = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello"},
    ]
    send(key, json.dumps({"Messages": said, "stars": 5}).encode())
    [[question, answer, _, _, metadata]] = conversations(key)
    assert (question, answer, metadata) == (said[:2], said[2:], {"stars": 5})


def test_equal_rows_are_both_kept_and_two_files_numbered_alike_do_not_hide_each_other(key):
    assert send(key, b"input,output\na,b\na,b")["imported"] == 2
    assert [send(key, b"id,input,output\n1," + text)["imported"] for text in (b"c,d", b"e,f", b"c,d")] == [1, 1, 0]
    assert len(key.get("/traces", **{"metadata.id": "1"})["traces"]) == 2


def test_a_trace_id_is_kept_and_never_overwrites_that_trace(key):
    [sent] = key.send(spans.chat("from the application"))
    assert send(key, f"id,input,output\n{sent},a,b\n{'A' * 32},c,d".encode()) == {"imported": 1, "existing": 1}
    assert [key.get(f"/traces/{id}")["input"] for id in (sent, "a" * 32)] == ["from the application", "c"]


def test_two_models_answers_to_one_question_id_are_both_kept(key):
    row = b"id,question,answer\n3f2504e0-4f89-41d3-9a0c-0305e82c3301,q,"
    assert [send(key, row + answer)["imported"] for answer in (b"A", b"B")] == [1, 1]


def test_an_instruction_is_part_of_the_input(key):
    send(key, b"instruction,input,output\nExplain tides,,a\nTranslate,Bonjour,b")
    assert [one[0] for one in conversations(key)] == ["Explain tides", "Translate\n\nBonjour"]


def test_a_latency_named_time_and_a_date_that_is_turned_down_stay_metadata(key):
    send(key, b"input,output,time\na,b,41000")
    send(key, b"input,output,date\nc,d,soon", **{"column.timestamp": "none"})
    assert [one[4] for one in conversations(key)] == [{"time": "41000"}, {"date": "soon"}]


def test_a_long_cell_is_read_whole(key):
    send(key, delimited([["input", "output"], ["word " * 400_000 + "end", "b"]]))
    assert len(key.get("/traces", q="end")["traces"]) == 1


def test_a_large_file_sent_twice_at_once_is_queued_once_in_its_order_with_progress(key, queue):
    content = delimited([["input", "output"], *([f"Q{n}", "A"] for n in range(2500))])
    replies = at_once(2, lambda _: send(key, content, queue="weekly-review", progress="7" * 32))
    assert [sum(reply[count] for reply in replies) for count in ("imported", "queued")] == [2500, 2500]
    assert key.get(f"/imports/{'7' * 32}") == {"done": 2500, "total": 2500}
    ends = [key.get(f"{QUEUE}/items", limit=1, direction=way)["items"][0]["trace_id"] for way in ("next", "prev")]
    assert [key.get(f"/traces/{id}")["input"] for id in ends] == ["Q0", "Q2499"]


def test_queueing_needs_the_queue_the_scope_and_the_plan_before_anything_is_stored(team, key, queue):
    content = SAME_FILE["comma"]
    send(key, content, expect=404, queue="absent")
    send(team.key_with("ingest"), content, expect=403, queue="weekly-review")
    team.set_plan("free")
    assert send(key, content, expect=403, queue="weekly-review")["code"] == "PLAN_REQUIRED"
    assert send(key, content)["imported"] == 2
