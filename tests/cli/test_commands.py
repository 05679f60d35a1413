import json
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import spans
from tests.support.callers import QUEUE

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.skipif(not shutil.which("jq"), reason="the documented loop uses jq; install it with your package manager")
def test_the_documented_loop_runs_as_printed(shell, key):
    key.send(spans.chat(attributes={"deployment.environment.name": "production"}, error="boom"), spans.chat())
    loop = re.search(r"## The whole loop.*?```sh\n(.*?)```", (DOCS / "cli.md").read_text(), re.S)[1]
    shown = shell(f"set -euo pipefail\n{loop}").stdout
    assert key.get(QUEUE)["counts"] == {"pending": 0, "completed": 1, "skipped": 1}
    assert re.search(r"weekly-review +accuracy, tone +0 +1 +1 ", shown)
    assert re.search(r"4f8c1d2e3a5b6c7d8e9f0a1b2c3d4e5f +completed +ada\n$", shown)


def test_a_refusal_is_a_non_zero_exit_with_the_servers_sentence(shell, item):
    command = f"tracedesk queues complete weekly-review {item['id']} --annotator ada"
    result = shell(command, status=1)
    assert (result.stdout, result.stderr) == ("", f"Error: item {item['id']} is missing a score for accuracy, tone\n")
    assert json.loads(shell(f"{command} --json", status=1).stdout)["missing"] == ["accuracy", "tone"]


def test_faults_on_the_callers_side_are_one_line_each(shell, tmp_path):
    (tmp_path / "bad.json").write_text("{nope")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for command, cause in [
            ("TRACEDESK_API_KEY= tracedesk queues ls", "set TRACEDESK_API_KEY"),
            ("tracedesk queues ls --api-key td-sk-…", "copy it again"),
            (f"tracedesk queues ls --url http://127.0.0.1:{unused.getsockname()[1]}", "cannot reach Tracedesk"),
            ("tracedesk score-configs push x --file bad.json", "bad.json is not valid JSON"),
            (f"tracedesk scores add --trace {'a' * 32} --name x --value nan", "must be finite"),
            ("tracedesk queues remove weekly-review ''", "is empty"),
        ]:
            [line] = shell(command, status=1).stderr.splitlines()
            assert cause in line


@pytest.mark.parametrize("flags", ["", "--error", f"--trace {'a' * 32} --error", f"--trace {'a' * 32} --from-traces"])
def test_add_refuses_flags_that_it_would_have_to_ignore(shell, flags):
    assert "or else --from-traces" in shell(f"tracedesk queues add weekly-review {flags}", status=2).stderr


def test_json_is_the_servers_reply_and_listings_follow_every_page(shell, key, queue):
    key.post(f"{QUEUE}/items", [{"trace_id": spans.trace_id()} for _ in range(501)])
    assert json.loads(shell("tracedesk queues ls --json").stdout) == key.get("/queues")
    assert len(json.loads(shell("tracedesk queues items weekly-review --json").stdout)["items"]) == 501


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_file_saved_on_windows_is_read(shell, key, tmp_path, encoding):
    (tmp_path / "c.json").write_text('{"data_type": "categorical",\r\n"categories": ["très"]}', encoding=encoding)
    shell("tracedesk score-configs push tone --file c.json")
    assert key.get("/score-configs/tone")["categories"] == ["très"]


def test_the_other_commands_reach_their_routes(shell, team, key, items):
    item, trace = items[0]["id"], items[0]["trace_id"]
    shell(
        f"tracedesk queues submit weekly-review {item} --annotator ada --value accuracy=0 --string tone=curt --note n"
    )
    assert "accuracy=0.0, tone=curt" in shell(f"tracedesk queues reviews weekly-review {item}").stdout
    assert trace in shell("tracedesk traces ls --score 'accuracy<0.5' -q question").stdout
    assert "pending" in shell(f"tracedesk queues reopen weekly-review {item} --annotator ada").stdout
    assert "Question 1" in shell(f"tracedesk traces show {trace}").stdout
    assert "curt" in shell(f"tracedesk scores ls --trace {trace} --name tone").stdout
    assert "warm, neutral, curt" in shell("tracedesk score-configs ls").stdout
    shell(f"tracedesk queues remove weekly-review {item} && tracedesk queues edit weekly-review --name q")
    assert "add --confirm q" in shell("tracedesk queues rm q").stdout
    assert "annotation items: 2" in shell("tracedesk queues rm q --confirm q").stdout
    shell(f"tracedesk traces rm {trace} --confirm {trace} --api-key {team.key_with('erase').secret}")
    assert key.get("/queues") == {"queues": []} and len(key.get("/traces")["traces"]) == 2


def test_trace_content_cannot_reach_the_terminal_as_an_escape(shell, key):
    hostile = "\x1b]0;owned\x07\x9b2J\r[red]"
    [trace_id] = key.send(spans.chat(hostile, hostile, name=hostile, error=hostile))
    shown = shell(f"tracedesk traces ls; tracedesk traces show {trace_id}; tracedesk traces ls --json").stdout
    assert "[red]" in shown and not set(shown) & set("\x1b\x07\x9b")


