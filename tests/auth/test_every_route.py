"""Every route and page, as every kind of caller, against a table written here by hand."""

import re

import pytest

from tests.support import spans
from tests.support.callers import QUEUE, Team, browser_like
from tests.support.spans import PICTURE_ID, PICTURE_URL
from tracedesk.app import ENDPOINTS

ROLES = "owner editor viewer reviewer auditor"
PEOPLE = f"{ROLES} removed stranger operator"
EVERYONE = f"{PEOPLE} read write ingest erase audit revoked nobody token"
READERS, MANAGERS, WORKERS = "owner editor viewer", "owner editor", "owner editor viewer reviewer"

ITEM = "/queues/{name}/items/{id}"
PINNED, OF_PROJECT = "/v1/annotation-queues", "/v1/projects/{project}/annotation-queues"
LOG = "GET {0}, GET {0}/export, GET {0}/checkpoint, GET {0}/verify, GET {0}/public-keys"
HOOKS = """GET {0}, POST {0}, PATCH {0}/{{id}}, DELETE {0}/{{id}}, POST {0}/{{id}}/test, GET {0}/{{id}}/deliveries,
    POST {0}/{{id}}/deliveries/{{delivery}}/retry"""
API = {
    "owner auditor audit": LOG.format("/audit"),
    f"{ROLES} read write ingest erase audit": "GET /project",
    EVERYONE: """GET /health, GET /health/live, GET /metrics,
        GET /openapi.json, POST /auth/setup, POST /auth/login, POST /auth/sso, POST /auth/accept,
        POST /auth/invitation, POST /auth/forgot, POST /auth/reset, POST /auth/signup, POST /auth/signup/finish,
        PUT /api/public/uploads/{ticket}""",
    PEOPLE: """GET /auth/me, PATCH /auth/me, DELETE /auth/me, DELETE /auth/me/orgs/{id}, PUT /auth/password,
        POST /auth/email/confirmation, POST /auth/email/confirm, POST /auth/two-factor/offer, PUT /auth/two-factor,
        POST /auth/two-factor/recovery-codes, DELETE /auth/two-factor, GET /auth/sessions, DELETE /auth/sessions,
        DELETE /auth/sessions/{id}, POST /auth/logout, POST /orgs, POST /auth/me/orgs/{id}/keep,
        GET /auth/me/queues, PUT /auth/me/daily-mail""",
    "operator token": """GET /admin/orgs, POST /admin/orgs, GET /admin/orgs/{org}, DELETE /admin/orgs/{org},
        PATCH /admin/orgs/{org},
        PUT /admin/orgs/{org}/plan, POST /admin/orgs/{org}/upgrade-request/approve, POST /admin/orgs/{org}/invitations,
        POST /admin/orgs/{org}/upgrade-request/decline, GET /admin/accounts, PATCH /admin/accounts/{account},
        DELETE /admin/accounts/{account}, POST /admin/accounts/{account}/recovery-link""",
    "owner": ", ".join(
        [LOG.format("/orgs/{org}/audit"), *map(HOOKS.format, ["/orgs/{org}/webhooks", "/projects/{project}/webhooks"])]
    )
    + """, DELETE /projects/{project}, GET /orgs/{org}/projects, POST /orgs/{org}/projects/{id}/restore,
        DELETE /orgs/{org}, GET /orgs/{org}, PATCH /orgs/{org}, GET /orgs/{org}/usage, POST /orgs/{org}/upgrade-request,
        POST /orgs/{org}/projects, GET /orgs/{org}/members, DELETE /orgs/{org}/members/{account},
        POST /orgs/{org}/invitations, GET /orgs/{org}/invitations, DELETE /orgs/{org}/invitations/{id},
        GET /orgs/{org}/sso, PUT /orgs/{org}/sso, DELETE /orgs/{org}/sso,
        POST /projects/{project}/invitations, GET /projects/{project}/invitations,
        PUT /projects/{project}/members/{account}, DELETE /projects/{project}/members/{account}""",
    f"{MANAGERS} auditor": """GET /projects/{project}/members, GET /projects/{project}/keys,
        GET /projects/{project}/access-review""",
    MANAGERS: "POST /projects/{project}/keys, DELETE /projects/{project}/keys/{key}",
    f"{READERS} read": """GET /traces, GET /traces/{id}, GET /scores, GET /scores/{id}, GET /score-configs,
        GET /score-configs/{name}, GET /sessions, GET /sessions/{id}, GET /media/{media_id}, GET /datasets,
        GET /datasets/{name}, GET /datasets/{name}/items, GET /datasets/{name}/runs, GET /runs/{id},
        GET /runs/{id}/items, GET /score-configs/{name}/versions, GET /score-configs/{name}/trend,
        GET /score-configs/{name}/cost-quality, GET /prices, GET /score-configs/{name}/calibration,
        GET /score-configs/{name}/disagreements, GET /queues/{name}/agreement, GET /queues/{name}/pass-rate,
        GET /queues/{name}/export""",
    f"{WORKERS} read": f"""GET /queues, GET /queues/{{name}}, GET /queues/{{name}}/items, GET {ITEM},
        GET {ITEM}/content, GET {ITEM}/reviews, GET {ITEM}/media/{{media_id}}, GET {PINNED}, GET {PINNED}/{{name}},
        GET {PINNED}/{{name}}/items, GET {OF_PROJECT}, GET {OF_PROJECT}/{{name}}""",
    f"{MANAGERS} ingest": """POST /v1/traces, POST /v1/metrics, POST /traces/import, GET /imports/{id},
        POST /media/{media_id}, POST /v2/traces/{trace}/spans/{span}/images, POST /api/public/otel/v1/traces,
        GET /api/public/projects, POST /api/public/media, PATCH /api/public/media/{media_id}""",
    f"{READERS} ingest": "POST /scores, POST /api/public/scores, POST /api/public/ingestion",
    f"{READERS} ingest write": "DELETE /scores/{id}",
    f"{WORKERS} write": f"""GET /queues/{{name}}/next, POST {ITEM}/complete, POST {ITEM}/skip, POST {ITEM}/reopen,
        POST {ITEM}/release, POST {ITEM}/claim, POST {ITEM}/undo, POST {PINNED}/{{name}}/items/{{id}}/skip,
        POST {PINNED}/{{name}}/items/{{id}}/release""",
    WORKERS: f"""POST {ITEM}/submit, POST {ITEM}/annotate, POST {PINNED}/{{name}}/items/next,
        POST {PINNED}/{{name}}/items/{{id}}/complete""",
    f"{MANAGERS} write": f"""PUT /score-configs/{{name}}, DELETE /score-configs/{{name}}, PUT /queues/{{name}},
        PATCH /queues/{{name}}, DELETE /queues/{{name}}, POST /queues/{{name}}/items, DELETE {ITEM},
        POST /queues/{{name}}/items/from-traces, PUT /datasets/{{name}}, DELETE /datasets/{{name}},
        POST /datasets/{{name}}/items, DELETE /datasets/{{name}}/items/{{id}}, POST /datasets/{{name}}/runs,
        POST /runs/{{id}}/finish, POST {ITEM}/resolve, POST /queues/{{name}}/items/from-scores,
        POST /queues/{{name}}/populate, POST /queues/{{name}}/archive, POST /queues/{{name}}/unarchive,
        POST /queues/{{name}}/items/from-disagreements, POST /queues/{{name}}/export-to-dataset,
        PUT /prices/{{model}}, DELETE /prices/{{model}}, POST {PINNED}, PATCH {PINNED}/{{name}},
        DELETE {PINNED}/{{name}}, POST {PINNED}/{{name}}/items, POST {OF_PROJECT}, PATCH {OF_PROJECT}/{{name}},
        DELETE {OF_PROJECT}/{{name}}, POST {OF_PROJECT}/{{name}}/populate""",
    f"{MANAGERS} erase": """DELETE /traces, DELETE /traces/{id}, PATCH /projects/{project}, GET /deletions/{id},
        DELETE /projects/{project}/users/{user_id}/data""",
}
PAGES = {
    EVERYONE: """GET /sign-in, GET ~/sign-in, GET /setup, GET /join, GET /forgot, GET /reset, GET /confirm,
        GET /sign-up, GET /welcome, GET /sso/{org}/callback, GET /static/{edition}/{name}""",
    PEOPLE: "GET /, GET /account, GET /queues",
    "operator": "GET /admin, GET /admin/orgs/{org}, GET /admin/accounts",
    ROLES: "GET ~",
    READERS: """GET ~/traces, GET ~/traces/{id}, GET ~/traces/{id}/steps/{step}, GET ~/score-configs,
        GET ~/media/{media_id}, GET ~/sessions, GET ~/sessions/{id}, GET ~/datasets, GET ~/datasets/{name},
        GET ~/datasets/{name}/runs, GET ~/runs/{id}, GET ~/score-configs/{name}, GET ~/insights, GET ~/insights/cost,
        GET ~/insights/prices, GET ~/insights/calibration, GET ~/queues/{name}/results, GET ~/queues/{name}/export""",
    MANAGERS: "GET ~/import, GET ~/settings/project",
    "owner auditor": "GET ~/audit, GET ~/audit/export, GET ~/audit/access",
    WORKERS: f"""GET ~/queues, GET ~/queues/{{name}}, GET ~/queues/{{name}}/desk, POST ~/queues/{{name}}/desk/next,
        GET ~/queues/{{name}}/work, GET ~/queues/{{name}}/desk/list, POST ~/queues/{{name}}/desk/items/{{id}},
        GET ~{ITEM}/turns, GET ~{ITEM}/raw, GET ~{ITEM}/traces/{{trace}}, GET ~{ITEM}/traces/{{trace}}/steps/{{step}},
        GET ~{ITEM}/media/{{media_id}}""",
    f"{MANAGERS} auditor": "GET ~/settings, GET ~/settings/members, GET ~/settings/keys",
    "owner": "GET ~/settings/sign-on, GET ~/settings/usage, GET ~/settings/webhooks, GET /orgs/{org}/audit",
}
ALLOWED = {
    (table is PAGES, route.strip()): set(who.split())
    for table in (API, PAGES)
    for who, routes in table.items()
    for route in routes.split(",")
}


