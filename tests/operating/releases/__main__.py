"""`uv run python -m tests.operating.releases` stores this release's."""

import json
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from tests.operating.releases import FOLDER, readings
from tests.support.callers import QUEUE, Team
from tests.support.furnishing import AWKWARD, add_secrets, fill_every_table
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, TRACEDESK, Server, connected, environment
from tracedesk.platform.embedded.cluster import url_of_running_cluster


def paths_to_everything(key):
    """But for what changes by itself as time passes."""
    yield from ("/traces", "/sessions", f"/sessions/{quote(AWKWARD, safe='')}", "/scores", "/score-configs", "/prices")
    yield from ("/queues", "/datasets", "/datasets/cases/items", "/datasets/cases/runs", "/project", "/audit")
    yield from (f"/traces/{trace['id']}?expand=io" for trace in key.get("/traces")["traces"])
    yield from (f"/queues/{queue['name']}/items" for queue in key.get("/queues")["queues"])
    yield from (f"{QUEUE}/items/{item['id']}/reviews" for item in key.get(f"{QUEUE}/items")["items"])


with tempfile.TemporaryDirectory() as folder:
    settings = {"data_dir": folder, "secret_key": SECRET_KEY, "admin_token": ADMIN_TOKEN}
    backup = FOLDER / f"{version('tracedesk')}.zip"
    with Server(**settings, allowed_networks="127.0.0.1") as server:
        assert server.url
        with connected(url_of_running_cluster(Path(folder))) as sql:
            team = Team(server.url, sql)
            key = team.key_with("read", "audit")
            fill_every_table(team)
            totp = add_secrets(team, SECRET_KEY)
            team.key.patch("/queues/filled", {"auto_fill": None})
        facts = {"key": key.secret, "project": team.project_id, "owner": team.owner.email}
        facts |= {"totp": totp.provisioning_uri(), "readings": readings(key, paths_to_everything(key))}
        backup.with_suffix(".json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n")
        subprocess.run([TRACEDESK, "db", "backup", backup], env=environment(**settings), check=True)
        backup.chmod(0o644)
