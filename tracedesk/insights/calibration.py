"""A judge's latest score against the human label, on each target that has both."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import msgspec

from tracedesk.insights.labels import Given, Label, human_label, judges_score, label_of
from tracedesk.insights.sampling import on_targets, sample, scores_named
from tracedesk.insights.statistics import cohen_kappa, pearson, share
from tracedesk.insights.trust_schemas import (
    Calibration,
    CalibrationQuery,
    Confusion,
    DisagreementSelection,
    JudgeDisagreement,
    OfJudgeVersion,
    OfVisibility,
    figures,
)
from tracedesk.platform.access import Actor
from tracedesk.platform.database import Db
from tracedesk.queues import selecting
from tracedesk.queues.finding import queue_named
from tracedesk.queues.schemas import MAX_TARGETS_PER_ADD, Filled
from tracedesk.scores.configs import name_of, versions_of
from tracedesk.scores.reading import require_known_name
from tracedesk.scores.rules import as_words
from tracedesk.scores.schemas import Config

MAX_LABELS_IN_A_MATRIX = 30

_SCALE = ("data_type", "min", "max", "categories", "multiple")


@dataclass(slots=True)
class _Case:
    """Each pair is the human side, then the judge's."""

    score: Given
    could_see_judge: bool
    classes: tuple[str, str] | None
    verdicts: tuple[bool, bool] | None
    numbers: tuple[float, float] | None

    @property
    def differs(self) -> bool:
        human, judge = self.classes or self.numbers or (None, None)
        return human != judge


@dataclass
class Cases:
    name: str
    against: str
    sampled: bool
    compared: list[_Case] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def disagreements(self) -> list[_Case]:
        """The widest first, then the newest."""

        def order(case: _Case) -> tuple[Any, ...]:
            return abs(case.numbers[0] - case.numbers[1]) if case.numbers else 0, case.score.timestamp

        return sorted((case for case in self.compared if case.differs), key=order, reverse=True)


def report_on(cases: Cases) -> Calibration:
    by_version, by_visibility = defaultdict(list), defaultdict(list)
    for case in sorted(cases.compared, key=lambda case: case.score.timestamp):
        by_version[case.score.judge_version, case.score.config_version].append(case)
        by_visibility[case.could_see_judge].append(case)
    return Calibration(
        name=cases.name,
        against=cases.against,
        sampled=cases.sampled,
        disagreeing=sum(case.differs for case in cases.compared),
        by_judge_version=[
            OfJudgeVersion(judge_version=judge, config_version=config, **_compare(part))
            for (judge, config), part in by_version.items()
        ],
        by_visibility=[
            OfVisibility(could_see_judge=saw, **_compare(by_visibility[saw])) for saw in sorted(by_visibility)
        ],
        unjudged=cases.left_out["unjudged"],
        tied=cases.left_out["tied"],
        incomparable=cases.left_out["incomparable"],
        **_compare(cases.compared),
    )


def disagreements_in(cases: Cases) -> list[JudgeDisagreement]:
    listed = []
    for case in cases.disagreements[:MAX_TARGETS_PER_ADD]:
        human, judge = case.numbers or case.classes or (None, None)
        about = {
            name: getattr(case.score, name) for name in ("trace_id", "observation_id", "session_id", "judge_version")
        }
        listed.append(JudgeDisagreement(judge=judge, human=human, **about))
    return listed


async def queue_disagreements(db: Db, actor: Actor, queue_name: str, wanted: DisagreementSelection) -> Filled:
    ids = [case.score.id for case in (await gather(db, actor, wanted.name, wanted)).disagreements]
    return await selecting.add_targets_of_scores(db, actor, queue_name, ids, msgspec.to_builtins(wanted))


