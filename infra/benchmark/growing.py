"""A project that grows, on a server that fills with other tenants. Traces, scores and items come through the API.

Reviews and audit entries are copies of real ones, made in SQL: a million through the API would take an hour.
"""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.support import spans
from tests.support.callers import QUEUE, Team

AT_ONCE = 1000
RARE_WORD = "quokka"
PAIRED_QUEUE = "/queues/two-opinions"
ANSWERS = [{"name": "tone", "string_value": "warm"}, {"name": "correct", "value": 1}]
_WORDS = [f"{head}{tail}" for head in ("par", "ord", "ref", "del", "inv", "acc") for tail in range(300)]
_OF_QUEUE = "queue_id = (SELECT id FROM queues WHERE name = '{}')"
_MAIN, _PAIRED = (_OF_QUEUE.format(path.removeprefix("/queues/")) for path in (QUEUE, PAIRED_QUEUE))


_FINISH = f"""
CREATE TEMPORARY TABLE done AS WITH done AS (
    UPDATE queue_items SET status = 'completed', completed_at = now(), completed_by = 'name:reviewer-' || seq %% 20,
                           answered_by = ARRAY['name:reviewer-' || seq %% 20]
    WHERE {_MAIN} AND seq <= %s AND status = 'pending' RETURNING id, seq, trace_id, completed_by)
SELECT * FROM done
"""
_RECOUNT = f"""
UPDATE queue_counts SET pending = pending - items, completed = completed + items
FROM (SELECT count(*) AS items FROM done) moved WHERE {_MAIN} AND slot = 0
"""
_COLUMNS = "SELECT column_name FROM information_schema.columns WHERE table_name = %s AND is_generated = 'NEVER'"
_GET_AHEAD = f"UPDATE queue_items SET answered_by = '{{name:ada}}' WHERE {_PAIRED} AND seq <= %s"
_FILL_THE_LOG = """
INSERT INTO audit_inbox (log_id, org_id, action, actor_type, actor_id, actor_label, target_type, target_id,
                         target_label, details)
SELECT log_id, %s, action, actor_type, actor_id, actor_label, target_type, md5(n::text), target_label, details
FROM (SELECT * FROM audit_entries WHERE action = 'annotation_item.completed' LIMIT 1) original, generate_series(1, %s) n
"""


def review_next(team: Team, queue: str) -> None:
    item = team.key.get(f"{queue}/next", annotator="ada")["item"]
    team.key.post(
        f"{queue}/items/{item['id']}/submit", {"annotator": "ada", "scores": ANSWERS, "human_annotated": True}
    )


class GrowingProject:
    def __init__(self, team: Team) -> None:
        self._team, self._size = team, 0
        self.first_trace = ""
        team.declare_configs()
        team.key.put("/score-configs/correct", {"data_type": "boolean"})
        asked = {"score_configs": ["tone", "correct"], "mode": "independent"}
        team.key.put(QUEUE, asked)
        team.key.put(PAIRED_QUEUE, asked | {"reviewers_per_item": 2})

    def grow_to(self, size: int, *, finished: float) -> None:
        """With as many audit entries, a project for each thousand, and a reviewer who is a twentieth ahead."""
        team, added = self._team, size - self._size
        parts = (range(start, min(start + AT_ONCE, size)) for start in range(self._size, size, AT_ONCE))
        with ThreadPoolExecutor(3) as senders:
            firsts = list(senders.map(self._add, parts))
            list(senders.map(self._add_project, range(added // 1000)))
        self.first_trace, self._size = self.first_trace or firsts[0], size
        review_next(team, QUEUE)
        team.owner.get("/audit")  # which seals the entry to be copied
        for step in range(0, added, 20_000):
            team.sql(_FILL_THE_LOG, team.org_id, min(20_000, added - step))
        self._finish(int(size * finished))
        team.sql(_GET_AHEAD, size // 20)
        while team.sql("SELECT FROM audit_inbox LIMIT 1"):
            time.sleep(0.5)
        team.sql("VACUUM ANALYZE")

    def _finish(self, last_seq: int) -> None:
        self._team.sql(_FINISH, last_seq)
        review = {"item_id": "done.id", "seq": "done.seq", "reviewer": "done.completed_by"}
        self._copy("queue_claims", _MAIN, **review)
        self._copy("reviews", _MAIN, id="done.id", **review)
        score = {"id": "done.id", "review_id": "done.id", "trace_id": "done.trace_id", "timestamp": "clock_timestamp()"}
        self._copy("scores", f"{_MAIN} AND name = 'correct'", author_name="substr(done.completed_by, 6)", **score)
        self._team.sql(f"{_RECOUNT}; DROP TABLE done")

    def _copy(self, table: str, original: str, **changed: str) -> None:
        """One row, again for each item that was just finished."""
        values = {name: changed.get(name, f"original.{name}") for (name,) in self._team.sql(_COLUMNS, table)}
        self._team.sql(
            f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())}"
            f" FROM (SELECT * FROM {table} WHERE {original} LIMIT 1) original, done"
        )

    def _add(self, numbers: range) -> str:
        key, dice = self._team.key, random.Random(numbers.start)
        ids = key.send(*(_conversation(number, dice) for number in numbers))
        key.post("/scores", [{"trace_id": id, "name": "correct", "value": dice.random() < 0.9} for id in ids])
        key.post(f"{QUEUE}/items", [{"trace_id": id} for id in ids])
        key.post(f"{PAIRED_QUEUE}/items", [{"trace_id": id} for id in ids[::10]])
        return ids[0]

    def _add_project(self, number: int) -> None:
        """One in ten is of the same organisation."""
        team = self._team
        if number % 10:
            Team(team.url, team.sql).key.send(*(spans.chat() for _ in range(10)))
        else:
            team.owner.post(f"/orgs/{team.org_id}/projects", {"name": f"Project {self._size + number}"})


def _conversation(number: int, dice: random.Random) -> dict[str, Any]:
    question, answer = (" ".join(dice.choices(_WORDS, k=length)) for length in (8, 24))
    facts = {
        "openinference.span.kind": "LLM",
        "llm.model_name": f"model-{number % 3}",
        "llm.token_count.prompt": dice.randrange(100, 2000),
        "llm.token_count.completion": dice.randrange(10, 500),
        "user.id": f"user-{number // 20}",
        "session.id": f"thread-{number // 4}",
        "deployment.environment.name": "staging" if number % 10 == 0 else "production",
        "tag.tags": [f"tag-{number % 40}"],
    }
    rare = f" {RARE_WORD}" if number == 7 else ""
    error = "timed out" if number % 50 == 0 else None
    return spans.chat(question + rare, answer, facts, second=number, lasts=dice.uniform(0.5, 5), error=error)
