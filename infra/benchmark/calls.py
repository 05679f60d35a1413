"""The median time of each call, in milliseconds, as one client sees it."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

from infra.benchmark.growing import RARE_WORD
from tests.support.callers import QUEUE, Team

REPEATS, PATIENCE_SECONDS = 21, 3
_ANSWERS = [{"name": "tone", "string_value": "warm"}, {"name": "correct", "value": 1}]


def measure(team: Team, trace_id: str) -> dict[str, float]:
    key = team.key
    reads = {
        "Queue list with counts": "/queues",
        "Pending items": f"{QUEUE}/items?status=pending",
        "One reviewer's items": f"{QUEUE}/items?annotator=ada",
        "Newest traces": "/traces",
        "One trace": f"/traces/{trace_id}",
        "Traces of a user": "/traces?user_id=user-3",
        "Failed traces": "/traces?status=error",
        "Traces that a judge failed": "/traces?score=correct<1",
        "Unscored traces, when none is": "/traces?unscored=correct",
        "Search for a rare word": f"/traces?q={RARE_WORD}",
        "Threads": "/sessions",
        "Newest scores": "/scores",
        "Trend of a score": "/score-configs/correct/trend",
        "Calibration": "/score-configs/correct/calibration",
        "Agreement": f"{QUEUE}/agreement",
        "True pass rate": f"{_reviewed_sample(team)}/pass-rate",
    }
    pages = {"Traces page": "/traces", "Queue page": QUEUE, "Insights page": "/insights?name=correct"}

    def open_page(path: str) -> None:
        team.owner.http.get(team.pages + path).raise_for_status()

    timed: dict[str, Callable[[], object]] = {"Next, then submit": partial(_review, team, QUEUE)}
    timed |= {name: partial(key.get, path) for name, path in reads.items()}
    timed |= {name: partial(open_page, path) for name, path in pages.items()}
    return {name: _median_ms(call) for name, call in timed.items()}


def _reviewed_sample(team: Team) -> str:
    path = f"/queues/sample-{time.time_ns()}"
    team.key.put(path, {"score_configs": ["tone", "correct"]})
    team.key.post(f"{path}/items/from-traces", order="random", limit=30)
    for _ in range(30):
        _review(team, path)
    return path


def _review(team: Team, path: str) -> None:
    item = team.key.get(f"{path}/next", annotator="ada")["item"]
    team.key.post(
        f"{path}/items/{item['id']}/submit", {"annotator": "ada", "scores": _ANSWERS, "human_annotated": True}
    )


def _median_ms(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < PATIENCE_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return median(times) * 1000
