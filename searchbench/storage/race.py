"""A race as its run stores it. Decisions are kept, so that a later release cannot reopen them."""

from pydantic import BaseModel, NonNegativeInt, PositiveInt


class Drop(BaseModel):
    after: NonNegativeInt
    """The number of questions that the row had."""
    beaten_by: str | None = None
    """None if the user withdrew the row."""
    difference: float | None = None
    by_errors: bool = False
    """Whether most of that difference is from its cases in which something failed."""


class Race(BaseModel):
    rows: list[str]
    """The providers that take part. Controls and `no_search` go along with the survivors."""
    questions: list[str]
    """The ids of its questions, in the order in which they are asked."""
    horizons: list[PositiveInt]
    """How many questions it had at first, and after each extension."""
    metric: str
    margin: float
    """The margin of equivalence, as a share of the metric's scale."""
    alpha: float
    """The error rate that the board's earlier looks left for it."""
    inputs: str = ""
    """A digest of the gold, trials and judges on which it was decided."""
    looked: NonNegativeInt = 0
    """The number of questions at its last look."""
    dropped: dict[str, Drop] = {}
    settled: bool = False
    """Whether one row is left, or all that are left are equivalent."""

    @property
    def survivors(self) -> list[str]:
        return [key for key in self.rows if key not in self.dropped]

    @property
    def ended(self) -> bool:
        return self.settled or self.looked == len(self.questions)

    def places(self) -> dict[str, int]:
        """Return the place of each question, from 0."""
        return {id_: n for n, id_ in enumerate(self.questions)}

    def reach(self, row: str) -> int:
        """Return how many of the questions the row is asked, as far as is known."""
        if row in self.dropped:
            return self.dropped[row].after
        return self.looked if self.settled else len(self.questions)
