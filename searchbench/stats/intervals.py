"""Intervals and p-values: Student's t where it holds, and a bound from the scale's ends where it does not."""

import math
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType
from typing import TypeAlias

from searchbench.stats.estimates import (
    ROUNDING,
    Difference,
    MeanEstimate,
    Scale,
    ScoreMatrix,
    Scores,
    estimate_mean,
)

Interval: TypeAlias = tuple[float, float]

ALPHA = 0.05

# Near an end of the scale, scores are skewed and the t-interval covers too little. It needs the mean to be
# this far from both ends: in standard errors, and in questions' worth of the whole scale.
MIN_ERRORS_FROM_END = 4
MIN_QUESTIONS_FROM_END = 5

# With fewer untied questions, one of two equal rows wins them all more often than ALPHA: 2 / 2**5.
MIN_UNTIED = 6

MOST_SKEW = 1
"""The skewness of two rows' differences up to which their variance is taken as it is."""


@cache
def special() -> ModuleType:
    """Import scipy.special on first use. scipy.stats would add two seconds to every replay."""
    import scipy.special

    module: ModuleType = scipy.special
    return module


@dataclass(frozen=True)
class Student:
    """The t-interval and the t-test."""

    estimate: MeanEstimate

    def interval(self, alpha: float) -> Interval:
        e = self.estimate
        reach = e.error * float(special().stdtrit(e.size - 1, 1 - alpha / 2))
        return max(e.mean - reach, e.scale[0]), min(e.mean + reach, e.scale[1])

    def p_value(self) -> float:
        """Return the two-sided p-value against a mean of zero."""
        e = self.estimate
        return 2 * float(special().stdtr(e.size - 1, -abs(e.mean) / e.error))


@dataclass(frozen=True)
class Bounded:
    """Limits that allow for a kind of question that the sample happened to miss.

    Each limit adds one question at that end of the scale, and is a quantile of the mean under uniformly
    random weights (Gaffke's bound). We take the quantile from the beta distribution with the same mean
    and variance. That is exact for right-or-wrong scores, where it is the Clopper-Pearson interval, and
    for scores that do not vary.
    """

    estimate: MeanEstimate

    def interval(self, alpha: float) -> Interval:
        low, high = self.estimate.scale
        return self._limit(low, high, alpha / 2), self._limit(high, low, alpha / 2)

    def p_value(self) -> float:
        """Return the two-sided p-value against a mean of zero: the alpha at which the interval reaches 0."""
        if self.estimate.mean == 0:
            return 1.0
        end, other = self.estimate.scale if self.estimate.mean > 0 else self.estimate.scale[::-1]
        a, b, span = self._beta(end, other)
        return min(1.0, 2 * float(special().betainc(a, b, -end / span)))

    def _limit(self, end: float, other: float, tail: float) -> float:
        if abs(self.estimate.mean - end) <= ROUNDING * self.estimate.width:
            return end
        a, b, span = self._beta(end, other)
        return end + span * float(special().betaincinv(a, b, tail))

    def _beta(self, end: float, other: float) -> tuple[float, float, float]:
        """Return the beta distribution's two shapes, and the signed length from `end` that it covers."""
        e, n = self.estimate, self.estimate.size
        span = (other if e.error else e.mean) - end
        share = (e.mean - end) / span
        # No scores on the scale vary more than right-or-wrong ones, though a resampled error may say so.
        variance = min((n - 1) * (e.error / span) ** 2, share * (1 - share))
        padded_share = share * n / (n + 1)
        padded_variance = (variance + share**2 / (n + 1)) * n / (n + 1)
        total = padded_share * (1 - padded_share) * (n + 2) / padded_variance - 1
        return padded_share * total, (1 - padded_share) * total, span


def interval(scores: Scores, scale: Scale) -> Interval | None:
    """Return a mean's 95% interval, inside the scale and never of zero width; None under two questions."""
    estimate = estimate_mean(ScoreMatrix.of(scores, scale), scale)
    return None if estimate is None else interval_of(estimate)


def interval_of(estimate: MeanEstimate) -> Interval:
    low, high = estimate.scale
    room = min(estimate.mean - low, high - estimate.mean) + ROUNDING * estimate.width
    in_errors = MIN_ERRORS_FROM_END * estimate.error
    in_questions = MIN_QUESTIONS_FROM_END * estimate.width / estimate.size
    method = Student if estimate.error and room >= max(in_errors, in_questions) else Bounded
    return method(estimate).interval(ALPHA)


@dataclass(frozen=True)
class PairedTest:
    """The test of two rows' difference, which allows for rare failures.

    A row that is a little ahead on each question and scores nothing on a few has the same mean as the other.
    A sample with too few of those failures shows a lead, and also too little spread, so the t-test calls it
    better. Where it holds none, the chance of that bounds the p-value; where it holds some, the spread is
    raised to what it would be with enough of them to close the gap.
    """

    difference: Difference

    @property
    def estimate(self) -> MeanEstimate:
        assert self.difference.estimate is not None
        return self.difference.estimate

    @property
    def plain(self) -> Student | Bounded:
        """The test without that allowance."""
        return self._method(self.estimate)

    def interval(self, alpha: float) -> Interval:
        e, (low, high) = self.estimate, self.plain.interval(alpha)
        ours, theirs = self.difference.heights or (0, 0)
        unseen = 1 - (alpha / 2) ** (1 / e.size)
        below = max(self._stretched(e.mean - low, -1), ours * unseen)
        above = max(self._stretched(high - e.mean, 1), theirs * unseen)
        return max(e.mean - below, e.scale[0]), min(e.mean + above, e.scale[1])

    def p_value(self) -> float:
        """Return the two-sided p-value against no difference."""
        e, (lower, higher) = self.estimate, sorted(self.difference.heights or (0, 0))
        none_seen = (lower / higher) ** e.size if higher else 0.0
        error = e.error * math.sqrt(1 + self._growth(-1 if e.mean > 0 else 1) * abs(e.mean))
        return min(1.0, max(self._method(replace(e, error=error)).p_value(), 2 * none_seen))

    def _growth(self, direction: int) -> float:
        """Return by what share the variance grows for each unit that the mean moves in this direction."""
        e, skew = self.estimate, direction * self.difference.skew
        return skew / (e.error * math.sqrt(e.size)) if skew > MOST_SKEW and self._varies else 0.0

    def _stretched(self, reach: float, direction: int) -> float:
        """Return the reach of an interval whose variance is that at its own end."""
        half = self._growth(direction) * reach**2 / 2
        return half + math.hypot(half, reach)

    @property
    def _varies(self) -> bool:
        return bool(self.estimate.error) and self.difference.untied >= MIN_UNTIED

    def _method(self, estimate: MeanEstimate) -> Student | Bounded:
        return Student(estimate) if self._varies else Bounded(estimate)
