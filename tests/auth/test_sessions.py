import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.callers import PASSWORD, Caller, browser_like, new_email, signed_in
from tests.support.racing import at_once


def login_status(url, email, password="wrong", headers=None):
    return Caller(url, headers).request("POST", "/auth/login", {"email": email, "password": password}).status_code


def test_sessions_are_listed_and_signed_out_one_by_one_or_all_together(team, other_team):
    second, third = (signed_in(team.url, team.owner.email) for _ in range(2))
    sessions = team.owner.get("/auth/sessions")["sessions"]
    assert [(one["current"], one.get("ip")) for one in sessions] == [(False, "127.0.0.1")] * 2 + [(True, None)]
    other_team.owner.delete(f"/auth/sessions/{sessions[0]['id']}", expect=404)
    team.owner.delete(f"/auth/sessions/{sessions[0]['id']}")
    third.get("/auth/me", expect=401)
    second.delete("/auth/sessions")
    team.owner.get("/auth/me", expect=401)
    second.get("/auth/me")


def test_a_session_ends_when_idle_and_use_keeps_it_alive(team):
    def leave_idle(hours):
        sql = "UPDATE sessions SET last_seen_at = last_seen_at - make_interval(hours => %s) WHERE account_id = %s"
        team.sql(sql, hours, team.owner.id)

    for _ in range(2):
        leave_idle(71)
        team.owner.get("/auth/me")
    leave_idle(73)
    team.owner.get("/auth/me", expect=401)


def test_signing_in_replaces_the_browsers_session_with_a_new_token(team):
    planted = dict(team.owner.http.cookies)
    team.owner.post("/auth/login", {"email": team.owner.email, "password": PASSWORD})
    assert dict(team.owner.http.cookies) != planted
    Caller(team.url, {"Cookie": f"tracedesk_session={planted['tracedesk_session']}"}).get("/auth/me", expect=401)


def test_a_change_of_password_needs_the_old_one_and_ends_other_sessions(team):
    elsewhere = signed_in(team.url, team.owner.email)
    team.owner.put("/auth/password", {"password": "wrong", "new_password": "a new password"}, expect=403)
    team.owner.put("/auth/password", {"password": PASSWORD, "new_password": "a new password"})
    elsewhere.get("/auth/me", expect=401)
    team.owner.get("/auth/me")
    assert [login_status(team.url, team.owner.email, tried) for tried in (PASSWORD, "a new password")] == [401, 200]


def test_deleting_ones_own_account_needs_its_address_and_password(team):
    person = team.member("viewer")
    assert person.delete("/auth/me")["confirm"] == person.email
    person.call("DELETE", "/auth/me", {"password": "wrong"}, confirm=person.email, expect=403)
    person.call("DELETE", "/auth/me", {"password": PASSWORD}, confirm=person.email)
    assert login_status(team.url, person.email, PASSWORD) == 401 and len(team.audit("account.deleted")) == 1
    team.owner.call("DELETE", "/auth/me", {"password": PASSWORD}, confirm=team.owner.email, expect=409)


def test_a_person_can_leave_an_organisation_unless_it_would_have_no_owner(team):
    person = team.member("viewer")
    person.delete(f"/auth/me/orgs/{team.org_id}")
    assert person.get("/auth/me")["projects"] == []
    person.delete(f"/auth/me/orgs/{team.org_id}", expect=404)
    team.owner.delete(f"/auth/me/orgs/{team.org_id}", expect=409)


@pytest.mark.parametrize("has_account", [True, False])
def test_guesses_are_throttled_across_servers_even_in_parallel(team, hosted, has_account):
    email = team.owner.email if has_account else new_email()
    spoofed = [{"X-Forwarded-For": f"203.0.113.{n}"} for n in range(16)]
    statuses = at_once(16, lambda n: login_status([team.url, hosted.url][n % 2], email, headers=spoofed[n]))
    assert sorted(statuses) == [401] * 10 + [429] * 6
    reply = Caller(team.url).request("POST", "/auth/login", {"email": email, "password": PASSWORD})
    assert reply.status_code == 429 and 0 < int(reply.headers["Retry-After"]) <= 900
    team.sql("UPDATE attempts SET resets_at = now()")
    assert login_status(team.url, email, PASSWORD) == (200 if has_account else 401)


def test_every_route_that_takes_a_password_shares_the_throttle(team, other_team):
    token, wrong = other_team.invitation(team.owner.email, "viewer"), {"password": "wrong"}
    guesses = [
        lambda: browser_like(team.url).request("POST", "/auth/accept", wrong | {"token": token}),
        lambda: team.owner.request("PUT", "/auth/password", wrong | {"new_password": "long enough"}),
        lambda: team.owner.request("POST", "/auth/two-factor/offer", wrong),
        lambda: team.owner.request("DELETE", "/auth/two-factor", wrong),
        lambda: team.owner.request("DELETE", "/auth/me", wrong, params={"confirm": team.owner.email}),
    ]
    assert {guess().status_code for guess in guesses * 2} == {401, 403}
    assert {guess().status_code for guess in guesses} == {429}


def test_right_passwords_are_not_counted(team):
    assert {login_status(team.url, team.owner.email, PASSWORD) for _ in range(12)} == {200}


def test_other_requests_are_answered_while_more_sign_ins_wait_than_there_are_connections(team, key):
    with ThreadPoolExecutor(20) as threads:
        sign_ins = [threads.submit(login_status, team.url, new_email()) for _ in range(20)]
        while team.sql("SELECT coalesce(max(count), 0) FROM attempts") != [(20,)]:
            time.sleep(0.01)
        key.get("/traces")
        assert sum(not sign_in.done() for sign_in in sign_ins) > 12


def test_behind_a_trusted_proxy_cookies_are_secure_and_each_client_is_throttled_apart(team, serve, server_settings):
    public = "https://desk.example.com"
    server = serve(**server_settings, url=public, trusted_proxies="127.0.0.1")
    local = server.wait_for(r"listening at (\S+)\.")
    guesser, holder = ({"X-Forwarded-For": ip, "Origin": public} for ip in ("203.0.113.7", "198.51.100.9"))
    assert [login_status(local, team.owner.email, headers=guesser) for _ in range(11)][-1] == 429
    reply = Caller(local, holder).request("POST", "/auth/login", {"email": team.owner.email, "password": PASSWORD})
    assert "Secure" in reply.headers["Set-Cookie"] and "max-age" in reply.headers["Strict-Transport-Security"]
    assert reply.headers["X-Frame-Options"] == "DENY" and team.audit("account.signed_in")[-1]["ip"] == "198.51.100.9"
