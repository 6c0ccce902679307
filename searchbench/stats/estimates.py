"""Means and paired differences of per-question scores, with their standard errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

RESAMPLES = 2000
SEED = 0

# Scores closer than this share of the scale are equal: averaging trials in another order moves the last bits.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Composite:
    """A weighted mean of several metrics' means, each taken over the questions that have it."""

    parts: Sequence[Sequence[float | None]]
    """Each metric's scores, all in one order of questions."""
    weights: Sequence[float]
    """One weight for each part. They are normalized, which keeps the composite on the parts' scale."""


Scores: TypeAlias = Sequence[float | None] | Composite
"""A row's score on each question, None (or NaN) where it has none. Rows to be compared share one order."""

Scale: TypeAlias = tuple[float, float]
"""The lowest and the highest possible score."""


@dataclass(frozen=True)
class ScoreMatrix:
    """Scores as an array of parts by questions, NaN where missing. A plain metric has one part."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, scores: Scores, scale: Scale = (-math.inf, math.inf)) -> Self:
        composite = scores if isinstance(scores, Composite) else Composite([scores], [1])
        values = np.array(composite.parts, dtype=float)
        weights = np.array(composite.weights, dtype=float)
        if len(weights) != len(values) or (weights < 0).any() or not weights.any():
            raise ValueError(f"{len(values)} parts cannot have the weights {composite.weights}")
        low, high = scale
        slack = ROUNDING * (high - low)
        if (outside := values[(values < low - slack) | (values > high + slack)]).size:
            raise ValueError(f"the score {outside[0]} is outside the scale {low} to {high}")
        return cls(values[weights > 0].clip(low, high), weights[weights > 0] / weights.sum())

    @property
    def scored(self) -> NDArray[np.bool_]:
        """A mask of the questions that have at least one part."""
        return np.asarray(~np.isnan(self.values).all(axis=0))


@dataclass(frozen=True)
class MeanEstimate:
    """A mean, with what an interval or a test needs to know about it."""

    mean: float
    error: float
    """The standard error; exactly 0 if the scores do not vary."""
    size: int
    """Number of scored questions; for a composite, that of the part with the fewest."""
    scale: Scale

    @property
    def width(self) -> float:
        return self.scale[1] - self.scale[0]


@dataclass(frozen=True)
class Difference:
    """One row minus another, on the questions that both have."""

    questions: int
    untied: int
    """Number of questions on which the two rows' scores differ."""
    estimate: MeanEstimate | None
    heights: tuple[float, float] | None = None
    """How far each row's mean is above the worst score, which is what a failure would cost it."""
    skew: float = 0.0
    """The skewness of the questions' differences. It is negative if the first row has a few large losses."""


def mean(scores: Scores) -> float | None:
    """Return the mean over the scored questions, or None if a part has no scores."""
    table = ScoreMatrix.of(scores)
    if np.isnan(table.values).all(axis=1).any():
        return None
    return float(np.average(np.nanmean(table.values, axis=1), weights=table.weights))


def estimate_mean(table: ScoreMatrix, scale: Scale) -> MeanEstimate | None:
    """Estimate a row's mean. Return None if a part has fewer than two questions."""
    return _estimate(table.values[:, table.scored], table.weights, scale)


def estimate_difference(a: ScoreMatrix, b: ScoreMatrix, scale: Scale) -> Difference:
    """Estimate `a` minus `b`, as one weighted sum of means in which b's weights are negated."""
    if a.values.shape != b.values.shape:
        raise ValueError("rows to be compared need the same parts and questions, with None for a gap")
    width = scale[1] - scale[0]
    shared = a.scored & b.scored
    ours, theirs = a.values[:, shared], b.values[:, shared]
    differs = (np.abs(ours - theirs) > ROUNDING * width) | (np.isnan(ours) != np.isnan(theirs))
    weights = np.concatenate([a.weights, -b.weights])
    estimate = _estimate(np.concatenate([ours, theirs]), weights, (-width, width))
    heights, skew = None, 0.0
    if estimate:
        height = float(b.weights @ np.nanmean(theirs, axis=1)) - scale[0]
        heights = max(height + estimate.mean, 0.0), max(height, 0.0)
        gaps = np.nan_to_num(ours - theirs).T @ a.weights
        if spread := estimate.error and gaps.std():
            skew = float(np.mean(((gaps - gaps.mean()) / spread) ** 3))
    return Difference(ours.shape[1], int(differs.any(axis=0).sum()), estimate, heights, skew)


def _estimate(values: Floats, weights: Floats, scale: Scale) -> MeanEstimate | None:
    size = int((~np.isnan(values)).sum(axis=1).min())
    if size < 2:
        return None
    if size == values.shape[1]:
        # With no gap, each question has a score of its own, and resampling would only approximate this.
        scores = weights @ values
        centre = float(scores.sum()) / size
        error = math.sqrt(np.square(scores - centre).sum() / (size - 1) / size)
    else:
        centre = float(weights @ np.nanmean(values, axis=1))
        # The bootstrap's variance has n in its denominator, where the t distribution expects n - 1.
        error = _resampled_error(values, weights) * math.sqrt(size / (size - 1))
    low, high = map(float, scale)
    noise = ROUNDING * (high - low)
    centre = min(max(centre, low), high) if abs(centre) > noise else 0.0
    return MeanEstimate(centre, error if error > noise else 0.0, size, (low, high))


def _resampled_error(values: Floats, weights: Floats) -> float:
    """Return the standard deviation of the weighted sum over resamples of whole questions.

    Only the spread is taken from the resamples. Counting those beyond zero could give no p-value under
    1 / RESAMPLES, and Holm's correction over 171 pairs asks for 0.0003.
    """
    values = _in_canonical_order(values, weights)
    known = ~np.isnan(values)
    totals, counts = np.split(np.concatenate([np.where(known, values, 0), known]) @ _draws(known.shape[1]), 2)
    # A resample that drew no question of some part has no composite.
    whole = counts.all(axis=0)
    return float((weights @ (totals[:, whole] / counts[:, whole])).std(ddof=1))


def _in_canonical_order(values: Floats, weights: Floats) -> Floats:
    """Sort the questions by their scores, so that resampling does not depend on their order.

    Either row of a pair could be the first sort key. The scores decide, so swapping the rows changes nothing.
    """
    keys = np.nan_to_num(values, nan=np.inf)
    swapped = np.roll(keys, (weights < 0).sum(), axis=0)
    chosen = min(keys, swapped, key=lambda each: each[:, np.lexsort(each)].tobytes())
    return values[:, np.lexsort(chosen)]


@lru_cache(maxsize=16)
def _draws(questions: int) -> Floats:
    """Return how often each resample (a column) contains each question."""
    picks = np.random.default_rng(SEED).integers(questions, size=(RESAMPLES, questions))
    cells = picks * RESAMPLES + np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=picks.size).reshape(questions, RESAMPLES).astype(float)
