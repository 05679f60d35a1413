from playwright.sync_api import expect

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_an_auditor_reads_follows_verifies_and_exports_the_log(browse, team, key, item):
    key.patch(QUEUE, {"reservation_minutes": 30, "instructions": "private"})
    team.owner.post(f"{QUEUE}/items/{item['id']}/submit", {"scores": ANSWERS})
    page = browse(team.member("auditor"))
    expect(page.get_by_role("row", name="updated the queue")).to_contain_text(
        "instructions changed reservation minutes: 10 → 30"
    )
    page.get_by_role("link", name="Queue's history").click()
    expect(page.locator("tbody p")).to_contain_text(
        ["completed the item weekly-review #1", "updated", "added items", "created"]
    )
    page.get_by_label("Action").select_option("annotation_queue")
    button(page, "Filter").click()
    expect(page.locator("tbody tr")).to_have_count(2)

    button(page, "Verify").click()
    expect(page.get_by_text("Intact.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export JSON Lines").click()
    assert '"checkpoint"' in download.value.path().read_text()
    team.sql("UPDATE audit_entries SET ip = NULL WHERE log_id = %s AND seq = 2", team.project_id)
    page.reload()
    button(page, "Verify").click()
    expect(page.get_by_text("altered. At seq 2")).to_be_visible()

    page.get_by_role("link", name="Access review").click()
    expect(page.get_by_role("row", name="script")).to_contain_text("read, write, ingest")


def test_an_owner_erases_sets_retention_and_deletes_with_the_counts_shown_first(browse, team, key):
    key.send(spans.chat(attributes={"user.id": "a/b"}), spans.chat(error="boom"), spans.chat())
    page = browse(team.owner, f"{team.pages}/traces?status=error")

    def confirm(opener, shown):
        button(page, opener).click()
        expect(page.get_by_role("dialog")).to_contain_text(shown)
        with page.expect_navigation():
            button(page, "Confirm").click()

    confirm("Delete these traces…", "1 trace")
    page.goto(f"{team.pages}/settings/project")
    page.get_by_label("User id").fill("a/b")
    confirm("Erase…", "1 trace")
    page.get_by_label("Days to keep").fill("30")
    confirm("Set retention", "Nothing would be deleted")
    assert key.get("/project")["retention_days"] == 30 and len(key.get("/traces")["traces"]) == 1
    confirm("Delete project…", "1 project")
    button(page, "Restore").click()
    expect(page.get_by_role("main").get_by_role("link", name="Support")).to_be_visible()

    button(page, "Delete organisation…").click()
    expect(button(page, "Confirm")).to_be_disabled()
    page.get_by_label("Type its name").fill("Acme")
    with page.expect_navigation():
        button(page, "Confirm").click()
    key.get("/traces", expect=401)
