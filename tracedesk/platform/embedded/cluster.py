"""Creates, starts and stops the cluster. It listens only on a socket in a private folder."""

import fcntl
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg

from tracedesk.platform.data_folder import writing_to
from tracedesk.platform.errors import StartupError
from tracedesk.platform.logs import log

WAIT_SECONDS = 300  # recovery after a crash can replay a lot
_PID_FILE = "data/postmaster.pid"
_SOCKETS_PREFIX = "tracedesk-socket-"
_TELLS_A_CAUSE = re.compile(r"FATAL|error|^initdb: could not")
_SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "max_connections": "200",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "timezone": "UTC",
    # Statements and error details can quote trace content.
    "log_error_verbosity": "terse",
    "log_min_error_statement": "panic",
}


@contextmanager
def running_cluster(programs: Path, data_folder: Path) -> Iterator["Cluster"]:
    """The caller must hold `data_folder` alone."""
    with ExitStack() as cleanup:
        with writing_to(data_folder):
            cluster = Cluster(programs, data_folder, cleanup)
            cluster.stop_survivors()
        cluster.create_if_absent()
        cluster.start()
        yield cluster


def url_of_running_cluster(data_folder: Path) -> str:
    """Of a server that holds `data_folder`."""
    for sockets in _lines_of(data_folder / "postgres" / _PID_FILE)[4:5]:
        return _url_of(sockets)
    raise StartupError(f"the server that is using {data_folder} is starting or stopping; try again")


def _url_of(sockets: str) -> str:
    return f"postgresql://tracedesk@/postgres?host={quote(sockets)}&port=5432&target_session_attrs=any"


def _lines_of(file: Path) -> list[str]:
    return file.read_text().splitlines() if file.exists() else []


class Cluster:
    def __init__(self, programs: Path, data_folder: Path, cleanup: ExitStack) -> None:
        self.programs, self.cleanup = programs, cleanup
        self.home = data_folder / "postgres"
        self.home.mkdir(mode=0o700, exist_ok=True)
        self.log = data_folder / "postgres.log"
        self.output = cleanup.enter_context(self.log.open("ab"))
        self.user = _hand_to_unprivileged_user(self.home) if os.geteuid() == 0 else None
        # Every PostgreSQL process inherits this descriptor and its lock, so the lock is free only when
        # all have gone. It also leads another user to the folder without opening those above it.
        self.descriptor = os.open(self.home, os.O_RDONLY)
        cleanup.callback(os.close, self.descriptor)
        by_descriptor = self.user and sys.platform == "linux"
        self.home_for_postgres = Path(f"/proc/self/fd/{self.descriptor}") if by_descriptor else self.home

    def stop_survivors(self) -> None:
        """A server that was killed leaves its PostgreSQL running, or the pid file of a dead one."""
        pid_file = self.home / _PID_FILE
        lines = _lines_of(pid_file)
        if not self._try_lock() and lines:
            with suppress(ProcessLookupError):
                os.kill(abs(int(lines[0])), signal.SIGINT)
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._try_lock():
            if time.monotonic() > deadline:
                raise StartupError(f"an earlier PostgreSQL in {self.home} does not stop; see {self.log}")
            time.sleep(0.02)
        pid_file.unlink(missing_ok=True)
        for sockets in map(Path, lines[4:5]):
            if sockets.name.startswith(_SOCKETS_PREFIX):
                shutil.rmtree(sockets, ignore_errors=True)

    def create_if_absent(self) -> None:
        if (self.home / "data").exists():
            return
        # Under another name until it is whole, so that an interrupted first start leaves no half cluster.
        shutil.rmtree(self.home / "draft", ignore_errors=True)
        initdb = self._spawn(
            "initdb", "--pgdata", self.home_for_postgres / "draft", "--username=tracedesk", "--auth=trust",
            "--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8",
        )  # fmt: skip
        if initdb.wait():
            raise self._failure("could not be set up")
        (self.home / "draft").rename(self.home / "data")
        os.fsync(self.descriptor)

    def start(self) -> None:
        # A socket's path is limited to about 100 bytes, which the data folder's may exceed.
        sockets = self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix=_SOCKETS_PREFIX, dir="/tmp"))
        if self.user:
            os.chown(sockets, self.user.pw_uid, self.user.pw_gid)
        options = [f"--{name}={value}" for name, value in _SETTINGS.items()]
        self._command = ("postgres", "-D", str(self.home_for_postgres / "data"), "-k", sockets, *options)
        self._spawn(*self._command)
        self.url = _url_of(sockets)
        deadline = time.monotonic() + WAIT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), psycopg.connect(self.url):
                return
            time.sleep(0.02)
        raise self._failure("did not start")

    def revive(self) -> None:
        """If it has died. It may fail again, while its old processes are leaving or the disk is full."""
        if self._process.poll() is not None and time.monotonic() > self._spawned_at + 0.5:
            log.warning("The embedded PostgreSQL has stopped, and is being started again; see %s", self.log)
            self._spawn(*self._command)

    def _stop(self) -> None:
        self._process.send_signal(signal.SIGINT)  # PostgreSQL's "fast shutdown"
        self._process.wait()

    def _spawn(self, program: str, *arguments: str | Path) -> subprocess.Popen[bytes]:
        identity: dict[str, Any] = {}
        if self.user:
            identity = {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []}
        try:
            self._process = subprocess.Popen(
                [self.programs / program, *arguments],
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=self.output,
                stderr=self.output,
                pass_fds=[self.descriptor],
                start_new_session=True,  # Ctrl-C must reach it only after the last request has finished
                **identity,
            )
        except OSError as error:
            who = f" as the user {self.user.pw_name}" if self.user else ""
            raise StartupError(
                f"cannot run {self.programs / program}{who} ({error.strerror}); "
                "name a folder in TRACEDESK_CACHE_DIR from which it can"
            ) from None
        self._spawned_at = time.monotonic()
        self.cleanup.callback(self._stop)
        return self._process

    def _try_lock(self) -> bool:
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _failure(self, what: str) -> StartupError:
        recent = self.log.read_text(errors="replace").splitlines()[-20:]
        cause = next(filter(_TELLS_A_CAUSE.search, reversed(recent)), "no cause given")
        return StartupError(f"the embedded PostgreSQL {what} ({cause.strip()}); see {self.log}")


def _hand_to_unprivileged_user(home: Path) -> pwd.struct_passwd:
    """PostgreSQL refuses to run as root. A cluster that already belongs to another user stays theirs."""
    if owner := home.stat().st_uid:
        with suppress(KeyError):
            return pwd.getpwuid(owner)
    user = pwd.getpwnam("nobody")
    for path in (*home.rglob("*"), home):
        os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    return user
