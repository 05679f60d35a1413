import pytest

from tests.support.callers import ANSWERS, QUEUE

ITEMS, NEXT = f"{QUEUE}/items", f"{QUEUE}/next"


def seqs(caller, **query):
    return [item["seq"] for item in caller.get(ITEMS, **query)["items"]]


@pytest.fixture
def worked(team, key, queue):
    """1: ada completed, 2: ada skipped, 3: ada holds, 4: the owner completed, 5: the owner holds, 6: free."""
    team.queue_items(6)
    for caller, name, actions in [(key, {"annotator": "ada"}, ["submit", "skip"]), (team.owner, {}, ["submit"])]:
        for action in actions:
            body = name | ({"scores": ANSWERS} if action == "submit" else {})
            caller.post(f"{ITEMS}/{caller.get(NEXT, **name)['item']['id']}/{action}", body)
        caller.get(NEXT, **name)


def test_status_narrows_the_list_and_the_counts_equal_its_rows(key, worked):
    assert seqs(key) == [1, 2, 3, 4, 5, 6]
    by_status = {status: seqs(key, status=status) for status in ("pending", "completed", "skipped")}
    assert by_status == {"pending": [3, 5, 6], "completed": [1, 4], "skipped": [2]}
    assert key.get(QUEUE)["counts"] == {status: len(rows) for status, rows in by_status.items()}


def test_annotator_finds_what_a_program_finished_and_what_it_holds(team, key, worked):
    assert seqs(key, annotator="ada") == [1, 2, 3]
    assert (seqs(key, annotator="ada", status="pending"), seqs(key, annotator="ada", status="completed")) == ([3], [1])
    team.let_claims_lapse()
    assert seqs(key, annotator="ada") == [1, 2]


def test_account_asks_the_same_of_a_person(team, key, worked):
    assert seqs(team.owner, account="me") == seqs(key, account=team.owner.id.upper()) == [4, 5]
    assert "a key has no account" in key.get(ITEMS, account="me", expect=400)["error"]


def test_work_under_a_typed_name_and_work_under_an_account_never_mix(team, key, worked):
    team.owner.patch("/auth/me", {"name": "ada"})
    assert (seqs(key, annotator="ada"), seqs(team.owner, account="me")) == ([1, 2, 3], [4, 5])
    assert seqs(key, annotator=f"account:{team.owner.id}") == []


def test_every_finished_item_is_reachable_both_ways_and_a_reopening_keeps_your_place(team, key, queue):
    everything = team.queue_items(250)
    for item in everything:
        key.post(f"{ITEMS}/{item['id']}/skip", {"annotator": "ada"})
    first = key.get(ITEMS, status="skipped", limit=100)
    key.post(f"{ITEMS}/{everything[39]['id']}/reopen", {"annotator": "ada"})
    second = key.get(ITEMS, status="skipped", limit=100, cursor=first["next_cursor"])
    last = key.get(ITEMS, status="skipped", limit=100, cursor=second["next_cursor"])
    assert [item["seq"] for page in (first, second, last) for item in page["items"]] == list(range(1, 251))
    assert "prev_cursor" not in first and "next_cursor" not in last
    assert key.get(ITEMS, status="skipped", limit=100, cursor=last["prev_cursor"], direction="prev") == second
    assert seqs(key, limit=2, direction="prev") == [249, 250]


@pytest.mark.parametrize("query", [{"status": "done"}, {"account": "ada"}, {"cursor": "nonsense"}, {"limit": 501}])
def test_a_bad_query_names_its_parameter(key, queue, query):
    assert next(iter(query)) in key.get(ITEMS, expect=400, **query)["error"]
