"""What the trend and the cost chart share: each target's label beside the facts of its trace."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from tracedesk.insights.labels import Given, Label, human_label, judges_score, label_of
from tracedesk.insights.sampling import sample, scores_named
from tracedesk.insights.schemas import Measure, QualityQuery, QualityReport, Source
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Invalid
from tracedesk.platform.models import on_request
from tracedesk.scores.configs import name_of, versions_of
from tracedesk.scores.reading import require_known_name
from tracedesk.scores.schemas import HUMAN_REVIEW
from tracedesk.traces.costs import COST_OF_T, COST_OF_U, LACKS_A_COST

_TRACE = "LEFT JOIN traces t ON t.project_id = %(project)s AND t.id = s.trace_id"
_AT = "coalesce(t.timestamp, s.timestamp)"
_STEP = "observations u WHERE u.project_id = %(project)s AND u.trace_id = s.trace_id AND u.id = s.observation_id"
_MODEL = f"CASE WHEN s.observation_id IS NULL THEN t.models ELSE (SELECT u.model FROM {_STEP}) END"
_COST = f"""
CASE WHEN s.observation_id IS NOT NULL THEN (SELECT coalesce(u.cost, {COST_OF_U}) FROM {_STEP})
     WHEN NOT {LACKS_A_COST} THEN {COST_OF_T} END
"""
_THREADS = f"""
SELECT session_id, string_agg(DISTINCT models, ' + ') AS model, string_agg(DISTINCT release, ' + ') AS release,
       CASE WHEN NOT bool_or({LACKS_A_COST}) THEN sum({COST_OF_T}) END AS cost
FROM traces t WHERE project_id = %(project)s AND session_id = ANY(%(ids)s) AND {on_request("timestamp")} GROUP BY 1
"""


class Placed(Given, kw_only=True, gc=False):
    """`at` is when the trace happened, so that a judge's line and a later review's cover the same days."""

    at: datetime
    model: str | None = None
    release: str | None = None
    cost: float | None = None


class _ThreadFacts(Struct):
    session_id: str
    model: str | None
    release: str | None
    cost: float | None


Labelled = list[tuple[Label, Placed]]


@dataclass
class Readings:
    report: QualityReport
    series: list[tuple[Source, Labelled]]

    def quality_of(self, labels: list[Label]) -> dict[str, Any]:
        """The fields of `Quality`."""
        values = [label.value for label in labels if label.value is not None]
        verdicts = [label.passed for label in labels if label.passed is not None]
        choices = [label.choice for label in labels if label.choice]
        categories = Counter(category for choice in choices for category in choice)
        measures = {
            "mean": fmean(values) if values else None,
            "pass_rate": fmean(verdicts) if verdicts else None,
            "share": categories[self.report.category or ""] / len(choices) if choices else None,
        }
        value = measures[self.report.measure]
        del measures["share"]
        return {
            "count": len(labels),
            "value": value,
            "categories": dict(categories.most_common(50)) or None,
            **measures,
        }

    @property
    def heading(self) -> dict[str, Any]:
        return asdict(self.report)


async def read(db: Db, name: str, query: QualityQuery, *, with_cost: bool = False) -> Readings:
    await require_known_name(db, name := await name_of(db, name))
    series = [
        *await _series(db, name, query, "judge", with_cost),
        *await _series(db, query.against or name, query, "human", with_cost),
    ]
    labels = [label for _, labelled in series for label, _ in labelled]
    measure = query.measure or _fitting_measure(name, query, labels)
    report = QualityReport(name=name, measure=measure)
    if measure == "share":
        commonest = Counter(category for label in labels for category in label.choice or ()).most_common(1)
        report.category = query.category or (commonest[0][0] if commonest else None)
    elif query.category:
        raise Invalid("`category` goes with the measure `share`")
    if measure == "mean" and (versions := list((await versions_of(db, name)).values())):
        report.lower_is_better = versions[-1].direction == "lower"
    return Readings(report, series)


def _fitting_measure(name: str, query: QualityQuery, labels: list[Label]) -> Measure:
    if query.category:
        return "share"
    if name == HUMAN_REVIEW or query.against not in (None, name):  # only verdicts compare across forms and names
        return "pass_rate"
    if all(label.choice is None for label in labels):
        return "mean"
    return "pass_rate" if any(label.passed is not None for label in labels) else "share"


async def _series(
    db: Db, name: str, query: QualityQuery, source: Any, with_cost: bool
) -> list[tuple[Source, Labelled]]:
    where = scores_named(name, human=source == "human")
    where.add("(s.data_type <> 'text' OR s.verdict IS NOT NULL)")
    where.add(_AT + " >= {}", query.from_)
    where.add(_AT + " < {}", query.to)
    facts = f", {_MODEL} AS model, t.release, {_COST} AS cost" if with_cost else ""
    targets, is_sample = await sample(db, Placed, where, f"{_AT} AS at{facts}", _TRACE)
    if with_cost:
        await _add_thread_facts(db, [scores[-1] for scores in targets if scores[-1].session_id])
    versions = await versions_of(db, name)
    by_version: dict[int | None, Labelled] = defaultdict(list)
    for scores in targets:
        label = human_label(scores, versions) if source == "human" else label_of(judges_score(scores))
        by_version[label.version].append((label, scores[-1]))
    return [
        (Source(source=source, name=name, version=version, sampled=is_sample), by_version[version])
        for version in sorted(by_version, key=lambda version: version or 0)
    ]


async def _add_thread_facts(db: Db, scores: list[Placed]) -> None:
    ids = [score.session_id for score in scores]
    threads = {row.session_id: row for row in await db.all(_ThreadFacts, _THREADS, ids=ids)} if ids else {}
    for score in scores:
        if thread := threads.get(score.session_id or ""):
            score.model = thread.model and " + ".join(sorted(set(thread.model.split(" + "))))
            score.release, score.cost = thread.release, thread.cost
