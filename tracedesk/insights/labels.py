"""What people, and what the judge, make of one target."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from statistics import fmean
from typing import TypeVar

from msgspec import Struct

from tracedesk.scores.rules import verdict_of
from tracedesk.scores.schemas import Answer, Config

T = TypeVar("T", bound=Hashable)


class Given(Struct, kw_only=True, gc=False):
    """The part of a score that reports read."""

    id: str
    trace_id: str | None
    observation_id: str | None
    session_id: str | None
    data_type: str
    value: float | None
    string_value: str | None
    string_values: list[str] | None
    verdict: str | None
    timestamp: datetime
    config_version: int | None
    judge_version: str | None
    author_account: str | None
    author_name: str | None
    source: str
    blind: bool
    decision: bool

    @property
    def target(self) -> tuple[str | None, ...]:
        return self.trace_id, self.observation_id, self.session_id

    @property
    def choice(self) -> tuple[str, ...] | None:
        """Of a category, or several."""
        return tuple(self.string_values or [self.string_value or ""]) if self.data_type == "categorical" else None


G = TypeVar("G", bound=Given)
GIVEN_COLUMNS = ", ".join(f"s.{name}" for name in Given.__struct_fields__)


class Label(Struct, kw_only=True, gc=False):
    """A part on which reviewers are evenly split is None."""

    data_type: str
    version: int | None
    value: float | None = None
    choice: tuple[str, ...] | None = None
    passed: bool | None = None


def by_target(scores: Iterable[G]) -> dict[tuple[str | None, ...], list[G]]:
    """Each target's scores, oldest first."""
    grouped = defaultdict(list)
    for score in sorted(scores, key=lambda score: score.timestamp):
        grouped[score.target].append(score)
    return grouped


def label_of(score: Given) -> Label:
    passed = None if score.verdict is None else score.verdict == "pass"
    return Label(
        data_type=score.data_type, version=score.config_version, value=score.value, choice=score.choice, passed=passed
    )


def judges_score(scores: Sequence[G]) -> G:
    """Of programs' scores on one target, oldest first: the latest. One from a queue displaces none that was posted."""
    return max(reversed(scores), key=lambda score: score.source != "annotation")


def human_label(scores: Sequence[Given], versions: Mapping[int | None, Config]) -> Label:
    """From people's scores of one name on one target, oldest first: the decision, else the majority or the mean.

    Only the newest version that was answered counts, and each person once, with their latest answer.
    """
    if len(scores) == 1:
        return label_of(scores[0])
    version = max((score.config_version for score in scores), key=lambda version: version or 0)
    if decisions := [score for score in scores if score.decision and score.config_version == version]:
        return label_of(decisions[-1])
    latest = {(s.author_account, s.author_name): s for s in scores if s.config_version == version}
    votes = list(map(label_of, latest.values()))
    label = Label(data_type=votes[-1].data_type, version=version, passed=_majority(vote.passed for vote in votes))
    label.choice = _majority(vote.choice for vote in votes)
    if label.data_type == "boolean":
        label.value = _majority(vote.value for vote in votes)
    elif numbers := [vote.value for vote in votes if vote.value is not None]:
        label.value = float(f"{fmean(numbers):.12g}")  # so that a mean on the threshold is not a hair under it
        if verdict := verdict_of(Answer(name="mean", value=label.value), versions.get(version)):
            label.passed = verdict == "pass"
    return label


def _majority(votes: Iterable[T | None]) -> T | None:
    leaders = Counter(vote for vote in votes if vote is not None).most_common(2)
    return leaders[0][0] if leaders and (len(leaders) == 1 or leaders[0][1] > leaders[1][1]) else None
