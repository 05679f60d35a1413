from tests.support import spans
from tests.support.callers import Caller, signed_in, token_of, turn_on_two_factor


def test_a_suspension_stops_people_and_keys_deletes_nothing_and_is_in_the_tenants_log(team, other_team, key):
    key.send(spans.chat())
    team.operator.patch(f"/admin/orgs/{team.org_id}", {"suspended": True})
    assert {caller.get("/traces", expect=403)["code"] for caller in (key, team.owner)} == {"ORG_SUSPENDED"}
    assert key.http.post("/v1/traces", json={}).status_code == 403
    assert "suspended" in team.owner.http.get(f"{team.pages}/traces").text
    other_team.owner.get(f"{team.project}/keys", expect=404)
    other_team.key.get("/traces")
    team.operator.patch(f"/admin/orgs/{team.org_id}", {"suspended": False})
    assert len(key.get("/traces")["traces"]) == 1
    entries = [(entry["action"], entry["actor_type"]) for entry in team.audit("organisation.")[1:]]
    assert entries == [("organisation.suspended", "operator"), ("organisation.resumed", "operator")]


def test_the_operator_sees_usage_and_stored_bytes_and_no_content(team, key):
    path = f"/admin/orgs/{team.org_id}"
    assert team.operator.get(path)["stored_bytes"] == 0
    key.send(spans.chat("zebra " + spans.trace_id() * 3, name="zebra"))
    detail = team.operator.get(path)
    assert 100 < detail["stored_bytes"] < 1000 and detail["usage"]["traces_this_month"] == 1
    assert [owner["email"] for owner in detail["owners"]] == [team.owner.email]

    operator = team.stranger()
    team.sql("UPDATE accounts SET is_operator = true WHERE id = %s", operator.id)
    pages = [operator.http.get(page).text for page in ("/admin", path, "/admin/accounts")]
    assert "Acme" in pages[0] and "zebra" not in str([detail, pages])
    assert operator.http.get(f"{team.pages}/traces").status_code == 404


def test_a_recovery_link_ends_every_earlier_way_in_and_the_tenant_can_see_it(team):
    turn_on_two_factor(team.owner)
    team.sql("UPDATE accounts SET email_confirmed = true WHERE id = %s", team.owner.id)
    link = team.operator.post(f"/admin/accounts/{team.owner.id}/recovery-link")["reset_url"]
    team.owner.get("/auth/me")
    Caller(team.url).post("/auth/reset", {"token": token_of(link), "password": "found again"})
    team.owner.get("/auth/me", expect=401)
    assert signed_in(team.url, team.owner.email, "found again").get("/auth/me")["two_factor"] is False
    assert team.audit("account.recovery_link_created")[0]["actor_type"] == "operator"
    assert team.audit("account.password_reset")[0]["details"] == {"method": "operator", "taken_back": True}


def test_what_is_done_to_an_account_is_in_the_log_of_each_of_its_organisations(team, other_team):
    person = team.member("viewer")
    person.post("/auth/accept", {"token": other_team.invitation(person.email, "viewer")})
    team.operator.patch(f"/admin/accounts/{person.id}", {"disabled": True})
    assert len(team.audit("account.disabled")) == len(other_team.audit("account.disabled")) == 1


def test_an_organisation_that_is_not_there_is_a_404(team):
    path = f"/admin/orgs/{'0' * 32}"
    team.operator.get(path, expect=404)
    team.operator.post(f"{path}/invitations", {"email": "a@example.com"}, expect=404)


def test_a_suspended_organisation_admits_nobody_and_its_sole_owner_can_be_deleted(team):
    newcomer = team.stranger()
    token = team.invitation(newcomer.email, "viewer")
    team.operator.patch(f"/admin/orgs/{team.org_id}", {"suspended": True})
    newcomer.post("/auth/accept", {"token": token}, expect=403)
    assert team.operator.delete(f"/admin/accounts/{team.owner.id}", confirm=team.owner.email)["dry_run"] is False


def test_the_operator_can_add_an_owner_to_a_full_organisation_but_not_delete_themselves(team):
    team.member("viewer"), team.member("viewer")
    team.set_plan("free")
    rescuer = team.stranger()
    link = team.operator.post(f"/admin/orgs/{team.org_id}/invitations", {"email": rescuer.email})["invite_url"]
    rescuer.post("/auth/accept", {"token": token_of(link)})
    team.sql("UPDATE accounts SET is_operator = true WHERE id = %s", rescuer.id)
    rescuer.delete(f"/admin/accounts/{rescuer.id}", confirm=rescuer.email, expect=409)
