import pytest

from tests.support.callers import ANSWERS, QUEUE

TOPICS = {"data_type": "categorical", "categories": ["billing", "delivery", "abuse"], "multiple": True}


@pytest.fixture
def path(team, key):
    key.put("/score-configs/topics", TOPICS | {"pass_categories": ["billing", "delivery"]})
    team.declare_queue(score_configs=["accuracy", "tone", "topics"], optional=["tone"])
    return f"{QUEUE}/items/{team.queue_items(1)[0]['id']}"


def test_an_optional_question_may_be_left_and_a_multiple_choice_is_one_score(key, path):
    assert key.post(f"{path}/submit", {"annotator": "ada"}, expect=409)["missing"] == ["accuracy", "topics"]
    for chosen in (["abuse", "billing"], ["billing", "abuse", "abuse"]):
        key.post(
            f"{path}/submit", {"annotator": "ada", "scores": [ANSWERS[0], {"name": "topics", "string_values": chosen}]}
        )
    [score] = key.get("/scores", name="topics")["scores"]
    assert (score["string_values"], score["verdict"]) == (["billing", "abuse"], "fail")
    comparisons = ("topics=abuse", "topics=delivery", "topics!=abuse", "topics!=delivery")
    assert [len(key.get("/traces", score=one)["traces"]) for one in comparisons] == [1, 0, 0, 1]


@pytest.mark.parametrize(
    "answer",
    [
        {"name": "topics", "string_values": []},
        {"name": "topics", "string_values": ["other"]},
        {"name": "tone", "string_values": ["warm"]},
    ],
)
def test_a_bad_multiple_choice_is_refused(key, path, answer):
    key.post(f"{path}/submit", {"annotator": "ada", "scores": [answer]}, expect=400)


def test_optional_names_only_what_is_asked(key, path):
    key.patch(QUEUE, {"optional": ["other"]}, expect=400)
    assert "optional" not in key.patch(QUEUE, {"score_configs": ["accuracy"]})
