import json
import stat

from tests.support import spans
from tests.support.callers import PASSWORD, new_email, with_key
from tests.support.servers import ADMIN_TOKEN


def test_a_person_signs_in_and_manages_members_and_keys(shell, team, tmp_path):
    assert "tracedesk login" in shell("tracedesk keys ls", status=1).stderr
    shell(f"echo wrong | tracedesk login --email {team.owner.email}", status=1)
    shell(f"echo '{PASSWORD}' | tracedesk login --email {team.owner.email}")
    [kept] = tmp_path.rglob("session-*")
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600

    person = team.stranger()
    token = shell(f"tracedesk members invite {person.email} --role viewer").stdout.strip().split("#token=")[1]
    person.post("/auth/accept", {"token": token})
    shell(f"tracedesk members role {person.email} editor")
    assert (
        "editor" in shell("tracedesk members ls").stdout and "members            2" in shell("tracedesk usage").stdout
    )
    shell(f"tracedesk members rm {person.email} && tracedesk projects create Second")

    assert "--project must name exactly one" in shell("tracedesk keys ls", status=1).stderr
    made = json.loads(shell("tracedesk keys create ci --scope read --project Second --json").stdout)
    with_key(team.url, made["secret_key"]).get("/traces")
    shell(f"tracedesk keys revoke {made['id']} --project Second && tracedesk logout")
    with_key(team.url, made["secret_key"]).get("/traces", expect=401)
    assert not kept.exists() and len(team.owner.get("/auth/sessions")["sessions"]) == 1


def test_the_operator_runs_tenants_from_the_command_line(shell, team):
    def admin(command):
        return shell(f"TRACEDESK_ADMIN_TOKEN={ADMIN_TOKEN} tracedesk admin {command}").stdout

    assert "TRACEDESK_ADMIN_TOKEN" in shell("tracedesk admin orgs ls", status=1).stderr
    name = new_email()
    org = json.loads(admin(f"orgs create {name} --owner {new_email()} --json"))
    admin(f"orgs plan {org['id']} pro")
    admin(f"orgs suspend {org['id']}")
    assert admin(f"orgs ls -q {name}").splitlines()[1].split()[2:] == ["pro", "0", "yes"]
    assert "stored_bytes" in admin(f"orgs show {team.org_id}")

    person = team.member("viewer")
    assert "/reset#token=" in admin(f"accounts recover {person.email}")
    admin(f"accounts disable {person.email}")
    person.get("/auth/me", expect=401)
    assert "Dry run" in admin(f"accounts rm {person.email}")
    admin(f"accounts rm {person.email} --confirm {person.email}")
    assert admin(f"accounts ls -q {person.email}") == ""


def test_an_auditor_exports_and_verifies_and_an_eraser_erases(shell, team, key):
    key.send(spans.chat(attributes={"user.id": "a/b"}))
    printed = shell(f"""set -e
        export TRACEDESK_API_KEY={team.key_with("audit", "erase").secret}
        tracedesk audit checkpoint > monday.json
        tracedesk audit keys --json | jq -r '.public_keys[] | select(.current).public_key' > key.txt
        tracedesk erase-user a/b --confirm a/b
        tracedesk retention --days 30 --confirm Support
        tracedesk audit export -o log.jsonl
        tracedesk audit verify log.jsonl --public-key key.txt --checkpoint monday.json
        tracedesk audit check
        tracedesk audit ls --action end_user
        echo '{PASSWORD}' | tracedesk login --email {team.owner.email}
        tracedesk audit export --org Acme > org.jsonl && tracedesk audit verify org.jsonl
        tracedesk webhooks ls
        tracedesk projects rm Support --confirm Support && tracedesk projects restore Support""").stdout
    for words in (
        "Deleted traces: 1",
        "for 30 days",
        "It continues",
        "Intact",
        "end_user.erased",
        "taken from the file",
    ):
        assert words in printed
