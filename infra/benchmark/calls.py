"""The median time of each call, in milliseconds, as one client sees it."""

import time
from collections.abc import Callable
from functools import partial

from infra.benchmark.figures import Figures, median_ms
from infra.benchmark.growing import PAIRED_QUEUE, RARE_WORD, review_next
from tests.support import spans
from tests.support.callers import QUEUE, Team

_LISTINGS = {
    "Traces": "/traces",
    "Threads": "/sessions",
    "Scores": "/scores",
    "Items": f"{QUEUE}/items",
    "Audit log": "/audit",
}
_FILTERS = {
    "Pending items": f"{QUEUE}/items?status=pending",
    "Completed items": f"{QUEUE}/items?status=completed",
    "One reviewer's items": f"{QUEUE}/items?annotator=reviewer-3",
    "Scores of one name": "/scores?name=tone",
    "Audit entries of one action": "/audit?action=annotation_item.claimed",
    "Traces of an hour": f"/traces?from={spans.at(3600)}&to={spans.at(7200)}",
    "Traces of a user": "/traces?user_id=user-3",
    "Traces of an environment": "/traces?environment=staging",
    "Traces with a tag": "/traces?tag=tag-7",
    "Traces of a model": "/traces?model=model-1",
    "Failed traces": "/traces?status=error",
    "Slow traces": "/traces?min_latency_ms=4500",
    "Slow traces, when none is": "/traces?min_latency_ms=9000",
    "Costly traces": "/traces?min_cost=0.005",
    "Costly traces, when none is": "/traces?min_cost=1",
    "Traces with a low score": "/traces?score=correct<1",
    "Traces with a low score, when none has": "/traces?score=correct<0",
    "Traces with a failing verdict": "/traces?verdict=fail",
    "Unscored traces": "/traces?unscored=tone",
    "Unscored traces, when none is": "/traces?unscored=correct",
    "Search for a rare word": f"/traces?q={RARE_WORD}",
    "Search for a common word": "/traces?q=par7",
}
_REPORTS = {
    "Trend of a score": "/score-configs/correct/trend",
    "Cost against quality": "/score-configs/correct/cost-quality",
    "Calibration": "/score-configs/correct/calibration",
    "Agreement": f"{QUEUE}/agreement",
}
_PAGES = {
    "Traces page": "/traces",
    "Queues page": "/queues",
    "Queue page": QUEUE,
    "Audit page": "/audit",
    "Insights page": "/insights?name=correct",
}


def measure(team: Team, trace_id: str) -> Figures:
    owner = team.owner
    for number in range(3):
        team.key.put(f"/prices/model-{number}", {"input": 1 + number, "output": 4})
    reads = {"Queue list with counts": "/queues", "One trace": f"/traces/{trace_id}", "A person's projects": "/auth/me"}
    for name, path in _LISTINGS.items():
        reads |= {f"{name}, first page": path, f"{name}, last page": f"{path}?direction=prev"}
    reads |= _FILTERS | _REPORTS | {"True pass rate": f"{_reviewed_sample(team)}/pass-rate"}

    def open_page(path: str) -> None:
        owner.http.get(team.pages + path).raise_for_status()

    timed: dict[str, Callable[[], object]] = {
        "Next, then submit": partial(review_next, team, QUEUE),
        "The same, a twentieth of that many ahead of others": partial(review_next, team, PAIRED_QUEUE),
        "The operator's list of organisations": partial(team.operator.get, "/admin/orgs"),
    }
    timed |= {name: partial(owner.get, path) for name, path in reads.items()}
    timed |= {name: partial(open_page, path) for name, path in _PAGES.items()}
    return {name: median_ms(call) for name, call in timed.items()}


def _reviewed_sample(team: Team) -> str:
    path = f"/queues/sample-{time.time_ns()}"
    team.key.put(path, {"score_configs": ["tone", "correct"]})
    team.key.post(f"{path}/items/from-traces", order="random", limit=30)
    for _ in range(30):
        review_next(team, path)
    return path
