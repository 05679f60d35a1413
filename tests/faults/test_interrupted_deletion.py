import os
import signal

import httpx
import pytest

from tests.support import spans
from tests.support.callers import Team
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
