"""The true pass rate of the traces that a queue is a random sample of.

Each fill draws from the traces that had arrived within its window. Where windows overlap, a trace had several chances,
and its label is weighed accordingly.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct

from tracedesk.insights.labels import human_label
from tracedesk.insights.sampling import on_targets
from tracedesk.insights.statistics import Z, corrected_rate
from tracedesk.insights.trust_schemas import PassRate, PassRateQuery
from tracedesk.platform.database import Db
from tracedesk.platform.models import on_request
from tracedesk.platform.paging import Where
from tracedesk.platform.pipeline import REPLAN
from tracedesk.queues import rubric
from tracedesk.queues.counting import counts_of
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.items import IN_QUEUE
from tracedesk.queues.targets import Pointer
from tracedesk.scores.configs import versions_of
from tracedesk.scores.schemas import HUMAN_REVIEW
from tracedesk.traces.filtering import matching_traces, read_stored

FEWEST_LABELS = 10
# Of twice as many or more, the judge is read on a random this many or so.
ENOUGH_TRACES = 25_000

_DAWN = datetime.min.replace(tzinfo=UTC)
_FILLS = (
    f"SELECT id, filter, sampling, dropped, removed, created_at FROM queue_fills WHERE {IN_QUEUE} ORDER BY created_at"
)
_BY_HAND = f"SELECT true FROM queue_items WHERE {IN_QUEUE} AND fill_id IS NULL LIMIT 1"
_JUDGE_OF_T = """(
SELECT s.verdict = 'pass' FROM scores s WHERE s.project_id = %(project)s AND s.trace_id = t.id AND s.name = %(judge)s
AND s.observation_id IS NULL AND NOT s.human_annotated AND NOT s.superseded
ORDER BY s.source <> 'annotation' DESC, s.timestamp DESC LIMIT 1)
"""
_FIRST_JUDGED = f"""
SELECT asked.name FROM unnest(%(names)s::text[]) WITH ORDINALITY asked(name, place) WHERE EXISTS (
    SELECT FROM scores WHERE project_id = %(project)s AND name = asked.name AND NOT human_annotated AND NOT superseded
    AND {on_request("written_at")} AND source <> 'annotation') ORDER BY place LIMIT 1
