"""Power analysis: the questions needed to detect a difference, and the reverse."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist, median

from searchbench.stats.estimates import Difference, Scale, ScoreMatrix, Scores, estimate_difference
from searchbench.stats.intervals import ALPHA, MIN_UNTIED, special
from searchbench.stats.looks import Looks

POWER = 0.8
"""The probability of a verdict that counts as "likely"."""

ASSUMED_SPREAD = 0.5
"""The SD of two rows' per-question differences as a share of the scale, until there are recordings.

It is that of two equal right-or-wrong rows that disagree on one question in four.
"""

_z = NormalDist().inv_cdf


@dataclass(frozen=True, kw_only=True)
class Detectable:
    """The difference that a planned run can detect. Both figures are in the scale's units."""

    difference: float
    """The smallest true difference at which a row rules another out four times in five."""
    spread: float
    """The SD of two rows' per-question differences, from which `difference` is computed."""
    assumed: bool
    """Whether the spread is an assumption, and not measured on recordings."""


def detectable_difference(
    questions: int,
    rows: int,
    scale: Scale,
    *,
    recorded: Iterable[Scores] = (),
    assumed_spread: float = ASSUMED_SPREAD,
    looks: Looks | None = None,
) -> Detectable | None:
    """Return the difference that a run can likely detect, or None with one row or too few questions.

    The spread is the median over the pairs of `recorded` rows, else `assumed_spread` times the scale.
    `looks` are the board's earlier ones.
    """
    if rows < 2 or questions < MIN_UNTIED:
        return None
    width = scale[1] - scale[0]
    measured = _median_spread(recorded, scale)
    spread = measured or assumed_spread * width
    critical = special().stdtrit(
        questions - 1, 1 - (looks or Looks()).then(questions).level(max(rows - 1, 2))
    )
    difference = float(special().nctdtrinc(questions - 1, 1 - POWER, critical)) * spread / questions**0.5
    if not difference <= width:
        return None
    return Detectable(difference=difference, spread=spread, assumed=measured is None)


def _median_spread(rows: Iterable[Scores], scale: Scale) -> float | None:
    tables = [ScoreMatrix.of(scores, scale) for scores in rows]
    differences = [estimate_difference(a, b, scale) for a, b in combinations(tables, 2)]
    spreads = [
        d.estimate.error * math.sqrt(d.questions)
        for d in differences
        if d.estimate and d.estimate.error and d.untied >= MIN_UNTIED
    ]
    return median(spreads) if spreads else None


def questions_to_settle(
    difference: Difference, looks: Looks | None, pairs: float, margin: float
) -> int | None:
    """Return the total questions that would likely give a verdict, at the observed difference and spread.

    That is the fewer of those that show a winner among so many `pairs` and those that show equivalence within
    `margin`, in the scale's units. None if neither can happen: no difference, and no margin.
    """
    size: int | None = 4 * difference.questions
    for _ in range(3 if looks else 1):  # a later look has more of the error rate, the later it is
        asked = max(size or 0, math.ceil(1.5 * (looks.history[-1][0] if looks else 0)))
        later = looks.then(asked) if looks else None  # it forgets the looks that could name no winner
        alpha = later.spent - Looks(later.history[:-1]).spent if later else ALPHA
        size = _size(difference, alpha, pairs, margin)
    return size and (max(size, math.ceil(1.5 * difference.questions)) if looks else size)


def _size(difference: Difference, alpha: float, pairs: float, margin: float) -> int | None:
    estimate, questions, untied = difference.estimate, difference.questions, difference.untied
    assert estimate is not None
    height = max(difference.heights or (0, 0))
    gap, width = abs(estimate.mean), estimate.scale[1]
    spread = estimate.error * math.sqrt(questions)
    ways = []  # for each possible verdict, the sizes that the t-test, the exact bound and rare failures need
    if gap:
        tail = alpha / pairs / 2
        by_bound = math.log(tail) / -math.log1p(gap / width)
        ways.append(
            (_t_size(spread / gap, tail, POWER), by_bound, -math.log(tail) * max(height - gap, 0) / gap)
        )
    if (room := margin - gap) > 0:
        # Either of the two one-sided tests can fail, so each gets half of the allowed misses.
        by_bound = math.log(alpha) / math.log1p(-room / (width - gap))
        ways.append(
            (_t_size(spread / room, alpha, (1 + POWER) / 2), by_bound, -math.log(alpha) * height / room)
        )
    if not ways:
        return None
    # Until enough questions are untied for the t-test, the bound must clear the spread and the scale's end.
    until_t = MIN_UNTIED * questions / untied if spread and untied else math.inf
    size = min(
        max(by_t, by_failures, min(until_t, by_t + by_bound * questions / estimate.size))
        for by_t, by_bound, by_failures in ways
    )
    return max(math.ceil(size), questions + 1)


def _t_size(spread_per_gap: float, tail: float, power: float) -> float:
    """Return the normal sample size of a one-sided test, with Guenther's term for an estimated spread."""
    critical = _z(1 - tail)
    return ((critical + _z(power)) * spread_per_gap) ** 2 + critical**2 / 2 if spread_per_gap else 0
