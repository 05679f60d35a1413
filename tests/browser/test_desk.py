import pytest
from playwright.sync_api import expect

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE


@pytest.fixture
def desk(browse, team):
    def open_desk(path=QUEUE):
        page = browse(team.owner, f"{team.pages}{path}/desk")
        page.locator("#verdict, #desk section.empty").first.wait_for()
        return page

    return open_desk


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def shows(page, words):
    expect(page.locator("#desk")).to_contain_text(words)


def answer(page):
    page.get_by_role("spinbutton", name="accuracy").fill("0.5")
    page.get_by_role("radio", name="curt").check()


def human_scores(key):
    return {score["name"]: score for score in key.get("/scores", human_annotated="true")["scores"]}


def test_the_trace_is_on_the_left_and_the_form_on_the_right_prefilled_by_the_judge(desk, team, key, item):
    key.post("/scores", ANSWERS[0] | {"trace_id": item["trace_id"]})
    page = desk()
    trace, form = page.locator(".subject").bounding_box(), page.locator("#verdict").bounding_box()
    assert trace["x"] + trace["width"] <= form["x"]
    expect(page.get_by_role("spinbutton", name="accuracy")).to_have_value("0.9")
    expect(button(page, "Complete & next")).to_be_disabled()
    page.get_by_role("radio", name="warm").check()
    button(page, "Complete & next").click()
    shows(page, "Question 2")
    assert human_scores(key)["accuracy"]["value"] == 0.9 and len(key.get("/scores")["scores"]) == 3

    page.goto(f"{team.pages}/traces/{item['trace_id']}")
    expect(page.locator("#scores .source")).to_have_text(["annotation", "annotation", "api"])


def test_two_choices_are_digit_digit_enter(desk, key, item):
    key.put("/score-configs/safe", {"data_type": "boolean"})
    key.put(QUEUE, {"score_configs": ["tone", "safe"]})
    page = desk()
    page.keyboard.type("32\n")
    shows(page, "Question 2")
    assert (human_scores(key)["tone"]["string_value"], human_scores(key)["safe"]["value"]) == ("curt", 0)


def test_keys_never_fire_while_typing_and_a_comment_is_saved_from_inside_its_field(desk, key, item):
    page = desk()
    answer(page)
    page.get_by_text("Comment", exact=True).first.click()
    page.get_by_label("Comment on accuracy").press_sequentially("less 1\nso")
    page.keyboard.press("Control+Enter")
    shows(page, "Question 2")
    assert human_scores(key)["accuracy"]["comment"] == "less 1\nso"


def test_skip_takes_a_reason_and_later_moves_on_and_releases(desk, key, items):
    page = desk()
    button(page, "Skip").click()
    page.get_by_label("Reason").fill("not a support conversation")
    page.keyboard.press("Enter")
    shows(page, "Question 2")
    button(page, "Later").click()
    shows(page, "Question 3")
    skipped, put_off, _ = key.get(f"{QUEUE}/items")["items"]
    assert skipped["skip_reason"] == "not a support conversation"
    assert put_off["status"] == "pending" and "claimed_by" not in put_off


def test_a_reload_keeps_the_item_and_the_draft(desk, items):
    page = desk()
    answer(page)
    page.reload()
    shows(page, "Question 1")
    expect(page.get_by_role("radio", name="curt")).to_be_checked()
    expect(button(page, "Complete & next")).to_be_enabled()


def test_a_failed_save_says_so_and_can_be_retried(desk, items):
    page = desk()
    answer(page)
    page.route("**/submit", lambda route: route.abort(), times=1)
    button(page, "Complete & next").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    button(page, "Complete & next").click()
    shows(page, "Question 2")


def test_a_claim_that_lapses_with_the_form_open_still_saves(desk, team, key, item):
    page = desk()
    answer(page)
    team.let_claims_lapse()
    button(page, "Complete & next").click()
    shows(page, "Question 2")
    assert key.get(f"{QUEUE}/items/{item['id']}")["completed_by"] == "Olive Owner"


def test_losing_a_race_says_to_whom_and_keeps_the_scores(desk, key, item):
    page = desk()
    answer(page)
    key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    button(page, "Complete & next").click()
    expect(page.get_by_role("status")).to_contain_text("already completed by ada")
    assert len(human_scores(key)) == 2


def test_a_rubric_that_changes_under_an_open_form_stores_the_version_shown(desk, key, item):
    page = desk()
    answer(page)
    key.put("/score-configs/tone", {"data_type": "categorical", "categories": ["kind", "blunt"]})
    button(page, "Complete & next").click()
    shows(page, "Question 2")
    assert (human_scores(key)["tone"]["string_value"], human_scores(key)["tone"]["config_version"]) == ("curt", 1)


def test_held_by_others_a_failed_fetch_and_finished_are_three_screens(desk, team, key, queue):
    [item] = team.queue_items(1)
    key.get(f"{QUEUE}/next", annotator="ada")
    page = desk()
    shows(page, "held by others")
    key.post(f"{QUEUE}/items/{item['id']}/skip", {"annotator": "ada"})
    page.route("**/desk/next", lambda route: route.abort(), times=1)
    button(page, "Check again").click()
    shows(page, "could not be fetched")
    button(page, "Try again").click()
    shows(page, "All done")


