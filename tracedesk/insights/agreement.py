"""How far a queue's reviewers agree. It reads only published reviews, so it gives away nothing that is still blind."""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import combinations
from statistics import fmean, median
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from tracedesk.insights.statistics import Estimate, cohen_kappa, krippendorff_alpha
from tracedesk.insights.trust_schemas import Agreement, Disagreement, Pair, ReviewerRecord, ScoreAgreement, figures
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.queues.finding import QueueRow
from tracedesk.queues.items import IN_QUEUE
from tracedesk.queues.reviewers import Names, account_of
from tracedesk.queues.reviews import CURRENT
from tracedesk.queues.settling import within

MAX_REVIEWS_READ = 20_000
MAX_DISAGREEMENTS_LISTED = 100

_REVIEWS = f"""
SELECT item_id, seq, reviewer, outcome, answers, seconds, saw_other_scores, created_at FROM reviews
WHERE {IN_QUEUE} AND published AND {CURRENT} AND outcome IN ('answered', 'skipped')
ORDER BY item_id DESC LIMIT {MAX_REVIEWS_READ + 1}
"""


class _Review(Struct, gc=False):
    item_id: str
    seq: int
    reviewer: str
    outcome: str
    answers: Raw
    seconds: float | None
    saw_other_scores: bool
    created_at: datetime


class _Answer(Struct, gc=False):
    name: str
    data_type: str
    config_version: int | None
    value: float | None
    string_value: str | None
    verdict: str | None


class _Question(NamedTuple):
    name: str
    version: int | None
    is_numeric: bool


# For each item, by its seq and id: what each reviewer said.
_Units = dict[tuple[int, str], dict[str, Any]]
_decoder = msgspec.json.Decoder(list[_Answer])


async def agreement_in(db: Db, reader: Actor, queue: QueueRow) -> Agreement:
    reviews = await db.all(_Review, _REVIEWS, queue=queue.id)
    if capped := len(reviews) > MAX_REVIEWS_READ:
        reviews = [review for review in reviews if review.item_id != reviews[-1].item_id]
    reviewers = {review.reviewer for review in reviews}
    names = await Names.of(db, reader, reviewers)
    by_question: dict[_Question, _Units] = defaultdict(lambda: defaultdict(dict))
    for review in reviews:
        if review.saw_other_scores and queue.mode == "independent":
            continue
        for answer in _decoder.decode(review.answers):
            if queue.form == "pass_fail":  # a label is free text, and a number is optional
                by_question[_Question(answer.name, None, False)][review.seq, review.item_id][review.reviewer] = (
                    answer.verdict
                )
            elif answer.data_type != "text":
                question = _Question(answer.name, answer.config_version, answer.data_type == "numeric")
                said = bool(answer.value) if answer.data_type == "boolean" else answer.string_value or answer.value
                by_question[question][review.seq, review.item_id][review.reviewer] = said
    matches: dict[str, list[bool]] = defaultdict(list)
    labels = _told_apart(names, reviewers)
    scores = [
        _of_question(question, by_question[question], queue.tolerance, labels, matches)
        for question in sorted(by_question, key=lambda one: (one.name, -(one.version or 0)))
    ]
    return Agreement(scores=scores, reviewers=_records(reviews, names, matches), capped=capped)


def _told_apart(names: Names, reviewers: set[str]) -> dict[str, str]:
    """Namesakes, and members whose names the reader may not see, get the end of their account's id."""
    bearers = Counter(names[who] for who in reviewers)
    return {
        who: f"{names[who]} (…{who[-4:]})" if bearers[names[who]] > 1 and account_of(who) else names[who] or ""
        for who in reviewers
    }


def _of_question(
    question: _Question, all_units: _Units, tolerance: float, names: dict[str, str], matches: dict[str, list[bool]]
) -> ScoreAgreement:
    """It also adds to `matches`, for each reviewer, whether they agreed with each other one."""
    units = {item: said for item, said in all_units.items() if len(said) > 1}
    by_pair: dict[tuple[str, str], list[tuple[Any, Any, bool]]] = defaultdict(list)
    disagreeing = {}
    for item, said in units.items():
        for a, b in combinations(sorted(said, key=lambda who: (names[who], who)), 2):
            agree = said[a] == said[b] or (question.is_numeric and within(tolerance, said[a], said[b]))
            by_pair[a, b].append((said[a], said[b], agree))
            matches[a].append(agree)
            matches[b].append(agree)
            if not agree:
                disagreeing[item] = said
    pairs = [
        Pair(
            a=names[a],
            b=names[b],
            items=len(both),
            percent_agreement=fmean(agree for *_, agree in both),
            **figures(
                cohen_kappa=None if question.is_numeric else cohen_kappa([(one, other) for one, other, _ in both])
            ),
        )
        for (a, b), both in by_pair.items()
    ]
    alpha = krippendorff_alpha([list(said.values()) for said in units.values()], numeric=question.is_numeric)
    return ScoreAgreement(
        name=question.name,
        version=question.version,
        items=len(units),
        percent_agreement=fmean(agree for both in by_pair.values() for *_, agree in both) if units else None,
        meaning=_meaning(alpha, len(units)),
        pairs=sorted(pairs, key=lambda pair: (pair.a, pair.b)),
        disagreeing=len(disagreeing),
        disagreements=[
            Disagreement(item_id=id, seq=seq, answers=sorted((names[who], one) for who, one in units[seq, id].items()))
            for seq, id in sorted(disagreeing, reverse=True)[:MAX_DISAGREEMENTS_LISTED]
        ],
        **figures(krippendorff_alpha=alpha),
    )


def _meaning(alpha: Estimate | None, items: int) -> str:
    """The thresholds are Krippendorff's own."""
    if items < 2:
        return (
            f"{'Only one item has' if items else 'No item has'} been answered by two reviewers, so alpha is undefined."
        )
    if alpha is None:
        return "Every answer was the same, so agreement cannot be told from chance, and alpha is undefined."
    if alpha.value >= 0.8:
        words = "Reviewers agree well enough for these labels to be relied on."
    elif alpha.value >= 0.667:
        words = "Reviewers mostly agree. Draw only tentative conclusions from these labels."
    elif alpha.value > 0:
        words = "Reviewers differ too often to rely on these labels. Read the disagreements, and sharpen the question."
    else:
        words = "Reviewers agree no more than they would by chance. They may be reading the question differently."
    is_unsure = alpha.interval is None or (alpha.interval[0] < 0.667 and alpha.interval[1] >= 0.8)
    return f"{words} With so few items, that is far from certain." if is_unsure else words


def _records(reviews: list[_Review], names: Names, matches: dict[str, list[bool]]) -> list[ReviewerRecord]:
    by_reviewer = defaultdict(list)
    for review in reviews:
        by_reviewer[review.reviewer].append(review)
    records = []
    for reviewer, own in by_reviewer.items():
        answered = [review for review in own if review.outcome == "answered"]
        seconds = [review.seconds for review in answered if review.seconds is not None]
        records.append(
            ReviewerRecord(
                reviews=len(answered),
                skips=len(own) - len(answered),
                per_day=len(answered) / len({review.created_at.date() for review in own}),
                median_seconds=median(seconds) if seconds else None,
                agreement=fmean(matches[reviewer]) if matches[reviewer] else None,
                last_review_at=max(review.created_at for review in own),
                **names.fields("reviewer", reviewer),
            )
        )
    return sorted(records, key=lambda record: (-record.reviews, record.reviewer))
