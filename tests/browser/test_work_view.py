import pytest
from playwright.sync_api import expect

from tests.support import spans
from tests.support.callers import QUEUE


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.fixture
def triage(team, key):
    key.put(QUEUE, {"form": "pass_fail", "instructions": "Be **fair**."})
    return team.queue_items(3)


@pytest.fixture
def work(browse, team):
    return lambda person=None: browse(person or team.owner, f"{team.pages}{QUEUE}/work")


def test_create_with_a_time_range_then_populate_then_work_the_queue(browse, team, key):
    key.send(spans.chat("Too early", second=-3600), spans.chat("In range"))
    page = browse(team.owner, f"{team.pages}/queues")
    button(page, "New queue").click()
    page.get_by_role("textbox", name="Name").fill("Week 1")
    page.get_by_label("From", exact=True).fill("2026-09-08T10:30")
    page.get_by_label("To", exact=True).fill("2026-09-08T11:30")
    expect(page.locator("#match-count")).to_have_text("1 trace matches")
    button(page, "Create").click()
    expect(page.get_by_text("No items here")).to_be_visible()
    page.get_by_role("link", name="Queues").click()
    button(page, "Populate").click()
    expect(page.locator("#toast")).to_contain_text("Added 1")
    page.get_by_role("link", name="Work queue →").click()
    page.get_by_role("button", name="In range").click()
    expect(page.locator(".lens")).to_have_text("Response (final output)")


def test_submit_is_disabled_until_the_form_is_valid(work, key, triage):
    page = work()
    page.get_by_role("button", name="Question 2").click()
    submit = button(page, "Submit annotation")
    expect(page.locator(".questions strong")).to_have_text("fair")
    page.get_by_label("Label").fill("needs_fix")
    expect(submit).to_be_disabled()
    expect(button(page, "Skip")).to_be_enabled()
    for score, is_valid in [("0", True), ("1.5", False), ("", False)]:
        page.get_by_label("Score").fill(score)
        expect(submit).to_be_enabled(enabled=is_valid)
    button(page, "Fail").click()
    page.get_by_label("Score").fill("0.9")
    page.get_by_label("Notes").fill("too curt")
    submit.click()
    expect(button(page, "Annotated 1")).to_be_visible()
    [score] = key.get("/scores", trace_id=triage[1]["trace_id"])["scores"]
    assert (score["value"], score["verdict"], score["comment"]) == (0.9, "fail", "too curt")


def test_opening_a_pending_row_claims_it_and_decided_items_can_be_revisited(work, key, triage):
    key.post(f"{QUEUE}/items/{triage[0]['id']}/annotate", {"annotator": "ada", "verdict": "pass", "notes": "fine"})
    page = work()
    expect(page.locator("#rail .tabs button")).to_have_text(["Pending 2", "Annotated 1", "Skipped 0"])
    assert key.get(QUEUE)["reserved"] == 0
    page.get_by_role("button", name="Question 3").click()
    expect(page.locator("#rail")).to_contain_text("Held by Olive Owner")
    button(page, "Annotated 1").click()
    page.get_by_role("button", name="Question 1").click()
    expect(page.locator(".reviews")).to_contain_text("fine")
    button(page, "Reopen").click()
    expect(button(page, "Submit annotation")).to_be_visible()
    expect(button(page, "Pending 3")).to_be_visible()


def test_reopening_ones_own_review_puts_its_answers_back_in_the_form(browse, team, triage):
    team.owner.post(f"{QUEUE}/items/{triage[0]['id']}/annotate", {"score": 0, "label": "odd", "notes": "why"})
    page = browse(team.owner, f"{team.pages}{QUEUE}/work?item={triage[0]['id']}")
    button(page, "Reopen").click()
    for field, value in [("Score", "0"), ("Label", "odd"), ("Notes", "why")]:
        expect(page.get_by_label(field)).to_have_value(value)
    expect(page.get_by_role("link", name="Open trace")).to_have_count(0)


def test_an_item_that_someone_else_holds_says_so(work, key, triage):
    key.get(f"{QUEUE}/next", annotator="ada")
    page = work()
    page.get_by_role("button", name="Question 1").click()
    expect(page.locator(".questions")).to_contain_text("held by ada")


def test_all_of_250_finished_items_are_reachable_and_reopening_keeps_the_place(work, team, key):
    key.put(QUEUE, {"form": "pass_fail"})
    for item in team.queue_items(250):
        key.post(f"{QUEUE}/items/{item['id']}/annotate", {"annotator": "ada", "verdict": "pass"})
    page = work()
    button(page, "Annotated 250").click()
    for first in (51, 101, 151, 201):
        button(page, "More").click()
        expect(page.locator("#rail li").first).to_contain_text(f"Question {first}")
    page.get_by_role("button", name="Question 240").click()
    button(page, "Reopen").click()
    expect(button(page, "Annotated 249")).to_be_visible()
    expect(page.get_by_role("button", name="Question 241")).to_be_in_viewport()


def test_a_reviewers_counts_are_those_of_their_rows(work, team, triage):
    page = work(team.member("reviewer", queues=["weekly-review"]))
    button(page, "Take the next item").click()
    expect(button(page, "Pending 1")).to_be_visible()
    expect(page.locator("#rail li")).to_have_count(1)


