"""A mixed load that writes down whatever is acknowledged, and the checks that none of it was lost."""

import random
import secrets
import threading
from collections import Counter, defaultdict
from contextlib import suppress

import httpx

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE, with_key
from tests.support.racing import eventually

CLIENTS = 6
_HEX = "replace({}::text, '-', '')".format
# What is stored of each kind of write.
_STORED = {
    "trace": f"SELECT {_HEX('id')} FROM traces",
    "score": f"SELECT {_HEX('id')} FROM scores",
    "item": f"SELECT {_HEX('id')} FROM queue_items",
    "claim": f"SELECT {_HEX('item_id')} FROM queue_claims",
    "review": f"SELECT {_HEX('item_id')} FROM reviews",
    "config": f"SELECT 'ev_' || {_HEX('id')} FROM score_configs",
    "case": f"SELECT {_HEX('id')} FROM dataset_cases",
}
_RECORDED = {
    "claim": "annotation_item.claimed",
    "review": "annotation_item.completed",
    "config": "score_config.created",
}
# Pairs of queries that must give the same rows, whichever writes went through.
_BALANCES = [
    ("SELECT id, 3, 3 FROM traces", "SELECT trace_id, count(*), max(observation_count) FROM observations o"
     " JOIN traces t ON (t.project_id, t.id) = (o.project_id, trace_id) GROUP BY 1"),
    ("SELECT count(*) * 3 FROM traces", "SELECT count(*) FROM observations"),
    ("SELECT id FROM traces", "SELECT trace_id FROM trace_terms"),
    ("SELECT count(*) FROM traces", "SELECT sum(traces) FROM trace_usage"),
    ("SELECT DISTINCT trace_id, 3 FROM scores WHERE name = 'judged'",
     "SELECT trace_id, count(*) FROM scores WHERE name = 'judged' GROUP BY 1"),
    ("SELECT id FROM queue_items WHERE status = 'completed'", "SELECT item_id FROM reviews"),
    ("SELECT id, 2 FROM reviews", "SELECT review_id, count(*) FROM scores WHERE review_id IS NOT NULL GROUP BY 1"),
    ("SELECT count(*) FILTER (WHERE status = 'pending'), count(*) FILTER (WHERE status = 'completed') FROM queue_items",
     "SELECT sum(pending), sum(completed) FROM queue_counts"),
    ("SELECT count(*) FROM dataset_cases", "SELECT sum(item_count) FROM datasets"),
    ("SELECT count(*) FROM queue_items",
     "SELECT sum((details ->> 'added')::int) FROM audit_entries WHERE action = 'annotation_item.added'"),
]  # fmt: skip


class _Refused(Exception):
    pass


class Ledger:
    """While it is entered, its clients write. `outcomes` counts each status, and `cut` for a broken connection."""

    def __init__(self, team, url=None):
        team.declare_queue()
        self.key = with_key(url or team.url, team.key_with("read", "write", "ingest", "audit").secret)
        self.written, self.outcomes, self.rounds, self._surprises = defaultdict(list), Counter(), 0, []
        self._stop = threading.Event()
        self._clients = [threading.Thread(target=self._work, args=(n,)) for n in range(CLIENTS)]

    def __enter__(self):
        for client in self._clients:
            client.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for client in self._clients:
            client.join()

    def wait_for_service(self):
        """Until more rounds have gone through than can have been under way."""
        enough = self.rounds + 2 * CLIENTS
        eventually(lambda: self.rounds > enough)

    def check(self, sql, key=None):
        assert self._surprises == []
        for kind, acknowledged in self.written.items():
            assert set(acknowledged) - {id for (id,) in sql(_STORED[kind])} == set(), kind
        assert self.written.keys() == _STORED.keys()
        check_balances(sql, key or self.key)

    def _work(self, client):
        while not self._stop.wait(random.uniform(0, 0.02)):
            try:
                with suppress(_Refused):
                    self._round(f"client-{client}")
                    self.rounds += 1
            except httpx.TransportError:
                self.outcomes["cut"] += 1

    def _round(self, annotator):
        root, trace, note = "1" * 16, spans.trace_id(), lambda kind, ids: self.written[kind].extend(ids)
        steps = [spans.chat(trace=trace, id=root), spans.generation(trace, root), spans.retrieval(trace, root, "text")]
        self._call("POST", "/v1/traces", spans.request(*steps))
        note("trace", [trace])
        judged = [{"trace_id": trace, "name": "judged", "value": n} for n in range(3)]
        note("score", self._call("POST", "/scores", judged)["ids"])
        note("item", self._call("POST", f"{QUEUE}/items", {"trace_id": trace})["ids"])
        if item := self._call("GET", f"{QUEUE}/next?annotator={annotator}")["item"]:
            note("claim", [item["id"]])
            self._call("POST", f"{QUEUE}/items/{item['id']}/submit", {"annotator": annotator, "scores": ANSWERS})
            note("review", [item["id"]])
        name = secrets.token_hex(16)
        note("config", [self._call("PUT", f"/score-configs/{name}", {"data_type": "text"})["id"]])
        self._call("POST", "/datasets/cases/items", {"id": name, "input": "When?"})
        note("case", [name])

    def _call(self, method, path, body=None):
        reply = self.key.request(method, path, body)
        self.outcomes[reply.status_code] += 1
        if reply.is_success:
            return reply.json()
        if not (reply.status_code == 503 and reply.headers.get("Retry-After")):
            self._surprises.append((path, reply.status_code, reply.text))
        raise _Refused


def check_balances(sql, key):
    """Nothing is half-written, the counts are right, and each change has one entry in a log that verifies."""
    assert key.get("/audit/verify")["intact"]
    for one, other in _BALANCES:
        assert Counter(sql(one)) == Counter(sql(other)), one
    for kind, action in _RECORDED.items():
        entries = sql("SELECT target_id FROM audit_entries WHERE action = %s", action)
        assert Counter(entries) == Counter(sql(_STORED[kind])), action
