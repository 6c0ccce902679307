"""Which rows and boards `-k`, `-m` and file arguments name explicitly, rather than merely match.

pytest selects among the cases that exist. A later session must decide before that which new cases to offer
it, and offers only what is named: a word names something if it is not negated, and stands in a part of the
selection that the board at hand can satisfy.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from searchbench.benchmarks.registry import benchmarks, markers
from searchbench.search.row import Row
from searchbench.storage.case_key import CONTRACT

_Board: TypeAlias = tuple[str, ...]
"""The markers of a board's cases: its benchmark and its mode, or the contract's alone."""


@dataclass(frozen=True)
class Word:
    text: str
    is_marker: bool = False
    """Whether the word is from `-m` and matches exactly. Other words match substrings."""
    negated: bool = False

    def matches_board(self, name: str) -> bool:
        return self._stem == name if self.is_marker else self._stem in name

    def matches_row(self, row: Row) -> bool:
        if self.is_marker:
            return self.text == ("control" if row.is_control else row.provider)
        return self.text == row.provider or (self.text in row.key and self.text not in _markers())

    def wanted(self, board: _Board) -> set["Word"] | None:
        """Return the words that can select a case of the board, or None if none of its cases can match."""
        if self._stem in _markers() and any(map(self.matches_board, board)) == self.negated:
            return None
        return set() if self.negated else {self}

    @property
    def _stem(self) -> str:
        return self.text if self.is_marker else self.text.removeprefix("test_") or self.text


@dataclass(frozen=True)
class AllOf:
    terms: Sequence["Term"] = ()

    def wanted(self, board: _Board) -> set[Word] | None:
        parts = [term.wanted(board) for term in self.terms]
        return None if None in parts else {word for part in parts for word in part or ()}


@dataclass(frozen=True)
class AnyOf:
    terms: Sequence["Term"]

    def wanted(self, board: _Board) -> set[Word] | None:
        parts = [part for term in self.terms if (part := term.wanted(board)) is not None]
        return {word for part in parts for word in part} if parts else None


Term: TypeAlias = Word | AllOf | AnyOf


@dataclass(frozen=True)
class Selectors:
    terms: Sequence[Term] = ()
    """One each for `-k`, `-m` and the file arguments, where they were given."""

    def mentions(self, row: Row) -> bool:
        """Return whether the row or its provider is named, on any board."""
        return any(word.matches_row(row) for words in self.wanted.values() for word in words)

    def has_word(self, text: str) -> bool:
        """Return whether this whole word selects cases, on any board."""
        return any(word.text == text for words in self.wanted.values() for word in words)

    def has_marker(self, text: str) -> bool:
        return any(Word(text, is_marker=True) in words for words in self.wanted.values())

    def names_row(self, row: Row, board: _Board | None = None) -> bool:
        """Return whether the row is named, on `board` if given. The word `provider` names every row."""
        parts = [self.wanted.get(board, set())] if board else self.wanted.values()
        return any(word.matches_row(row) or word.text == "provider" for words in parts for word in words)

    def names_board(self, name: str, board: _Board) -> bool:
        """Return whether the selection names `name`, which is the board's benchmark or its mode."""
        return any(word.matches_board(name) for word in self.wanted.get(board, ()))

    @property
    def may_name_questions(self) -> bool:
        """Whether a word may match the part of an id, such as `q07`, that tells questions apart."""
        return any(re.fullmatch(r"q?\d+", word.text) for word in _words(AllOf(self.terms)))

    @property
    def question_prefix(self) -> str:
        """A word such as `q07` that every selected case must match, or nothing if there is none."""
        words = (word for word in _required(AllOf(self.terms)) if not (word.negated or word.is_marker))
        return next((word.text for word in words if re.fullmatch(r"q\d{2,}", word.text)), "")

    @cached_property
    def wanted(self) -> dict[_Board, set[Word]]:
        """The words that select cases, for each board that can match."""
        whole = AllOf(self.terms)
        boards = [(name, mode.name) for name, each in benchmarks().items() for mode in each.modes]
        return {b: words for b in [(CONTRACT,), *boards] if (words := whole.wanted(b)) is not None}


def _required(term: Term) -> list[Word]:
    if isinstance(term, AllOf) or (isinstance(term, AnyOf) and len(term.terms) == 1):
        return [word for part in term.terms for word in _required(part)]
    return [term] if isinstance(term, Word) else []


def _words(term: Term) -> list[Word]:
    return [term] if isinstance(term, Word) else [word for part in term.terms for word in _words(part)]


def _markers() -> set[str]:
    return {CONTRACT, *markers()}
