"""Schemathesis calls every operation with what its schema allows, and with what it forbids."""

import os
from contextlib import suppress

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.callers import QUEUE, Team
from tests.support.furnishing import fill_every_table
from tracedesk.app import ENDPOINTS
from tracedesk.platform.http.openapi import document

EXAMPLES = int(os.environ.get("API_EXAMPLES", "4"))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
API = schemathesis.openapi.from_dict(document(ENDPOINTS))
OPERATIONS = [found.ok() for found in API.get_all_operations()]
# A made-up host name would be looked up, so these are given one that the server refuses without a look.
NEVER_REACHED = {"url": "http://127.0.0.1:1/", "issuer": "http://127.0.0.1:1/"}


class Scene:
    """A furnished team, and real values for paths, so that calls get past a 404."""

    def __init__(self, url, sql):
        fill_every_table(team := Team(url, sql))
        self.team, key = team, team.key
        sql("UPDATE accounts SET is_operator = true WHERE id = %s", team.owner.id)
        item, run = key.get(f"{QUEUE}/items")["items"][1], key.get("/datasets/cases/runs")["runs"][0]
        self.by_segment = {
            "projects": team.project_id, "orgs": team.org_id, "queues": "weekly-review", "items": item["id"],
            "annotation-queues": key.get(QUEUE)["id"], "traces": item["trace_id"], "score-configs": "tone",
            "datasets": "cases", "runs": run["id"], "scores": key.get("/scores")["scores"][0]["id"],
            "members": (member := team.member("viewer").id), "accounts": member, "keys": team.key_with("read").id,
        }  # fmt: skip

    def real_values(self, path):
        segments = path.split("/")
        return {
            name[1:-1]: self.by_segment[before]
            for before, name in zip(segments, segments[1:], strict=False)  # noqa: RUF007
            if name.startswith("{") and before in self.by_segment
        }


@pytest.fixture(scope="module")
def scenes():
    return []


@pytest.fixture
def scene(server, sql, scenes):
    """The same for as long as its owner can still get in."""
    if not (scenes and scenes[-1].team.owner.request("GET", QUEUE).is_success):
        scenes.append(Scene(server.url, sql))
    return scenes[-1]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_call_fails_or_gets_a_reply_that_breaks_the_schema(scene, operation):
    owner, modes = scene.team.owner, schemathesis.GenerationMode

    def call(case):
        headers = {name: owner.http.headers[name] for name in ("Origin", "X-Tracedesk-Project")}
        case.path_parameters |= scene.real_values(operation.path)
        if isinstance(case.body, dict):
            case.body |= {name: url for name, url in NEVER_REACHED.items() if name in case.body}
        if case.media_type == "application/x-protobuf":
            case.media_type = "application/octet-stream"  # which Schemathesis can send
            headers["Content-Type"] = "application/x-protobuf"
        case.headers, case.cookies = headers, dict(owner.http.cookies)
        case.call_and_validate(base_url=owner.url, checks=CHECKS)

    briefly = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    briefly(given(operation.as_strategy(generation_mode=modes.POSITIVE))(call))()
    with suppress(Unsatisfiable):  # some take nothing that could be wrong
        briefly(given(operation.as_strategy(generation_mode=modes.NEGATIVE))(call))()
