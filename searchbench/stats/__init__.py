"""The statistics behind every board: pure functions of per-question scores, trials already averaged.

docs/statistics.md gives the method, and scripts/simulate measures its error rates.
"""

from searchbench.stats.comparisons import (
    DEFAULT_MARGIN,
    Comparison,
    ComparisonVerdict,
    Pair,
    compare_pairs,
    compare_rows,
)
from searchbench.stats.descriptive import kappa, percentile, sample_sd
from searchbench.stats.estimates import Composite, Scale, Scores, mean
from searchbench.stats.intervals import Interval, interval
from searchbench.stats.planning import ASSUMED_SPREAD, Detectable, detectable_difference

__all__ = [
    "ASSUMED_SPREAD",
    "DEFAULT_MARGIN",
    "Comparison",
    "ComparisonVerdict",
    "Composite",
    "Detectable",
    "Interval",
    "Pair",
    "Scale",
    "Scores",
    "compare_pairs",
    "compare_rows",
    "detectable_difference",
    "interval",
    "kappa",
    "mean",
    "percentile",
    "sample_sd",
]
