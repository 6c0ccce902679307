"""The part of a hit's text that the page shows: its start, or the place where it has the gold."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from searchbench.datasets.model import Question
from searchbench.text import identifiers, mentions

CHARS = 240
_BEFORE, _FEWEST_CHARS = 80, 3


class Excerpts:
    def __init__(self, question: Question, exact: Sequence[str] = ()) -> None:
        self._exact = exact
        names = (name for company in question.gold for name in (company.name, *company.aliases))
        self._phrases = sorted(
            {p for p in (*question.answers, *names) if len(p) >= _FEWEST_CHARS}, key=lambda p: (-len(p), p)
        )

    def of(self, text: str | None, *, is_useful: bool = False) -> list[str]:
        """Return the excerpt whole, or as the words before the gold, the gold, and the words after it.

        Only a hit that scored is searched for other spellings of the gold, which is slow.
        """
        text = text or ""
        text = identifiers.without_markup(text) if self._exact else text
        span = self._identifier(text) or self._literal(text) or (self._as_scored(text) if is_useful else None)
        if span is None:
            return [text[:CHARS] + "…" * (len(text) > CHARS)]
        start, end = span
        first = 0 if end <= CHARS else max(start - _BEFORE, 0)
        last = max(first + CHARS, end)
        return [
            "…" * (first > 0) + text[first:start],
            text[start:end],
            text[end:last] + "…" * (len(text) > last),
        ]

    def _identifier(self, text: str) -> tuple[int, int] | None:
        matches = (identifiers.pattern(name).search(text) for name in self._exact)
        return next((match.span() for match in matches if match), None)

    def _literal(self, text: str) -> tuple[int, int] | None:
        lower = text.lower()
        present = [phrase for phrase in self._phrases if phrase.lower() in lower]
        matches = (re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE) for phrase in present)
        return next((match.span() for match in matches if match), None)

    def _as_scored(self, text: str) -> tuple[int, int] | None:
        """Return the first run of words in which scoring finds the gold."""

        def holds(part: str) -> bool:
            return any(map(mentions.Text(part).holds, self._phrases))

        if not holds(text):
            return None
        starts, ends = zip(*(word.span() for word in re.finditer(r"\S+", text)), strict=True)
        end = ends[min(bisect_left(ends, True, key=lambda end: holds(text[:end])), len(ends) - 1)]
        return starts[max(bisect_left(starts, True, key=lambda at: not holds(text[at:end])) - 1, 0)], end
