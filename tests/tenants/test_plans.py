import pytest

from tests.support.callers import Team, new_email
from tests.support.racing import at_once


@pytest.fixture
def team(server, sql):
    return Team(server.url, sql, plan="free")


def test_free_has_two_projects_however_many_are_asked_for_at_once(team):
    replies = at_once(6, lambda n: team.owner.request("POST", f"/orgs/{team.org_id}/projects", {"name": f"p{n}"}))
    assert sorted(reply.json().get("code", "made") for reply in replies) == ["PLAN_LIMIT"] * 5 + ["made"]


def test_free_has_three_members_counting_owners_and_open_invitations(team):
    def invite(role):
        return team.owner.request("POST", f"{team.project}/invitations", {"email": new_email(), "role": role})

    assert sorted(at_once(5, lambda _: invite("viewer").status_code)) == [201, 201, 403, 403, 403]
    reviewer, _ = team.member("reviewer"), team.member("auditor")
    refusal = team.owner.put(f"{team.project}/members/{reviewer.id}", {"role": "editor"}, expect=403)
    assert refusal["code"] == "PLAN_LIMIT"


def test_a_downgrade_locks_nobody_out(team):
    team.set_plan("team")
    people = [team.member("viewer") for _ in range(4)]
    team.set_plan("free")
    assert all(person.get("/traces") == {"traces": []} for person in people)
    team.owner.put(f"{team.project}/members/{people[0].id}", {"role": "editor"})


def test_changing_the_plan_of_no_organisation_is_a_404(team):
    team.operator.put(f"/admin/orgs/{'0' * 32}/plan", {"plan": "pro"}, expect=404)
