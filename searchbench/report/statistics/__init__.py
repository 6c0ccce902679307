"""The statistics behind every board: pure functions of per-question scores, trials already averaged.

docs/statistics.md gives the method, and scripts/simulate.py measures its error rates.
"""

from searchbench.report.statistics.comparisons import (
    DEFAULT_MARGIN,
    Comparison,
    Pair,
    Verdict,
    compare_pairs,
    compare_rows,
)
from searchbench.report.statistics.descriptive import percentile, sample_sd
from searchbench.report.statistics.estimates import Composite, Scale, Scores, mean
from searchbench.report.statistics.intervals import Interval, interval
from searchbench.report.statistics.planning import ASSUMED_SPREAD, Detectable, detectable_difference

__all__ = [
    "ASSUMED_SPREAD",
    "DEFAULT_MARGIN",
    "Comparison",
    "Composite",
    "Detectable",
    "Interval",
    "Pair",
    "Scale",
    "Scores",
    "Verdict",
    "compare_pairs",
    "compare_rows",
    "detectable_difference",
    "interval",
    "mean",
    "percentile",
    "sample_sd",
]
