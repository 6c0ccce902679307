"""Looking for an answer in a hit or a page, as a reader would. Judges never see the result."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from searchbench.text import amounts, dates, normalize, number_words

_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+(?=[^\w\s])")
_MARKUP = re.compile(r"[<>&*#\[\]_`]")
_SIGN = re.compile(r"\+(?<=[a-z]\+)\+*+(?![a-z0-9])|[#♯♭](?<=(?<![a-z0-9])[a-z].)(?![a-z0-9])", re.IGNORECASE)
"""Matches a sign that ends a name, as in `Disney+`, `C++` and `F# minor`."""
_SIGN_NAMES = str.maketrans({"+": " plus ", "#": " sharp ", "♯": " sharp ", "♭": " flat "})
_UNSPACED = re.compile(f"[{normalize.UNSPACED_SCRIPTS}][{normalize.UNSPACED_SCRIPTS}]*")
"""Matches a run of a script without spaces. The same pattern with `+` is slower."""
_HEDGES = "approximately|approx|about|around|roughly|circa|ca|some|nearly|almost|(?:an )?estimated|exactly"
_FIGURE = f"(?:(?:{'|'.join(sorted(amounts.CURRENCIES))}) )?(?:minus)?[0-9]"
_HEDGE = re.compile(
    rf"^(?:(?:{_HEDGES}) )+(?={_FIGURE})"
    r"| (?:approximately|approx|roughly|estimated|or so)$"
)
_BOUND = re.compile(rf"\b(?<!\bno )(?<!\bnot )(?:(more|greater)|less|fewer) than (?={_FIGURE})")
_CIRCA = re.compile(r"^c\. ?(?=[0-9])")
_SMALL = re.compile("[0-9]{1,2}(?:st|nd|rd|th)?")
_DIGIT = re.compile("[0-9]")
_COUNT = re.compile(r"[*~]*+[0-9]++(?:st|nd|rd|th)?[*.,;!]*+")
"""Matches digits that stand as a word of a sentence, unlike those of `[4]` and `4:30`."""
_NUMBER = re.compile(f"((?:minus)?[0-9]+)(?:{amounts.POINT}([0-9]+))?")


@dataclass(frozen=True)
class Text:
    """A text to search. Its numbers are read only if a phrase has one, as that is the slow part."""

    raw: str
    without: str = ""
    """A passage of it in which nothing counts."""

    def holds(self, phrase: str) -> bool:
        """Return whether the text has the phrase as whole words, however its numbers are written."""
        wanted = _wanted(phrase)
        if isinstance(wanted, str):
            return self.holds_words(wanted)
        if not wanted.search(self._figures):
            return False
        return not _is_small(phrase) or bool(wanted.search(f" {self._read(_counts)} "))

    def holds_words(self, wanted: str) -> bool:
        """Return whether the text has these words in a row. They must come from `words`."""
        # Most texts lack the longest word, and those need not be split.
        return _longest(wanted) in self._folded and normalize.holds(self._words, wanted)

    @cached_property
    def _folded(self) -> str:
        return normalize.folded(_spell_signs(self.raw))

    @cached_property
    def _words(self) -> str:
        return self._read(words)

    @cached_property
    def _figures(self) -> str:
        return f" {self._read(_figures)} "

    def _read(self, read: Callable[[str], str]) -> str:
        return read(self.raw).replace(read(self.without), " ") if self.without else read(self.raw)


def words(text: str) -> str:
    """Like `normalize.words`, but a word ends where a script without spaces begins, as in `于1999年`."""
    text = normalize.words(_spell_signs(text))
    if text.isascii() or not _UNSPACED.search(text):
        return text
    return " ".join(_UNSPACED.sub(r" \g<0> ", text).split())


def without_markup(text: str) -> str:
    """Remove Markdown's escapes and the signs of markup. The result holds each phrase that the text does."""
    return " ".join(_ESCAPE.sub("", _MARKUP.sub(" ", _spell_signs(text))).split())


