import subprocess

import pytest

from tests.support.servers import TRACEDESK, environment


@pytest.fixture
def db(tmp_path):
    """Runs `tracedesk db …`, and returns what it said."""

    def run(*arguments, status=0, **settings):
        variables = environment(**{"data_dir": tmp_path / "unused", **settings})
        done = subprocess.run([TRACEDESK, "db", *map(str, arguments)], env=variables, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    return run
