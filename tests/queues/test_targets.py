import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE

ITEMS = f"{QUEUE}/items"
CASE = "1" * 32
SHAPES = {
    "trace": {"trace_id": "a" * 32},
    "thread": {"session_id": "chat/1"},
    "experiment_item": {"run_id": "b" * 32, "item_id": CASE},
}


def turn(text, session="chat/1", **options):
    return spans.chat(text, f"Re: {text}", {"session.id": session}, **options)


@pytest.fixture
def threads(key):
    key.put("/score-configs/resolved", {"data_type": "boolean", "scope": "thread"})
    key.put(QUEUE, {"score_configs": ["resolved"], "target_type": "thread", "dataset": "golden"})


@pytest.fixture
def run(team):
    team.declare_queue(target_type="experiment_item")
    return team.start_run({"input": "How long?", "expected_output": "30 days"}, {"input": "Where?"})


@pytest.mark.parametrize("target_type", SHAPES)
def test_a_queue_takes_its_own_kind_once_and_refuses_the_others_by_name(key, target_type):
    key.put(QUEUE, {"form": "pass_fail", "target_type": target_type})
    for other in SHAPES.keys() - {target_type}:
        assert other in key.post(ITEMS, [SHAPES[target_type], SHAPES[other]], expect=400)["error"]
    assert key.get(QUEUE)["counts"]["pending"] == 0
    assert [key.post(ITEMS, SHAPES[target_type])["added"] for _ in "12"] == [1, 0]
    assert key.get(ITEMS)["items"][0].items() >= SHAPES[target_type].items()
    for fixed in ({"target_type": "thread" if target_type == "trace" else "trace"}, {"form": "scores"}):
        key.patch(QUEUE, fixed, expect=409)


def test_a_thread_shows_every_turn_and_marks_those_that_came_after_it_was_queued(team, key, threads):
    key.send(*(turn(f"Turn {n}", second=n) for n in range(105)))
    [item] = key.post(ITEMS, SHAPES["thread"])["ids"]
    key.send(turn("Later", second=500), turn("Elsewhere", "chat/2"))
    first = key.get(f"{ITEMS}/{item}/content")["thread"]
    turns = first["traces"] + key.get(f"{ITEMS}/{item}/content", cursor=first["next_cursor"])["thread"]["traces"]
    assert len(turns) == 106 and [one["input"] for one in turns if one.get("after_queued")] == ["Later"]


def test_a_threads_scores_go_on_the_thread_and_its_correction_follows_its_transcript(key, threads):
    _, last = key.send(turn("Hi"), turn("Refund?", second=1))
    [item] = key.post(ITEMS, SHAPES["thread"])["ids"]
    review = {"scores": [{"name": "resolved", "value": False}], "correction": "Yes.", "append_to_dataset": "golden"}
    key.post(f"{ITEMS}/{item}/submit", {"annotator": "ada", **review})
    assert key.get("/scores", session_id="chat/1")["scores"][0]["value"] == 0
    [case] = key.get("/datasets/golden/items")["items"]
    assert [message["content"] for message in case["input"]] == ["Hi", "Re: Hi", "Refund?"]
    assert (case["expected_output"], case["source_trace_id"]) == ("Yes.", last)


def test_a_reviewer_reads_the_traces_and_images_of_their_thread_and_no_other(team, key, threads):
    own, other = key.send(spans.showing(spans.PICTURE_URL, attributes={"session.id": "chat/1"}), turn("No", "chat/2"))
    [item] = key.post(ITEMS, SHAPES["thread"])["ids"]
    reviewer = team.member("reviewer", queues=["weekly-review"])
    reviewer.get(f"{QUEUE}/next")
    assert reviewer.request("GET", f"{ITEMS}/{item}/media/{spans.PICTURE_ID}").content == spans.PICTURE
    panel = f"{team.pages}{ITEMS}/{item}/traces/"
    assert [reviewer.http.get(panel + id).status_code for id in (own, other)] == [200, 404]


def test_a_filter_fills_a_thread_queue_with_each_matching_thread_once(key, threads):
    key.send(turn("a", "old"), turn("b", "new", second=5), turn("c", "new", second=6), spans.chat(second=9))
    assert key.post(f"{ITEMS}/from-traces") == {"matched": 2, "added": 2, "existing": 0, "capped": False}
    assert [item["session_id"] for item in key.get(ITEMS)["items"]] == ["new", "old"]


def test_an_experiment_item_shows_its_case_as_the_run_had_it_and_scores_the_trace_that_answered(key, run):
    _, retry = key.send(spans.answering(run, CASE, "Oops"), spans.answering(run, CASE, "Thirty days.", second=5))
    key.post("/datasets/cases/items", {"id": CASE, "input": "Reworded since"})
    [item] = key.post(ITEMS, {"run_id": run, "item_id": CASE})["ids"]
    content = key.get(f"{ITEMS}/{item}/content")
    shown = content["case"]["input"], content["case"]["expected_output"], content["trace"]["output"]
    assert shown == ("How long?", "30 days", "Thirty days.")
    key.post(f"{ITEMS}/{item}/submit", {"annotator": "ada", "scores": ANSWERS})
    assert {score["trace_id"] for score in key.get("/scores")["scores"]} == {retry}


def test_an_item_queued_before_its_answer_waits_for_it_and_then_keeps_it(team, key, run):
    [item] = key.post(ITEMS, {"run_id": run, "item_id": CASE})["ids"]
    review = {"annotator": "ada", "scores": ANSWERS}
    assert key.post(f"{ITEMS}/{item}/submit", review, expect=409)["code"] == "NO_ANSWER"
    [shown] = key.send(spans.answering(run, CASE))
    assert key.get(f"{QUEUE}/next", annotator="ada")["item"]["trace_id"] == shown
    key.send(spans.answering(run, CASE, second=9))
    assert key.post(f"{ITEMS}/{item}/submit", review)["trace_id"] == shown
    assert team.owner.delete(f"/traces/{shown}", confirm=shown)["deleted"]["annotation_items"] == 1


def test_a_filter_fills_an_experiment_queue_with_each_answered_case_once(key, run):
    key.send(*(spans.answering(run, case) for case in (CASE, CASE, "2" * 32, "no id")), spans.chat())
    assert key.post(f"{ITEMS}/from-traces")["added"] == 2


def test_a_threads_correction_is_of_the_last_turn_that_its_reviewer_was_shown(key, threads):
    first, second = key.send(turn("Hi"), turn("Refund?", second=1))
    [item] = key.post(ITEMS, SHAPES["thread"])["ids"]
    key.get(f"{QUEUE}/next", annotator="ada")
    key.send(turn("Unseen", second=2))
    review = {
        "annotator": "ada",
        "scores": [{"name": "resolved", "value": 0}],
        "correction": "x",
        "append_to_dataset": "golden",
    }
    key.post(f"{ITEMS}/{item}/submit", review | {"corrects": "f" * 32}, expect=400)
    for named, source in [({}, second), ({"corrects": first}, first)]:
        key.post(f"{ITEMS}/{item}/submit", review | named)
        assert [case["source_trace_id"] for case in key.get("/datasets/golden/items")["items"]] == [source]
        key.post(f"{ITEMS}/{item}/undo", {"annotator": "ada"})
        assert key.get("/datasets/golden/items")["items"] == []