def _spell_signs(text: str) -> str:
    if not ("+" in text or "#" in text or "♯" in text or "♭" in text):  # far quicker than the pattern
        return text
    return _SIGN.sub(lambda sign: sign[0].translate(_SIGN_NAMES), _ESCAPE.sub("", text))


def _figures(text: str) -> str:
    """Like `words`, but an amount is one word with one spelling, so `5 million` is not in `2.5 million`."""
    text = number_words.as_digits(without_markup(text).replace("\N{NON-BREAKING HYPHEN}", "-"))
    text = words(amounts.rewrite(dates.name_months(text)))
    return _BOUND.sub(lambda bound: "over " if bound[1] else "under ", text) if " than " in text else text


def _counts(text: str) -> str:
    """Like `_figures`, without digits that count nothing, so that `four` is not in `GPT-4` or `Mar 4`."""
    prose = [
        word
        for last, word in pairwise([",", *text.split()])
        if not _DIGIT.search(word) or (_COUNT.fullmatch(word) and (last[-1].isalpha() or last[-1] in ",:"))
    ]
    return dates.IN_WORDS.sub("", _figures(" ".join(prose)))


@lru_cache(maxsize=1024)
def _longest(phrase: str) -> str:
    return max(phrase.split(" "), key=len)


def _is_small(phrase: str) -> bool:
    """Return whether a phrase is a lone small number in words, whose digits are in many texts by chance."""
    return not _DIGIT.search(phrase) and bool(_SMALL.fullmatch(_HEDGE.sub("", _figures(phrase))))


def _is_name(phrase: str, figures: str) -> bool:
    """Return whether a phrase's number is a word of a name, so that `Capital One` is not `capital 1`."""
    if _DIGIT.search(phrase) or not phrase.istitle() or dates.IN_WORDS.search(figures):
        return False
    return any(word.isalpha() and word not in amounts.NAMES for word in figures.split())


@lru_cache(maxsize=1024)
def _wanted(phrase: str) -> str | re.Pattern[str]:
    """Return the words of a phrase or, if it has a number, a pattern for a text's `_figures`."""
    figures = _HEDGE.sub("", _figures(_CIRCA.sub("", phrase)))
    if not _DIGIT.search(figures) or _is_name(phrase, figures):
        return words(phrase)
    date = dates.IN_WORDS.search(figures)
    if date:
        parts = [
            *_patterns(figures[: date.start()]),
            dates.pattern(date[0]),
            *_patterns(figures[date.end() :]),
        ]
    else:
        parts = _patterns(figures)
    left, right = ("" if _UNSPACED.match(end) else " " for end in (figures[0], figures[-1]))
    return re.compile(left + " ".join(parts) + right)


def _patterns(figures: str) -> list[str]:
    phrase = figures.split()
    return [_word(phrase, index) for index in range(len(phrase))]


def _word(phrase: list[str], index: int) -> str:
    """Return a pattern for one word of a phrase. A number may have more or fewer trailing zeros."""
    if phrase[index] in amounts.DOLLARS:
        return f"(?:{'|'.join(amounts.DOLLARS if phrase[index] == 'dollar' else (phrase[index], 'dollar'))})"
    if not (number := _NUMBER.fullmatch(phrase[index])):
        return re.escape(phrase[index])
    whole, fraction = number[1], number[2] or ""
    if not fraction.strip("0") and len(fraction) != 3:
        return f"{whole}(?:{amounts.POINT}00?)?"  # `120.000` may be 120,000.
    is_last, previous = index == len(phrase) - 1, phrase[index - 1] if index else ""
    if (is_last and previous not in amounts.CURRENCIES) or not fraction.strip("0"):
        # It may be a version, and Python 3.10 is not Python 3.1.
        return phrase[index] + ("" if previous else "0*")
    return f"{whole}{amounts.POINT}{fraction.rstrip('0')}0*"
