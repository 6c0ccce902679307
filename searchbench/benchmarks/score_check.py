"""Refuse a score that its board could not rank."""

import math
from numbers import Real

from searchbench.benchmarks.definition import Metric, Mode
from searchbench.benchmarks.score import Score
from searchbench.errors import SearchbenchError

_ROUNDING = 1e-9


def check_score(score: object, mode: Mode) -> None:
    if problem := _problem(score, mode):
        raise SearchbenchError(f"{problem}; correct the test and run again, which repeats no call.")


def _problem(score: object, mode: Mode) -> str | None:
    if not isinstance(score, Score):
        return f"trial.record takes a Score, and was given a {type(score).__name__}"
    main = mode.primary
    # A row's composite is made from the means of its parts.
    for name in (main.name, *main.parts):
        if name not in score.metrics:
            has = ", ".join(map(repr, score.metrics)) or "no metric"
            return f"The Score lacks {name!r}, by which {mode.name} is ranked (it has {has})"
    if not score.ungraded:
        for names in filter(None, ([main.name], list(main.parts))):
            if all(score.metrics[name] is None for name in names):
                return f"The Score's {names[0]!r} is None, which needs ungraded=True"
    for metric in mode.metrics:
        if (value := score.metrics.get(metric.name)) is not None and not _is_on_scale(value, metric):
            top = "up" if metric.high is None else f"to {metric.high:g}"
            return f"The Score's {metric.name!r} is {value!r}, and must be a number from {metric.low:g} {top}"
    return None


def _is_on_scale(value: object, metric: Metric) -> bool:
    if not isinstance(value, Real) or not math.isfinite(value):
        return False
    high = math.inf if metric.high is None else metric.high
    return metric.low - _ROUNDING <= float(value) <= high + _ROUNDING
