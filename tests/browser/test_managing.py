from playwright.sync_api import expect

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE


def test_a_config_and_a_queue_are_made_without_leaving_the_pages(browse, team, key):
    page = browse(team.owner, f"{team.pages}/score-configs")
    page.get_by_role("button", name="New score config").click()
    page.get_by_label("Name", exact=True).fill("tone")
    page.get_by_role("textbox", name="Categories").fill("warm\n curt \n")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="tone")).to_contain_text("curt")

    for attempt in ("first", "same name again"):
        page.get_by_role("link", name="Queues").click()
        page.get_by_role("button", name="New queue").click()
        page.get_by_role("textbox", name="Name").fill("weekly-review")
        page.get_by_label("Description").fill(attempt)
        page.get_by_role("checkbox", name="tone").check()
        page.get_by_role("button", name="Create").click()
        expect(page.get_by_text("No items here" if attempt == "first" else "already in use")).to_be_visible()
    assert key.get(QUEUE).items() >= {"description": "first", "score_configs": ["tone"]}.items()
    assert key.get("/score-configs/tone")["categories"] == ["warm", "curt"]


def test_add_to_queue_on_a_step_and_on_the_trace(browse, team, key, queue):
    [trace_id] = key.send(spans.chat(id="1" * 16))
    page = browse(team.owner, f"{team.pages}/traces/{trace_id}#step-{'1' * 16}")
    for place in (".step-panel", "header.heading"):
        page.locator(place).get_by_role("button", name="Add to queue").click()
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("status")).to_contain_text("Added 1")
    assert [item.get("observation_id") for item in key.get(f"{QUEUE}/items")["items"]] == ["1" * 16, None]


def test_add_to_queue_beside_the_filter_bar_queues_what_the_filters_match(browse, team, key, queue):
    _, wanted, *_ = key.send(
        spans.chat("a & b", error="boom"), spans.chat("a & b", second=60, error="boom"),
        spans.chat("a & b", second=60), spans.chat("other", second=60, error="boom"),
    )  # fmt: skip
    page = browse(team.owner, f"{team.pages}/traces")
    page.get_by_role("searchbox").fill("a & b")
    page.get_by_label("Status").select_option("error")
    page.get_by_role("button", name="More filters").click()
    page.get_by_label("From").fill("2026-09-08T11:01")  # in Oslo, two hours ahead
    page.get_by_role("button", name="Filter", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody time")).to_contain_text("11:01")
    page.get_by_role("button", name="Add to queue…").click()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Added 1 of the 1")
    assert [item["trace_id"] for item in key.get(f"{QUEUE}/items")["items"]] == [wanted]


def test_the_queue_page_shows_who_did_what_and_mutes_who_is_gone(browse, team, key, items):
    leaver = team.member("viewer", "Lee")
    leaver.post(f"{QUEUE}/items/{items[0]['id']}/submit", {"scores": ANSWERS})
    key.post(f"{QUEUE}/items/{items[1]['id']}/skip", {"annotator": "ada", "reason": "off topic"})
    team.owner.delete(f"{team.project}/members/{leaver.id}")
    page = browse(team.owner, team.pages + QUEUE)
    expect(page.locator(".gone")).to_have_text("Lee (removed)")
    page.get_by_role("link", name="Skipped 1").click()
    expect(page.locator("tbody tr")).to_contain_text(["off topic"])
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_role("link", name="Pending 2")).to_be_visible()

    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 queue items")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("No queues yet")).to_be_visible()


def test_a_readers_score_on_the_trace_page_says_web(browse, team, item):
    page = browse(team.member("viewer"), f"{team.pages}/traces/{item['trace_id']}")
    expect(page.get_by_role("button", name="Add to queue")).to_have_count(0)
    page.get_by_role("button", name="Add score").click()
    page.get_by_role("combobox", name="Score").select_option("tone")
    page.get_by_role("radio", name="warm").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#scores .source")).to_have_text(["web"])


def test_one_dialog_makes_a_queue_its_questions_in_order_and_a_sample_of_what_matches(browse, team, key):
    team.declare_configs()
    key.send(spans.chat(attributes={"metadata": '{"plan": "pro"}'}), spans.chat())
    page = browse(team.owner, f"{team.pages}/queues#new")
    expect(page.locator("#match-count")).to_have_text("2 traces match")
    page.get_by_text("More filters").click()
    page.get_by_label("Metadata").fill("plan = pro")
    expect(page.locator("#match-count")).to_have_text("1 trace matches")
    for name in ("accuracy", "tone"):
        page.get_by_role("checkbox", name=name, exact=True).check()
    page.get_by_role("button", name="Ask tone earlier").click()
    page.get_by_role("button", name="Add a new question").click()
    page.keyboard.type("Is it ok?")
    page.get_by_label("New question's wording").fill("Is it ok?")
    page.locator(".new-question").get_by_label("Optional").check()
    page.get_by_placeholder("weekly-review").press_sequentially("weekly-review\n")
    expect(page.get_by_text("cannot name a score")).to_be_in_viewport()
    page.get_by_label("New question's name").fill("ok")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Added 1")
    wanted = {"score_configs": ["tone", "accuracy", "ok"], "optional": ["ok"], "mode": "independent"}
    assert key.get(QUEUE).items() >= wanted.items() and key.get("/score-configs/ok")["description"] == "Is it ok?"
