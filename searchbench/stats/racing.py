"""When a race looks, and when it stops. Each look drops the rows that its `Contest` rules out."""

import math
from collections.abc import Sequence
from itertools import permutations

from searchbench.stats.best import Contest
from searchbench.stats.intervals import ALPHA
from searchbench.stats.looks import Look

FIRST_LOOK, GROWTH = 10, 1.25
_SHARE_OF_A_STAGE = 0.9
"""How much of the remaining error rate a race uses on its questions. The rest is for any that are added."""


def schedule(horizons: Sequence[int], alpha: float = ALPHA) -> list[Look]:
    """Return the looks of a race that was given so many questions in all, at first and at each extension."""
    looks: list[Look] = []
    for horizon in horizons:
        start, spent = looks[-1] if looks else (0, 0.0)
        sizes, size = [], max(FIRST_LOOK, math.ceil(start * GROWTH))
        while size < horizon:
            sizes.append(size)
            size = math.ceil(size * GROWTH)
        sizes.append(horizon)
        # The first look has none before it to overlap with, so it takes more for the same critical value.
        budget, shares = (alpha - spent) * _SHARE_OF_A_STAGE, len(sizes) + 1
        looks += [(size, spent + budget * (n + 1) / shares) for n, size in enumerate(sizes, 1)]
    return looks


def is_settled(contest: Contest, margin: float) -> bool:
    """Return whether one row is left after a look's drops, or all that are left are equivalent."""
    return all(contest.is_as_good(a, b, margin) for a, b in permutations(contest.contenders, 2))
