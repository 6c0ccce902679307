"""How scores, misses and companies are written in every report."""

from searchbench.formatting import UNKNOWN
from searchbench.report.model import MetricInfo
from searchbench.stats import Interval

MISS_CAUSES = {
    "never_retrieved": "Never retrieved",
    "cut_off": "Retrieved, but cut off",
    "not_returned": "Shown, not returned",
    "error": "Lost to an error",
}


def score(value: float | None, metric: MetricInfo, *, sign: bool = False) -> str:
    """To about a thousandth of the scale."""
    if value is None:
        return UNKNOWN
    digits = 0 if metric.high is None else 3 if metric.high - metric.low <= 1 else 2
    return f"{value:{'+' * sign}z,.{digits}f}"


def span(interval: Interval | None, metric: MetricInfo, *, sign: bool = False) -> str:
    return " to ".join(score(end, metric, sign=sign) for end in interval) if interval else UNKNOWN


def company(name: object, domain: object) -> str:
    return f"{name} ({domain})" if domain else str(name)
