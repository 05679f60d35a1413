import os
import subprocess
from pathlib import Path

import pytest

from tests.support.servers import TRACEDESK, environment


@pytest.fixture
def shell(key, tmp_path):
    """Runs a bash script with `tracedesk` on its PATH, set up for the team's project."""
    variables = environment(url=key.url, api_key=key.secret) | {"XDG_CONFIG_HOME": str(tmp_path), "HOME": str(tmp_path)}
    variables["PATH"] = f"{Path(TRACEDESK).parent}{os.pathsep}{variables['PATH']}"

    def run(script, status=0):
        result = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
        return result

    return run
