import random
from collections import Counter

import pytest
from nltk.metrics import AnnotationTask, binary_distance, interval_distance
from pytest import approx
from scipy.stats import pearsonr
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

from tracedesk.insights.statistics import cohen_kappa, corrected_rate, krippendorff_alpha, pearson, share

# Four observers and twelve units, from Krippendorff's "Computing Krippendorff's Alpha-Reliability" (2011).
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def test_alpha_reproduces_krippendorffs_worked_example():
    units = [[int(value) for value in unit if value != "."] for unit in zip(*OBSERVERS, strict=True)]
    assert krippendorff_alpha(units, numeric=False).value == approx(0.743, abs=5e-4)
    assert krippendorff_alpha(units, numeric=True).value == approx(0.849, abs=5e-4)


def test_kappa_reproduces_the_textbook_example_of_fifty_proposals():
    pairs = [("yes", "yes")] * 20 + [("yes", "no")] * 5 + [("no", "yes")] * 10 + [("no", "no")] * 15
    assert cohen_kappa(pairs).value == approx(0.4)


def noisy_units(dice, count, raters):
    truths = [dice.randrange(4) for _ in range(count)]
    return [
        [truth if dice.random() < 0.7 else dice.randrange(4) for _ in range(dice.choice(raters))] for truth in truths
    ]


@pytest.mark.parametrize("seed", range(5))
def test_each_statistic_matches_an_independent_library(seed):
    dice = random.Random(seed)
    units = noisy_units(dice, 60, [1, 2, 3, 4])
    triples = [(coder, item, value) for item, unit in enumerate(units) for coder, value in enumerate(unit)]
    for numeric, distance in [(False, binary_distance), (True, interval_distance)]:
        assert krippendorff_alpha(units, numeric=numeric).value == approx(AnnotationTask(triples, distance).alpha())

    pairs = list(map(tuple, noisy_units(dice, 80, [2])))
    theirs, kappa = cohens_kappa([[Counter(pairs)[a, b] for b in range(4)] for a in range(4)]), cohen_kappa(pairs)
    assert (kappa.value, *kappa.interval) == approx((theirs.kappa, theirs.kappa_low, theirs.kappa_upp))
    correlation = pearsonr(*zip(*pairs, strict=True))
    assert (pearson(pairs).value, *pearson(pairs).interval) == approx(
        (correlation.statistic, *correlation.confidence_interval())
    )
    assert share(seed * 5, 20).interval == approx(proportion_confint(seed * 5, 20, method="wilson"))


@pytest.mark.parametrize("numeric", [False, True])
def test_alphas_interval_covers_the_truth_about_as_often_as_it_says(numeric):
    dice = random.Random(1)
    intervals = [krippendorff_alpha(noisy_units(dice, 80, [2, 3]), numeric=numeric).interval for _ in range(400)]
    assert 0.92 <= sum(low <= 0.7**2 <= high for low, high in intervals) / 400 <= 0.98


def test_what_is_undefined_is_none_and_perfect_agreement_is_not_certain():
    assert (
        krippendorff_alpha([[1, 1], [1, 1]], numeric=True) is krippendorff_alpha([[1, 2], [3]], numeric=False) is None
    )
    assert (
        cohen_kappa([("a", "a")] * 5)
        is cohen_kappa([])
        is share(0, 0)
        is pearson([(1, 1), (1, 2)])
        is pearson([])
        is None
    )
    perfect = [("a", "a"), ("b", "b")] * 3
    for estimate in (cohen_kappa(perfect), krippendorff_alpha(perfect, numeric=False)):
        assert estimate.value == 1 and estimate.interval[0] < 0.5


@pytest.mark.parametrize(
    ("true_rate", "passes_good", "passes_bad", "population", "labels"),
    [
        (0.84, 0.98, 0.55, 5000, 200),
        (0.5, 0.85, 0.15, 5000, 100),
        (0.9, 0.97, 0.3, 2000, 150),
        (0.7, 0.9, 0.5, 400, 200),
        (0.8, 0.95, 0.4, 3000, 60),
    ],
)
def test_the_corrected_rates_interval_covers_the_truth_93_to_97_times_in_100(
    true_rate, passes_good, passes_bad, population, labels
):
    dice = random.Random(7)
    good = [dice.random() < true_rate for _ in range(population)]
    traces = [(dice.random() < (passes_good if human else passes_bad), human, 1.0) for human in good]
    passes, truth = sum(judge for judge, *_ in traces), sum(good) / population
    results = [corrected_rate(population, passes, dice.sample(traces, labels)) for _ in range(4000)]
    assert 0.93 <= sum(abs(rate - truth) <= margin for rate, margin, _ in results) / 4000 <= 0.97

    larger = [
        corrected_rate(population, passes, dice.sample(traces, labels + results[0].more_to_halve)) for _ in range(50)
    ]
    assert sum(one.margin for one in larger) / 50 == approx(sum(one.margin for one in results) / 8000, rel=0.1)
