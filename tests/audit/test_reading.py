import csv
import hashlib
import io
import json

import pytest

from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import at_once, eventually


@pytest.fixture
def auditor(team):
    return team.key_with("audit")


def actions(caller, path="/audit", **query):
    return [entry["action"] for entry in caller.get(path, **query)["entries"]]


def test_entries_are_numbered_without_gaps_and_chained_by_their_canonical_form(team, key, auditor):
    at_once(12, lambda n: key.put(f"/score-configs/größe-{n}", {"data_type": "numeric", "max": 0.5}))
    entries = auditor.get("/audit", after=0)["entries"]
    assert [entry["seq"] for entry in entries] == list(range(1, 15))
    previous = "0" * 64
    for entry in entries:
        content = {name: value for name, value in entry.items() if name != "hash"}
        # For these values, this is RFC 8785.
        canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        assert (entry["prev_hash"], entry["hash"]) == (previous, hashlib.sha256(canonical.encode()).hexdigest())
        previous = entry["hash"]
    assert entries[-1]["actor"] == {"type": "key", "id": key.id, "label": "script"}
    assert auditor.get("/audit")["entries"] == entries[::-1]


def test_any_number_in_a_setting_can_be_sealed(key, auditor):
    key.put("/score-configs/wide", {"data_type": "numeric", "min": -1e300, "max": 2**60, "pass_threshold": 5e-324})
    assert auditor.get("/audit/verify") == {"intact": True, "entries": 3}


def test_sealing_follows_a_commit_unasked(team, queue):
    eventually(
        lambda: team.sql("SELECT FROM audit_entries WHERE log_id = %s AND target_id = %s", team.project_id, queue["id"])
    )


def test_the_filters_and_the_history_of_one_thing(team, key, auditor, queue, item):
    team.owner.post(f"{QUEUE}/items/{item['id']}/submit", {"scores": ANSWERS})
    key.delete(QUEUE, confirm="weekly-review")
    assert actions(auditor, action="annotation_queue") == ["annotation_queue.deleted", "annotation_queue.created"]
    assert actions(auditor, target=item["id"]) == actions(
        auditor, actor=team.owner.email, action="annotation_item.completed"
    )
    assert len(actions(auditor, about=queue["id"])) == 4 and len(actions(auditor, target="weekly-review")) == 3
    assert actions(auditor, about=key.id)[-1] == "key.created"
    entries = auditor.get("/audit")["entries"]
    assert auditor.get("/audit", to=entries[0]["at"], **{"from": entries[2]["at"]})["entries"] == entries[1:3]
    assert actions(auditor, after=entries[0]["seq"]) == []


def test_an_organisations_log_is_for_its_owners_and_its_own_auditors(team, other_team):
    log = f"/orgs/{team.org_id}/audit"
    team.member("auditor").get(log, expect=403)
    assert "project.created" in actions(team.owner, log) and "project.created" not in actions(team.owner)
    assert actions(team.owner, log, project=team.project_id) == actions(team.owner)
    team.owner.get(log, project=other_team.project_id, expect=404)
    team.set_plan("free")
    assert actions(team.owner, log)[0] == "plan.changed"


def test_the_csv_exports_are_safe_in_a_spreadsheet_and_are_recorded(team):
    team.owner.post(f"{team.project}/keys", {"name": '=HYPERLINK("x"), 名', "scopes": ["read"]})
    for path, column in [("/audit/export", "target_label"), (f"{team.project}/access-review", "name")]:
        reply = team.owner.request("GET", path, params={"format": "csv"})
        rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
        assert reply.content.startswith(b"\xef\xbb\xbf") and """'=HYPERLINK("x"), 名""" in [row[column] for row in rows]
    assert [(row["kind"], row["access"], bool(row["last_used_at"])) for row in rows] == [
        ("person", "owner", True),
        ("key", "read", False),
    ]
    assert actions(team.owner)[:2] == ["access_review.exported", "audit_log.exported"]
