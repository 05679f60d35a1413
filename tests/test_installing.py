"""Installed as users would, away from the checkout and under a path with a space, it does its main job."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import spans
from tests.support.callers import PASSWORD, browser_like, token_of, with_key
from tests.support.servers import Server

ROOT = Path(__file__).parents[1]


@pytest.fixture
def home(cluster_url):
    """The cluster has fetched PostgreSQL's programs already."""
    with tempfile.TemporaryDirectory(prefix="my tools ") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def uv(*arguments):
    program = shutil.which("uv") or pytest.skip("uv is not on the PATH")
    subprocess.run([program, "--quiet", *arguments], check=True)


def test_the_wheel_runs_the_demo_from_set_up_to_a_first_review(home):
    uv("build", ROOT, "--out-dir", home)  # by way of the source distribution
    uv("venv", "--python", sys.executable, home / "venv")
    [wheel] = home.glob("*.whl")
    uv("pip", "install", "--python", home / "venv", "--constraints", ROOT / "infra/constraints.txt", wheel)
    with Server("--demo", "--data-dir", home / "my data", program=home / "venv/bin/tracedesk", folder=home) as server:
        do_the_main_job(server)
        assert server.interrupt() == 0


def do_the_main_job(server):
    person = browser_like(server.url)
    form = {"token": token_of(server.setup_link), "email": "first@example.com", "password": PASSWORD}
    made = person.post("/auth/setup", form)
    key = with_key(server.url, made["key"]["secret_key"])
    assert key.send(spans.chat()) == [key.get("/traces")["traces"][0]["id"]]
    [sample] = [project["id"] for project in made["account"]["projects"] if project.get("is_sample")]
    person.http.headers["X-Tracedesk-Project"], queue = sample, "/queues/sample-review"
    desk = person.http.get(f"/p/{sample}{queue}/desk").raise_for_status().text
    for address in re.findall(r'"(/static/[^"]+)"', desk):
        person.http.get(address).raise_for_status()
    assert "cracked lens" in person.http.post(f"/p/{sample}{queue}/desk/next").text
    item = person.get(f"{queue}/next")["item"]
    answers = [{"name": "tone", "string_value": "warm"}]
    assert person.post(f"{queue}/items/{item['id']}/submit", {"scores": answers})["status"] == "completed"
