"""One error rate for all the times that a growing board is looked at: Lan and DeMets's alpha spending."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self, TypeAlias

import numpy as np

from searchbench.stats.estimates import Floats
from searchbench.stats.intervals import ALPHA, MIN_UNTIED, special

Look: TypeAlias = tuple[int, float]
"""A number of questions, and how much of ALPHA all the looks up to that one may use."""

_CEILING, _HALF_AT = 0.045, 8
"""What all looks may use, with room for the t-test's excess on right-or-wrong scores, and the number of
questions at which a look may use half of it."""
_CELLS, _LOWEST, _HIGHEST = 200, -5.0, 9.0


@dataclass(frozen=True)
class Looks:
    """A board's looks in order. The last is the present one."""

    history: tuple[Look, ...] = ()

    @property
    def spent(self) -> float:
        return self.history[-1][1] if self.history else 0.0

    def then(self, questions: int, *, partial: bool = False) -> Self:
        """Return these looks and one at so many questions. A partial board leaves half for its end."""
        # With so few questions, an earlier look could not have named a winner.
        earlier = tuple(look for look in self.history if MIN_UNTIED <= look[0] < questions)
        before, spent = earlier[-1] if earlier else (questions, 0.0)
        allowed = _CEILING * questions / (questions + _HALF_AT) / (2 if partial else 1)
        least = spent + (ALPHA - spent) * (1 - before / (questions or 1)) / 16
        return type(self)((*earlier, (questions, max(allowed, least))))

    def level(self, tests: int) -> float:
        """Return the p-value that one of so many one-sided tests must reach at the present look."""
        if len(self.history) == 1:
            return self.spent / tests
        return float(special().ndtr(-_boundary(self.history, tests)[0]))


@lru_cache(maxsize=4096)
def _boundary(history: tuple[Look, ...], tests: int) -> tuple[float, Floats, Floats]:
    """Return the last look's critical z, and the z-values and masses of the paths that passed none."""
    questions, spent = history[-1]
    points, masses, kept, spare = np.zeros(1), np.ones(1), 0.0, spent / tests
    if len(history) > 1:
        before, used = history[-2]
        for end in range(1, len(history)):  # from the first, so that a long history does not recurse deeply
            _, points, masses = _boundary(history[:end], tests)
        kept, spare = math.sqrt(before / questions), (spent - used) / tests
    step, ndtr = math.sqrt(1 - kept**2), special().ndtr
    low, high = 0.0, _HIGHEST
    for _ in range(30):
        critical = (low + high) / 2
        passing = masses @ ndtr((kept * points - critical) / step)
        low, high = (critical, high) if passing > spare else (low, critical)
    edges = np.linspace(_LOWEST, high, _CELLS + 1)
    below = masses @ ndtr((edges - kept * points[:, None]) / step)
    return high, (edges[1:] + edges[:-1]) / 2, np.diff(below)
