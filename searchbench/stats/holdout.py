"""Choosing among many candidates on one half of the questions, and testing the choice on the other."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import TypeVar

from searchbench.stats.best import Contest
from searchbench.stats.estimates import Scale, mean
from searchbench.stats.looks import Looks

K = TypeVar("K")
_Values = Sequence[float | None]

_TESTED = 2
"""The candidates that a board tests: one merge and one fallback."""


def choose(candidates: Mapping[K, _Values], choosing: Sequence[bool]) -> list[K]:
    """Return the candidates, best first on the questions that are for choosing. Equals keep their order."""
    means = {key: mean(list(compress(values, choosing))) for key, values in candidates.items()}
    known = {key: round(value, 9) for key, value in means.items() if value is not None}
    return sorted(known, key=lambda key: -known[key])


def held_out(values: _Values, choosing: Sequence[bool]) -> _Values:
    return [value for value, chooses in zip(values, choosing, strict=True) if not chooses]


def beats_every_row(
    candidate: _Values, rows: Sequence[_Values], choosing: Sequence[bool], scale: Scale, looks: Looks
) -> bool:
    """Return whether a candidate is better than each row on the held-out questions.

    It must beat them all, so the number of rows needs no correction.
    """
    scores = {str(number): held_out(values, choosing) for number, values in enumerate([candidate, *rows])}
    contest = Contest(scores, scale, looks)
    ours, *theirs = scores
    return len(contest.means) == len(scores) and all(
        contest.beats(ours, key, looks.level(_TESTED)) for key in theirs
    )