def test_a_client_command_loads_nothing_of_the_server():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, tracedesk.cli.main; print(*sys.modules)"])
    assert not {b"litestar", b"sqlalchemy", b"psycopg", b"msgspec", b"tracedesk.app"} & set(loaded.split())


def test_a_file_is_imported_and_read_as_a_thread(shell, key, queue, tmp_path):
    (tmp_path / "week.csv").write_text("Ticket,answer,session\nFirst?,One.,a/b\nSecond?,Two.,a/b\n")
    assert "`column.input`" in shell("tracedesk traces import week.csv", status=1).stderr
    done = shell("tracedesk traces import week.csv --column input=Ticket --queue weekly-review").stdout
    assert done == "Imported 2; 0 already there. Queued 2.\n" and "a/b" in shell("tracedesk threads ls").stdout
    assert re.search(r"First\? +One\.\n.*Second\? +Two\.", shell("tracedesk threads show a/b").stdout)


def test_describing_a_dataset_keeps_its_metadata(shell, key):
    shell("tracedesk datasets put sums")
    key.put("/datasets/sums", {"metadata": {"owner": "qa"}}, expect=200)
    shell("tracedesk datasets put sums --description Sums")
    assert key.get("/datasets/sums").items() >= {"description": "Sums", "metadata": {"owner": "qa"}}.items()


def test_cases_are_pushed_from_json_lines(shell, key, tmp_path):
    (tmp_path / "cases.jsonl").write_bytes('{"input": "a"}\r\n\r\n{"input": "é"}\r\n'.encode("utf-8-sig"))
    shell(f"tracedesk datasets push sums --file {tmp_path}/cases.jsonl")
    assert [case["input"] for case in key.get("/datasets/sums/items")["items"]] == ["a", "é"]


def test_a_dataset_is_pushed_and_run(shell, key):
    shell("""echo '[{"input": "2+2", "expected_output": "four"}]' | tracedesk datasets push sums --file -""")
    [case] = json.loads(shell("tracedesk datasets items sums --json").stdout)["items"]
    run = shell("tracedesk runs start sums first").stdout.strip()
    [trace_id] = key.send(spans.chat("2+2", "five", {"tracedesk.run_id": run, "tracedesk.item_id": case["id"]}))
    key.post("/scores", {"trace_id": trace_id, "name": "close", "value": 0.25})
    assert re.search(r"close +no +1 +0\.25", shell(f"tracedesk runs finish {run}").stdout)
    assert re.search(r"2\+2 +four +1 +five", shell(f"tracedesk runs items {run}").stdout)
    assert "finished" in shell("tracedesk runs ls sums").stdout
    assert "version 2" in shell(f"tracedesk datasets remove sums {case['id']}").stdout
    shell("tracedesk datasets rm sums --confirm sums")
    assert shell("tracedesk datasets ls").stderr == "No datasets.\n"


def test_a_pass_fail_queue_from_a_stored_filter_to_its_reports(shell, key):
    [trace] = key.send(spans.chat(id="1" * 16))
    key.send(spans.generation(trace, "1" * 16, (1_000_000, 0)), spans.chat())
    printed = shell("""set -e
        tracedesk queues put triage --form pass_fail --filter model=small-model --dataset golden
        tracedesk queues populate triage
        ITEM=$(tracedesk queues next triage --annotator ada --json | jq -r .item.id)
        tracedesk queues annotate triage $ITEM --annotator ada --score 0 --correction Monday --append-to-dataset golden
        tracedesk queues archive triage
        tracedesk reports cost human_review
        tracedesk prices set small-model --input 2.5 --output 10
        tracedesk reports cost human_review
        tracedesk reports trend human_review""").stdout
    for words in (
        "1 matched. Added 1",
        "triage (archived)",
        "0          unknown",
        "2.5        yes",
        "2026-09-08T09:00:00Z",
    ):
        assert words in printed, printed
    assert key.get("/datasets/golden")["item_count"] == 1


def test_the_weekly_loop_in_the_docs_runs_as_written(shell, team, key, tmp_path):
    traces = key.send(*(spans.chat(answer="Sorry, no." if n % 4 == 0 else "Here you are.") for n in range(20)))
    loop = (Path(__file__).parents[2] / "docs/trust.md").read_text().partition("## The weekly loop")[2]
    script, commands = re.findall(r"```\w+\n(.*?)```", loop, re.S)
    (tmp_path / "judge.py").write_text(script)
    shell("python judge.py && python judge.py")
    assert len(key.get("/scores")["scores"]) == 20
    while item := team.owner.get("/queues/weekly/next")["item"]:
        answer = {"name": "helpful", "value": traces.index(item["trace_id"]) % 2}
        team.owner.post(f"/queues/weekly/items/{item['id']}/submit", {"scores": [answer]})
    printed = shell(
        f"set -e\n{commands}tracedesk reports agreement weekly\ntracedesk queues export weekly -o r.csv"
    ).stdout
    assert "the judge says 75%; corrected, 50% ± 0.0" in printed and "true_negative_rate  0.5 (" in printed
    assert (tmp_path / "r.csv").read_text().count("\n") == 21
