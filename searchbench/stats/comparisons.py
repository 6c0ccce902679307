"""Paired comparisons of rows, corrected for how many are made at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, TypeAlias

from searchbench.stats.estimates import Difference, Scale, ScoreMatrix, Scores, estimate_difference
from searchbench.stats.intervals import ALPHA, Interval, PairedTest
from searchbench.stats.looks import Looks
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
    scale: Scale
    margin: float = DEFAULT_MARGIN


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The comparison of row `a` with row `b`. With fewer than two shared questions it has no figures."""

    a: str
    b: str
    questions: int
    """Number of questions that both rows have. Every figure uses only these."""
    difference: float | None = None
    """The mean of `a` minus that of `b`."""
    ci95: Interval | None = None
    """95% interval of the difference, not adjusted for the number of pairs."""
    p: float | None = None
    p_adjusted: float | None = None
    """The p-value after Holm's correction over the pairs that have one."""
    verdict: ComparisonVerdict = "undecided"
    withheld: str | None = None
    """For an undecided pair whose figures would give a verdict, what else could explain them."""
    questions_needed: int | None = None
    """For an undecided pair, the total number of shared questions that would likely decide it."""


def compare_rows(
    rows: Mapping[str, Scores], scale: Scale, *, margin: float = DEFAULT_MARGIN, looks: Looks | None = None
) -> list[Comparison]:
    """Compare every two rows once, `a` being the earlier in `rows`. `margin` is a share of the scale."""
    matrices = {name: ScoreMatrix.of(scores, scale) for name, scores in rows.items()}
    pairs = [(a, b, estimate_difference(matrices[a], matrices[b], scale)) for a, b in combinations(rows, 2)]
    return compare_differences(pairs, [margin] * len(pairs), looks)


def compare_pairs(pairs: Sequence[Pair]) -> list[Comparison]:
    """Compare just these pairs, in order and at one look, with Holm's correction over them all."""
    differences = []
    for pair in pairs:
        a, b = ScoreMatrix.of(pair.scores_a, pair.scale), ScoreMatrix.of(pair.scores_b, pair.scale)
        differences.append((pair.a, pair.b, estimate_difference(a, b, pair.scale)))
    return compare_differences(differences, [pair.margin for pair in pairs])


def threshold(looks: Looks | None, pairs: int) -> float:
    """Return the adjusted p-value that a pair must reach. Without `looks`, there is one and no other."""
    sides = 2 * max(pairs, 1)
    return ALPHA if looks is None else looks.level(sides) * sides


def compare_differences(
    pairs: Sequence[tuple[str, str, Difference]], margins: Sequence[float], looks: Looks | None = None
) -> list[Comparison]:
    """Test differences that are already estimated, with Holm's correction over them."""
    if wrong := [margin for margin in margins if not 0 <= margin < 1]:
        raise ValueError(f"the margin is a share of the scale, from 0 to below 1, not {wrong[0]}")
    tests = {index: PairedTest(each) for index, (*_, each) in enumerate(pairs) if each.estimate}
    p_values = {index: test.plain.p_value() for index, test in tests.items()}
    adjusted, guarded = _holm(p_values), _holm({index: test.p_value() for index, test in tests.items()})
    alpha, one_sided = threshold(looks, len(tests)), looks.level(1) if looks else ALPHA
    without_winner = sum(p > alpha for p in guarded.values())

    comparisons = []
    for index, (a, b, diff) in enumerate(pairs):
        if index not in tests:
            comparisons.append(Comparison(a=a, b=b, questions=diff.questions))
            continue
        test = tests[index]
        within = margins[index] * test.estimate.scale[1]
        verdict = _verdict(test, guarded[index] <= alpha, one_sided, within)
        is_open = verdict == "undecided"
        comparisons.append(
            Comparison(
                a=a,
                b=b,
                questions=diff.questions,
                difference=test.estimate.mean,
                ci95=test.plain.interval(ALPHA),
                p=p_values[index],
                p_adjusted=adjusted[index],
                verdict=verdict,
                withheld="rare failures" if is_open and adjusted[index] <= alpha else None,
                questions_needed=questions_to_settle(diff, looks, without_winner, within)
                if is_open
                else None,
            )
        )
    return comparisons


def _verdict(test: PairedTest, differs: bool, one_sided: float, within: float) -> ComparisonVerdict:
    if differs:
        return "better" if test.estimate.mean > 0 else "worse"
    # Two one-sided tests both reject just when the interval at twice their level is inside the margin.
    low, high = test.interval(2 * one_sided)
    return "equivalent" if -within < low and high < within else "undecided"


def _holm(p_values: Mapping[int, float]) -> dict[int, float]:
    """Holm's step-down: the smallest of m p-values times m, the next times m - 1, never decreasing."""
    adjusted, highest = {}, 0.0
    for step, key in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, min(1.0, p_values[key] * (len(p_values) - step)))
        adjusted[key] = highest
    return adjusted
