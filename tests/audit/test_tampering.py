"""Whatever is done to a log, in a file or in the database, is caught and located."""

import json

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.callers import Team
from tracedesk.audit import chain
from tracedesk.cli.main import main

LENGTH = 8


def fill_log(team):
    for n in range(LENGTH - 3):
        team.key.put(f"/score-configs/c{n}", {"data_type": "numeric", "min": 0})
    return team.key_with("audit")


def export(auditor, **query):
    return [json.loads(line) for line in auditor.request("GET", "/audit/export", params=query).text.splitlines()]


@pytest.fixture(scope="module")
def genuine(server, sql):
    return export(fill_log(Team(server.url, sql)))


@pytest.fixture
def verify(tmp_path):
    def run(lines, *options, earlier=None):
        (tmp_path / "log").write_text(
            "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        )
        if earlier:
            (tmp_path / "earlier").write_text(json.dumps(earlier, indent=2))
            options += ("--checkpoint", str(tmp_path / "earlier"))
        result = CliRunner().invoke(main, ["audit", "verify", str(tmp_path / "log"), *options], catch_exceptions=False)
        assert result.exit_code == (0 if result.output.startswith("OK") else 1)
        return result.output

    return run


def rechained(entries):
    forged, previous = [], chain.FIRST_PREV_HASH
    for seq, entry in enumerate(entries, 1):
        forged.append(entry | {"seq": seq, "prev_hash": previous})
        forged[-1]["hash"] = previous = chain.hash_of(forged[-1])
    return forged


def test_a_genuine_export_verifies_and_says_where_its_key_came_from(genuine, verify):
    assert f"{LENGTH} entries" in verify(genuine) and "taken from the file" in verify(genuine)
    assert "which you gave" in verify(
        genuine, "--public-key", genuine[-1]["checkpoint"]["public_key"], earlier=genuine[-1]
    )


@pytest.mark.parametrize("seq", range(1, LENGTH + 1))
def test_any_entry_that_is_changed_removed_or_moved_in_a_file_is_named(genuine, verify, seq):
    before, entry, after = genuine[: seq - 1], genuine[seq - 1], genuine[seq:]
    changed = entry | {"action": "x.y"}
    twice = json.dumps(entry).replace("{", '{"action": "x.y", ', 1)
    edits = [[changed], [changed | {"hash": chain.hash_of(changed)}], [entry | {"seq": 99}], [twice], ["garbage"], []]
    files = [[*before, *edit, *after] for edit in edits]
    if seq < LENGTH:
        files += [[*before, after[0], entry, *after[1:]], before]
    for file in files:
        assert f"seq {seq}:" in verify(file)


def test_a_history_that_is_cut_or_rewritten_and_signed_anew_is_caught_by_the_key_or_an_earlier_checkpoint(
    genuine, verify
):
    real, key = genuine[-1], Ed25519PrivateKey.generate()
    assert "seq 8:" in verify([*rechained(genuine[:2] + genuine[3:-1]), real])
    assert "not valid" in verify([*genuine[1:-1], {"checkpoint": real["checkpoint"] | {"first_seq": 2}}])
    for entries, seq in [(genuine[:5], 6), (rechained([genuine[1], genuine[0], *genuine[2:-1]]), 8)]:
        statement = {
            "log_id": real["checkpoint"]["log_id"],
            "first_seq": 1,
            "seq": len(entries),
            "hash": entries[-1]["hash"],
        }
        forged = [*entries, {"checkpoint": chain.sign(key, **statement)}]
        assert verify(forged).startswith("OK")
        assert "another key" in verify(forged, "--public-key", real["checkpoint"]["public_key"])
        assert f"seq {seq}:" in verify(forged, earlier=real)


def test_a_part_verifies_and_its_first_entry_cannot_be_dropped(team, verify):
    auditor = fill_log(team)
    whole = export(auditor)
    part = export(auditor, to=whole[5]["at"], **{"from": whole[2]["at"]})
    assert part[:-1] == whole[2:5] and "seq 3 to 5" in verify(part) and "seq 3:" in verify(part[1:])
    for period in ({"from": "2100-01-01T00:00:00Z"}, {"to": "2000-01-01T00:00:00Z"}):
        assert "no entries" in verify(export(auditor, **period))
    assert "continues" in verify(export(auditor), earlier=whole[-1])


@pytest.mark.parametrize(
    ("change", "seq"),
    [
        ("UPDATE audit_entries SET actor_label = 'x' WHERE log_id = {log} AND seq = 3", 3),
        ("UPDATE audit_entries SET details = '{{}}' WHERE log_id = {log} AND seq = 1", 1),
        ("DELETE FROM audit_entries WHERE log_id = {log} AND seq = 1", 1),
        ("DELETE FROM audit_entries WHERE log_id = {log} AND seq = 4", 4),
        ("DELETE FROM audit_entries WHERE log_id = {log} AND seq > 5", 6),
        ("DELETE FROM audit_entries WHERE log_id = {log} AND seq > 5;"
         " DELETE FROM audit_heads WHERE log_id = {log}", 5),
        ("UPDATE audit_entries SET seq = -seq WHERE log_id = {log} AND seq IN (2, 3);"
         " UPDATE audit_entries SET seq = 5 + seq WHERE log_id = {log} AND seq < 0", 2),
    ],
)  # fmt: skip
def test_tampering_in_the_database_is_located_and_later_entries_do_not_hide_it(team, verify, change, seq):
    auditor = fill_log(team)
    assert auditor.get("/audit/verify")["intact"]
    team.sql(change.format(log=f"'{team.project_id}'"))
    assert not auditor.get("/audit/verify")["intact"]
    assert f"seq {seq}:" in verify(export(auditor))
    assert auditor.get("/audit/verify")["seq"] == seq


def test_a_chain_worked_out_anew_in_the_database_is_located_by_the_servers_secret(team, verify):
    auditor = fill_log(team)
    entries = auditor.get("/audit", after=0)["entries"]
    entries[3]["action"] = "x.y"
    for entry in rechained(entries):
        team.sql(
            "UPDATE audit_entries SET action = %s, prev_hash = %s, hash = %s WHERE log_id = %s AND seq = %s",
            entry["action"], bytes.fromhex(entry["prev_hash"]), bytes.fromhex(entry["hash"]),
            team.project_id, entry["seq"],
        )  # fmt: skip
    team.sql("UPDATE audit_heads SET hash = %s WHERE log_id = %s", bytes.fromhex(entry["hash"]), team.project_id)
    assert auditor.get("/audit/verify")["seq"] == 4
    auditor.get("/audit/checkpoint", expect=409)
    assert verify(export(auditor)).startswith("FAILED") and verify(export(auditor, to=entries[5]["at"])).startswith(
        "FAILED"
    )


def test_every_signing_key_ever_used_is_listed_and_no_other(team, serve, server_settings):
    auditor = team.key_with("audit")
    first = auditor.get("/audit/checkpoint")["checkpoint"]["public_key"]
    team.sql("INSERT INTO audit_keys (public_key, mac) VALUES (repeat('ab', 32), 'x') ON CONFLICT DO NOTHING")
    auditor.http.base_url = serve(**server_settings, audit_key="another-signing-secret-0123456789abcdef").url
    keys = auditor.get("/audit/public-keys")["public_keys"]
    assert [(key["public_key"] == first, key["current"]) for key in keys] == [(True, False), (False, True)]
    assert auditor.get("/audit/verify")["intact"]
