"""Against a real OpenID Connect provider."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.callers import PASSWORD, QUEUE, Team, browser_like, new_email, signed_in, token_of


@pytest.fixture
def team(hosted_team):
    return hosted_team


@pytest.fixture
def arrive(team, provider):
    """A fresh browser comes back from the provider. Returns it, having checked the status."""

    def through_provider(subject, email, expect=303, person=None, to=team, **start):
        person = person or browser_like(team.url)
        before = person.http.cookies.get("tracedesk_session")
        reply = provider.sign_in(person, to, subject, email, **start)
        assert reply.status_code == expect, reply.text
        assert (person.http.cookies.get("tracedesk_session") != before) == (expect == 303)
        person.http.headers["X-Tracedesk-Project"] = to.project_id
        return person

    return through_provider


def roles(person):
    return [project["role"] for project in person.get("/auth/me")["projects"]]


def test_a_first_time_user_gets_the_default_role_and_returns_to_their_page(team, provider):
    team.owner.post(f"/orgs/{team.org_id}/projects", {"name": "Not by default"})
    provider.set_up(team, default_role="viewer", default_projects=[team.project_id])
    person, email = browser_like(team.url), new_email()
    asked = parse_qs(urlsplit(person.post("/auth/sso", {"org_id": team.org_id})["url"]).query)
    assert asked["code_challenge_method"] == ["S256"] and asked["nonce"] and asked["state"]
    reply = provider.sign_in(person, team, "pat", email, next=f"{team.pages}/queues")
    assert reply.headers["Location"] == f"{team.pages}/queues"
    me = person.get("/auth/me")
    assert (me["email"], me["name"], me["email_confirmed"], roles(person)) == (email, "Pat Provided", False, ["viewer"])


def test_people_are_known_by_subject_not_by_address(team, provider, arrive):
    provider.set_up(team, default_role="viewer")
    email = new_email()
    first = arrive("pat", email).get("/auth/me")
    assert arrive("pat", new_email()).get("/auth/me") == first
    arrive("impostor", email, expect=409)


def test_a_provider_cannot_take_over_an_account_by_asserting_its_address(team, other_team, provider, arrive):
    provider.set_up(team, default_role="editor")
    for victim in (other_team.owner, team.member("viewer")):
        arrive("attacker", victim.email, expect=409)
        arrive("attacker", victim.email, expect=409, token=team.invitation(victim.email, "editor"))
        arrive("attacker", victim.email, expect=409, person=signed_in(team.url, victim.email))
    assert roles(other_team.owner) == ["owner"]


def test_without_a_default_role_only_an_invitation_lets_someone_in(team, provider, arrive):
    provider.set_up(team)
    team.declare_queue()
    email = new_email()
    token = team.invitation(email, "reviewer", queues=["weekly-review"])
    arrive("pat", email, expect=403)
    assert arrive("pat", email, token=token).get(QUEUE)["name"] == "weekly-review"


def test_an_address_that_the_provider_has_not_verified_makes_no_account(team, provider, arrive):
    provider.set_up(team, default_role="viewer")
    arrive("unverified-pat", new_email(), expect=403)


def test_a_removed_member_does_not_regain_the_default_role(team, provider, arrive):
    provider.set_up(team, default_role="viewer")
    email = new_email()
    person = arrive("pat", email)
    team.owner.delete(f"{team.project}/members/{person.get('/auth/me')['id']}")
    arrive("pat", email, expect=403)
    person.delete("/auth/me", confirm=email)
    arrive("pat", new_email(), expect=403)
    arrive("pat-again", email, expect=403)

    by_password = team.member("editor")
    team.owner.delete(f"{team.project}/members/{by_password.id}")
    arrive("sam", by_password.email, expect=403, person=by_password, connect=True)


def test_a_providers_session_reaches_its_own_organisation_only(team, other_team, sql, provider, arrive):
    provider.set_up(team)
    victim = signed_in(team.url, other_team.owner.email)
    sql("UPDATE accounts SET is_operator = true WHERE id = %s", victim.id)
    victim.post("/auth/accept", {"token": team.invitation(victim.email, "viewer")})
    arrive("linked", victim.email, person=victim, connect=True)
    impostor = arrive("linked", "whatever@example.com")

    assert roles(impostor) == ["viewer"] and other_team.org_id not in str(impostor.get("/auth/me"))
    impostor.get("/traces")
    impostor.get(f"{other_team.project}/keys", expect=404)
    impostor.get(f"/orgs/{other_team.org_id}/usage", expect=404)
    impostor.get("/admin/orgs", expect=403)
    impostor.put("/auth/password", {"password": PASSWORD, "new_password": "taken over"}, expect=403)
    impostor.patch("/auth/me", {"name": "Defaced"}, expect=403)
    impostor.delete("/auth/me", confirm=victim.email, expect=403)
    impostor.delete(f"/auth/me/orgs/{other_team.org_id}", expect=403)
    impostor.post("/auth/accept", {"token": Team(team.url, sql).invitation(victim.email, "owner")}, expect=401)
    impostor.post("/auth/accept", {"token": team.invitation(victim.email, "editor")})
    impostor.get(f"{other_team.project}/keys", expect=404)
    assert {session["method"] for session in impostor.get("/auth/sessions")["sessions"]} == {"provider"}
    impostor.delete("/auth/sessions")
    other_team.owner.get("/auth/me")


def test_taking_an_account_back_cuts_it_from_the_provider(team, provider, arrive, mailbox):
    provider.set_up(team, default_role="viewer")
    email = new_email()
    squatter = arrive("squatter", email)
    squatter.put("/auth/password", {"new_password": "set by the provider"}, expect=403)
    browser_like(team.url).post("/auth/forgot", {"email": email})
    browser_like(team.url).post("/auth/reset", {"token": mailbox.token(email), "password": PASSWORD})
    squatter.get("/auth/me", expect=401)
    arrive("squatter", email, expect=409)
    assert roles(arrive("holder", email, person=signed_in(team.url, email), connect=True)) == ["viewer"]


def test_when_it_is_required_only_owners_and_keys_get_in_without_it(team, provider, arrive):
    editor = team.member("editor")
    provider.set_up(team, required=True)
    assert editor.get("/traces", expect=403)["code"] == "SSO_REQUIRED"
    assert editor.http.get(f"{team.pages}/traces").headers["Location"].startswith(f"{team.pages}/sign-in?next=")
    team.owner.get("/traces")
    team.key.get("/traces")
    arrive("ed", editor.email, person=editor, connect=True).get("/traces")


def test_a_callback_works_once_and_only_in_the_browser_and_organisation_that_began_it(team, sql, provider):
    second = Team(team.url, sql)
    for organisation in (team, second):
        provider.set_up(organisation, default_role="viewer")
    person, bystander = browser_like(team.url), browser_like(team.url)
    callback = provider.callback_for(person, team, "pat", new_email())
    remembered = dict(person.http.cookies)
    assert bystander.http.get(callback).status_code == 400
    bystander.post("/auth/sso", {"org_id": team.org_id})
    assert bystander.http.get(callback).status_code == 400
    assert person.http.get(callback.replace(team.org_id, second.org_id)).status_code == 400
    assert person.http.get(callback).status_code == 303
    replayer = browser_like(team.url)
    replayer.http.cookies.update(remembered)
    assert replayer.http.get(callback).status_code == 400


def test_it_never_returns_to_another_site(team, provider):
    provider.set_up(team)
    browser_like(team.url).post("/auth/sso", {"org_id": team.org_id, "next": "//elsewhere.example"}, expect=400)


def test_a_disabled_account_stays_out(team, provider, arrive):
    provider.set_up(team, default_role="viewer")
    team.operator.patch(f"/admin/accounts/{arrive('pat', new_email()).get('/auth/me')['id']}", {"disabled": True})
    arrive("pat", "", expect=403)


def test_the_secret_is_never_shown_logged_or_stored_in_clear(team, provider):
    settings = provider.register(team)
    path = f"/orgs/{team.org_id}/sso"
    team.owner.put(path, settings)
    kept = team.owner.put(path, settings | {"client_secret": None, "default_role": "viewer"})
    seen = [kept, team.owner.get(path), team.audit(), team.sql("SELECT * FROM providers")]
    assert settings["client_secret"] not in str(seen) + team.owner.http.get(f"{team.pages}/settings/sign-on").text
    assert provider.sign_in(browser_like(team.url), team, "pat", new_email()).status_code == 303


def test_a_wrong_issuer_or_secret_is_a_clear_refusal(team, provider):
    settings = provider.register(team)
    refusal = team.owner.put(f"/orgs/{team.org_id}/sso", settings | {"issuer": f"{provider.issuer}/nope"}, expect=400)
    assert "answered 404" in refusal["error"]
    team.owner.put(f"/orgs/{team.org_id}/sso", settings | {"client_secret": "wrong", "default_role": "viewer"})
    assert "client authentication failed" in provider.sign_in(browser_like(team.url), team, "pat", new_email()).text


def test_setting_it_up_needs_team_but_a_downgrade_locks_nobody_out(team, provider, arrive):
    provider.set_up(team, default_role="viewer")
    email = new_email()
    arrive("pat", email)
    team.set_plan("pro")
    refusal = team.owner.put(f"/orgs/{team.org_id}/sso", provider.register(team), expect=403)
    assert (refusal["code"], refusal["required_plan"]) == ("PLAN_REQUIRED", "team")
    person = arrive("pat", email)
    team.owner.delete(f"/orgs/{team.org_id}/sso")
    person.get("/auth/me", expect=401)


def test_an_invitation_to_another_organisation_cannot_be_redeemed_through_this_provider(team, other_team, provider):
    provider.set_up(team)
    link = other_team.owner.post(f"{other_team.project}/invitations", {"email": new_email(), "role": "owner"})
    start = {"org_id": team.org_id, "token": token_of(link["invite_url"])}
    browser_like(team.url).post("/auth/sso", start, expect=400)


def test_the_default_role_does_not_widen_an_open_invitation(team, provider, arrive):
    provider.set_up(team, default_role="viewer")
    email = new_email()
    token = team.invitation(email, "reviewer")
    arrive("pat", email, expect=403)
    assert roles(arrive("pat", email, token=token)) == ["reviewer"]