"""


class _NoEstimate(Exception):
    pass


class _Fill(Struct):
    id: str
    filter: dict[str, Any]
    sampling: str
    dropped: int
    removed: int
    created_at: datetime


class _Drawn(Pointer, kw_only=True):
    fill_id: str
    arrived_at: datetime
    judge_passed: bool | None


class _Stratum(Struct):
    """`variance` is that of `passes`, where it is scaled up from a sample."""

    number: int
    matched: int
    judged: int = 0
    passes: int = 0
    variance: float = 0


@dataclass
class _Window:
    start: datetime
    end: datetime
    labelled: int


async def true_pass_rate(db: Db, queue: QueueRow, query: PassRateQuery) -> PassRate:
    judge = query.judge or await db.value(_FIRST_JUDGED, names=list(rubric.pins(queue)))
    against = query.against or (HUMAN_REVIEW if queue.form == "pass_fail" else judge)
    report = PassRate(judge=judge, against=against, skipped=(await counts_of(db, queue.id)).skipped)
    try:
        fills = await _random_fills(db, queue)
        if judge is None:
            raise _NoEstimate("no judge has given a score that this queue asks for; name one as `judge`")
        await _estimate(db, queue, fills, report)
    except _NoEstimate as lack:
        report.reason = str(lack)
    return report


async def _random_fills(db: Db, queue: QueueRow) -> list[_Fill]:
    fills = await db.all(_Fill, _FILLS, queue=queue.id)
    ways = {fill.sampling for fill in fills}
    if queue.target_type != "trace":
        raise _NoEstimate("only a queue of traces can be a sample of traces")
    for is_so, how in [
        ("newest" in ways, "by taking the newest traces"),
        ("scores" in ways, "by their scores"),
        (await db.value(_BY_HAND, queue=queue.id), "by hand"),
    ]:
        if is_so:
            raise _NoEstimate(f"this queue is not a random sample: some of its items were chosen {how}")
    if not fills:
        raise _NoEstimate("this queue is empty; fill it with order=random, or with auto_fill")
    if dropped := sum(fill.dropped for fill in fills):
        raise _NoEstimate(
            f"auto_fill dropped {dropped:,} of the sampled traces while the queue was full or archived, so it is no "
            "random sample; start a new queue"
        )
    if removed := sum(fill.removed for fill in fills):
        raise _NoEstimate(f"{removed:,} of its items were removed after their review, so it is no random sample")
    if any(read_stored(fill.filter) != read_stored(fills[0].filter) for fill in fills):
        raise _NoEstimate("this queue was filled under different filters, so it is a random sample of none of them")
    return fills


async def _estimate(db: Db, queue: QueueRow, fills: list[_Fill], report: PassRate) -> None:
    wanted, judge, against = read_stored(fills[0].filter), report.judge or "", report.against or ""
    if not set(wanted.unscored).isdisjoint([judge, *rubric.pins(queue)]):
        raise _NoEstimate("its filter asks for unscored traces, so scoring them changes what it is a sample of")
    where = matching_traces(wanted)
    sql = f"""{REPLAN}
    SELECT i.trace_id, i.fill_id, t.arrived_at, {_JUDGE_OF_T} AS judge_passed FROM queue_items i
    JOIN traces t ON {where} AND t.id = i.trace_id
    WHERE i.project_id = %(project)s AND i.queue_id = %(queue)s AND i.status IN ('completed', 'disputed')
    """
    drawn = await db.all(_Drawn, sql, queue=queue.id, judge=judge, **where.params)
    people, versions = (
        await on_targets(db, against, drawn, human=True, queue_id=queue.id),
        await versions_of(db, against),
    )
    verdicts = {
        target: human_label(scores, versions).passed
        for target, scores in people.items()
        if any(score.verdict for score in scores)
    }
    sample = [
        (one, verdicts[one.identity]) for one in drawn if one.judge_passed is not None and one.identity in verdicts
    ]
    report.undecided = sum(verdict is None for _, verdict in sample)
    report.labelled = len(sample) - report.undecided
    if report.labelled < FEWEST_LABELS:
        raise _NoEstimate(
            f"it takes {FEWEST_LABELS} finished items with both a verdict of the judge's {judge} and a person's "
            f"{against}, and there are {report.labelled}{_why_none(drawn, bool(people), judge) if not sample else ''}"
        )

    windows = _windows(fills, [item for item, _ in sample])
    bounds = sorted({moment for window in windows for moment in (window.start, window.end)})
    strata = {stratum.number: stratum for stratum in await _strata(db, where, judge, bounds)}
    chance: dict[int, float] = defaultdict(float)
    for window in windows:
        numbers = [n for n in range(bounds.index(window.start) + 1, bounds.index(window.end) + 1) if n in strata]
        for number in numbers:
            chance[number] += window.labelled / max(sum(strata[n].judged for n in numbers), 1)
    covered = [strata[number] for number in chance]
    weighed = [
        (bool(item.judge_passed), verdict, 1 / min(chance.get(bisect_right(bounds, item.arrived_at), 1), 1))
        for item, verdict in sample
    ]
    report.matched = sum(stratum.matched for stratum in covered)
    report.judged = judged = max(sum(stratum.judged for stratum in covered), len(sample))
    passes = sum(stratum.passes for stratum in covered)
    # Items on which people are evenly split are the hard ones, so the interval allows for either outcome of them all.
    low, high = (
        corrected_rate(judged, passes, [(said, tie if one is None else one, weight) for said, one, weight in weighed])
        for tie in (False, True)
    )
    bottom, top = low.rate - low.margin, high.rate + high.margin
    rate, report.reviews_to_halve = (bottom + top) / 2, low.more_to_halve
    margin = math.hypot((top - bottom) / 2, Z * math.sqrt(sum(stratum.variance for stratum in covered)) / judged)
    report.judge_pass_rate, report.estimate, report.margin = passes / judged, rate, margin
    report.interval = max(rate - margin, 0), min(rate + margin, 1)
    report.summary = (
        f"the judge says {passes / judged:.0%}; corrected, {rate:.0%} ± {margin * 100:.{0 if margin > 0.01 else 1}f}"
    )


def _why_none(finished: list[_Drawn], by_people: bool, judge: str) -> str:
    if not finished:
        return ""
    if not by_people:
        return ". A key's review is a person's only if it says `human_annotated` (--human)"
    if all(item.judge_passed is None for item in finished):
        return f". None has a judge's {judge} with a verdict; a score has one only if its config has a pass rule"
    return ". A score has a verdict only if its config has a pass rule"


def _windows(fills: list[_Fill], labelled: list[_Drawn]) -> list[_Window]:
    """`auto_fill` is worked oldest first, so its labels say nothing of what came after the newest of them."""
    windows = []
    for fill in fills:
        if arrivals := [item.arrived_at for item in labelled if item.fill_id == fill.id]:
            newest = max(arrivals) + timedelta(microseconds=1)
            start, end = (fill.created_at, newest) if fill.sampling == "auto" else (_DAWN, max(fill.created_at, newest))
            windows.append(_Window(start, end, len(arrivals)))
    return windows


async def _strata(db: Db, where: Where, judge: str, bounds: list[datetime]) -> list[_Stratum]:
    """The matching traces, by how many of `bounds` their arrival has passed."""
    traces = f"""(
    SELECT width_bucket(t.arrived_at, %(bounds)s::timestamptz[]) AS number, t.id FROM traces t
    WHERE {where} AND t.arrived_at >= %(start)s AND t.arrived_at < %(end)s) t
    """
    params = {"bounds": bounds, "start": bounds[0], "end": bounds[-1], **where.params}
    counted = await db.all(_Stratum, f"{REPLAN}SELECT number, count(*) AS matched FROM {traces} GROUP BY 1", **params)
    matched = {stratum.number: stratum.matched for stratum in counted}
    one_in = [matched.get(number, 0) // ENOUGH_TRACES or 1 for number in range(1, len(bounds))]
    sql = f"""{REPLAN}
    SELECT number, count(*) AS matched, count(passed) AS judged, count(*) FILTER (WHERE passed) AS passes
    FROM (SELECT number, {_JUDGE_OF_T} AS passed FROM {traces}
          WHERE mod(uuid_hash(t.id), (%(one_in)s::int[])[number]) = 0 OFFSET 0) t GROUP BY 1
    """
    strata = await db.all(_Stratum, sql, judge=judge, one_in=one_in, **params)
    for one in strata:
        if one_in[one.number - 1] > 1:
            scale = matched[one.number] / one.matched
            one.variance = scale * (scale - 1) * one.passes * (1 - one.passes / max(one.judged, 1))
            one.matched, one.judged, one.passes = (round(n * scale) for n in (one.matched, one.judged, one.passes))
    return strata
