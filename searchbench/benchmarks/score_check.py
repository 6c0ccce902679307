"""Checks that refuse a score which its board could not rank."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from searchbench.benchmarks.definition import ROUNDING, Mode
from searchbench.benchmarks.score import Score
from searchbench.errors import SearchbenchError
from searchbench.files import dumps


def check_score(score: object, mode: Mode) -> None:
    if problem := _problem(score, mode.ranking(getattr(score, "metrics", ()))):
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
    if score.ungraded and not (mode.judged or score.verdicts):
        return f"The Score is ungraded, but {mode.name} has no judges, since it lists no `rubrics`"
    if not score.ungraded:
        for names in filter(None, ([main.name], list(main.parts))):
            if all(score.metrics[name] is None for name in names):
                return f"The Score's {names[0]!r} is None, which needs ungraded=True"
    try:
        dumps(dict(score.details))
    except TypeError as error:
        return f"The Score's details are not JSON ({error})"
    return scale_problem(score.metrics, mode)


def scale_problem(metrics: Mapping[str, Any], mode: Mode) -> str | None:
    """Return a sentence on the first of the mode's metrics whose value is not on its scale."""
    for metric in mode.metrics:
        value, high = metrics.get(metric.name), math.inf if metric.high is None else metric.high
        is_number = isinstance(value, Real) and math.isfinite(value)
        if value is not None and not (is_number and metric.low - ROUNDING <= value <= high + ROUNDING):
            top = "up" if metric.high is None else f"to {metric.high:g}"
            return f"The Score's {metric.name!r} is {value!r}, and must be a number from {metric.low:g} {top}"
    return None
