from datetime import UTC, datetime, timedelta

from tests.support import spans
from tests.support.callers import PASSWORD, browser_like, new_email, token_of, with_key

TOMORROW = (datetime.now(UTC) + timedelta(days=1)).isoformat()


def test_an_auditor_of_the_whole_organisation_sees_every_projects_lists_until_their_date(team):
    auditor = team.stranger()
    invited = {"email": auditor.email, "role": "auditor", "until": TOMORROW}
    auditor.post(
        "/auth/accept", {"token": token_of(team.owner.post(f"/orgs/{team.org_id}/invitations", invited)["invite_url"])}
    )
    later = team.owner.post(f"/orgs/{team.org_id}/projects", {"name": "Later"})["id"]
    [listed] = [one for one in auditor.get(f"/orgs/{team.org_id}/members")["members"] if one["id"] == auditor.id]
    assert listed["role"] == "auditor" and datetime.fromisoformat(listed["until"]) == datetime.fromisoformat(TOMORROW)
    auditor.get(f"/projects/{later}/keys")
    assert auditor.request("GET", "/traces", headers={"X-Tracedesk-Project": later}).status_code == 403

    team.sql("UPDATE memberships SET until = now() WHERE account_id = %s", auditor.id)
    auditor.get(f"/projects/{later}/keys", expect=404)
    assert auditor.get("/auth/me")["projects"] == []
    assert len(team.owner.get(f"{team.project}/members")["members"]) == 1


def test_only_an_auditor_has_an_end_date_and_only_two_roles_span_an_organisation(team):
    path, email = f"{team.project}/invitations", {"email": new_email()}
    team.owner.post(path, email | {"role": "viewer", "until": TOMORROW}, expect=400)
    team.owner.post(path, email | {"role": "auditor", "until": spans.at(0)}, expect=400)
    team.owner.post(f"/orgs/{team.org_id}/invitations", email | {"role": "editor"}, expect=400)


def test_removal_from_the_organisation_ends_every_role(team):
    person = team.member("editor")
    second = team.owner.post(f"/orgs/{team.org_id}/projects", {"name": "Second"})["id"]
    link = team.owner.post(f"/projects/{second}/invitations", {"email": person.email, "role": "viewer"})["invite_url"]
    person.post("/auth/accept", {"token": token_of(link)})
    team.owner.delete(f"/orgs/{team.org_id}/members/{person.id}")
    assert person.get("/auth/me")["projects"] == []


def test_open_invitations_are_listed_without_links_and_can_be_withdrawn(team, other_team):
    token = team.invitation(new_email(), "viewer")
    [listed] = team.owner.get(f"{team.project}/invitations")["invitations"]
    assert "invite_url" not in listed and browser_like(team.url).post("/auth/invitation", {"token": token})["project"]
    other_team.owner.delete(f"/orgs/{other_team.org_id}/invitations/{listed['id']}", expect=404)
    team.owner.delete(f"/orgs/{team.org_id}/invitations/{listed['id']}")
    browser_like(team.url).post("/auth/accept", {"token": token, "password": PASSWORD}, expect=400)


def test_a_key_records_its_maker_and_last_use_and_stops_when_it_expires(team):
    path, wanted = f"{team.project}/keys", {"name": "nightly", "scopes": ["read"]}
    team.owner.post(path, wanted | {"expires_at": spans.at(0)}, expect=400)
    key = with_key(team.url, team.owner.post(path, wanted | {"expires_at": TOMORROW})["secret_key"])
    [unused] = team.owner.get(path)["keys"]
    assert (unused["created_by"], unused["created_by_name"]) == (team.owner.id, "Olive Owner")
    key.get("/traces")
    assert "last_used_at" not in unused and "last_used_at" in team.owner.get(path)["keys"][0]
    team.sql("UPDATE api_keys SET expires_at = now() WHERE project_id = %s", team.project_id)
    key.get("/traces", expect=401)
