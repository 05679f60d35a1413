"""The cast: a team with its project, its people and its keys, all calling a live server."""

import secrets
from functools import cache, cached_property

import argon2
import httpx
import pyotp

from tests.support import spans
from tests.support.servers import ADMIN_TOKEN
from tracedesk.auth.tokens import token_hash

PASSWORD = "correct horse battery"
QUEUE = "/queues/weekly-review"
ANSWERS = [{"name": "accuracy", "value": 0.9}, {"name": "tone", "string_value": "warm"}]

_connections = httpx.HTTPTransport(limits=httpx.Limits(max_connections=None, max_keepalive_connections=64))


@cache
def _cheap_password_hash():
    return argon2.PasswordHasher(time_cost=1, memory_cost=64, parallelism=1).hash(PASSWORD)


def new_email():
    return f"{secrets.token_hex(5)}@example.com"


def token_of(link):
    return link.split("#token=")[1]


class Caller:
    """`get`, `post` and the rest take a path from /v1/ or below /api/v1, check the status and return the JSON."""

    def __init__(self, url, headers=None, **facts):
        self.url = url
        self.http = httpx.Client(base_url=url, headers=headers, transport=_connections, timeout=60, trust_env=False)
        vars(self).update(facts)

    def request(self, method, path, body=None, **options):
        return self.http.request(method, path if path.startswith("/v1/") else f"/api/v1{path}", json=body, **options)

    def call(self, method, path, body=None, expect=(200, 201, 202), **query):
        reply = self.request(method, path, body, params=query or None)
        assert reply.status_code in (expect if isinstance(expect, tuple) else (expect,)), reply.text
        return reply.json() if reply.content else None

    def get(self, path, /, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, /, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body, /, **options):
        return self.call("PUT", path, body, **options)

    def patch(self, path, body, /, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, /, **options):
        return self.call("DELETE", path, **options)

    def send(self, *sent):
        """Exports spans, and returns the ids of their traces."""
        reply = self.http.post("/v1/traces", json=spans.request(*sent))
        assert (reply.status_code, reply.json()) == (200, {})
        return list(dict.fromkeys(span["traceId"] for span in sent))


def with_key(url, secret, **facts):
    return Caller(url, {"Authorization": f"Bearer {secret}"}, secret=secret, **facts)


def browser_like(url, **facts):
    return Caller(url, {"Origin": url}, **facts)


