"""A project of invented traces, each judged and queued through the API."""

import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.support import spans
from tests.support.callers import QUEUE, Team

AT_ONCE = 1000
RARE_WORD = "quokka"
_WORDS = [f"{head}{tail}" for head in ("par", "ord", "ref", "del", "inv", "acc") for tail in range(300)]
_FINISH = """
WITH done AS (UPDATE queue_items SET status = 'completed', completed_by = '', completed_at = now()
              WHERE seq <= %s AND status = 'pending' RETURNING 1), moved AS (SELECT count(*) AS items FROM done)
UPDATE queue_counts SET pending = pending - items, completed = completed + items FROM moved WHERE slot = 0
"""


class GrowingProject:
    def __init__(self, team: Team) -> None:
        self._team, self._size = team, 0
        self.first_trace = ""
        team.declare_configs()
        team.key.put("/score-configs/correct", {"data_type": "boolean"})
        team.key.put(QUEUE, {"score_configs": ["tone", "correct"], "mode": "independent"})

    def grow_to(self, size: int, *, finished: float) -> None:
        """Items are finished in SQL, and so have no reviews: a million through the API would take an hour."""
        parts = (range(start, min(start + AT_ONCE, size)) for start in range(self._size, size, AT_ONCE))
        with ThreadPoolExecutor(2) as senders:
            firsts = list(senders.map(self._add, parts))
        self.first_trace, self._size = self.first_trace or firsts[0], size
        self._team.sql(_FINISH, int(size * finished))
        self._team.sql("VACUUM ANALYZE")

    def _add(self, numbers: range) -> str:
        key, dice = self._team.key, random.Random(numbers.start)
        ids = key.send(*(_conversation(number, dice) for number in numbers))
        key.post("/scores", [{"trace_id": id, "name": "correct", "value": dice.random() < 0.9} for id in ids])
        key.post(f"{QUEUE}/items", [{"trace_id": id} for id in ids])
        return ids[0]


def _conversation(number: int, dice: random.Random) -> dict[str, Any]:
    question, answer = (" ".join(dice.choices(_WORDS, k=length)) for length in (8, 24))
    who = {"user.id": f"user-{number // 20}", "session.id": f"thread-{number // 4}"}
    rare = f" {RARE_WORD}" if number == 7 else ""
    return spans.chat(question + rare, answer, who, second=number, error="timed out" if number % 50 == 0 else None)