async def gather(db: Db, reader: Actor, name: str, query: CalibrationQuery) -> Cases:
    name = await name_of(db, name)
    against = query.against or name
    await require_known_name(db, name)
    where = scores_named(against, human=True)
    where.add("s.queue_id = {}", query.queue and (await queue_named(db, reader, query.queue)).id)
    where.add("s.timestamp >= {}", query.from_)
    where.add("s.timestamp < {}", query.to)
    labelled, sampled = await sample(db, Given, where)
    judged = await on_targets(db, name, [scores[0] for scores in labelled], human=False)
    cases, versions = Cases(name, against, sampled), await versions_of(db, against)
    for people in labelled:
        all_by_judge = judged.get(people[0].target, [])
        by_judge = [score for score in all_by_judge if query.judge_version in (None, score.judge_version)]
        if not by_judge:
            cases.left_out["unjudged"] += 1
            continue
        score, human = judges_score(by_judge), human_label(people, versions)
        could_see = any(not one.blind and one.timestamp >= all_by_judge[0].timestamp for one in people)
        if case := _case(human, score, could_see, versions if against == name else None):
            cases.compared.append(case)
        else:
            is_tied = human.passed is None and any(one.verdict for one in people)
            is_tied |= human.data_type != "text" and (human.value, human.choice) == (None, None)
            cases.left_out["tied" if is_tied else "incomparable"] += 1
    return cases


def _case(human: Label, score: Given, could_see: bool, versions: Mapping[int | None, Config] | None) -> _Case | None:
    """Across names, given as no `versions`, or across scales, only verdicts compare."""
    judge = label_of(score)
    case = _Case(score, could_see, None, None, None)
    if human.passed is not None and judge.passed is not None:
        case.verdicts = human.passed, judge.passed
    if (
        versions is not None
        and human.data_type == judge.data_type
        and _same_scale(versions, human.version, judge.version)
    ):
        if human.data_type == "categorical":
            if not (human.choice and judge.choice):
                return None
            spelled = as_words if score.string_values else ", ".join
            case.classes = spelled(human.choice), spelled(judge.choice)
        elif human.value is not None and judge.value is not None:
            if human.data_type == "numeric":
                case.numbers = human.value, judge.value
            elif case.verdicts is None:
                case.verdicts = bool(human.value), bool(judge.value)
                case.classes = ("no", "yes")[case.verdicts[0]], ("no", "yes")[case.verdicts[1]]
    if case.verdicts and not case.classes:
        case.classes = ("fail", "pass")[case.verdicts[0]], ("fail", "pass")[case.verdicts[1]]
    return case if case.classes or case.numbers else None


def _same_scale(versions: Mapping[int | None, Config], a: int | None, b: int | None) -> bool:
    if a == b or None in (a, b):
        return True
    return all(getattr(versions[a], part) == getattr(versions[b], part) for part in _SCALE)


def _compare(cases: list[_Case]) -> dict[str, Any]:
    """The fields of `Comparison`."""
    classes = [case.classes for case in cases if case.classes]
    verdicts = Counter(case.verdicts for case in cases)
    numbers = [case.numbers for case in cases if case.numbers]
    found = figures(
        accuracy=share(sum(human == judge for human, judge in classes), len(classes)),
        cohen_kappa=cohen_kappa(classes),
        true_positive_rate=share(verdicts[True, True], verdicts[True, True] + verdicts[True, False]),
        true_negative_rate=share(verdicts[False, False], verdicts[False, False] + verdicts[False, True]),
        correlation=pearson(numbers),
    )
    labels = sorted({label for pair in classes for label in pair})
    if labels and set(labels) <= {"pass", "fail"}:
        labels = ["pass", "fail"]
    if 0 < len(labels) <= MAX_LABELS_IN_A_MATRIX:
        cells = Counter(classes)
        found["confusion"] = Confusion(labels, [[cells[human, judge] for judge in labels] for human in labels])
    if errors := [judge - human for human, judge in numbers]:
        found["bias"], found["mean_absolute_error"] = fmean(errors), fmean(map(abs, errors))
        found["root_mean_squared_error"] = math.sqrt(fmean(error**2 for error in errors))
    return found | {"items": len(cases)}
