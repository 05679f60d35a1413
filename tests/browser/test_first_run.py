import os
import subprocess

from playwright.sync_api import expect

from tests.support.callers import PASSWORD, Caller, new_email, with_key


def test_a_person_sets_up_signs_in_and_finishes_three_items(browse, serve, empty_database):
    server = serve("--demo", **empty_database)
    page = browse(Caller(server.url), server.setup_link)
    page.get_by_label("Your name").fill("Ada")
    page.get_by_label("Email").fill("ada@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_label("Key")).to_contain_text("td-sk-")
    assert with_key(server.url, page.get_by_label("Key").inner_text().split("KEY=")[1]).get("/traces") == {"traces": []}
    page.get_by_role("link", name="Try the sample queue").click()
    expect(page.get_by_text("are all invented")).to_be_visible()
    queues = page.url

    page.locator("summary", has_text="Ada").click()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")
    page.goto(queues)
    page.get_by_label("Email").fill("ada@example.com")
    page.get_by_label("Password").fill("not the password")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("password is wrong")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Start annotating").click()
    for words in ("cracked lens", "opened the helmet", "170 cm tall"):
        expect(page.locator(".turn.user", has_text=words)).to_be_visible()
        page.keyboard.press("1")
        page.keyboard.press("Enter")
    expect(page.get_by_text("3 of 12 finished")).to_be_visible()
    page.get_by_role("link", name="sample-review").click()
    expect(page.get_by_role("row").filter(has_text="completed").filter(has_text="Ada")).to_have_count(3)


def test_an_invited_reviewer_joins_and_reads_the_steps_of_their_item(browse, team, items):
    page = browse(team.owner, f"{team.pages}/settings")
    page.get_by_role("button", name="Invite").click()
    page.get_by_label("Email").fill(new_email())
    page.get_by_role("dialog").get_by_role("combobox", name="Role").select_option("reviewer")
    page.get_by_label("weekly-review").check()
    page.get_by_role("button", name="Make the link").click()
    expect(page.get_by_label("Invitation link")).to_contain_text("#token=")

    page = browse(Caller(team.url), page.get_by_label("Invitation link").inner_text())
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Join").click()
    page.get_by_role("link", name="Start annotating").click()
    page.locator(".steps summary").click()
    expect(page.locator(".step-panel")).to_contain_text("Question 1")
    expect(page.get_by_role("link", name="Traces")).to_have_count(0)


def test_an_owner_goes_from_an_empty_project_to_a_first_verdict(browse, team):
    page = browse(team.owner, f"{team.pages}/traces")
    page.get_by_role("button", name="Make a key and fill it in").click()
    snippet = page.locator("#with-key").get_by_label("A first trace with curl")
    expect(snippet).to_contain_text("Bearer td-sk-")
    expect(page.locator("#arrival")).to_contain_text("No traces yet")
    subprocess.run(["sh", "-c", snippet.inner_text()], check=True, env={"PATH": os.environ["PATH"]})
    expect(page.locator("#arrival")).to_contain_text("has arrived")

    page.get_by_role("link", name="Create a queue").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_placeholder("weekly-review").fill("first")
    expect(dialog).to_contain_text("1 trace")
    dialog.locator("#with-sample").click()
    page.get_by_role("link", name="Start annotating").click()
    expect(page.locator(".turn.user")).to_contain_text("Where is my parcel?")
    page.keyboard.type("1\n")
    expect(page.get_by_text("All done")).to_be_visible()
    [score] = team.key.get("/scores")["scores"]
    assert (score["name"], score["verdict"]) == ("human_review", "pass")