def row_of(endpoint):
    return endpoint.is_page, f"{endpoint.method} {endpoint.path.removeprefix('/api/v1').replace('/p/{project}', '~')}"


@pytest.fixture(scope="module")
def scene(server, sql):
    team = Team(server.url, sql)
    team.declare_queue()
    [item] = team.queue_items(1)
    team.key.send(spans.chat(f"{PICTURE_URL} ", trace=item["trace_id"], attributes={"session.id": item["id"]}))
    team.key.put("/datasets/weekly-review", {})
    team.key.post("/datasets/weekly-review/runs", {"name": "run", "id": item["id"]})
    team.key.put("/score-configs/weekly-review", {"data_type": "text"})
    team.key.put("/queues/threads", {"form": "pass_fail", "target_type": "thread"})
    [item["thread_item"]] = team.key.post("/queues/threads/items", {"session_id": item["id"]})["ids"]
    callers = {role: team.member(role, queues=["weekly-review", "threads"]) for role in ROLES.split()}
    callers["reviewer"].get("/queues/threads/next")
    callers["reviewer"].get(f"{QUEUE}/next")
    callers |= {scope: team.key_with(scope) for scope in ("read", "write", "ingest", "erase", "audit")}
    callers |= {"revoked": team.key_with("read", "write", "ingest"), "removed": team.member("editor")}
    team.owner.delete(f"{team.project}/keys/{callers['revoked'].id}")
    team.owner.delete(f"{team.project}/members/{callers['removed'].id}")
    callers |= {"stranger": Team(server.url, sql).owner, "nobody": browser_like(team.url), "operator": team.stranger()}
    callers["token"] = team.operator
    sql("UPDATE accounts SET is_operator = true WHERE id = %s", callers["operator"].id)
    for name in ("stranger", "nobody", "operator"):
        callers[name].http.headers["X-Tracedesk-Project"] = team.project_id
    step = team.key.get(f"/traces/{item['trace_id']}")["observations"][0]["id"]
    return team, item, step, callers


