import json

import pytest

from tests.support import spans

TRACE = {"trace_id": "a" * 32}
ACCURACY = TRACE | {"name": "accuracy", "value": 0.9}
FIXED = ACCURACY | {"id": "5" * 32}


@pytest.fixture(autouse=True)
def configs(team):
    team.declare_configs()


def written(caller, score):
    return caller.get(f"/scores/{caller.post('/scores', score, expect=201)['ids'][0]}")


def test_a_score_comes_back_whole_and_the_server_reads_nothing_from_its_metadata(key):
    sent = ACCURACY | {"observation_id": "b" * 16, "comment": "ok", "timestamp": spans.at(0), "judge_version": "v3"}
    sent["metadata"] = {"source": "annotation", "annotator": "ada", "queue": "q", "big": 107505301260286111}
    score = written(key, sent)
    stamped = {"data_type": "numeric", "config_version": 1, "human_annotated": False, "source": "api"}
    assert score == sent | stamped | {"id": score["id"], "author": {"type": "key", "name": "script"}}


def test_a_persons_score_is_always_human_and_a_keys_only_if_it_says_so(team, key):
    by_person = written(team.owner, ACCURACY | {"human_annotated": False})
    assert (by_person["source"], by_person["human_annotated"], by_person["author"]["id"]) == (
        "web",
        True,
        team.owner.id,
    )
    assert written(key, ACCURACY | {"human_annotated": True})["human_annotated"] is True


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"value": 1.5}, "at most 1"), ({"value": -1}, "at least 0"), ({"value": True}, "must be a number"),
        ({"value": None}, "exactly one of `value`"), ({"string_value": "x"}, "exactly one of `value`"),
        ({"data_type": "boolean"}, "is numeric"), ({"name": "tone"}, "takes a `string_value`"),
        ({"name": "tone", "value": None, "string_value": "rude"}, "warm, neutral, curt"),
        ({"name": "x", "data_type": "boolean"}, "0, 1, true or false"), ({"config_version": 9}, "version 9"),
        ({"session_id": "s"}, "exactly one of `trace_id`"), ({"trace_id": None}, "exactly one of `trace_id`"),
        ({"timestamp": "9999-12-31T23:59:59-10:00"}, "timestamp"), ({"name": "n" * 201}, "[1].name"),
        ({"name": "accuracy "}, "no space"),
    ],
)  # fmt: skip
def test_one_bad_score_refuses_the_whole_array(key, change, cause):
    assert cause in key.post("/scores", [ACCURACY, ACCURACY | change], expect=400)["error"]
    assert key.get("/scores") == {"scores": []}


def test_an_array_takes_up_to_a_thousand(key):
    assert len(set(key.post("/scores", [ACCURACY] * 1000)["ids"])) == 1000
    assert "at most 1000" in key.post("/scores", [ACCURACY] * 1001, expect=400)["error"]


@pytest.mark.parametrize(
    ("answer", "data_type", "value"),
    [({"value": 7}, "numeric", 7.0), ({"value": True}, "boolean", 1), ({"value": False}, "boolean", 0),
     ({"string_value": "hm"}, "text", None), ({"string_value": "a", "data_type": "categorical"}, "categorical", None)],
)  # fmt: skip
def test_without_a_config_the_type_is_stated_or_implied(key, answer, data_type, value):
    score = written(key, {"session_id": "thread 1", "name": "free"} | answer)
    assert (score["data_type"], repr(score.get("value"))) == (data_type, repr(value))
    assert "verdict" not in score and "config_version" not in score


@pytest.mark.parametrize(
    ("config", "passes", "fails"),
    [
        ({"data_type": "numeric", "pass_threshold": 0.5}, 0.5, 0.49),
        ({"data_type": "numeric", "pass_threshold": 0, "direction": "lower"}, 0, 0.01),
        ({"data_type": "boolean"}, True, 0),
        ({"data_type": "boolean", "direction": "lower"}, False, 1),
        ({"data_type": "categorical", "categories": ["a", "b"], "pass_categories": ["a"]}, "a", "b"),
    ],
)
def test_the_config_gives_the_verdict_unless_one_is_stated(key, config, passes, fails):
    key.put("/score-configs/x", config)
    field = "string_value" if isinstance(passes, str) else "value"
    scores = [{field: passes}, {field: fails}, {field: passes, "verdict": "warning"}]
    assert [written(key, TRACE | {"name": "x"} | score)["verdict"] for score in scores] == ["pass", "fail", "warning"]


def test_an_id_sent_again_replaces_the_score_even_from_another_key(team, key):
    key.post("/scores", FIXED | {"comment": "first"})
    team.key_with("ingest").post("/scores", FIXED | {"value": 0.2})
    [score] = key.get("/scores")["scores"]
    assert score["value"] == 0.2 and "comment" not in score


def test_an_id_never_overwrites_another_target_name_or_author(team, key):
    before = written(key, FIXED)
    for change in ({"trace_id": "b" * 32}, {"observation_id": "b" * 16}, {"name": "other"}):
        key.post("/scores", [ACCURACY, FIXED | change], expect=409)
    team.owner.post("/scores", FIXED, expect=409)
    key.post("/scores", [FIXED, FIXED], expect=400)
    assert key.get("/scores") == {"scores": [before]}


def test_deleting_anothers_score_needs_a_manager(team, key):
    vera, judge = team.member("viewer"), team.key_with("ingest")
    hers, hers_too, judged = (caller.post("/scores", ACCURACY)["ids"][0] for caller in (vera, vera, judge))
    vera.delete(f"/scores/{judged}", expect=403)
    judge.delete(f"/scores/{hers}", expect=403)
    vera.delete(f"/scores/{hers}")
    judge.delete(f"/scores/{judged}")
    team.key_with("write").delete(f"/scores/{hers_too}")
    assert key.get("/scores") == {"scores": []}


def test_each_filter_narrows_the_listing(team, key):
    [whole, step, thread] = key.post(
        "/scores",
        [
            ACCURACY | {"timestamp": spans.at(1)},
            ACCURACY | {"timestamp": spans.at(2), "observation_id": "b" * 16},
            {"session_id": "s", "name": "other", "value": 1, "timestamp": spans.at(3)},
        ],
    )["ids"]
    [human] = team.owner.post("/scores", ACCURACY | {"trace_id": "c" * 32})["ids"]
    for query, expected in [
        ({}, [human, thread, step, whole]), ({"trace_id": "A" * 32}, [step, whole]),
        ({"observation_id": "B" * 16}, [step]), ({"session_id": "s"}, [thread]), ({"name": "other"}, [thread]),
        ({"author": team.owner.id}, [human]), ({"human_annotated": "false"}, [thread, step, whole]),
        ({"from": spans.at(2), "to": spans.at(3)}, [step]), ({"queue": "none"}, []),
    ]:  # fmt: skip
        assert [score["id"] for score in key.get("/scores", **query)["scores"]] == expected, query


def test_nul_and_half_a_surrogate_pair_in_a_comment_are_stored_with_the_text_around_them(key):
    sent = ACCURACY | {"comment": "a\0b\ud83dc 😢", "metadata": {"k\0": "\udc00"}}
    assert key.request("POST", "/scores", content=json.dumps(sent)).status_code == 201
    [score] = key.get("/scores")["scores"]
    assert (score["comment"], score["metadata"]) == ("a\ufffdb\ufffdc 😢", {"k\ufffd": "\ufffd"})
