import json
import stat
import time
import zipfile
from pathlib import Path
from uuid import UUID

import pyotp
import pytest

from tests.faults.ledger import Ledger, check_balances
from tests.operating.releases import FOLDER, readings
from tests.support.callers import Team, signed_in, with_key
from tests.support.furnishing import add_secrets, fill_every_table
from tests.support.servers import ADMIN_TOKEN, connected, new_database
from tracedesk.platform.embedded.cluster import url_of_running_cluster

RELEASES = sorted(FOLDER.glob("*.zip"))


def every_row(sql):
    tables = sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    sql("SET TIME ZONE 'UTC'")
    return {name: sorted(sql(f"SELECT t::text FROM {name} t")) for (name,) in tables}


def test_a_backup_moves_an_embedded_database_to_an_external_one_whole_with_its_key(serve, db, tmp_path, cluster_url):
    old, new, file = tmp_path / "old", tmp_path / "new", tmp_path / "my backup.zip"
    server = serve("--data-dir", old, admin_token=ADMIN_TOKEN, allowed_networks="127.0.0.1")
    assert server.url
    with connected(url_of_running_cluster(old)) as sql:
        fill_every_table(team := Team(server.url, sql))
        totp = add_secrets(team, (old / "secret.key").read_text().strip())
        team.owner.get(f"/orgs/{team.org_id}/audit")
        sql("UPDATE jobs SET due_at = now() + interval '1 hour'")
        before = every_row(sql)
    assert [name for name, rows in before.items() if not rows] == ["audit_inbox"]
    server.interrupt()

    assert "and the secret key" in db("backup", file, "--data-dir", old)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    db("restore", file, "--data-dir", new, database_url=(url := new_database(cluster_url)))
    with connected(url) as sql:
        assert every_row(sql) == before
    assert (new / "secret.key").read_text() == (old / "secret.key").read_text()

    owner = signed_in(serve("--data-dir", new, database_url=url).url, team.owner.email, code=totp.at(time.time() + 30))
    assert owner.get(f"/orgs/{team.org_id}/audit/verify")["intact"]
    assert "in use already" in db("restore", file, "--data-dir", new, database_url=url, status=1)


def test_a_backup_under_load_is_of_one_moment(serve, db, tmp_path):
    source, copy, file = tmp_path / "source", tmp_path / "copy", tmp_path / "backup.zip"
    server = serve("--data-dir", source, admin_token=ADMIN_TOKEN)
    assert server.url
    with connected(url_of_running_cluster(source)) as sql, Ledger(Team(server.url, sql)) as ledger:
        ledger.wait_for_service()
        earlier = list(ledger.written["trace"])
        db("backup", file, "--data-dir", source)
    assert ledger.outcomes.keys() == {200, 201}
    db("restore", file, "--data-dir", copy)
    key = with_key(serve("--data-dir", copy).url, ledger.key.secret)
    with connected(url_of_running_cluster(copy)) as sql:
        check_balances(sql, key)
        restored = {id.hex for (id,) in sql("SELECT id FROM traces")}
    assert set(earlier) <= restored < set(ledger.written["trace"])
    key.put("/score-configs/afterwards", {"data_type": "text"})


def test_project_data_and_its_log_are_of_one_moment_even_if_they_lie_on_two_nodes(db, tmp_path, server_settings, team):
    with Ledger(team) as ledger:
        ledger.wait_for_service()
        db("backup", tmp_path / "backup.zip", **server_settings)

    def own_rows(*tables):
        with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
            rows = [row for table in tables for row in backup.read(f"{table}.tsv").decode().split("\n")]
        return [row for row in rows if str(UUID(team.project_id)) in row]

    recorded = [row for row in own_rows("audit_entries", "audit_inbox") if "\tscore_config.created\t" in row]
    assert len(own_rows("score_configs")) == len(recorded) > 2


def includes(now, then):
    """A later release may add fields."""
    if isinstance(then, dict):
        return all(name in now and includes(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(includes, now, then))
    return now == then


@pytest.mark.parametrize("backup", RELEASES, ids=lambda path: path.stem)
def test_the_database_of_every_release_opens_whole(serve, db, tmp_path, empty_database, backup):
    then, settings = (
        json.loads(backup.with_suffix(".json").read_text()),
        {"database_url": empty_database["database_url"]},
    )
    db("restore", backup, data_dir=tmp_path, **settings)
    url = serve(data_dir=tmp_path, **settings).url
    now = readings(with_key(url, then["key"]), then["readings"])
    assert [path for path, reply in then["readings"].items() if not includes(now[path], reply)] == []
    assert len(now) > 20 and with_key(url, then["key"]).get("/audit/verify")["intact"]
    owner = signed_in(url, then["owner"], code=pyotp.parse_uri(then["totp"]).now())
    assert owner.get(f"/projects/{then['project']}/webhooks")["webhooks"][0]["url"] == "http://127.0.0.1:1/"


def altered(tmp_path, **changes):
    with zipfile.ZipFile(RELEASES[-1]) as original, zipfile.ZipFile(tmp_path / "altered.zip", "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            if name == "manifest.json":
                content = json.dumps(json.loads(content) | changes)
            copy.writestr(name, b"" if name == changes.get("emptied") else content)
    return Path(copy.filename)


def test_a_backup_that_cannot_be_restored_whole_is_refused_and_leaves_nothing(db, tmp_path, empty_database):
    url, cut = empty_database["database_url"], tmp_path / "cut.zip"
    cut.write_bytes(RELEASES[-1].read_bytes()[:-100])
    assert "damaged" in db("restore", cut, database_url=url, status=1)
    for changes, cause in [
        ({"revision": "9999"}, "newer Tracedesk"),
        ({"format": 2}, "newer Tracedesk"),
        ({"secret_key": None}, "does not hold it"),
        ({"emptied": "trace_terms.tsv"}, "trace_terms has 0 rows"),
    ]:
        assert cause in db("restore", altered(tmp_path, **changes), database_url=url, status=1)
    assert "another key" in db("restore", RELEASES[-1], database_url=url, secret_key="x" * 32, status=1)
    assert "nothing to back up" in db("backup", tmp_path / "never.zip", database_url=url, status=1)
    assert "is not a backup" in db("backup", cut, database_url=url, status=1)
    assert "no database in" in db("backup", tmp_path / "never.zip", status=1)
    with connected(url) as sql:
        assert every_row(sql) == {}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["altered.zip", "cut.zip"]
