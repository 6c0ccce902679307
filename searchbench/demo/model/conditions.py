"""The conditions of a question, and how a sentence can settle each."""

import math
import re
from dataclasses import dataclass

from searchbench.demo.model.english import names

_COUNT = r"(?<![\d,.])(\d{1,3}(?:,\d{3}){1,3}|\d{1,9})"
_FOUNDED = re.compile(r"(?:founded|established) in (\d{4})\b", re.IGNORECASE)
_EMPLOYEES = re.compile(rf"{_COUNT} (?:employees|people|staff)")
_LIMITS = {
    "founded": (re.compile(r"(?:founded|established) (?:(after)|before) (\d{4})\b"), _FOUNDED),
    "employees": (re.compile(rf"(?:(more than|over)|fewer than|under) {_EMPLOYEES.pattern}"), _EMPLOYEES),
}
"""For each topic, how a question bounds it (from below, if group 1 matches) and how a page states it."""


@dataclass(frozen=True)
class Mention:
    """A name that must appear in the company's pages, such as a place or an index."""

    words: str

    def settled_by(self, sentence: str) -> bool | None:
        return True if self.words in sentence else None


@dataclass(frozen=True)
class Range:
    """A number that must lie strictly between two bounds."""

    words: str
    stated: re.Pattern[str]
    low: float = -math.inf
    high: float = math.inf

    def settled_by(self, sentence: str) -> bool | None:
        match = self.stated.search(sentence)
        return self.low < _number(match[1]) < self.high if match else None


Condition = Mention | Range


def conditions_of(question: str) -> list[Condition]:
    """Return the conditions that the model understands. It ignores any others."""
    found: list[Condition] = [Mention(name) for name in dict.fromkeys(names(question))]
    for topic, (asked, stated) in _LIMITS.items():
        for from_below, bound in asked.findall(question):
            limit = _number(bound)
            found.append(Range(topic, stated, low=limit) if from_below else Range(topic, stated, high=limit))
    return found


def _number(text: str) -> int:
    return int(text.replace(",", ""))
