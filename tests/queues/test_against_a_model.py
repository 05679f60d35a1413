"""Random claims, lapses, submissions, skips, reopenings and deletions, beside a plain model of what should happen."""

import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from tests.support import spans
from tests.support.callers import QUEUE

PEOPLE = "abcd"


@dataclass
class Item:
    id: str
    status: str = "pending"
    answers: dict = field(default_factory=dict)
    skips: set = field(default_factory=set)
    late: set = field(default_factory=set)


class Model:
    def __init__(self, needed, adjudicate):
        self.needed, self.adjudicate = needed, adjudicate
        self.items, self.scores_left_behind = [], 0

    def settle(self, item):
        if len(item.answers) >= self.needed or item.status == "disputed":
            item.status = "disputed" if self.adjudicate and len(set(item.answers.values())) > 1 else "completed"
        elif len(item.skips) >= self.needed:
            item.status = "skipped"

    @property
    def visible_scores(self):
        return self.scores_left_behind + sum(len(i.answers) + len(i.late) for i in self.items if i.status != "pending")


@pytest.mark.parametrize("seed", range(6))
def test_the_server_does_what_the_model_does(team, key, seed):
    dice, model = random.Random(seed), Model(needed=seed % 3 + 1, adjudicate=seed > 2)
    key.put("/score-configs/ok", {"data_type": "boolean"})
    settings = {"reviewers_per_item": model.needed, "adjudicate": model.adjudicate, "mode": "independent"}
    key.put(QUEUE, {"score_configs": ["ok"], **settings})

    def live_claims():
        sql = "SELECT right(reviewer, 1), item_id FROM queue_claims WHERE project_id = %s AND claimed_until > now()"
        return {who: item.hex for who, item in team.sql(sql, team.project_id)}

    def send(action, expect=200, **body):
        return key.post(f"{QUEUE}/items/{item.id}/{action}", {"annotator": who, **body}, expect=expect)

    for _ in range(130):
        while sum(one.status == "pending" for one in model.items) < 2:
            model.items.append(Item(key.post(f"{QUEUE}/items", {"trace_id": spans.trace_id()})["ids"][0]))
        who, item = dice.choice(PEOPLE), dice.choice(model.items[-4:])
        has_enough = item.status in ("completed", "disputed")
        match dice.choices(
            ["next", "submit", "skip", "lapse", "reopen", "remove", "number", "resolve"], [6, 9, 3, 1, 2, 1, 1, 1]
        )[0]:
            case "next":
                held = live_claims()
                others = Counter(id for holder, id in held.items() if holder != who)
                open_to_them = [
                    one.id for one in model.items
                    if one.status == "pending" and who not in {*one.answers, *one.skips}
                    and len(one.answers) + others[one.id] < model.needed
                ]  # fmt: skip
                given = (key.get(f"{QUEUE}/next", annotator=who)["item"] or {}).get("id")
                assert given == held[who] if who in held else given in (open_to_them or [None])
            case "submit":
                value = dice.random() < 0.7
                is_refused = has_enough and item.answers.get(who) != value
                send("submit", 409 if is_refused else 200, scores=[{"name": "ok", "value": value}])
                if has_enough:
                    item.late |= {who} - item.answers.keys()
                else:
                    item.answers[who] = value
                    item.skips.discard(who)
                    model.settle(item)
            case "skip":
                send("skip", 409 if has_enough or who in item.answers else 200)
                if item.status == "pending" and who not in item.answers:
                    item.skips.add(who)
                    model.settle(item)
            case "lapse":
                team.let_claims_lapse()
            case "reopen":
                send("reopen")
                if item.status != "pending":
                    vars(item).update(vars(Item(item.id)))
            case "remove":
                key.delete(f"{QUEUE}/items/{item.id}")
                model.items.remove(item)
                model.scores_left_behind += len(item.answers) + len(item.late)
            case "number":
                model.needed = dice.randint(1, 3)
                key.patch(QUEUE, {"reviewers_per_item": model.needed})
                for one in model.items:
                    if one.status == "pending":
                        model.settle(one)
            case "resolve" if item.status in ("pending", "disputed"):
                send("resolve", 200 if item.answers else 409)
                item.status = "completed" if item.answers else item.status

        listed = key.get(f"{QUEUE}/items", limit=500)["items"]
        assert [(one["id"], "disputed" if one.get("disputed") else one["status"]) for one in listed] == [
            (one.id, one.status) for one in model.items
        ]
        queue, held = key.get(QUEUE), live_claims()
        assert Counter(queue["counts"]) == Counter(one["status"] for one in listed)
        assert queue["reserved"] == len(set(held.values())) and queue["disputed"] == sum(
            one.status == "disputed" for one in model.items
        )
        for one in model.items:
            holders = {holder for holder, id in held.items() if id == one.id}
            assert not holders or (one.status == "pending" and holders.isdisjoint({*one.answers, *one.skips}))
        assert team.sql("SELECT count(*) FROM scores WHERE project_id = %s AND NOT superseded", team.project_id) == [
            (model.visible_scores,)
        ]
