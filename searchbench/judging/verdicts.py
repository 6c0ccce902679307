"""The verdicts of one judge, and of the whole panel."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

PEOPLE = "people"
"""The judge of a verdict that is a person's label."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """One judge's verdict on one subject."""

    judge: str
    subject: str
    """What was judged, such as `answer` or `claim 3`. Judges' agreement is over equal subjects."""
    value: float | None
    """The value on its metric's scale; None if the judge gave nothing readable."""
    label: str | None = None
    reason: str = ""
    raw: str = ""
    """The judge's last reply, as written."""
    about: str = ""
    """The claim or the URL, for a reader."""
    values: Mapping[str, float] = field(default_factory=dict)
    """The value of each field, if the rubric has several."""


@dataclass(frozen=True, kw_only=True)
class JudgedItem:
    """What the judges were shown for one subject, which a person can label too."""

    key: str
    """A digest of the rubric's name and the material, and so the same for any row and judge."""
    subject: str
    rubric: str
    material: Mapping[str, Any]


@dataclass(frozen=True)
class PanelVerdict:
    """Every judge's verdict on one subject.

    It has a value only if each judge gave one. Judges differ in strictness, so a mean over those that
    happened to be readable would not be comparable from row to row.
    """

    verdicts: Sequence[Verdict]

    @property
    def value(self) -> float | None:
        return self.mean(lambda verdict: verdict.value or 0)

    def share(self, label: str) -> float | None:
        return self.mean(lambda verdict: verdict.label == label)

    def dimension(self, name: str) -> float | None:
        return self.mean(lambda verdict: verdict.values[name])

    def mean(self, of: Callable[[Verdict], float]) -> float | None:
        if not self.verdicts or count_ungraded(self.verdicts):
            return None
        return fmean(map(of, self.verdicts))


def count_ungraded(verdicts: Iterable[Verdict]) -> int:
    return sum(verdict.value is None for verdict in verdicts)
