"""Measures of a ranked list, as trec_eval defines them: the gain is the grade, and unjudged is 0."""

from collections.abc import Iterable, Sequence
from math import fsum, log2

DEPTH = 10
"""How many hits of a search are scored."""


def dcg(grades: Sequence[float]) -> float:
    return fsum(max(grade, 0) / log2(rank + 1) for rank, grade in enumerate(grades[:DEPTH], 1))


def ndcg(grades: Sequence[float], known: Iterable[float]) -> float:
    """Return the list's DCG as a share of that of the best list which the `known` grades allow."""
    ideal = dcg(sorted(known, reverse=True))
    return dcg(grades) / ideal if ideal else 0.0


def relevant(grades: Iterable[float], least: float) -> int:
    return sum(grade >= least for grade in grades)


def reciprocal_rank(grades: Sequence[float], least: float) -> float:
    return next((1 / rank for rank, grade in enumerate(grades[:DEPTH], 1) if grade >= least), 0.0)
