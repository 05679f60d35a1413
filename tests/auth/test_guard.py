import base64

import pytest

from tests.support.callers import QUEUE, Caller, Team, with_key

ITEM = f"{QUEUE}/items/{'0' * 32}"


@pytest.mark.parametrize(
    ("method", "path", "needs"),
    [
        ("GET", "/queues", "read"), ("PUT", QUEUE, "write"), ("GET", QUEUE, "read"), ("DELETE", QUEUE, "write"),
        ("POST", f"{QUEUE}/items", "write"), ("POST", f"{QUEUE}/items/from-traces", "write"),
        ("GET", f"{QUEUE}/items", "read"), ("GET", f"{QUEUE}/next", "write"), ("GET", ITEM, "read"),
        ("POST", f"{ITEM}/complete", "write"), ("POST", f"{ITEM}/skip", "write"), ("POST", f"{ITEM}/reopen", "write"),
        ("DELETE", ITEM, "write"), ("POST", "/scores", "ingest"), ("GET", "/traces", "read"),
        ("DELETE", "/traces", "erase"),
    ],
)  # fmt: skip
def test_a_route_needs_exactly_its_scope(team, method, path, needs):
    others = {"read", "write", "ingest", "erase", "audit"} - {needs}
    refusal = team.key_with(*others).call(method, path, expect=403)
    assert refusal["code"] == "INSUFFICIENT_SCOPE" and f"`{needs}`" in refusal["error"]
    team.key_with(needs).call(method, path, expect=(200, 400, 404))
    Caller(team.url).call(method, path, expect=401)


def test_a_key_also_works_as_basic_with_its_own_public_half(team, key):
    def basic(pair):
        return Caller(team.url, {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"})

    assert key.secret.startswith("td-sk-") and key.public.startswith("td-pk-")
    basic(f"{key.public}:{key.secret}").get("/traces")
    for wrong in (f"td-pk-other:{key.secret}", f"{key.public}:wrong", "no colon"):
        basic(wrong).get("/traces", expect=401)
    with_key(team.url, key.public).get("/traces", expect=401)


def test_a_revoked_key_stops_at_once(team, key):
    key.get("/traces")
    team.owner.delete(f"{team.project}/keys/{key.id}")
    key.get("/traces", expect=401)


def test_a_secret_is_shown_once_and_stored_hashed(team, key):
    assert "secret_key" not in team.owner.get(f"{team.project}/keys")["keys"][0]
    assert team.sql("SELECT id FROM api_keys k WHERE strpos(k::text, %s) > 0", key.secret) == []


def test_no_key_manages_keys_members_or_the_server(team):
    key = team.key_with("read", "write", "ingest", "erase", "audit")
    key.post(f"{team.project}/keys", {"name": "k", "scopes": ["read"]}, expect=403)
    key.post(f"{team.project}/invitations", {"email": "a@example.com", "role": "owner"}, expect=403)
    key.post(f"/orgs/{team.org_id}/projects", {"name": "p"}, expect=403)
    key.put(f"/admin/orgs/{team.org_id}/plan", {"plan": "team"}, expect=403)
    key.get("/auth/me", expect=403)


@pytest.mark.parametrize("scope", ["erase", "audit"])
def test_only_an_owner_mints_erase_and_audit(team, scope):
    editor = team.member("editor")
    editor.post(f"{team.project}/keys", {"name": "k", "scopes": ["read", scope]}, expect=403)
    editor.post(f"{team.project}/keys", {"name": "k", "scopes": ["read", "write", "ingest"]}, expect=201)


def test_the_admin_token_opens_the_admin_routes_and_nothing_else(team):
    team.operator.get("/traces", expect=401)
    team.operator.get(f"{team.project}/keys", expect=401)
    team.owner.put(f"/admin/orgs/{team.org_id}/plan", {"plan": "team"}, expect=403)


def test_another_tenants_ids_do_not_exist(team, other_team, item):
    [score_id, _] = team.score_fully(item)
    other_team.declare_queue()
    for stranger in (other_team.key, other_team.owner):
        for path in (f"/traces/{item['trace_id']}", f"/scores/{score_id}", f"{QUEUE}/items/{item['id']}"):
            stranger.get(path, expect=404)
        stranger.get(f"{team.project}/keys", expect=404)
        stranger.post(f"/orgs/{team.org_id}/projects", {"name": "p"}, expect=404)
        assert stranger.request("GET", "/traces", headers={"X-Tracedesk-Project": team.project_id}).status_code == 404
    other_team.owner.delete(f"{other_team.project}/keys/{team.key.id}", expect=404)
    other_team.owner.delete(f"{other_team.project}/members/{team.owner.id}", expect=404)


def test_a_role_in_one_project_opens_no_other_but_an_owner_has_them_all(team):
    editor = team.member("editor")
    second = team.owner.post(f"/orgs/{team.org_id}/projects", {"name": "Second"})["id"]
    editor.get(f"/projects/{second}/keys", expect=404)
    team.owner.get(f"/projects/{second}/keys")
    editor.post(f"/orgs/{team.org_id}/projects", {"name": "Third"}, expect=403)


@pytest.mark.parametrize("origin", [None, "null", "http://elsewhere.example", "http://127.0.0.1:1"])
def test_a_write_with_a_cookie_needs_this_servers_origin(team, origin):
    del team.owner.http.headers["Origin"]
    headers = {"Origin": origin} if origin else {}
    assert team.owner.request("PATCH", team.project, {"name": "Taken"}, headers=headers).status_code == 403
    assert team.owner.get("/auth/me")["projects"][0]["name"] == "Support"


def test_a_cookie_alone_claims_nothing(team, key, item):
    del team.owner.http.headers["X-Tracedesk-Project"]
    assert "X-Tracedesk-Project" in team.owner.get(f"{QUEUE}/next", expect=400)["error"]
    assert team.owner.http.get(f"{team.pages}{QUEUE}/desk").status_code == 200
    assert "claimed_by" not in key.get(f"{QUEUE}/items/{item['id']}")


def test_below_pro_queues_can_be_finished_but_not_made_filled_or_deleted(team, key, item):
    team.set_plan("free")
    for method, path in [("PUT", QUEUE), ("DELETE", QUEUE), ("POST", f"{QUEUE}/items"),
                         ("POST", f"{QUEUE}/items/from-traces")]:  # fmt: skip
        refusal = key.call(method, path, expect=403)
        assert (refusal["code"], refusal["required_plan"]) == ("PLAN_REQUIRED", "pro")
    key.get(f"{QUEUE}/next", annotator="ada")
    team.score_fully(item)
    key.post(f"{QUEUE}/items/{item['id']}/complete", {"annotator": "ada"})


def test_the_role_or_scope_is_checked_before_the_plan(server, sql):
    team = Team(server.url, sql, plan="free")
    assert team.key_with("read").put(QUEUE, {}, expect=403)["code"] == "INSUFFICIENT_SCOPE"
    assert team.member("viewer").put(QUEUE, {}, expect=403)["code"] == "FORBIDDEN"
