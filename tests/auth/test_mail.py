"""Invitations, resets and sign-up, through a real SMTP server."""

import pytest

from tests.support.callers import PASSWORD, Caller, browser_like, new_email, signed_in, token_of, turn_on_two_factor

NEW_PASSWORD = "the holder's own"


@pytest.fixture
def team(hosted_team):
    return hosted_team


def join(team, token):
    person = browser_like(team.url)
    vars(person).update(person.post("/auth/accept", {"token": token, "password": PASSWORD}))
    return person


def reset_by_mail(team, mailbox, email):
    visitor = Caller(team.url)
    visitor.post("/auth/forgot", {"email": email.upper()}, expect=202)
    reset = {"token": mailbox.token(email), "password": NEW_PASSWORD}
    visitor.post("/auth/reset", reset)
    return reset


def test_the_mailed_link_confirms_the_address_and_spends_the_displayed_one(team, mailbox):
    email = new_email()
    displayed = team.invitation(email, "viewer")
    mailed = mailbox.token(email)
    assert mailed != displayed and join(team, mailed).email_confirmed is True
    browser_like(team.url).post("/auth/accept", {"token": displayed, "password": PASSWORD}, expect=400)


def test_a_matching_address_gives_no_membership(team, other_team):
    team.invitation(other_team.owner.email, "editor")
    assert len(signed_in(team.url, other_team.owner.email).get("/auth/me")["projects"]) == 1


def test_the_holder_takes_an_address_back_from_a_squatter_by_mail(team, other_team, mailbox):
    email = new_email()
    squatter = join(team, team.invitation(email, "viewer"))
    mailbox.take(email)
    assert squatter.email_confirmed is False
    Caller(team.url).post("/auth/forgot", {"email": email})
    token = mailbox.token(email)
    turn_on_two_factor(squatter)  # which must neither cancel the link nor keep the holder out

    Caller(team.url).post("/auth/reset", {"token": token, "password": NEW_PASSWORD})
    squatter.get("/auth/me", expect=401)
    squatter.post("/auth/login", {"email": email, "password": PASSWORD}, expect=401)
    me = signed_in(team.url, email, NEW_PASSWORD).get("/auth/me")
    assert (me["email_confirmed"], me["two_factor"]) == (True, False)


def test_mail_alone_does_not_get_past_a_confirmed_accounts_second_factor(team, mailbox):
    email = new_email()
    team.invitation(email, "viewer")
    person = join(team, mailbox.token(email))
    _, recovery_codes = turn_on_two_factor(person)
    spent = reset_by_mail(team, mailbox, email)
    person.get("/auth/me", expect=401)
    person.post("/auth/reset", spent, expect=400)
    assert person.post("/auth/login", {"email": email, "password": NEW_PASSWORD}, expect=401)["code"] == "CODE_REQUIRED"
    signed_in(team.url, email, NEW_PASSWORD, code=recovery_codes[0])


def test_a_confirmation_link_works_only_for_whoever_is_signed_in_to_that_account(team, mailbox):
    person = team.stranger()
    person.post("/auth/email/confirmation")
    confirmation = {"token": mailbox.token(person.email)}
    browser_like(team.url).post("/auth/email/confirm", confirmation, expect=401)
    team.owner.post("/auth/email/confirm", confirmation, expect=403)
    person.post("/auth/reset", confirmation | {"password": NEW_PASSWORD}, expect=400)
    person.post("/auth/email/confirm", confirmation)
    assert person.get("/auth/me")["email_confirmed"] is True


def test_a_reset_link_expires_and_ignores_the_callers_host_header(team, mailbox):
    person = team.stranger()
    Caller(team.url, {"Host": "elsewhere.example"}).post("/auth/forgot", {"email": person.email})
    link = mailbox.link(person.email)
    assert link.startswith(f"{team.url}/reset#token=")
    team.sql("UPDATE account_links SET expires_at = now() WHERE email = %s", person.email)
    person.post("/auth/reset", {"token": token_of(link), "password": NEW_PASSWORD}, expect=400)


def test_asking_for_a_reset_tells_nothing_and_is_throttled(team):
    def ask_six_times(email):
        return [Caller(team.url).request("POST", "/auth/forgot", {"email": email}).status_code for _ in range(6)]

    assert ask_six_times(team.stranger().email) == ask_six_times(new_email()) == [202] * 5 + [429]


def test_mail_that_the_server_defers_is_sent_again_and_is_not_readable_while_it_waits(team, mailbox):
    mailbox.take(team.owner.email)
    while team.sql("SELECT count(*) FROM outbox") != [(0,)]:
        pass
    mailbox.refusals_left, email = 1, new_email()
    team.owner.patch(f"/orgs/{team.org_id}", {"name": "Café Zürich"})
    team.invitation(email, "viewer")
    assert email not in str(team.sql("SELECT * FROM outbox"))
    assert "Café Zürich" in mailbox.take(email)["Subject"] and mailbox.refusals_left == 0


def test_without_smtp_the_answer_says_so_and_sign_up_is_closed(server):
    visitor = Caller(server.url)
    assert visitor.post("/auth/forgot", {"email": new_email()}, expect=409)["code"] == "NO_MAIL"
    assert visitor.post("/auth/signup", {"email": new_email()}, expect=403)["code"] == "SIGN_UP_CLOSED"


def test_open_sign_up_needs_the_mailed_link_and_starts_on_free(team, mailbox):
    email, person = new_email(), browser_like(team.url)
    person.post("/auth/signup", {"email": email}, expect=202)
    assert team.sql("SELECT id FROM accounts WHERE email = %s", email) == []
    form = {"token": mailbox.token(email), "password": PASSWORD, "organisation": "Mine"}
    me = person.post("/auth/signup/finish", form, expect=201)
    assert me["email_confirmed"] and [(o["name"], o["plan"], o["role"]) for o in me["organisations"]] == [
        ("Mine", "free", "owner")
    ]
    person.post("/auth/signup/finish", form, expect=400)
    assert person.post("/orgs", {"name": "Another"}, expect=201)["plan"] == "free"
    team.stranger().post("/orgs", {"name": "Unconfirmed"}, expect=403)


def test_signing_up_with_an_address_in_use_gets_the_same_answer_and_a_reset_link(team, mailbox):
    person = team.stranger()
    Caller(team.url).post("/auth/signup", {"email": person.email}, expect=202)
    assert "/reset#" in mailbox.link(person.email)


def test_organisations_that_came_with_a_taken_back_account_are_flagged_and_can_be_left(team, other_team, mailbox):
    email = team.owner.email
    mailbox.take(email)
    team.owner.post("/auth/accept", {"token": other_team.invitation(email, "viewer")})
    planted_key = team.key
    reset_by_mail(team, mailbox, email)
    holder = signed_in(team.url, email, NEW_PASSWORD)
    assert "came with this account" in holder.http.get(f"{team.pages}/traces").text
    holder.post(f"/auth/me/orgs/{other_team.org_id}/keep")
    holder.delete(f"/auth/me/orgs/{team.org_id}")
    assert [org.get("inherited") for org in holder.get("/auth/me")["organisations"]] == [None]
    assert planted_key.get("/traces", expect=403)["code"] == "ORG_SUSPENDED"
