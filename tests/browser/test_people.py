import pyotp
from playwright.sync_api import expect

from tests.support.callers import PASSWORD, Caller, Team, new_email


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fill(page, label, text):
    page.get_by_label(label).locator("visible=true").first.fill(text)


def sign_in(page, email, password=PASSWORD):
    fill(page, "Email", email)
    fill(page, "Password", password)
    click(page, "Sign in")


def test_an_owner_sets_up_a_provider_and_a_newcomer_returns_to_the_page_they_asked_for(browse, hosted_team, provider):
    team, client = hosted_team, provider.register(hosted_team)
    page = browse(team.owner, f"{team.pages}/settings/sign-on")
    for label, name in [("Issuer", "issuer"), ("Client id", "client_id"), ("Client secret", "client_secret")]:
        fill(page, label, client[name])
    page.get_by_label("Role for first-time users").select_option("viewer")
    click(page, "Save provider")
    expect(page.get_by_text("People sign in at")).to_be_visible()

    page = browse(Caller(team.url), f"{team.pages}/traces?status=error")
    expect(page.get_by_role("heading", name="Sign in to Support")).to_be_visible()
    click(page, "Continue with single sign-on")
    fill(page, "Who", f"pat {new_email()}")
    click(page, "Go")
    expect(page.get_by_text("No trace matches")).to_be_visible()
    assert page.url == f"{team.url}{team.pages}/traces?status=error"


def test_a_member_of_an_organisation_that_requires_its_provider_connects_on_the_way_in(browse, hosted_team, provider):
    team, editor = hosted_team, hosted_team.member("editor")
    provider.set_up(team, required=True)
    page = browse(editor, f"{team.pages}/queues")
    expect(page.get_by_text(f"to your account, {editor.email}")).to_be_visible()
    click(page, "Continue with single sign-on")
    fill(page, "Who", "ed other@example.com")
    click(page, "Go")
    expect(page.get_by_text("No queues yet")).to_be_visible()


def test_two_factor_is_turned_on_and_then_asked_for(browse, team):
    page = browse(team.owner, "/account")
    click(page, "Turn on two-factor")
    fill(page, "Current password", PASSWORD)
    click(page, "Continue")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    fill(page, "The code that it shows", pyotp.TOTP(page.get_by_label("Secret", exact=True).inner_text()).now())
    click(page, "Turn on")
    codes = page.locator("#enrolled pre")
    expect(codes).to_be_visible()
    recovery_code = codes.inner_text().splitlines()[9]

    page = browse(Caller(team.url), f"{team.pages}/queues")
    sign_in(page, team.owner.email)
    page.get_by_label("Code").fill(recovery_code)
    click(page, "Sign in")
    expect(page.get_by_text("No queues yet")).to_be_visible()


def test_a_stranger_signs_up_and_later_resets_their_password(browse, hosted_team, mailbox):
    email, page = new_email(), browse(Caller(hosted_team.url), "/sign-in")
    page.get_by_role("link", name="Create an account").click()
    page.wait_for_url("**/sign-up")
    fill(page, "Email", email)
    click(page, "Send the link")
    page.goto(mailbox.link(email))
    fill(page, "Password", PASSWORD)
    click(page, "Create account")
    expect(page.get_by_text("No traces yet")).to_be_visible()

    page.goto("/forgot")
    fill(page, "Email", email)
    click(page, "Send the link")
    page.goto(mailbox.link(email))
    fill(page, "Password", "another password")
    page.keyboard.press("Enter")
    page.wait_for_url("**/sign-in")
    sign_in(page, email, "another password")
    expect(page.get_by_text("No traces yet")).to_be_visible()


def test_upgrade_to_pro_files_a_request_that_the_operator_approves_in_the_console(browse, server, sql):
    team = Team(server.url, sql, plan="free")
    page = browse(team.owner, f"{team.pages}/queues")
    click(page, "Upgrade to Pro")
    expect(page.get_by_text("waiting for the operator")).to_be_visible()

    operator = team.stranger()
    sql("UPDATE accounts SET is_operator = true WHERE id = %s", operator.id)
    console = browse(operator, "/admin?requesting=true")
    row = console.get_by_role("row").filter(has=console.locator(f"a[href$='{team.org_id}']"))
    row.get_by_role("button", name="Approve").click()
    expect(row).to_have_count(0)
    page.reload()
    expect(page.get_by_role("button", name="New queue")).to_be_visible()

    console.goto(f"/admin/orgs/{team.org_id}")
    click(console, "Suspend")
    click(console, "Confirm")
    click(console, "Resume")
    expect(console.get_by_role("button", name="Suspend")).to_be_visible()
    console.get_by_role("link", name=team.owner.email).click()
    console.wait_for_url("**/admin/accounts?*")
    click(console, "Recovery link")
    click(console, "Make the link")
    expect(console.get_by_label("Recovery link")).to_contain_text("/reset#token=")


def test_an_auditor_is_invited_to_the_whole_organisation_until_a_date(browse, team):
    page = browse(team.owner, f"{team.pages}/settings/members")
    click(page, "Invite")
    fill(page, "Email", new_email())
    page.get_by_role("dialog").get_by_role("combobox", name="Role").select_option("auditor")
    page.get_by_role("dialog").get_by_role("combobox", name="Of").select_option(label="The whole organisation")
    fill(page, "Until", "2099-06-01T12:00")
    click(page, "Make the link")
    page.get_by_role("link", name="Done").click()
    [invitation] = team.owner.get(f"/orgs/{team.org_id}/invitations")["invitations"]
    assert "project_id" not in invitation and invitation["until"] == "2099-06-01T10:00:00Z"
    click(page, "Withdraw")
    expect(page.get_by_text("Open invitations")).to_have_count(0)