def test_a_step_has_its_badge_and_the_retrieved_context_with_its_chunk_count(work, key):
    root = spans.chat(id="1" * 16)
    trace = root["traceId"]
    key.send(
        root,
        spans.retrieval(trace, "1" * 16, "Ships Monday", "Free returns"),
        spans.generation(trace, "1" * 16, id="2" * 16),
    )
    key.put(QUEUE, {"form": "pass_fail"})
    key.post(f"{QUEUE}/items", [{"trace_id": trace, "observation_id": "2" * 16}, {"trace_id": trace}])
    page = work()
    for row, badge in enumerate(["Step (one call)", "Response (final output)"]):
        page.locator("#rail li button").nth(row).click()
        expect(page.locator(".lens")).to_have_text(badge)
        expect(page.get_by_text("Retrieved context, 2 chunks").first).to_be_visible()
        expect(page.get_by_text("Free returns").first).to_be_visible()


def test_a_thread_shows_every_turn_and_marks_the_late_one(browse, team, key):
    key.put(QUEUE, {"form": "pass_fail", "target_type": "thread"})
    key.send(*(spans.chat(f"Turn {n}", attributes={"session.id": "s"}, second=n) for n in range(101)))
    page = browse(team.owner, f"{team.pages}/sessions/s")
    button(page, "Add to queue").click()
    button(page, "Add").click()
    expect(page.locator("#toast")).to_contain_text("Added 1")
    key.send(spans.chat("Afterwards", attributes={"session.id": "s"}, second=200))
    page.goto(f"{team.pages}{QUEUE}/desk")
    expect(page.locator(".turn.user")).to_have_count(102)
    expect(page.locator(".after-queued")).to_contain_text(["Afterwards"])


def test_an_experiment_item_is_side_by_side_and_its_correction_reaches_the_dataset(browse, team, key):
    key.put(QUEUE, {"form": "pass_fail", "target_type": "experiment_item", "dataset": "golden"})
    run = team.start_run({"input": "How long?", "expected_output": "30 days"})
    key.send(spans.answering(run, "1" * 32, "A week"))
    key.post(f"{QUEUE}/items/from-traces")
    page = browse(team.owner, f"{team.pages}{QUEUE}/desk")
    columns = page.locator(".compared > section")
    expect(columns).to_contain_text(["How long?", "30 days", "A week"])
    assert len({column.bounding_box()["y"] for column in columns.all()}) == 1
    page.keyboard.press("2")
    page.get_by_text("Correct the output").click()
    page.get_by_label("Corrected output").fill("A month")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#desk")).to_contain_text("All done")
    assert key.get("/datasets/golden/items")["items"][0]["expected_output"] == "A month"


def test_queues_of_the_other_families_are_worked_at_the_desk(browse, team, key):
    team.declare_configs()
    key.post("/v1/annotation-queues", {"name": "-pinned", "target_type": "trace", "evaluators": ["tone"]})
    key.post(f"/v1/projects/{team.project_id}/annotation-queues", {"name": "Week 1 / <b>triage</b>"})
    key.put("/score-configs/tone", {"data_type": "text"})
    for queue in key.get("/queues")["queues"]:
        team.queue_items(1, f"/queues/{queue['id']}")
        page = browse(team.owner, f"{team.pages}/queues")
        page.get_by_role("link", name=queue["name"]).click()
        button(page, "Edit").click()
        button(page, "Save").click()
        expect(page.get_by_role("dialog")).to_be_hidden()
        page.get_by_role("link", name="Start annotating").click()
        page.locator("#verdict").wait_for()
        page.keyboard.type("1\n")
        expect(page.locator("#desk")).to_contain_text("All done")
        assert key.get(f"/queues/{queue['id']}")["updated_at"] == queue["updated_at"]
    assert {score["string_value"] for score in key.get("/scores")["scores"]} == {"warm", "pass"}


def test_the_history_of_a_config_shows_what_each_version_changed(browse, team, key):
    team.declare_configs()
    key.put("/score-configs/tone", {"data_type": "categorical", "categories": ["kind", "curt"]})
    page = browse(team.owner, f"{team.pages}/score-configs")
    page.get_by_role("link", name="tone").click()
    expect(page.get_by_role("heading", level=2)).to_contain_text(["Version 2", "Version 1"])
    expect(page.locator(".was")).to_contain_text("warm")


def test_entering_a_price_puts_a_model_on_the_cost_chart(browse, team, key):
    [trace] = key.send(spans.generation(spans.trace_id(), None, (1_000_000, 0)))
    team.owner.post("/scores", {"trace_id": trace, "name": "accuracy", "value": 1})
    page = browse(team.owner, f"{team.pages}/insights/cost")
    expect(page.get_by_role("row", name="small-model")).to_contain_text("unknown")
    page.get_by_role("link", name="Enter your models' prices").click()
    button(page, "Set its price").click()
    page.get_by_label("Input ($)", exact=True).fill("2")
    page.get_by_label("Output ($)").fill("8")
    button(page, "Save").click()
    expect(page.get_by_role("row", name="small-model")).to_contain_text("$8.00")
    page.get_by_role("link", name="Cost and quality").click()
    expect(page.get_by_role("row", name="small-model")).to_contain_text("frontier")
    expect(page.locator(".chart .human .label")).to_have_text("small-model")