def test_the_table_has_every_route_and_no_other():
    assert set(map(row_of, ENDPOINTS)) == ALLOWED.keys()


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda endpoint: f"{endpoint.method} {endpoint.path}")
def test_a_route_admits_exactly_those_in_the_table(scene, endpoint):
    team, item, step, callers = scene
    values = {"project": team.project_id, "org": team.org_id, "name": "weekly-review", "step": step}
    values["id"] = item["trace_id"] if "/traces/{id}" in endpoint.path else item["id"]
    values["trace"] = item["trace_id"]
    if endpoint.path.endswith("/turns"):
        values |= {"name": "threads", "id": item["thread_item"]}
    values["media_id"] = PICTURE_ID if endpoint.method == "GET" else "slot--" + "a" * 16
    if endpoint.path.startswith("/static"):
        values["name"] = "base.css"
    path = re.sub(r"{(\w+)}", lambda name: values.get(name[1], "0" * 32), endpoint.path)

    admitted = set()
    for name, caller in callers.items():
        # The unknown parameter is refused only after the guard, so an API call that gets in changes nothing.
        reply = caller.http.request(endpoint.method, path, params={"probe": 1})
        sent_to_sign_in = "/sign-in" in reply.headers.get("Location", "")
        if reply.status_code in (401, 403, 404) or sent_to_sign_in:
            assert "Question 1" not in reply.text
            if name in ("stranger", "removed") and "admin" not in path:
                assert reply.status_code == 404, name
            if name in ("nobody", "revoked"):
                assert reply.status_code == 401 or sent_to_sign_in, name
        else:
            assert reply.status_code in (200, 303, 400) and (endpoint.is_page or "probe" in reply.text), name
            admitted.add(name)
    assert admitted == ALLOWED[row_of(endpoint)]
