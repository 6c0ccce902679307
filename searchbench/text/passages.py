"""Selecting the parts of a long text that are relevant to a claim or a question.

Judges read what this picks, so it is part of the protocol. It uses whole numbers only, so that every machine
picks the same passages and a recording replays anywhere.
"""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise

from searchbench.text import normalize

_PIECE = re.compile(r".{1,250}$|.{100,250}[.!?。](?: |(?<=。))|.{100,250} |.{1,250}")
"""Matches up to the end of a sentence if one is near, or else of a word."""
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_GAP = " … "
_STEM_CHARS = 6
_COMMON = re.compile(
    r"a|about|an|and|are|as|at|be|by|did|do|does|for|from|ha[sd]|have|how|in|is|its?|many|much|of|on|or|s|"
    r"that|the|this|to|was|were|wh(at|e(n|re)|ich|o(se)?|y)|with"
)


def terms(text: str) -> set[str]:
    """Return the content words, crudely stemmed, or character pairs in scripts without spaces."""
    found: set[str] = set()
    for word in set(normalize.words(text).split()):
        if _UNSPACED.search(word):
            found.update(map("".join, pairwise(word)))
        elif not _COMMON.fullmatch(word):
            found.add(word.removesuffix("s")[:_STEM_CHARS] if word.isalpha() else word)
    return found


class Passages:
    """One text, indexed once for all the claims that cite it."""

    def __init__(self, text: str) -> None:
        self._text = " ".join(text.split())

    def nearest(self, query: str, chars: int) -> str:
        """Return up to `chars` of the text: its opening, and the parts with the query's rarest words."""
        if len(self._text) <= chars:
            return self._text
        wanted = terms(query)
        shared = [wanted & piece for piece in self._terms]
        spread = Counter(term for piece in shared for term in piece)
        rarity = {term: (len(shared) // count).bit_length() for term, count in spread.items()}
        # Pieces are taken in neighbouring pairs, so that a fact which lies across a cut stays whole.
        scores = [sum(rarity[term] for term in first | second) for first, second in pairwise(shared)]
        kept = {0}
        for best in sorted(range(len(scores)), key=lambda index: -scores[index]):
            more = kept | {best, best + 1}
            if sum(len(self._pieces[index]) + len(_GAP) for index in more) > chars:
                break
            kept = more
        return "".join(
            self._pieces[index] if index == 0 or index - 1 in kept else _GAP + self._pieces[index]
            for index in sorted(kept)
        ).strip()[:chars]

    @cached_property
    def _pieces(self) -> list[str]:
        return _PIECE.findall(self._text)

    @cached_property
    def _terms(self) -> list[set[str]]:
        return [terms(piece) for piece in self._pieces]
