import os
import re
import signal
import time

import pytest

from tests.support.callers import Team, signed_in, with_key
from tests.support.furnishing import add_secrets
from tests.support.racing import eventually
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, connected
from tracedesk.audit.offline import verify_export

NEW_KEY = "the-new-test-only-secret-key-0123456789"


def sealed_values(sql):
    tables = sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    everything = str([sql(f"SELECT t::text FROM {name} t") for (name,) in tables])
    return set(re.findall(r"gAAAAA[\w-]{80,}", everything))


@pytest.fixture
def sql(empty_database):
    with connected(empty_database["database_url"]) as run:
        yield run


def test_after_a_rotation_everything_opens_and_verifies_and_the_old_key_is_refused(
    serve, db, sql, tmp_path, empty_database
):
    server = serve(**empty_database, admin_token=ADMIN_TOKEN, allowed_networks="127.0.0.1")
    team, tampered = Team(server.url, sql), Team(server.url, sql)
    totp, auditor, export = add_secrets(team, SECRET_KEY), team.key_with("audit"), tmp_path / "old.jsonl"
    export.write_bytes(auditor.request("GET", "/audit/export").content)
    other_auditor = tampered.key_with("audit")
    other_auditor.get("/audit")
    sql("UPDATE audit_entries SET mac = '' WHERE log_id = %s", tampered.project_id)
    before = sealed_values(sql)

    assert "TRACEDESK_NEW_SECRET_KEY" in db("rotate-key", **empty_database, status=1)
    assert "stop every one" in db("rotate-key", **empty_database, new_secret_key=NEW_KEY, status=1)
    server.interrupt()
    for _ in range(2):
        db("rotate-key", **empty_database, new_secret_key=NEW_KEY)

    assert len(sealed_values(sql) - before) == len(before) == 5
    refused = serve(**empty_database)
    assert refused.process.wait(60) == 1 and "another secret key" in refused.output
    url = serve(**empty_database | {"secret_key": NEW_KEY}).url
    auditor = with_key(url, auditor.secret)
    old, new = auditor.get("/audit/public-keys")["public_keys"]
    assert (old["current"], new["current"]) == (False, True)
    earlier = verify_export(export, [old["public_key"]], None)
    (later := tmp_path / "new.jsonl").write_bytes(auditor.request("GET", "/audit/export").content)
    assert verify_export(later, [old["public_key"], new["public_key"]], earlier)["public_key"] == new["public_key"]
    assert auditor.get("/audit/verify")["intact"]
    assert not with_key(url, other_auditor.secret).get("/audit/verify")["intact"]
    owner = signed_in(url, team.owner.email, code=totp.at(time.time() + 30))
    assert owner.get(f"{team.project}/webhooks")["webhooks"][0]["url"] == "http://127.0.0.1:1/"
    assert len(team.audit("secret_key.rotated")) == 1


def test_a_key_in_the_data_folder_is_replaced_even_if_the_first_try_ended_before_that(serve, db, tmp_path):
    server = serve("--data-dir", tmp_path)
    assert server.url
    assert "already using the folder" in db("rotate-key", data_dir=tmp_path, status=1)
    server.interrupt()
    file = tmp_path / "secret.key"
    old = file.read_text()
    db("rotate-key", data_dir=tmp_path)
    new = file.read_text()
    file.rename(tmp_path / "secret.key.new")  # as a crash just after the commit leaves them
    file.write_text(old)
    assert "unfinished" in db("rotate-key", data_dir=tmp_path, new_secret_key=NEW_KEY, status=1)
    db("rotate-key", data_dir=tmp_path)
    assert file.read_text() == new != old and serve("--data-dir", tmp_path).url


def test_a_server_that_slept_through_a_rotation_stores_nothing_under_the_old_key(serve, db, sql, empty_database):
    stale = serve(**empty_database, admin_token=ADMIN_TOKEN, allowed_networks="127.0.0.1")
    team = Team(stale.url, sql)
    auditor = team.key_with("audit")
    sql("UPDATE accounts SET totp_secret = 'damaged' WHERE id = %s", team.member("viewer").id)

    def is_paused_between_transactions():
        os.killpg(stale.process.pid, signal.SIGCONT)
        time.sleep(0.05)
        os.killpg(stale.process.pid, signal.SIGSTOP)
        time.sleep(0.1)
        return sql("SELECT count(xact_start) FROM pg_stat_activity WHERE datname = current_database()") == [(1,)]

    try:
        eventually(is_paused_between_transactions)
        db("rotate-key", **empty_database, new_secret_key=NEW_KEY)
    finally:
        os.killpg(stale.process.pid, signal.SIGCONT)

    team.declare_queue()
    team.owner.post(f"{team.project}/webhooks", {"url": "http://127.0.0.1:1/"}, expect=503)
    auditor.get("/audit/verify", expect=503)
    assert auditor.http.get("/health").status_code == 503 and "has been rotated" in stale.output
    url = serve(**empty_database | {"secret_key": NEW_KEY}).url
    assert with_key(url, auditor.secret).get("/audit/verify")["intact"]
