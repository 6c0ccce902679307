"""Rows of known quality, and the ways in which people use a board of them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy import stats

from scripts.simulate.boards import SCALE, Floats
from searchbench.stats import DEFAULT_MARGIN
from searchbench.stats.best import Contest
from searchbench.stats.estimates import ScoreMatrix, estimate_difference
from searchbench.stats.looks import Looks
from searchbench.stats.planning import questions_to_settle
from searchbench.stats.racing import is_settled, schedule

Rows: TypeAlias = Mapping[str, Sequence[float]]
Draw: TypeAlias = Callable[[Generator, int], Rows]

CORRELATION = 0.65
_NORMAL = np.linspace(-5, 5, 2001)


def _latent(rng: Generator, rows: int, questions: int) -> Floats:
    common, own = rng.standard_normal(questions), rng.standard_normal((rows, questions))
    return np.asarray(CORRELATION**0.5 * common + (1 - CORRELATION) ** 0.5 * own)


@cache
def _quantiles(level: float) -> Floats:
    return np.asarray(stats.beta.ppf(stats.norm.cdf(_NORMAL), 3 * level, 3 * (1 - level)))


def graded(*levels: float) -> Draw:
    """Return rows with these means, and beta-distributed scores whose SD is 0.25 at mid-scale."""

    def draw(rng: Generator, questions: int) -> Rows:
        latent = _latent(rng, len(levels), questions)
        return {str(n): np.interp(latent[n], _NORMAL, _quantiles(m)).tolist() for n, m in enumerate(levels)}

    return draw


def right_or_wrong(*levels: float) -> Draw:
    cuts = stats.norm.ppf(levels)[:, None]
    return lambda rng, questions: {
        str(n): row for n, row in enumerate((1.0 * (_latent(rng, len(levels), questions) < cuts)).tolist())
    }


def failing(rate: float, noise: float) -> Draw:
    """Return two rows of equal mean, of which the first is ahead except where it fails and scores 0."""

    def draw(rng: Generator, questions: int) -> Rows:
        steady = rng.uniform(0.45, 0.65, questions)
        ahead = steady / (1 - rate) + rng.uniform(-noise, noise, questions)
        return {"0": (ahead * (rng.random(questions) > rate)).tolist(), "1": steady.tolist()}

    return draw


def contest(rows: Rows, questions: int, looks: Looks) -> Contest:
    return Contest({key: scores[:questions] for key, scores in rows.items()}, SCALE, looks)


def race(rows: Rows) -> tuple[list[str], float]:
    """Return the survivors, and the share of the grid's cases that was saved."""
    left, size, cases = dict(rows), len(rows["0"]), 0
    looks = schedule([size])
    for number, (questions, _) in enumerate(looks):
        cases += len(left) * (questions - (looks[number - 1][0] if number else 0))
        found = contest(left, questions, Looks(tuple(looks[: number + 1])))
        left = {key: rows[key] for key in found.contenders}
        if is_settled(found, DEFAULT_MARGIN):
            break
    return list(left), 1 - cases / size / len(rows)


def follow_advice(rows: Rows, questions: int) -> list[str]:
    """Add the questions that the report asks for, while there are any, until it has a verdict."""
    looks, size = Looks(), len(rows["0"])
    while True:
        found = contest(rows, questions, looks := looks.then(questions))
        if questions == size or is_settled(found, DEFAULT_MARGIN):
            return found.contenders
        a, b = (ScoreMatrix.of(rows[key][:questions], SCALE) for key in found.contenders[:2])
        needed = questions_to_settle(estimate_difference(a, b, SCALE), looks, 1, DEFAULT_MARGIN)
        questions = min(needed or size, size)


def look_often(rows: Rows, times: int, *, capped: bool) -> list[str]:
    """Raise the cap, or else `--sample`, in equal steps until one row is left."""
    looks, size = Looks(), len(rows["0"])
    for step in range(1, times + 1):
        questions = size * step // times
        looks = looks.then(questions, partial=capped and questions < size)
        if len(left := contest(rows, questions, looks).contenders) == 1:
            break
    return left
