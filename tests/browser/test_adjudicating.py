from playwright.sync_api import expect

from tests.support.callers import QUEUE


def test_two_reviewers_differ_an_editor_decides_and_the_judge_is_calibrated(browse, team, key):
    key.put("/score-configs/ok", {"data_type": "boolean"})
    key.put(
        "/score-configs/topics", {"data_type": "categorical", "categories": ["billing", "delivery"], "multiple": True}
    )
    key.put(
        QUEUE, {"score_configs": ["topics", "ok"], "optional": ["topics"], "reviewers_per_item": 2, "adjudicate": True}
    )
    key.put("/queues/second-look", {"form": "pass_fail"})
    [item] = team.queue_items(1)
    key.post("/scores", {"trace_id": item["trace_id"], "name": "ok", "value": 1})
    for name, keys, screen in [
        ("Ada", "1201\n", "Waiting for other reviewers"),
        ("Bo", "02\n", "Waiting for a decision"),
    ]:
        page = browse(team.member("reviewer", name, queues=["weekly-review"]))
        page.get_by_role("link", name="Review 1").click()
        page.locator("#verdict").wait_for()
        page.keyboard.type(keys)
        expect(page.locator("#desk")).to_contain_text(screen)

    page = browse(team.owner)
    page.get_by_role("link", name="Decide 1").click()
    page.get_by_role("link", name="Decide").click()
    expect(page.locator(".reviews tr")).to_contain_text(["Ada", "billing, delivery", "differs"])
    expect(page.locator(".question")).to_have_count(1)
    page.keyboard.type("2\n")
    expect(page.locator("#toast")).to_contain_text("No dispute is left")

    page.get_by_role("link", name="weekly-review").click()
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("main")).to_contain_text("chosen by hand")
    page.get_by_text("1 item on which they differ").click()
    expect(page.locator(".plain-list")).to_contain_text("Bo: no")
    page.goto(f"{team.pages}/insights/calibration?name=ok")
    expect(page.get_by_role("row", name="People: fail").locator("td")).to_have_text(["1", "0"])
    page.get_by_role("button", name="Queue them").click()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#toast")).to_contain_text("Added 1")
