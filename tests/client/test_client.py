from datetime import timedelta

import httpx
import pytest

from tests.support import spans
from tracedesk.client import ApiError, Client, queue_types, types


def test_a_review_through_the_client(key):
    old, new = key.send(spans.chat(), spans.chat(second=5, attributes={"plan": "gold"}))
    with Client(key.url, key.secret) as client:
        client.score_configs.put("safe", {"data_type": "boolean"})
        client.queues.put("weekly", ["safe"], description="Is it safe?")
        since = spans.START + timedelta(seconds=1)
        assert client.queues.add_from_traces("weekly", from_=since, metadata={"plan": "gold"})["added"] == 1
        item = client.queues.next("weekly", annotator="ada")["item"]
        with pytest.raises(ApiError) as refusal:
            client.queues.complete("weekly", item["id"], annotator="ada")
        assert (refusal.value.status, refusal.value.body["missing"]) == (409, ["safe"])
        client.queues.submit("weekly", item["id"], [{"name": "safe", "value": False}], annotator="ada")
        assert [(score["trace_id"], score["value"]) for score in client.scores.list(human_annotated=False)] == [
            (new, 0)
        ]
        assert [trace["id"] for trace in client.traces.list(unscored=["safe"])] == [old]


def test_the_clients_types_have_the_fields_of_the_servers(server):
    schemas = httpx.get(f"{server.url}/api/v1/openapi.json").json()["components"]["schemas"]
    declared = vars(types) | vars(queue_types)
    shared = schemas.keys() & declared.keys()
    assert {"Trace", "Score", "Queue", "Item", "NewScore"} <= shared
    for name in shared:
        assert {field.removesuffix("_") for field in declared[name].__annotations__} == schemas[name][
            "properties"
        ].keys(), name
