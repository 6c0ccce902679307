"""Comparisons with the best: which rows may be the best, and which are as good as any."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import permutations

from searchbench.stats.estimates import Scale, ScoreMatrix, Scores, estimate_difference, mean
from searchbench.stats.intervals import PairedTest
from searchbench.stats.looks import Looks


class Contest:
    """Rows with scores on the same questions. A finding must hold in the `others` ways to score them too.

    `families` is the number of contests, such as a board's categories, that share the error rate.
    """

    def __init__(
        self,
        rows: Mapping[str, Scores],
        scale: Scale,
        looks: Looks,
        *,
        others: Sequence[Mapping[str, Scores]] = (),
        families: int = 1,
    ) -> None:
        self.means = {key: value for key, scores in rows.items() if (value := mean(scores)) is not None}
        self._scale, self._looks, self._families = scale, looks, families
        self._tables = [
            {key: ScoreMatrix.of(each[key], scale) for key in self.means} for each in (rows, *others)
        ]

    @cached_property
    def beaten_by(self) -> dict[str, str]:
        """For each row that is shown not to be the best, the highest row that beats it.

        The best row meets only its rivals, not every pair, so only they are corrected for.
        """
        level = self._looks.level(max(len(self.means) - 1, 2) * self._families)
        beaten: dict[str, str] = {}
        for a, b in permutations(sorted(self.means, key=lambda key: (-self.means[key], key)), 2):
            if b not in beaten and self.means[a] > self.means[b] and self.beats(a, b, level):
                beaten[b] = a
        return beaten

    @property
    def contenders(self) -> list[str]:
        return [key for key in self.means if key not in self.beaten_by]

    def beats(self, a: str, b: str, level: float) -> bool:
        return all(
            test and test.estimate.mean > 0 and test.p_value() / 2 <= level for test in self._tests(a, b)
        )

    def is_as_good(self, a: str, b: str, margin: float, tests: int = 1) -> bool:
        """Return whether `a` is shown to be less than `margin`, a share of the scale, behind `b`."""
        alpha, within = (
            2 * self._looks.level(tests * self._families),
            margin * (self._scale[1] - self._scale[0]),
        )
        return all(test and test.interval(alpha)[0] > -within for test in self._tests(a, b))

    def _tests(self, a: str, b: str) -> Iterator[PairedTest | None]:
        for table in self._tables:
            difference = estimate_difference(table[a], table[b], self._scale)
            yield PairedTest(difference) if difference.estimate else None