def test_an_item_whose_trace_has_not_arrived_offers_skip_and_later(desk, key, queue):
    key.post(f"{QUEUE}/items", {"trace_id": spans.trace_id()})
    page = desk()
    shows(page, "Trace not found")
    expect(button(page, "Later")).to_be_enabled()
    page.keyboard.type("s\n")
    shows(page, "All done")


def test_a_step_is_shown_by_itself_and_one_not_in_the_trace_gets_a_note(desk, key, queue):
    [trace_id] = key.send(spans.chat("The whole run", id="1" * 16))
    key.send(spans.generation(trace_id, "1" * 16, attributes={"gen_ai.input.messages": "One call"}, id="2" * 16))
    key.post(f"{QUEUE}/items", [{"trace_id": trace_id, "observation_id": digit * 16} for digit in "29"])
    page = desk()
    expect(page.locator(".turn.user:visible")).to_contain_text("One call")
    page.keyboard.type("s\n")
    shows(page, "not in this trace")
    expect(page.locator(".turn.user:visible")).to_contain_text("The whole run")
    answer(page)
    button(page, "Complete & next").click()
    shows(page, "All done")
    assert human_scores(key)["tone"]["observation_id"] == "9" * 16


def test_a_deleted_config_is_a_free_typed_score_with_a_note(desk, key, item):
    key.delete("/score-configs/tone")
    page = desk()
    shows(page, "config has been deleted")
    page.get_by_role("spinbutton", name="accuracy").fill("1")
    page.get_by_role("textbox", name="tone", exact=True).fill("brisk")
    page.keyboard.press("Enter")
    shows(page, "Question 2")
    assert human_scores(key)["tone"]["string_value"] == "brisk"


def test_in_a_second_queue_over_a_scored_trace_complete_is_enabled_at_once(desk, team, key, item):
    key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    team.declare_queue("/queues/second")
    key.post("/queues/second/items", {"trace_id": item["trace_id"]})
    expect(button(desk("/queues/second"), "Complete & next")).to_be_enabled()


def test_a_trace_deleted_from_the_desk_takes_its_item_and_the_desk_moves_on(desk, key, items):
    page = desk()
    button(page, "Delete trace").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 queue item")
    button(page, "Confirm").click()
    shows(page, "Question 2")
    assert key.get(QUEUE)["counts"]["pending"] == 2


def test_hostile_content_is_inert_and_still_readable(desk, key, queue):
    markup = '<script>document.title = "owned"</script><a href="/x">link</a><thinking>plan</thinking>'
    remote = "![pixel](http://127.0.0.1:9/pixel.png)"
    [trace_id] = key.send(spans.chat('{"id": 107505301260286111}', f"{markup}\n\n{remote}", name=markup))
    key.post(f"{QUEUE}/items", {"trace_id": trace_id})
    page = desk()
    expect(page.locator(".turn.assistant")).to_contain_text(markup)
    expect(page.locator(".turn.user")).to_contain_text("107505301260286111")
    expect(page.locator("#desk").locator("script, thinking, img, a[href='/x']")).to_have_count(0)


def test_a_double_click_completes_one_item_not_two(desk, team, key, items):
    for item in items:
        team.score_fully(item)
    page = desk()
    button(page, "Complete & next").click()
    shows(page, "Question 2")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("l")
    shows(page, "Question 3")
    assert key.get(QUEUE)["counts"]["completed"] == 1


def test_answers_for_an_item_that_was_removed_stay_on_screen_and_say_so(desk, key, item):
    page = desk()
    answer(page)
    key.delete(f"{QUEUE}/items/{item['id']}")
    button(page, "Complete & next").click()
    expect(page.get_by_role("alert")).to_contain_text("were not saved")
    expect(page.get_by_role("radio", name="curt")).to_be_checked()
    button(page, "Later").click()
    shows(page, "Question 2")


def test_new_questions_appear_with_the_draft_kept_and_the_note_reaches_the_queue_page(desk, key, item):
    page = desk()
    answer(page)
    page.get_by_text("Note on this item").click()
    page.get_by_label("Note on this item").fill("ask legal")
    key.put(QUEUE, {"score_configs": ["tone"]})
    button(page, "Complete & next").click()
    expect(page.get_by_role("alert")).to_contain_text("questions have changed")
    button(page, "Complete & next").click()
    shows(page, "Question 2")
    page.get_by_role("link", name="weekly-review").click()
    expect(page.get_by_text("Note: ask legal")).to_be_visible()


def test_what_markdown_or_the_chat_shape_would_hide_can_still_be_read(desk, key, queue):
    asked = '{"messages": [{"role": "user", "content": "Hi"}], "customer": "gold tier"}'
    [trace_id] = key.send(spans.chat(asked, '{"role": "assistant", "content": "9. __init__", "refund": 1234}'))
    key.post(f"{QUEUE}/items", {"trace_id": trace_id})
    page = desk()
    page.get_by_text("As written").click()
    for words in ("gold tier", "9. __init__", "1234"):
        expect(page.get_by_text(words)).to_be_visible()
