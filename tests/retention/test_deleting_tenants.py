from uuid import UUID

from tests.platform.test_schema import fill_every_table


def test_a_deleted_project_stops_at_once_and_comes_back_whole(team, key, items):
    viewer, restore = team.member("viewer"), f"/orgs/{team.org_id}/projects/{team.project_id}/restore"
    preview = team.owner.delete(team.project)
    assert preview["would_delete"].items() >= {"traces": 3, "annotation_queues": 1, "annotation_items": 3}.items()
    assert team.owner.delete(team.project, confirm="Support")["deleted"] == preview["would_delete"]
    key.get("/traces", expect=401)
    for person in (viewer, team.owner):
        person.get("/traces", expect=404)
        assert person.get("/auth/me")["projects"] == []
    assert team.owner.get(f"/orgs/{team.org_id}/usage").items() >= {"projects": 0, "members": 1}.items()

    team.set_plan("free")
    extra = [team.owner.post(f"/orgs/{team.org_id}/projects", {"name": name})["id"] for name in "ab"]
    assert team.owner.post(restore, expect=403)["code"] == "PLAN_LIMIT"
    team.owner.delete(f"/projects/{extra[0]}", confirm="a")
    team.owner.post(restore)
    assert len(key.get("/traces")["traces"]) == len(viewer.get("/traces")["traces"]) == 3
    own_log = team.owner.get("/audit", action="project")["entries"]
    assert [entry["action"] for entry in own_log[:2]] == ["project.restored", "project.deleted"]


def test_after_a_week_only_its_log_is_left(team, other_team, run_jobs):
    fill_every_table(team)
    other_team.owner.post(f"/orgs/{other_team.org_id}/projects/{team.project_id}/restore", expect=404)
    team.owner.delete(team.project, confirm="Support")
    team.sql("UPDATE projects SET deleted_at = deleted_at - interval '7 days' WHERE id = %s", team.project_id)
    run_jobs(team, "project purge")
    team.owner.post(f"/orgs/{team.org_id}/projects/{team.project_id}/restore", expect=409)
    assert team.owner.get(f"/orgs/{team.org_id}/audit/verify", project=team.project_id)["entries"] > 10
    assert team.tables_holding(str(UUID(team.project_id))) == [
        "audit_entries",
        "audit_heads",
        "projects",
        "trace_usage",
    ]


def test_a_restored_project_is_not_purged(team, key, items, run_jobs):
    team.owner.delete(team.project, confirm="Support")
    team.owner.post(f"/orgs/{team.org_id}/projects/{team.project_id}/restore")
    run_jobs(team, "project purge")
    assert len(key.get("/traces")["traces"]) == 3


def test_an_organisation_goes_with_everything_in_it_and_nothing_else(team, other_team, run_jobs):
    fill_every_table(team), fill_every_table(other_team)
    preview = team.owner.delete(f"/orgs/{team.org_id}")
    assert preview == team.operator.delete(f"/admin/orgs/{team.org_id}")
    assert team.owner.delete(f"/orgs/{team.org_id}", confirm="Acme")["deleted"] == preview["would_delete"]
    team.key.get("/traces", expect=401)
    assert team.owner.get("/auth/me")["organisations"] == []
    run_jobs(team, "organisation purge")
    assert team.tables_holding(str(UUID(team.project_id))) == team.tables_holding(str(UUID(team.org_id))) == []
    assert len(other_team.key.get("/scores")["scores"]) == 2 and other_team.owner.get("/audit/verify")["intact"]
