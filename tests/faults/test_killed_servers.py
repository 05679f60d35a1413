"""Two servers on one database, killed and restarted under load."""

import os
import signal
import threading
from collections import Counter
from contextlib import suppress

import httpx
import pytest

from tests.support import spans
from tests.support.callers import ANSWERS, QUEUE, Team, with_key
from tests.support.racing import at_once, eventually
from tests.support.servers import ADMIN_TOKEN, connected


@pytest.fixture
def start(serve, empty_database):
    return lambda: serve(**empty_database, admin_token=ADMIN_TOKEN)


@pytest.fixture
def sql(empty_database):
    with connected(empty_database["database_url"]) as run:
        yield run


def kill(server):
    os.killpg(server.process.pid, signal.SIGKILL)
    server.process.wait()


def test_committed_changes_and_entries_match_one_to_one_and_the_chain_verifies(start, sql):
    servers = [start(), start()]
    team = Team(servers[0].url, sql)
    team.declare_queue()
    team.queue_items(1000)
    secret, urls, stop, acknowledged = (
        team.key_with("read", "write", "ingest", "audit").secret,
        [s.url for s in servers],
        threading.Event(),
        [],
    )

    def work(n):
        if n == 0:
            for victim in (0, 1, 0):
                enough = len(acknowledged) + 40
                eventually(lambda enough=enough: len(acknowledged) > enough)
                kill(servers[victim])
                servers[victim] = start()
                urls[victim] = servers[victim].url
            return stop.set()
        while not stop.wait(0.02):
            with suppress(httpx.TransportError):
                key = with_key(urls[n % 2], secret)
                key.put(f"/score-configs/c{os.urandom(4).hex()}", {"data_type": "text"})
                if item := key.get(f"{QUEUE}/next", annotator=f"r{n}")["item"]:
                    key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": f"r{n}", "scores": ANSWERS})
                    acknowledged.append(item["id"])
        return None

    at_once(5, work)
    key = with_key(urls[0], secret)
    assert key.get("/audit/verify")["intact"]
    for action, stored in [
        ("annotation_item.completed", "SELECT replace(id::text, '-', '') FROM queue_items WHERE status = 'completed'"),
        ("score_config.created", "SELECT 'ev_' || replace(id::text, '-', '') FROM score_configs"),
        ("annotation_item.claimed", "SELECT replace(item_id::text, '-', '') FROM queue_claims"),
    ]:
        assert Counter(sql("SELECT target_id FROM audit_entries WHERE action = %s", action)) == Counter(sql(stored))
    completed = {id.hex for (id,) in sql("SELECT id FROM queue_items WHERE status = 'completed'")}
    assert set(acknowledged) <= completed and key.get(QUEUE)["counts"]["completed"] == len(completed)


def test_a_large_deletion_carries_on_after_a_kill_and_takes_only_what_had_arrived(start, sql):
    server = start()
    team = Team(server.url, sql)
    team.key.send(*(spans.span() for _ in range(3000)))
    eraser = team.key_with("erase")
    # The second batch stops at this lock, which is certain to be held when the server dies.
    sql("BEGIN; SELECT id FROM traces WHERE id = (SELECT id FROM traces ORDER BY id OFFSET 700 LIMIT 1) FOR UPDATE")

    def work(n):
        if n:
            with pytest.raises(httpx.TransportError):
                eraser.delete("/traces", confirm="Support")
        else:
            eventually(lambda: sql("SELECT count(*) FROM traces") == [(2500,)])
            newer = team.key.send(spans.chat())
            kill(server)
            return newer
        return None

    newer, _ = at_once(2, work)
    sql("ROLLBACK")
    start()
    eventually(lambda: [id.hex for (id,) in sql("SELECT id FROM traces")] == newer)
    assert [entry["details"]["deleted"]["traces"] for entry in team.audit("trace.deleted")] == [3000]
