"""Each SDK runs in a process of its own, since each takes over OpenTelemetry's global state."""

import http.server
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.servers import environment
from tests.support.spans import PICTURE_URL

COMPLETION = {
    "id": "c1",
    "object": "chat.completion",
    "created": 1,
    "model": "mock-model-1",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "A teapot."}}],
    "usage": {"prompt_tokens": 20, "completion_tokens": 4, "total_tokens": 24},
}


class MockModel(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(COMPLETION).encode())


@pytest.fixture
def run_app(key):
    """Runs one of `apps/`. It must log no warning. Returns what it prints, as JSON."""
    with http.server.HTTPServer(("127.0.0.1", 0), MockModel) as model:
        threading.Thread(target=model.serve_forever, args=[0.01]).start()
        variables = {k: v for k, v in environment().items() if not k.startswith(("OTEL_", "LANGFUSE_", "TRACE"))}
        variables |= {"OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1", "OPENAI_API_KEY": "unused"}
        variables |= {"SERVER": key.url, "SECRET_KEY": key.secret, "PUBLIC_KEY": key.public, "PICTURE": PICTURE_URL}

        def run(name):
            command = [sys.executable, "-W", "ignore", Path(__file__).with_name("apps") / name]
            result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
            assert (result.returncode, result.stderr) == (0, "")
            return json.loads(result.stdout.splitlines()[-1])

        yield run
        model.shutdown()
