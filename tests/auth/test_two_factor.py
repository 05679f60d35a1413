import time

import pytest

from tests.support.callers import PASSWORD, browser_like, signed_in, turn_on_two_factor
from tests.support.racing import at_once


def attempt(team, code=None, password=PASSWORD):
    body = {"email": team.owner.email, "password": password, "code": code}
    reply = browser_like(team.url).request("POST", "/auth/login", body)
    assert ("Set-Cookie" in reply.headers) == (reply.status_code == 200)
    return reply.json().get("code", "signed in")


@pytest.fixture
def factor(team):
    return turn_on_two_factor(team.owner)


def test_it_is_on_only_once_a_right_code_comes_back_and_other_sessions_end(team, other_team):
    elsewhere = signed_in(team.url, team.owner.email)
    offer = team.owner.post("/auth/two-factor/offer", {"password": PASSWORD})
    team.owner.put("/auth/two-factor", {"enrolment": offer["enrolment"], "code": "abcdef"}, expect=400)
    other_team.owner.put("/auth/two-factor", {"enrolment": offer["enrolment"], "code": "abcdef"}, expect=400)
    assert attempt(team) == "signed in"
    totp, _ = turn_on_two_factor(team.owner)
    elsewhere.get("/auth/me", expect=401)
    assert attempt(team) == "CODE_REQUIRED" and team.owner.get("/auth/me")["two_factor"] is True
    assert totp.secret not in str(team.sql("SELECT a::text FROM accounts a WHERE id = %s", team.owner.id))


def test_a_code_works_once_and_never_without_the_password(team, factor):
    code = factor[0].at(time.time() + 30)
    assert attempt(team, code, password="wrong") == "UNAUTHENTICATED"
    assert attempt(team, factor[0].at(time.time() + 300)) == "CODE_REQUIRED"
    assert sorted(at_once(4, lambda _: attempt(team, f"{code[:3]} {code[3:]}"))) == ["CODE_REQUIRED"] * 3 + [
        "signed in"
    ]


def test_a_recovery_code_works_once_and_renewing_ends_the_rest(team, factor):
    first, second, third, *_ = factor[1]
    assert (attempt(team, first.upper()), attempt(team, first)) == ("signed in", "CODE_REQUIRED")
    renewed = team.owner.post("/auth/two-factor/recovery-codes", {"password": PASSWORD, "code": second})
    assert (attempt(team, third), attempt(team, renewed["recovery_codes"][0])) == ("CODE_REQUIRED", "signed in")


def test_guessing_codes_is_throttled(team, factor):
    assert [attempt(team, f"wrong {n}") for n in range(11)] == ["CODE_REQUIRED"] * 10 + ["TOO_MANY_ATTEMPTS"]


def test_an_invitation_is_no_way_round_the_code(team, other_team, factor):
    acceptance = {"token": other_team.invitation(team.owner.email, "viewer"), "password": PASSWORD}
    assert browser_like(team.url).post("/auth/accept", acceptance, expect=401)["code"] == "CODE_REQUIRED"
    browser_like(team.url).post("/auth/accept", acceptance | {"code": factor[1][0]})


def test_turning_it_off_needs_both_factors(team, factor):
    team.owner.call("DELETE", "/auth/two-factor", {"password": PASSWORD}, expect=403)
    team.owner.call("DELETE", "/auth/two-factor", {"password": PASSWORD, "code": factor[1][0]})
    assert attempt(team) == "signed in"


def test_an_organisation_that_requires_it_shuts_out_only_itself_until_it_is_on(team, other_team, key):
    person = other_team.owner
    person.post("/auth/accept", {"token": team.invitation(person.email, "editor")})
    team.owner.patch(f"/orgs/{team.org_id}", {"require_two_factor": True}, expect=409)
    turn_on_two_factor(team.owner)
    team.owner.patch(f"/orgs/{team.org_id}", {"require_two_factor": True})

    assert person.get(f"{team.project}/keys", expect=403)["code"] == "TWO_FACTOR_REQUIRED"
    assert "requires two-factor" in person.http.get(f"{team.pages}/traces", follow_redirects=True).text
    person.get(f"{other_team.project}/keys")
    key.get("/traces")
    turn_on_two_factor(person)
    person.get(f"{team.project}/keys")
