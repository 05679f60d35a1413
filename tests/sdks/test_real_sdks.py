from tests.support.spans import PICTURE, PICTURE_ID

TRACE = "a" * 32


def check_conversation(key):
    [row] = key.get("/traces")["traces"]
    trace = key.get(f"/traces/{row['id']}", expand="io")
    said = {"input": "What is this?", "output": "A teapot.", "user_id": "u1", "session_id": "s1", "input_tokens": 20}
    assert trace.items() >= said.items()
    [call] = [step for step in trace["observations"] if step["type"] == "generation"]
    text, image = call["input"][0]["content"]
    assert (call["model"], text["text"]) == ("mock-model-1", "What is this?")
    assert key.http.get(image["url"]).content == PICTURE
    return trace


def test_the_langfuse_sdk_checks_its_keys_and_sends_a_trace_an_image_and_scores(team, key, run_app):
    team.declare_configs()
    assert run_app("with_langfuse.py") is True
    trace = check_conversation(key)
    assert (trace["environment"], trace["tags"], trace["metadata"]) == ("staging", ["shop"], {"tier": "gold"})
    scores = {score["name"]: score for score in key.get("/scores")["scores"]}
    assert (scores["accuracy"]["trace_id"], scores["accuracy"]["comment"]) == (trace["id"], "Très clair")
    assert scores["tone"]["observation_id"] == trace["observations"][0]["id"]
    assert (scores["resolved"]["session_id"], scores["resolved"]["data_type"]) == ("s1", "boolean")


def test_openllmetry_keeps_a_prompt_that_holds_an_inline_image(key, run_app):
    run_app("with_openllmetry.py")
    check_conversation(key)


def test_the_tracepad_sdk_runs_a_dataset_from_creation_to_deletion(key, run_app):
    seen = run_app("with_tracepad.py")
    assert seen["pushes"] == [[1, 2], [1, 0]] and [run["status"] for run in seen["runs"]] == ["finished"]
    summary = seen["run"]["summary"]
    assert (summary["answered"], summary["scores"][0]["pass_rate"]) == (2, 0.5)
    answers = [
        (item["input"], trace["output"], trace["scores"][0]["value"])
        for item in seen["items"]
        for trace in item["traces"]
    ]
    assert answers == [("2+2", "4", 1), ("1+3", "5", 0)]
    assert seen["deleted"]["deleted"] == {"datasets": 1, "dataset_items": 2, "runs": 2}
    assert len(key.get("/traces", environment="ci")["traces"]) == 2


def test_one_bad_langfuse_score_does_not_take_its_batch_with_it(team, key):
    team.declare_configs()
    batch = [{"id": f"s{n}", "traceId": TRACE, "name": "accuracy", "value": value} for n, value in enumerate([0, 7, 1])]
    for _ in range(2):
        reply = key.http.post("/api/public/scores", json=batch).json()
        assert reply == {"accepted": 2, "rejected": 1, "errors": [{"message": "accuracy must be at most 1"}]}
    assert sorted(score["value"] for score in key.get("/scores")["scores"]) == [0, 1]


def test_older_langfuse_sdks_send_scores_as_events(key):
    score = {"id": "e1", "type": "score-create", "body": {"traceId": TRACE, "name": "stars", "value": 4}}
    reply = key.http.post(
        "/api/public/ingestion", json={"batch": [score, {"id": "e2", "type": "span-create", "body": {}}]}
    )
    assert reply.status_code == 207 and reply.json()["successes"] == [{"id": "e1", "status": 201}]
    assert [error["id"] for error in reply.json()["errors"]] == ["e2"] and key.get("/scores")["scores"][0]["value"] == 4


def test_an_upload_address_takes_only_the_announced_bytes(key):
    offer = {"sha256Hash": "SFaNRcLSIvVwPnLkoKl9+MlwS7BQ3kU0alt/MnN/IyI=", "traceId": TRACE}
    address = key.http.post("/api/public/media", json=offer).json()["uploadUrl"]
    assert key.http.put(address, content=b"<script>").status_code == 400
    assert key.http.put(address[:-8], content=PICTURE).status_code == 403
    assert key.http.put(address, content=PICTURE).status_code == 200
    assert key.http.post("/api/public/media", json=offer).json() == {"mediaId": PICTURE_ID, "uploadUrl": None}
    key.post(f"/media/{PICTURE_ID}", {"image_data": "AAAA"}, expect=400)
