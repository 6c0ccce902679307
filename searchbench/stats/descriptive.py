"""Summaries of plain values, such as times and trial means. Too few values give None, never 0."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

import numpy as np


def percentile(values: Iterable[float], percent: float) -> float | None:
    """Return the percentile (0 to 100), with linear interpolation."""
    known = list(values)
    return float(np.percentile(known, percent)) if known else None


def sample_sd(values: Iterable[float]) -> float | None:
    """Return the sample standard deviation, with n - 1 in the denominator."""
    known = list(values)
    return stdev(known) if len(known) > 1 else None


def kappa(pairs: Sequence[tuple[float, float]]) -> float | None:
    """Return Cohen's kappa of two raters, or None if both always gave one and the same value."""
    ours, theirs = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(ours[value] * theirs[value] for value in ours) / len(pairs) ** 2
    return None if chance == 1 else (fmean(a == b for a, b in pairs) - chance) / (1 - chance)
