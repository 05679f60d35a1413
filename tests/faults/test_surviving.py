"""Each fault strikes a loaded server again and again. FAULT_ROUNDS sets how often."""

import os
import random
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from tests.faults.ledger import Ledger
from tests.support.callers import Team
from tests.support.racing import eventually
from tests.support.servers import ADMIN_TOKEN, connected, free_port
from tracedesk.platform.embedded.cluster import url_of_running_cluster

ROUNDS = int(os.environ.get("FAULT_ROUNDS", "2"))


class Installation:
    """A server with its embedded PostgreSQL."""

    def __init__(self, serve, folder):
        port = free_port()
        self.folder, self.logs = folder, ""
        self._start = lambda: serve("--data-dir", folder, "--workers", 2, port=port, admin_token=ADMIN_TOKEN)
        self.server = self._start()

    def sql(self, *statement):
        with connected(url_of_running_cluster(self.folder)) as run:
            return run(*statement)

    def children(self, *, postgres):
        children = psutil.Process(self.server.process.pid).children()
        return [child for child in children if (child.name() == "postgres") == postgres]

    def kill_a_worker(self, dice):
        dice.choice(self.children(postgres=False)).kill()

    def kill_the_server(self, dice):
        self.server.process.kill()
        self.server.process.wait()
        self.logs += self.server.output
        self.server = self._start()

    def kill_postgresql(self, dice):
        [postmaster] = self.children(postgres=True)
        for process in [postmaster, *postmaster.children() * dice.randrange(2)]:  # with or without its own processes
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def kill_a_process_of_postgresql(self, dice):
        os.kill(dice.choice(self.sql("SELECT pid FROM pg_stat_activity WHERE application_name <> ''"))[0], 9)

    def cut_the_connections(self, dice):
        self.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name <> ''")


@pytest.mark.parametrize(
    "fault",
    ["kill_a_worker", "kill_the_server", "kill_postgresql", "kill_a_process_of_postgresql", "cut_the_connections"],
)
def test_nothing_acknowledged_is_lost_and_service_resumes(serve, tmp_path, fault):
    site, dice = Installation(serve, tmp_path), random.Random(fault)
    with Ledger(Team(site.server.url, site.sql)) as ledger:
        for _ in range(ROUNDS):
            ledger.wait_for_service()
            time.sleep(dice.uniform(0, 0.3))
            getattr(site, fault)(dice)
            time.sleep(0.3)
        ledger.wait_for_service()
    print(f"{fault}: {ROUNDS} times, {dict(ledger.outcomes)}")
    ledger.check(site.sql)
    assert '"stack"' not in site.logs + site.server.output
    if "postgresql" in fault:
        assert ledger.outcomes[503]
    if fault not in ("kill_a_worker", "kill_the_server"):
        assert not ledger.outcomes["cut"]


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_refuses_writes_until_there_is_room_again(small_disk, serve):
    site, ballast = Installation(serve, small_disk / "data"), small_disk / "ballast"
    with Ledger(Team(site.server.url, site.sql)) as ledger:
        for round in range(ROUNDS):
            ledger.wait_for_service()
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
            if round % 2:  # PostgreSQL then finds no room for its write-ahead log, and stops
                with suppress(Exception):
                    site.sql("SELECT pg_switch_wal()")
            enough = ledger.outcomes[503] + 30
            eventually(lambda enough=enough: ledger.outcomes[503] > enough)
            ballast.unlink()
        ledger.wait_for_service()
    print(f"full disk: {ROUNDS} times, {dict(ledger.outcomes)}")
    ledger.check(site.sql)
    assert not ledger.outcomes["cut"]
