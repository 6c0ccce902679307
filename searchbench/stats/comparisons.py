"""Paired comparisons of rows, corrected for how many are made at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, TypeAlias

from searchbench.stats.estimates import Difference, Scale, ScoreMatrix, Scores, estimate_difference
from searchbench.stats.intervals import ALPHA, Bounded, Interval, Student, method_for_difference
from searchbench.stats.planning import questions_to_settle

ComparisonVerdict: TypeAlias = Literal["better", "worse", "equivalent", "undecided"]

DEFAULT_MARGIN = 0.05
"""The share of the scale within which two rows count as equivalent."""


@dataclass(frozen=True)
class Pair:
    """Two named rows to compare, such as a row and itself in a baseline run."""

    a: str
    b: str
    scores_a: Scores
    scores_b: Scores


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How row `a` stands against row `b`. Under two shared questions it is undecided, with no figures."""

    a: str
    b: str
    questions: int
    """The questions that both rows have. Every figure rests on these alone."""
    difference: float | None = None
    """The mean of `a` minus that of `b`."""
    ci95: Interval | None = None
    """For the difference; not adjusted for the number of pairs."""
    p: float | None = None
    p_adjusted: float | None = None
    """By Holm's method, over the pairs that have a p-value."""
    verdict: ComparisonVerdict = "undecided"
    questions_needed: int | None = None
    """For an undecided pair, the shared questions in all that would likely settle it."""


def compare_rows(
    rows: Mapping[str, Scores], scale: Scale, *, margin: float = DEFAULT_MARGIN
) -> list[Comparison]:
    """Compare every two rows once, `a` being the earlier in `rows`. `margin` is a share of the scale."""
    tables = {name: ScoreMatrix.of(scores, scale) for name, scores in rows.items()}
    return _compare(
        [(a, b, estimate_difference(tables[a], tables[b], scale)) for a, b in combinations(tables, 2)], margin
    )


def compare_pairs(pairs: Iterable[Pair], scale: Scale, *, margin: float = DEFAULT_MARGIN) -> list[Comparison]:
    """Compare just these pairs, in order, with Holm's correction over them."""
    return _compare(
        [
            (
                p.a,
                p.b,
                estimate_difference(
                    ScoreMatrix.of(p.scores_a, scale), ScoreMatrix.of(p.scores_b, scale), scale
                ),
            )
            for p in pairs
        ],
        margin,
    )


def _compare(pairs: Sequence[tuple[str, str, Difference]], margin: float) -> list[Comparison]:
    if not 0 <= margin < 1:
        raise ValueError(f"the margin is a share of the scale, from 0 to below 1, not {margin}")
    tests = {
        index: method_for_difference(d.estimate, d.untied)
        for index, (_, _, d) in enumerate(pairs)
        if d.estimate
    }
    p_values = {index: test.p_value() for index, test in tests.items()}
    adjusted = _holm(p_values)
    without_winner = sum(p > ALPHA for p in adjusted.values())

    comparisons = []
    for index, (a, b, difference) in enumerate(pairs):
        if index not in tests:
            comparisons.append(Comparison(a=a, b=b, questions=difference.questions))
            continue
        test = tests[index]
        within = margin * test.estimate.scale[1]
        verdict = _verdict(test, adjusted[index], within)
        needed = None
        if verdict == "undecided":
            needed = questions_to_settle(
                test.estimate,
                questions=difference.questions,
                untied=difference.untied,
                alpha=ALPHA / without_winner,  # the level of Holm's next step
                margin=within,
            )
        comparisons.append(
            Comparison(
                a=a,
                b=b,
                questions=difference.questions,
                difference=test.estimate.mean,
                ci95=test.interval(ALPHA),
                p=p_values[index],
                p_adjusted=adjusted[index],
                verdict=verdict,
                questions_needed=needed,
            )
        )
    return comparisons


def _verdict(test: Student | Bounded, p_adjusted: float, within: float) -> ComparisonVerdict:
    if p_adjusted <= ALPHA:
        return "better" if test.estimate.mean > 0 else "worse"
    # Two one-sided tests at ALPHA both reject just when the interval at twice ALPHA is inside the margin.
    low, high = test.interval(2 * ALPHA)
    return "equivalent" if -within < low and high < within else "undecided"


def _holm(p_values: Mapping[int, float]) -> dict[int, float]:
    """Holm's step-down: the smallest of m p-values times m, the next times m - 1, never decreasing."""
    adjusted, highest = {}, 0.0
    for step, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, min(1.0, p_values[key] * (len(p_values) - step)))
        adjusted[key] = highest
    return adjusted
