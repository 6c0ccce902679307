"""Summaries of plain values, such as times and trial means. Too few values give None, never 0."""

from collections.abc import Iterable
from statistics import stdev

import numpy as np


def percentile(values: Iterable[float], percent: float) -> float | None:
    """Return the percentile (0 to 100), with linear interpolation."""
    known = list(values)
    return float(np.percentile(known, percent)) if known else None


def sample_sd(values: Iterable[float]) -> float | None:
    """Return the sample standard deviation, with n - 1 in the denominator."""
    known = list(values)
    return stdev(known) if len(known) > 1 else None