class Team:
    def __init__(self, url, sql, plan="team"):
        self.url, self.sql = url, sql
        self.operator = with_key(url, ADMIN_TOKEN)
        self.owner = self.stranger("Olive Owner")
        org = self.operator.post("/admin/orgs", {"name": "Acme", "plan": plan, "owner_email": self.owner.email})
        self.org_id = org["id"]
        self.owner.post("/auth/accept", {"token": token_of(org["invite_url"])})
        self.project_id = self.owner.post(f"/orgs/{self.org_id}/projects", {"name": "Support"})["id"]
        self.project = f"/projects/{self.project_id}"
        self.pages = f"/p/{self.project_id}"
        self.owner.http.headers["X-Tracedesk-Project"] = self.project_id

    def stranger(self, name=None):
        """Signed in, with no role anywhere. Made in SQL, since real password hashing would slow every test."""
        email, token = new_email(), secrets.token_urlsafe()
        [(account_id,)] = self.sql(
            "INSERT INTO accounts (id, email, name, password_hash, email_confirmed, is_operator, disabled, known_to)"
            " VALUES (gen_random_uuid(), %s, %s, %s, false, false, false, '{}') RETURNING id",
            email, name, _cheap_password_hash(),
        )  # fmt: skip
        self.sql(
            "INSERT INTO sessions (id, token_hash, account_id) VALUES (gen_random_uuid(), %s, %s)",
            token_hash(token), account_id,
        )  # fmt: skip
        person = browser_like(self.url, id=account_id.hex, email=email)
        person.http.cookies.set("tracedesk_session", token, domain=httpx.URL(self.url).host)
        return person

    def invitation(self, email, role, **more):
        invited = self.owner.post(f"{self.project}/invitations", {"email": email, "role": role, **more})
        return token_of(invited["invite_url"])

    def member(self, role, name=None, **more):
        person = self.stranger(name)
        person.post("/auth/accept", {"token": self.invitation(person.email, role, **more)})
        person.http.headers["X-Tracedesk-Project"] = self.project_id
        return person

    def key_with(self, *scopes):
        key = self.owner.post(f"{self.project}/keys", {"name": "script", "scopes": scopes})
        return with_key(self.url, key["secret_key"], id=key["id"], public=key["public_key"])

    @cached_property
    def key(self):
        return self.key_with("read", "write", "ingest")

    def set_plan(self, plan):
        self.operator.put(f"/admin/orgs/{self.org_id}/plan", {"plan": plan})

    def audit(self, action=""):
        """Entries of the project's and the organisation's logs whose action starts with `action`, oldest first."""
        rows = self.sql(
            "SELECT entry FROM (SELECT log_id, at, action,"
            " to_jsonb(e) - '{seq,queue,prev_hash,hash,mac}'::text[] AS entry"
            " FROM audit_entries e UNION ALL SELECT log_id, at, action, to_jsonb(e) - '{id,org_id}'::text[]"
            " FROM audit_inbox e) entries WHERE log_id IN (%s, %s) AND starts_with(action, %s) ORDER BY at",
            self.project_id, self.org_id, action,
        )  # fmt: skip
        return [entry for (entry,) in rows]

    def declare_configs(self):
        self.key.put("/score-configs/accuracy", {"data_type": "numeric", "direction": "higher", "min": 0, "max": 1})
        self.key.put("/score-configs/tone", {"data_type": "categorical", "categories": ["warm", "neutral", "curt"]})

    def declare_queue(self, path=QUEUE, **settings):
        self.declare_configs()
        return self.key.put(path, {"score_configs": ["accuracy", "tone"], **settings})

    def queue_items(self, count, path=QUEUE):
        """That many new traces, queued. Returns the items."""
        traces = self.key.send(*(spans.chat(f"Question {n + 1}", f"Answer {n + 1}", second=n) for n in range(count)))
        added = self.key.post(f"{path}/items", [{"trace_id": id} for id in traces])["ids"]
        return [{"id": id, "trace_id": trace} for id, trace in zip(added, traces, strict=True)]

    def start_run(self, *cases):
        """Over a dataset of these cases, whose ids are 1…1, 2…2 and so on."""
        self.key.post("/datasets/cases/items", [{"id": str(n) * 32, **case} for n, case in enumerate(cases, 1)])
        return self.key.post("/datasets/cases/runs", {"name": "first"})["id"]

    def score_fully(self, item):
        target = {name: item[name] for name in ("trace_id", "observation_id") if name in item}
        return self.key.post("/scores", [answer | target for answer in ANSWERS])["ids"]

    def tables_holding(self, words):
        tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
        return [
            name for (name,) in tables if self.sql(f"SELECT FROM {name} t WHERE strpos(t::text, %s) > 0 LIMIT 1", words)
        ]

    def let_claims_lapse(self):
        self.sql(
            "UPDATE queue_claims SET claimed_until = now() - interval '1 second'"
            " WHERE project_id = %s AND claimed_until IS NOT NULL",
            self.project_id,
        )


def signed_in(url, email, password=PASSWORD, **more):
    person = browser_like(url, email=email)
    person.id = person.post("/auth/login", {"email": email, "password": password, **more})["id"]
    return person


def turn_on_two_factor(person):
    """Returns the generator of its codes, whose current one is used up, and the recovery codes."""
    offer = person.post("/auth/two-factor/offer", {"password": PASSWORD})
    totp = pyotp.parse_uri(offer["otpauth_url"])
    return totp, person.put("/auth/two-factor", {"enrolment": offer["enrolment"], "code": totp.now()})["recovery_codes"]
