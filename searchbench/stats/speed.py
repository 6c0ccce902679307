"""Whether one row is really faster than the others."""

import math
from collections.abc import Mapping, Sequence
from statistics import median

from searchbench.stats.intervals import special
from searchbench.stats.looks import Looks

LEAST_SHARE, LEAST_SECONDS = 0.1, 0.01
"""A real difference is at least this share of the slower median, and this long."""


def fastest(rows: Mapping[str, Sequence[float | None]], looks: Looks) -> str | None:
    """Take each row's seconds on the same questions, and return the row that is faster than every other."""
    medians = {
        key: median(known) for key, times in rows.items() if (known := [t for t in times if t is not None])
    }
    if len(medians) < len(rows) or not rows:
        return None
    best = min(medians, key=medians.__getitem__)
    level = looks.level(max(len(rows) - 1, 2))
    for other in rows.keys() - {best}:
        if medians[other] - medians[best] < max(LEAST_SHARE * medians[other], LEAST_SECONDS):
            return None
        # A sign test, since a few very slow calls would swamp a mean.
        gaps = [
            b - a for a, b in zip(rows[best], rows[other], strict=True) if a is not None and b is not None
        ]
        wins, untied = sum(gap > 0 for gap in gaps), sum(not math.isclose(gap, 0) for gap in gaps)
        if not untied or special().bdtr(untied - wins, untied, 0.5) > level:
            return None
    return best
