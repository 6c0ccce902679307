"""Means that are weighted by how often a question is asked, or corrected by people's labels."""

import math
from collections.abc import Sequence

import numpy as np

from searchbench.stats.estimates import ROUNDING, MeanEstimate, Scale

FEWEST_LABELLED = 6
"""The fewest labelled questions from which a judge is corrected."""

_Values = Sequence[float | None]


def effective_size(weights: Sequence[float]) -> float:
    """Return Kish's number of equally weighted questions that would tell as much."""
    return math.fsum(weights) ** 2 / math.fsum(weight**2 for weight in weights)


def weighted_mean(scores: _Values, weights: Sequence[float], scale: Scale) -> MeanEstimate | None:
    """Estimate the weighted mean of the scored questions. Return None if there are fewer than two."""
    values = np.array(scores, dtype=float)
    known = ~np.isnan(values)
    if known.sum() < 2:
        return None
    values, shares = values[known], np.array(weights, dtype=float)[known]
    shares /= shares.sum()
    centre = float(shares @ values)
    # A heavy question pulls the mean towards itself and so hides its own deviation, which this restores.
    error = math.sqrt(np.sum(np.square(shares * (values - centre) / (1 - shares))))
    return _estimate(centre, error, max(2, round(effective_size(shares.tolist()))), scale)


def corrected_mean(judge: _Values, people: _Values, scale: Scale) -> MeanEstimate | None:
    """Estimate the mean that people would give, by prediction-powered inference.

    `judge` scores every question, and `people` a random few. Return None if those are too few.
    """
    judged, labelled = np.array(judge, dtype=float), np.array(people, dtype=float)
    judged, labelled = judged[~np.isnan(judged)], labelled[~np.isnan(judged)]
    drawn = ~np.isnan(labelled)
    truth, guesses, others = labelled[drawn], judged[drawn], judged[~drawn]
    if (size := len(truth)) < FEWEST_LABELLED:
        return None
    weight = centre = variance = 0.0
    if len(others) > 1 and (spread := judged.var(ddof=1)) > ROUNDING**2:
        weight = min(max(np.cov(truth, guesses)[0, 1] / ((1 + size / len(others)) * spread), 0), 1)
        centre, variance = weight * others.mean(), weight**2 * others.var(ddof=1) / len(others)
    misses = truth - weight * guesses
    # A judge may be right on all of a small sample, so allow for one error as large as the scores' spread.
    unseen = max(np.abs(each - each.mean()).max() for each in (judged, truth))
    variance += (size * misses.var() + unseen**2) / (size - 1) / size
    return _estimate(float(centre + misses.mean()), math.sqrt(variance), size - 1, scale)


def _estimate(centre: float, error: float, size: int, scale: Scale) -> MeanEstimate:
    low, high = scale
    noise = ROUNDING * (high - low)
    centre = min(max(centre, low), high) if abs(centre) > noise else 0.0
    return MeanEstimate(centre, error if error > noise else 0.0, size, scale)
