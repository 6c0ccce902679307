"""Error rates over repeated looks, rare failures, and the best of many rows. `make simulate` has more."""

import numpy as np
import pytest
from scipy import stats

from searchbench.stats import compare_rows
from searchbench.stats.best import Contest
from searchbench.stats.looks import Looks
from searchbench.stats.racing import schedule
from searchbench.stats.speed import fastest

UNIT = (0, 1)


def grown(sizes, **options):
    looks = [Looks()]
    for size in sizes:
        looks.append(looks[-1].then(size, **options))
    return looks[1:]


def test_the_levels_are_those_published_for_pococks_spending():
    spent = 0.05 * np.log(1 + (np.e - 1) * np.arange(1, 6) / 5)
    history = tuple(zip(range(100, 600, 100), spent, strict=True))

    critical = [stats.norm.isf(Looks(history[:n]).level(2)) for n in range(1, 6)]

    assert critical == pytest.approx([2.438, 2.427, 2.410, 2.397, 2.386], abs=0.003)


@pytest.mark.parametrize(
    "looks",
    [
        grown(range(10, 310, 10)),
        grown([45, 200, 900]),
        grown([100, 101, 102]),
        [Looks(tuple(schedule([100, 900])[:n])) for n in range(1, len(schedule([100, 900])) + 1)],
    ],
    ids=["thirty steps", "our advice", "one more", "a race that is extended"],
)
def test_all_the_looks_together_use_what_they_are_allowed(looks):
    sizes = np.array([each.history[-1][0] for each in looks])
    steps = np.random.default_rng(0).standard_normal((100_000, len(sizes))) * np.sqrt(
        np.diff(sizes, prepend=0)
    )
    z = np.abs(steps.cumsum(axis=1) / np.sqrt(sizes))

    false = (z > stats.norm.isf([each.level(2) for each in looks])).any(axis=1).mean()

    assert (false, looks[-1].spent < 0.05) == (pytest.approx(looks[-1].spent, abs=0.003), True)


def test_a_long_history_still_allows_a_verdict():
    assert 0 < grown(range(10, 1210))[-1].level(2) < 0.01


@pytest.mark.parametrize("questions", [20, 45])
def test_a_row_that_fails_rarely_is_no_false_winner(questions):
    rng, ours, by_t = np.random.default_rng(0), 0, 0
    for _ in range(400):
        steady = rng.uniform(0.5, 0.8, questions)
        ahead = (steady / 0.95 + rng.uniform(-0.03, 0.03, questions)) * (rng.random(questions) > 0.05)
        ours += len(Contest({"a": ahead, "b": steady}, UNIT, Looks().then(questions)).contenders) == 1
        by_t += stats.ttest_rel(ahead, steady).pvalue <= 0.05
    assert (ours <= 20, by_t > 28) == (True, True)


def test_a_lead_that_unseen_failures_could_cancel_keeps_its_figures_and_gets_no_verdict():
    (pair,) = compare_rows({"a": [0.51, 0.52] * 20, "b": [0.5] * 40}, UNIT)

    assert (pair.p < 1e-9, pair.verdict, pair.withheld) == (True, "undecided", "rare failures")


def test_the_best_of_nineteen_is_named_where_the_table_of_pairs_cannot():
    rng, named, by_pairs, looks = np.random.default_rng(0), 0, 0, Looks().then(150)
    for _ in range(30):
        rows = {str(n): rng.normal(0.48 if n == 0 else 0.4, 0.145, 150).clip(0, 1) for n in range(19)}
        named += Contest(rows, UNIT, looks).contenders == ["0"]
        by_pairs += all(pair.verdict == "better" for pair in compare_rows(rows, UNIT, looks=looks)[:18])
    assert (named >= 20, by_pairs < named - 5) == (True, True)


def test_fastest_needs_a_difference_that_is_steady_and_large():
    rng, looks = np.random.default_rng(0), Looks().then(50)
    same = [fastest({key: rng.lognormal(-1, 0.5, 50) for key in "ab"}, looks) for _ in range(300)]

    assert sum(map(bool, same)) <= 15
    assert fastest({"a": [0.5] * 50, "b": [0.48] * 50}, looks) is None
    assert fastest({"a": [0.003] * 50, "b": [0.001] * 50}, looks) is None
    assert fastest({"a": [0.5] * 50, "b": [0.4] * 49 + [60]}, looks) == "b"
