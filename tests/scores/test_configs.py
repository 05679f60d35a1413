import pytest

from tests.support.racing import at_once

TONE = {"data_type": "categorical", "categories": ["warm", "curt"]}


def test_every_change_is_a_new_version_and_the_old_ones_stay(key):
    first = key.put("/score-configs/tone", TONE, expect=201)
    assert first.items() >= (TONE | {"version": 1, "method": "human", "scope": "single_turn"}).items()
    assert first["id"].startswith("ev_") and key.put("/score-configs/tone", TONE, expect=200) == first
    second = key.put("/score-configs/tone", TONE | {"categories": ["kind", "curt"]}, expect=200)
    assert (second["id"], second["version"]) == (first["id"], 2)
    assert key.get("/score-configs/tone", version=1) == first
    assert key.get("/score-configs") == {"score_configs": [second]}
    key.get("/score-configs/tone", version=3, expect=404)


def test_a_deleted_config_is_gone_and_its_version_numbers_are_never_reused(key):
    key.put("/score-configs/tone", TONE)
    key.delete("/score-configs/tone")
    key.get("/score-configs/tone", expect=404)
    key.delete("/score-configs/tone", expect=404)
    assert key.put("/score-configs/tone", {"data_type": "text"}, expect=201)["version"] == 2


def test_parallel_changes_each_get_their_own_version(key):
    versions = at_once(6, lambda n: key.put("/score-configs/n", {"data_type": "numeric", "max": n})["version"])
    assert sorted(versions) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({}, "data_type"), ({"data_type": "stars"}, "data_type"), ({"data_type": "categorical"}, "categories"),
        (TONE | {"categories": ["a", "a"]}, "twice"), (TONE | {"pass_categories": ["kind"]}, "kind"),
        (TONE | {"min": 0}, "`min`"), ({"data_type": "numeric", "min": 2, "max": 1}, "`min`"),
        ({"data_type": "numeric", "max": 1, "pass_threshold": 5}, "pass_threshold"),
    ],
)  # fmt: skip
def test_a_config_that_contradicts_itself_is_refused(key, config, cause):
    assert cause in key.put("/score-configs/x", config, expect=400)["error"]
