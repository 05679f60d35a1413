import pytest

from tests.support import spans
from tests.support.callers import PASSWORD, Team, browser_like, new_email, token_of, with_key
from tests.support.racing import at_once
from tracedesk.platform.errors import StartupError
from tracedesk.tenants import plans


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


def test_below_pro_the_queues_page_is_locked_but_lists_existing_queues(team):
    team.set_plan("pro")
    team.declare_queue()
    team.set_plan("free")
    for person in (team.owner, team.member("viewer")):
        page = person.http.get(f"{team.pages}/queues").text
        assert "Upgrade to Pro" in page and f"{team.pages}/queues/weekly-review" in page and "New queue" not in page


def test_an_upgrade_request_waits_for_the_operator(team):
    request, answer = f"/orgs/{team.org_id}/upgrade-request", f"/admin/orgs/{team.org_id}/upgrade-request"
    team.owner.post(request, {"plan": "free"}, expect=409)
    team.operator.post(f"{answer}/approve", expect=409)
    assert (
        team.owner.post(request, {"plan": "team"})["plan"] == team.operator.post(f"{answer}/decline")["plan"] == "free"
    )
    team.owner.post(request, {"plan": "pro"})
    assert team.operator.get("/admin/orgs", requesting=True)["organisations"][0]["id"] == team.org_id
    assert team.operator.post(f"{answer}/approve") == {"id": team.org_id, "name": "Acme", "plan": "pro"}
    team.declare_queue()


def test_usage_counts_each_trace_once_and_a_deletion_gives_nothing_back(team):
    sent = [spans.chat() for _ in range(3)]
    for _ in range(2):
        [first, *_] = team.key.send(*sent)
    team.owner.delete(f"/traces/{first}", confirm=first)
    team.member("reviewer")
    usage = team.owner.get(f"/orgs/{team.org_id}/usage")
    assert (usage["traces_this_month"], usage["projects"], usage["members"]) == (3, 1, 1)
    assert usage["allowance"] == {"features": [], "projects": 2, "members": 3, "traces_per_month": 50_000}


class TestWithAPlansFile:
    @pytest.fixture
    def plans(self, tmp_path):
        file = tmp_path / "plans.toml"
        file.write_text(
            '[free]\nfeatures = ["queues"]\nprojects = "any"\ntraces_per_month = 2\n'
            "[pro]\ntrace_ceiling = 10\n[team]\nprojects = 1\ntrace_ceiling = 0\n"
        )
        return file

    @pytest.fixture
    def team(self, serve, server_settings, sql, plans):
        billing = "https://billing.example.com/?org={org}&plan={plan}"
        return Team(serve(**server_settings, plans_file=plans, billing_url=billing).url, sql, plan="free")

    def test_the_file_changes_the_table_and_an_allowance_only_warns(self, team):
        team.declare_queue()
        for name in "ab":
            team.owner.post(f"/orgs/{team.org_id}/projects", {"name": name})
        assert "allowance" not in team.owner.http.get(f"{team.pages}/traces").text
        team.key.send(*(spans.chat() for _ in range(5)))
        assert "allowance" in team.owner.http.get(f"{team.pages}/traces").text
        assert team.operator.get("/admin/orgs", limit=1)["organisations"][0]["past_allowance"] is True
        link = f'href="https://billing.example.com/?org={team.org_id}&amp;plan=pro"'
        assert link in team.owner.http.get(f"{team.pages}/settings/usage").text

    def test_a_ceiling_is_exact_under_parallel_exports_and_lets_begun_traces_finish(self, team):
        team.set_plan("pro")
        key = team.key
        replies = at_once(
            8, lambda _: key.http.post("/v1/traces", json=spans.request(*(spans.chat() for _ in range(3))))
        )
        assert sorted(reply.status_code for reply in replies) == [200] * 4 + [403] * 4
        assert sum(int(r.json().get("partialSuccess", {}).get("rejectedSpans", 0)) for r in replies) == 2
        stored = key.get("/traces")["traces"]
        assert len(stored) == 10
        key.send(spans.span(stored[0]["id"]))

    def test_the_first_organisation_meets_no_limit(self, serve, empty_database, plans):
        server = serve(**empty_database, plans_file=plans)
        owner = browser_like(server.url)
        made = owner.post(
            "/auth/setup", {"token": token_of(server.setup_link), "email": new_email(), "password": PASSWORD}
        )
        owner.post(f"/orgs/{made['account']['organisations'][0]['id']}/projects", {"name": "Second"})
        with_key(server.url, made["key"]["secret_key"]).send(spans.chat())


@pytest.mark.parametrize(
    ("content", "cause"),
    [("[gold]", "the plans are free, pro, team"), ("[free]\nseats = 1", "unknown field `seats`"),
     ("free = 1", "cannot read"),
     ("[free]\nprojects = -1", "`projects` must be a whole number"), ('[pro]\nfeatures = ["x"]', "one of queues")],
)  # fmt: skip
def test_a_mistake_in_the_plans_file_is_named(tmp_path, content, cause):
    (tmp_path / "plans.toml").write_text(content)
    with pytest.raises(StartupError, match=cause):
        plans.use_file(str(tmp_path / "plans.toml"))
