"""A team with a row in every table."""

from tests.support import spans
from tests.support.callers import ANSWERS, PASSWORD, QUEUE, browser_like, turn_on_two_factor
from tests.support.racing import eventually
from tracedesk.auth.sso import providers
from tracedesk.platform import mailing
from tracedesk.platform.settings import Settings

AWKWARD = "tab\t, line\n, \\N, \\. and 返品 😢"


def fill_every_table(team):
    team.declare_queue()
    team.queue_items(2)
    team.key.post("/queues/weekly-review/items", {"trace_id": "f" * 32})
    team.declare_queue("/queues/filled")
    team.key.post("/queues/filled/items/from-traces")
    item = team.key.get(f"{QUEUE}/next", annotator="ada")["item"]
    team.key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    team.key.patch("/queues/filled", {"auto_fill": {}})
    team.key.send(spans.showing(spans.PICTURE_URL))
    eventually(lambda: team.key.get("/queues/filled")["counts"]["pending"] == 3)
    team.key.request("POST", "/traces/import", content=b"input,output\na,b", params={"progress": "1" * 32})
    team.key.post("/datasets/cases/items", {"input": "a"})
    team.key.post("/datasets/cases/runs", {"name": "first"})
    team.key.put("/prices/small-model", {"input": 1, "output": 2})
    [doomed] = team.key.send(spans.chat())
    team.owner.delete(f"/traces/{doomed}", confirm=doomed)
    for log in ("/audit", f"/orgs/{team.org_id}/audit"):
        team.owner.get(log)
    team.invitation("invited@example.com", "viewer")


def add_secrets(team, secret_key):
    """One of everything that the secret key seals, and the tables that no project has. Nothing will be sent."""
    settings = Settings(secret_key=secret_key)
    team.key.send(spans.chat(AWKWARD, attributes={"session.id": AWKWARD}))
    team.key.post("/scores", {"session_id": AWKWARD, "name": "share", "value": 1 / 3, "comment": AWKWARD})
    totp, _ = turn_on_two_factor(team.owner)
    browser_like(team.url).post("/auth/login", {"email": "nobody@example.com", "password": PASSWORD}, expect=401)
    team.operator.post(f"/admin/accounts/{team.owner.id}/recovery-link")
    hook = team.owner.post(f"{team.project}/webhooks", {"url": "http://127.0.0.1:1/", "actions": ["project.purged"]})
    team.sql("INSERT INTO webhook_deliveries (id, webhook_id, log_id, action, status)"
             " VALUES (gen_random_uuid(), %s, %s, 'webhook.test', 'failed')", hook["id"], team.project_id)  # fmt: skip
    team.sql("INSERT INTO providers (id, org_id, issuer, client_id, client_secret, required, default_projects)"
             " VALUES (gen_random_uuid(), %s, 'https://login.invalid', 'desk', %s, false, '{}')",
             team.org_id, providers.SEAL.close(settings, b"the client's secret"))  # fmt: skip
    team.sql(
        "INSERT INTO identities (id, org_id, issuer, subject) VALUES (gen_random_uuid(), %s, 'a', 'b')", team.org_id
    )
    team.sql("INSERT INTO outbox (id, message) VALUES (gen_random_uuid(), %s)", mailing.SEAL.close(settings, b"{}"))
    team.owner.get("/audit/checkpoint")
    return totp
