"""The formulas. Each gives None where its statistic is undefined, and intervals are 95% ones."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations
from statistics import NormalDist, StatisticsError, correlation, fmean
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

Z = NormalDist().inv_cdf(0.975)

Interval = Annotated[tuple[float, ...], Meta(min_length=2, max_length=2)]  # few OpenAPI tools read a fixed tuple


class Estimate(NamedTuple):
    value: float
    interval: Interval | None


def share(hits: int, trials: int) -> Estimate | None:
    """With Wilson's interval."""
    if not trials:
        return None
    centre = (hits + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return Estimate(hits / trials, (centre - margin if hits else 0, centre + margin if hits < trials else 1))


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> Estimate | None:
    """With the large-sample variance of Fleiss, Cohen and Everitt (1969)."""
    n, cells = len(pairs), Counter(pairs)
    rows, columns = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum(rows[one] * columns[one] for one in rows)
    if n < 2 or by_chance == n * n:
        return None
    expected, agreeing = by_chance / n**2, sum(times for (a, b), times in cells.items() if a == b)
    kappa = (agreeing / n - expected) / (1 - expected)
    spread = sum(
        times / n * ((a == b) - (columns[a] + rows[b]) / n * (1 - kappa)) ** 2 for (a, b), times in cells.items()
    )
    variance = (spread - (kappa - expected * (1 - kappa)) ** 2) / (n * (1 - expected) ** 2)
    return Estimate(kappa, _around(kappa, variance) or _from_agreement_alone(kappa, agreeing, n, 1 - expected))


def krippendorff_alpha(units: Sequence[Sequence[Any]], *, numeric: bool) -> Estimate | None:
    """Each unit holds the answers on one item. The metric is interval or nominal. The variance is the jackknife's."""
    units = [unit for unit in units if len(unit) > 1]
    values = [value for unit in units for value in unit]
    frequencies = Counter(values)
    if len(units) < 2 or len(frequencies) < 2:
        return None
    pool: _Numbers | _Categories = _Numbers(values) if numeric else _Categories(values)
    within = [pool.apart(unit) / (len(unit) - 1) for unit in units]
    observed, n = math.fsum(within), len(values)
    if (expected := pool.apart_without(())) <= 0:  # numbers too close for their squares to differ
        return None
    alpha = 1 - (n - 1) * observed / expected
    rests = [(observed - own, pool.apart_without(unit), n - len(unit)) for unit, own in zip(units, within, strict=True)]
    if not observed:
        return Estimate(
            alpha, _from_agreement_alone(alpha, len(units), len(units), _Categories(values).apart_without(()) / n**2)
        )
    if any(apart <= expected * 1e-9 for _, apart, _ in rests):  # all the variety is in one item
        return Estimate(alpha, None)
    left_out = [1 - (size - 1) * rest / apart for rest, apart, size in rests]
    mean = fmean(left_out)
    return Estimate(alpha, _around(alpha, (len(units) - 1) * fmean((one - mean) ** 2 for one in left_out)))


def pearson(pairs: Sequence[tuple[float, float]]) -> Estimate | None:
    """With Fisher's interval."""
    scale = max((abs(value) for pair in pairs for value in pair), default=0) or 1
    try:
        r = correlation([x / scale for x, _ in pairs], [y / scale for _, y in pairs])
    except StatisticsError:
        return None
    if len(pairs) < 4 or abs(r) >= 1:
        return Estimate(max(-1, min(r, 1)), None)
    centre, margin = math.atanh(r), Z / math.sqrt(len(pairs) - 3)
    return Estimate(r, (math.tanh(centre - margin), math.tanh(centre + margin)))


class Corrected(NamedTuple):
    """`more_to_halve` is how many further labels would halve the margin."""

    rate: float
    margin: float
    more_to_halve: int


def corrected_rate(judged: int, judge_passes: int, sample: Sequence[tuple[bool, bool, float]]) -> Corrected:
    """Prediction-powered inference (Angelopoulos and others, 2023): the judge's rate on all, plus its mean error.

    Each of `sample` is the judge's verdict, the human one, and a weight: one over its chance of being sampled.
    The variance adds half a case to each cell (Agresti and Min, 2005), since a good judge errs so seldom that a plain
    one would often be zero, and it shrinks as the sample comes to cover everything.
    """
    total = math.fsum(weight for *_, weight in sample)
    n = total**2 / math.fsum(weight**2 for *_, weight in sample)
    too_harsh = math.fsum(weight for judge, human, weight in sample if human and not judge) / total
    too_kind = math.fsum(weight for judge, human, weight in sample if judge and not human) / total
    harsh, kind = ((n * error + 0.5) / (n + 2) for error in (too_harsh, too_kind))
    unseen = max(1 - len(sample) / judged, 0)
    margin = Z * math.sqrt((harsh + kind - (harsh - kind) ** 2) / (n + 2) * unseen)
    needed = 1 / ((1 / len(sample) - 1 / judged) / 4 + 1 / judged)
    rate = min(max(judge_passes / judged + too_harsh - too_kind, 0), 1)
    return Corrected(rate, margin, max(math.ceil(needed - len(sample) - 1e-9), 0))


class _Categories:
    """`apart` sums the squared distances of all ordered pairs."""

    def __init__(self, values: Sequence[Hashable]) -> None:
        self._n, self._counts = len(values), Counter(values)
        self._alike = sum(count**2 for count in self._counts.values())

    def apart(self, unit: Sequence[Hashable]) -> float:
        return 2 * sum(a != b for a, b in combinations(unit, 2))

    def apart_without(self, unit: Sequence[Hashable]) -> float:
        lost = sum(self._counts[value] ** 2 - (self._counts[value] - unit.count(value)) ** 2 for value in set(unit))
        return (self._n - len(unit)) ** 2 - (self._alike - lost)


class _Numbers:
    def __init__(self, values: Sequence[float]) -> None:
        self._n, self._mean = len(values), fmean(values)
        self._squares = math.fsum((value - self._mean) ** 2 for value in values)

    def apart(self, unit: Sequence[float]) -> float:
        return 2 * math.fsum((a - b) ** 2 for a, b in combinations(unit, 2))

    def apart_without(self, unit: Sequence[float]) -> float:
        offsets = [value - self._mean for value in unit]
        return 2 * ((self._n - len(unit)) * (self._squares - sum(x * x for x in offsets)) - sum(offsets) ** 2)


def _around(value: float, variance: float) -> Interval | None:
    margin = Z * math.sqrt(max(variance, 0))
    return (max(value - margin, min(value, -1)), min(value + margin, 1)) if margin > 1e-6 else None


def _from_agreement_alone(value: float, agreeing: int, n: int, differing_by_chance: float) -> Interval | None:
    """Perfect agreement has no variance, but five items in a row prove little. The bound is that of the share."""
    agreement = share(agreeing, n)
    if value < 1 or not (agreement and agreement.interval):
        return None
    return max(1 - (1 - agreement.interval[0]) / differing_by_chance, -1), 1
