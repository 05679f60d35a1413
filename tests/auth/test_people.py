import time

import pytest

from tests.support.callers import PASSWORD, browser_like, new_email
from tests.support.racing import at_once


def roles(person):
    return [(project["name"], project["role"]) for project in person.get("/auth/me")["projects"]]


def test_an_invitation_makes_an_account_that_can_sign_in_and_out(team):
    email, person = new_email(), browser_like(team.url)
    token = team.invitation(email.upper(), "editor")
    assert "at least 8" in person.post("/auth/accept", {"token": token, "password": "short"}, expect=400)["error"]
    me = person.post("/auth/accept", {"token": token, "password": PASSWORD, "name": "Edda"}, expect=200)
    assert (me["email"], me["name"], roles(person)) == (email, "Edda", [("Support", "editor")])
    assert team.sql("SELECT left(password_hash, 10) FROM accounts WHERE email = %s", email) == [("$argon2id$",)]

    stolen = dict(person.http.cookies)
    person.post("/auth/logout")
    person.http.cookies.update(stolen)
    person.get("/auth/me", expect=401)

    person = browser_like(team.url)
    reply = person.request("POST", "/auth/login", {"email": email.title(), "password": PASSWORD})
    assert "HttpOnly" in reply.headers["Set-Cookie"] and "SameSite=lax" in reply.headers["Set-Cookie"]
    assert person.get("/auth/me") == me


def test_a_wrong_email_and_a_wrong_password_get_one_answer(team):
    person = browser_like(team.url)
    wrong_password = person.post("/auth/login", {"email": team.owner.email, "password": "wrong"}, expect=401)
    assert wrong_password == person.post("/auth/login", {"email": new_email(), "password": "wrong"}, expect=401)


def test_another_site_cannot_sign_someone_in(team):
    body = {"email": team.owner.email, "password": PASSWORD}
    reply = browser_like(team.url).request("POST", "/auth/login", body, headers={"Origin": "http://elsewhere.example"})
    assert reply.status_code == 403


def test_a_link_works_once_even_in_a_race(team):
    acceptance = {"token": team.invitation(new_email(), "viewer"), "password": PASSWORD}
    statuses = at_once(4, lambda _: browser_like(team.url).request("POST", "/auth/accept", acceptance).status_code)
    assert statuses.count(200) == 1 and max(statuses) < 500
    browser_like(team.url).post("/auth/accept", acceptance, expect=400)


def test_a_link_and_a_session_expire(team):
    token = team.invitation(new_email(), "viewer")
    team.sql("UPDATE invitations SET expires_at = now() WHERE org_id = %s", team.org_id)
    team.sql("UPDATE sessions SET created_at = now() - interval '30 days' WHERE account_id = %s", team.owner.id)
    browser_like(team.url).post("/auth/accept", {"token": token, "password": PASSWORD}, expect=400)
    team.owner.get("/auth/me", expect=401)


def test_a_link_for_an_existing_account_needs_that_accounts_password(team, other_team):
    token = team.invitation(other_team.owner.email, "viewer")
    team.owner.post("/auth/accept", {"token": token}, expect=401)
    team.owner.post("/auth/accept", {"token": token, "password": "chosen by the inviter"}, expect=401)
    assert len(roles(other_team.owner)) == 1
    browser_like(team.url).post("/auth/accept", {"token": token, "password": PASSWORD})
    assert sorted(role for _, role in roles(other_team.owner)) == ["owner", "viewer"]


def test_a_change_of_role_and_a_removal_hold_from_the_next_request(team):
    person = team.member("editor")
    path = f"{team.project}/members/{person.id}"
    person.get(f"{team.project}/keys")
    person.put(path, {"role": "owner"}, expect=403)
    team.owner.put(path, {"role": "viewer"})
    person.get(f"{team.project}/keys", expect=403)
    team.owner.delete(path)
    person.get("/traces", expect=404)
    assert [member["id"] for member in team.owner.get(f"{team.project}/members")["members"]] == [team.owner.id]


def test_an_organisation_is_never_without_an_owner(team):
    own = f"{team.project}/members/{team.owner.id}"
    team.owner.put(own, {"role": "editor"}, expect=409)
    team.owner.delete(own, expect=409)
    team.operator.delete(f"/admin/accounts/{team.owner.id}", confirm=team.owner.email, expect=409)
    team.owner.post("/auth/accept", {"token": team.invitation(team.owner.email, "viewer")})
    owners = [team.owner, team.member("owner")]
    statuses = at_once(2, lambda n: owners[n].request("DELETE", f"{team.project}/members/{owners[n].id}").status_code)
    assert sorted(statuses) == [200, 409]


def test_a_removed_owners_links_are_no_way_back_in(team):
    leaver = team.member("owner")
    link = leaver.post(f"{team.project}/invitations", {"email": new_email(), "role": "owner"})["invite_url"]
    own = team.invitation(leaver.email, "editor")
    team.owner.delete(f"{team.project}/members/{leaver.id}")
    browser_like(team.url).post("/auth/accept", {"token": link.split("=")[1], "password": PASSWORD}, expect=400)
    leaver.post("/auth/accept", {"token": own}, expect=400)


def test_a_disabled_account_is_signed_out_and_stays_out_until_enabled(team):
    person = team.member("viewer")
    credentials = {"email": person.email, "password": PASSWORD}
    team.operator.patch(f"/admin/accounts/{person.id}", {"disabled": True})
    person.post("/auth/login", credentials, expect=401)
    team.operator.patch(f"/admin/accounts/{person.id}", {"disabled": False})
    person.get("/auth/me", expect=401)
    person.post("/auth/login", credentials)


def test_deleting_an_account_is_confirmed_by_its_email(team):
    person = team.member("viewer")
    path = f"/admin/accounts/{person.id}"
    preview = team.operator.delete(path)
    assert preview["confirm"] == person.email and person.get("/auth/me")
    assert team.operator.delete(path, confirm=person.email)["deleted"] == preview["would_delete"]
    person.get("/auth/me", expect=401)
    team.operator.delete(path, expect=404)


def test_a_body_held_back_does_not_carry_a_role_past_its_removal(team):
    leaver = team.member("owner")

    def body():
        yield b'{"email": "back@example.com",'
        time.sleep(0.2)
        team.owner.delete(f"{team.project}/members/{leaver.id}")
        yield b'"role": "owner"}'

    assert leaver.request("POST", f"{team.project}/invitations", content=body()).status_code == 404


def test_a_disabled_owner_is_no_other_owner_and_their_links_end(team):
    second = team.member("owner")
    link = second.post(f"{team.project}/invitations", {"email": new_email(), "role": "owner"})["invite_url"]
    team.operator.patch(f"/admin/accounts/{second.id}", {"disabled": True})
    team.owner.delete(f"{team.project}/members/{team.owner.id}", expect=409)
    browser_like(team.url).post("/auth/accept", {"token": link.split("=")[1], "password": PASSWORD}, expect=400)


def test_redeeming_an_invitation_never_lowers_a_role(team):
    editor = team.member("editor")
    editor.post("/auth/accept", {"token": team.invitation(editor.email, "reviewer")})
    assert roles(editor) == [("Support", "editor")]


@pytest.mark.parametrize("email", ["a", "a@.", "a@b..c", "a b@c.d", "=?utf-8?q??=@x", "a@b,c@d"])
def test_what_no_mail_could_reach_is_no_address(team, email):
    team.owner.post(f"{team.project}/invitations", {"email": email, "role": "viewer"}, expect=400)
