import pytest
from standardwebhooks import Webhook

from tests.support.callers import ANSWERS, QUEUE, Team
from tests.support.racing import eventually
from tests.support.receiver import Receiver
from tests.support.servers import ADMIN_TOKEN, SECRET_KEY, Server, connected, new_database


@pytest.fixture(scope="module")
def allowing_loopback(cluster_url):
    """On a database of its own, since any server on one may take a delivery."""
    url = new_database(cluster_url)
    settings = {"database_url": url, "secret_key": SECRET_KEY, "admin_token": ADMIN_TOKEN}
    with Server(**settings, allowed_networks="127.0.0.1/32") as server, connected(url) as sql:
        yield server, sql


@pytest.fixture
def team(allowing_loopback):
    return Team(allowing_loopback[0].url, allowing_loopback[1])


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def subscribe(team, receiver, *actions):
    hook = team.owner.post(f"{team.project}/webhooks", {"url": receiver.url, "actions": actions})
    return hook | {"path": f"{team.project}/webhooks/{hook['id']}"}


def deliveries(team, hook):
    return [(one["status"], one["attempts"]) for one in team.owner.get(f"{hook['path']}/deliveries")["deliveries"]]


def test_a_chosen_action_is_sent_once_and_its_signature_verifies(team, key, receiver, items):
    key.post(f"{QUEUE}/items/{items[1]['id']}/submit", {"annotator": "before", "scores": ANSWERS})
    hook = subscribe(team, receiver, "annotation_item.completed")
    key.get(f"{QUEUE}/next", annotator="ada")
    key.post(f"{QUEUE}/items/{items[0]['id']}/submit", {"annotator": "ada", "scores": ANSWERS})
    eventually(lambda: deliveries(team, hook) == [("delivered", 1)])
    [message] = [Webhook(hook["secret"]).verify(*message) for message in receiver.messages]
    assert message["type"] == "annotation_item.completed" and message["data"] == team.owner.get("/audit")["entries"][0]
    assert team.tables_holding(hook["secret"]) == team.tables_holding("a-secret-path") == []
    assert "secret" not in team.owner.get(f"{team.project}/webhooks")["webhooks"][0]


def test_a_failure_is_retried_under_the_same_id_until_it_is_given_up_and_can_be_sent_again(team, key, receiver):
    hook = subscribe(team, receiver, "score_config")
    receiver.statuses += [500, 302]
    key.put("/score-configs/a", {"data_type": "text"})
    eventually(lambda: deliveries(team, hook) == [("pending", 1)])
    team.sql("UPDATE webhook_deliveries SET attempts = 9, due_at = now() WHERE webhook_id = %s", hook["id"])
    eventually(lambda: deliveries(team, hook) == [("failed", 10)])
    [id] = {headers["webhook-id"] for _, headers in receiver.messages}
    team.owner.post(f"{hook['path']}/deliveries/{id}/retry")
    eventually(lambda: deliveries(team, hook) == [("delivered", 1)])


def test_an_endpoint_that_hangs_holds_up_no_other_and_no_connection(team, key, receiver):
    with Receiver() as dead:
        dead.answering.clear()
        stuck, live = subscribe(team, dead, "score_config"), subscribe(team, receiver, "score_config")
        for n in range(20):
            key.put(f"/score-configs/c{n}", {"data_type": "text"})
        eventually(lambda: deliveries(team, live) == [("delivered", 1)] * 20)
        assert set(deliveries(team, stuck)) == {("pending", 0)} and 0 < len(dead.messages) <= 8
        assert not team.sql(
            "SELECT FROM pg_stat_activity WHERE datname = current_database() AND xact_start < now() - interval '2 s'"
        )


def test_the_test_button_and_the_life_of_a_webhook(team, key, receiver):
    hook = team.owner.post(f"/orgs/{team.org_id}/webhooks", {"url": receiver.url, "actions": ["plan"]})
    path = f"/orgs/{team.org_id}/webhooks/{hook['id']}"
    receiver.statuses.append(410)
    assert [team.owner.post(f"{path}/test")["status"] for _ in "12"] == ["failed", "delivered"]
    team.owner.post(f"{team.project}/webhooks/{hook['id']}/test", expect=404)
    team.owner.patch(path, {"actions": ["plan.chnged"]}, expect=400)
    team.owner.patch(path, {"actions": ["plan.changed"]})
    team.set_plan("free")
    eventually(lambda: len(receiver.messages) == 3)
    assert team.owner.post(f"{team.project}/webhooks", {"url": receiver.url}, expect=403)["required_plan"] == "pro"
    team.owner.delete(path)
    assert [entry["action"] for entry in team.audit("webhook")] == [
        "webhook.created",
        "webhook.updated",
        "webhook.deleted",
    ]


def test_by_default_an_address_on_this_machine_is_refused(other_team, receiver):
    refusal = other_team.owner.post(f"{other_team.project}/webhooks", {"url": receiver.url}, expect=400)
    assert "private network" in refusal["error"] and receiver.messages == []
