"""A reviewer's day at the desk: without a mouse, on a phone, through interruptions and awkward content."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_desk import answer, button, human_scores, shows
from tests.support import spans
from tests.support.callers import PASSWORD, QUEUE

ARABIC = "أين طلبي رقم ABC-123 من Amazon؟"
BEGINS_ON_THE_RIGHT = """({ firstChild: text }, spans) => spans.map((ends) => {
  const [first, last] = ends.map((place) => {
    const range = new Range(), at = (place + text.length) % text.length;
    range.setStart(text, at), range.setEnd(text, at + 1);
    return range.getBoundingClientRect().x;
  });
  return first > last;
})"""


@pytest.fixture
def reviewer(team, queue):
    return team.member("reviewer", "Rae", queues=["weekly-review"])


@pytest.fixture
def desk(browse, team, reviewer):
    def open_desk(**options):
        page = browse(reviewer, f"{team.pages}{QUEUE}/desk", **options)
        page.locator("#verdict").wait_for()
        return page

    return open_desk


def enqueue(key, *sent):
    key.post(f"{QUEUE}/items", [{"trace_id": id} for id in key.send(*sent)])


def test_a_reviewer_does_the_whole_job_without_the_mouse(browse, key, reviewer, items):
    key.put("/score-configs/safe", {"data_type": "boolean"})
    key.put(QUEUE, {"score_configs": ["tone", "safe"]})
    page = browse(reviewer)
    for _ in range(12):
        page.keyboard.press("Tab")
        focused = page.locator(":focus")
        expect(focused).not_to_have_css("outline-style", "none")
        if focused.inner_text() == "Review 3":
            break
    page.keyboard.press("Enter")
    shows(page, "Question 1")

    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Undo your last answer")
    page.keyboard.press("Escape")
    page.keyboard.press("t")
    expect(page.locator(".step-panel")).to_contain_text("Question 1")
    page.keyboard.type("tr")
    expect(page.locator("#raw")).to_contain_text(items[0]["trace_id"])
    page.keyboard.type("r11\n")
    shows(page, "Question 2")

    page.keyboard.press("p")
    shows(page, "Question 1")
    page.keyboard.press("n")
    shows(page, "Question 2")
    page.keyboard.press("u")
    expect(page.get_by_role("radio", name="warm")).to_be_checked()
    assert key.get(QUEUE)["counts"]["completed"] == 0
    for keys, then in [("32\n", "Question 2"), ("l", "Question 3"), ("sspam\n", "Question 2"), ("21\n", "All done")]:
        page.keyboard.type(keys)
        shows(page, then)
    standing = (score for score in key.get("/scores", name="tone")["scores"] if not score.get("superseded"))
    tones = {score["trace_id"]: score["string_value"] for score in standing}
    assert tones == {items[0]["trace_id"]: "curt", items[1]["trace_id"]: "neutral"}


def test_the_desk_works_by_touch_on_a_phone(desk, items):
    page = desk(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.get_by_role("spinbutton", name="accuracy").fill("0.5")
    page.get_by_role("radio", name="curt").tap()
    button(page, "Complete & next").tap()
    expect(page.locator(".turn.user", has_text="Question 2")).to_be_in_viewport()


def test_a_draft_survives_an_expired_sign_in(desk, team, key, reviewer, items):
    page = desk()
    answer(page)
    team.sql("DELETE FROM sessions WHERE account_id = %s", reviewer.id)
    button(page, "Complete & next").click()
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Email").fill(reviewer.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    button(page, "Complete & next").click()
    shows(page, "Question 2")
    assert human_scores(key)["tone"]["string_value"] == "curt"


def test_activity_renews_the_claim_and_idleness_does_not(desk, key, item):
    page = desk()
    page.clock.install()
    until = key.get(f"{QUEUE}/items/{item['id']}")["claimed_until"]
    page.clock.fast_forward("03:00")
    assert key.get(f"{QUEUE}/items/{item['id']}")["claimed_until"] == until
    with page.expect_response("**/claim"):
        page.keyboard.press("j")
    assert key.get(f"{QUEUE}/items/{item['id']}")["claimed_until"] > until


def test_a_renamed_category_keeps_the_old_answers_apart(desk, browse, team, key, items):
    page = desk()
    answer(page)
    key.put("/score-configs/tone", {"data_type": "categorical", "categories": ["warm", "neutral", "brusque"]})
    button(page, "Complete & next").click()
    shows(page, "Question 2")
    page.keyboard.type("p")
    expect(page.locator(".reviews")).to_contain_text("curt")
    assert human_scores(key)["tone"]["config_version"] == 1
    page = browse(team.owner, f"{team.pages}/insights?name=tone")
    expect(page.get_by_role("main")).to_contain_text(re.compile(r"v1\b|ersion 1"))


def test_the_desk_moves_on_when_retention_takes_the_open_item(desk, team, key, items, run_jobs):
    page = desk()
    team.sql("UPDATE traces SET arrived_at = now() - interval '40 days' WHERE id = %s", items[0]["trace_id"])
    preview = team.owner.patch(team.project, {"retention_days": 30})
    assert preview["would_delete"]["annotation_items"] == 1
    team.owner.call("PATCH", team.project, {"retention_days": 30}, confirm=preview["confirm"])
    run_jobs(team, "retention")
    page.keyboard.type("l")
    shows(page, "Question 2")
    assert key.get(QUEUE)["counts"]["pending"] == 2


def test_a_two_megabyte_message_is_folded_and_stops_nothing(desk, key):
    enqueue(key, spans.chat("A long *story*. " * 130_000), spans.chat("Short", second=1))
    page = desk()
    expect(page.locator(".turn.assistant")).to_be_visible()
    assert page.locator(".turn.user").bounding_box()["height"] < 1500
    page.keyboard.type("s\n")
    shows(page, "Short")


def test_each_block_runs_in_its_own_direction(desk, key):
    enqueue(key, spans.chat(f"{ARABIC}\n\nSent from a phone!", "It has shipped."))
    page = desk()
    assert page.locator(".turn.user .text").evaluate(BEGINS_ON_THE_RIGHT, [[0, len(ARABIC) - 1], [-18, -1]]) == [
        True,
        False,
    ]
    page.get_by_text("Note on this item").click()
    page.keyboard.press("Tab")
    page.keyboard.insert_text(ARABIC)
    expect(page.get_by_role("textbox", name="Note on this item")).to_have_css("direction", "rtl")


def test_a_scale_of_one_to_five_takes_one_digit_or_a_decimal(desk, key, items):
    key.put("/score-configs/stars", {"data_type": "numeric", "direction": "higher", "min": 1, "max": 5})
    key.put(QUEUE, {"score_configs": ["stars", "accuracy", "tone"]})
    page = desk()
    page.keyboard.type("412\n")
    shows(page, "Question 2")
    page.keyboard.press("Escape")
    page.keyboard.type("3.5")
    expect(page.get_by_role("spinbutton", name="stars")).to_have_value("3.5")
    said = {name: score.get("string_value") or score["value"] for name, score in human_scores(key).items()}
    assert said == {"stars": 4, "accuracy": 1, "tone": "neutral"}


def test_enter_submits_a_verdict_wherever_the_focus_was_and_undo_outlasts_a_reload(desk, key, queue, team):
    key.put(QUEUE, {"form": "pass_fail"})
    team.queue_items(3)
    page = desk(viewport={"width": 700, "height": 400})
    page.keyboard.press("j")
    assert page.evaluate("scrollY") > 0
    for keys, then in [("t2\n", "Question 2"), ("l", "Question 3"), ("u", "Question 2")]:
        page.keyboard.type(keys)
        shows(page, then)
    assert key.get(QUEUE)["counts"]["completed"] == 1
    page.reload()
    shows(page, "Question 2")
    page.keyboard.press("u")
    expect(page.get_by_role("button", name="Fail")).to_have_attribute("aria-pressed", "true")
