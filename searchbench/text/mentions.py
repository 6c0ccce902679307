"""Normalizing text in order to look for an answer in a hit or a page. Judges never see the result."""

import re

from searchbench.text import normalize

_NUMBER = re.compile(r"[0-9](?<![0-9]{2})[0-9]*+(?:[.,][0-9]+)+")
"""Matches a number with separators. It is tried once for each run of digits, for linear time."""
_GROUPED = re.compile(r"[0-9]{1,3}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]+)?")
_POINT = "\N{LATIN LETTER SINOLOGICAL DOT}"
"""Replaces a decimal point. It is a letter, so the number stays one word."""
_UNSPACED = re.compile(f"[{normalize.UNSPACED_SCRIPTS}][{normalize.UNSPACED_SCRIPTS}]*")
"""Matches a run of a script without spaces. The same pattern with `+` is slower."""


def words(text: str) -> str:
    """Like `normalize.words`, but a number is one word, and a word ends where a script without spaces begins.

    So `5 million` is not in `2.5 million`, `120,000` is `120000`, and `1999` is in `于1999年`.
    """
    text = normalize.words(_NUMBER.sub(_join_number, text))
    if text.isascii() or not _UNSPACED.search(text):
        return text
    return " ".join(_UNSPACED.sub(r" \g<0> ", text).split())


def _join_number(found: re.Match[str]) -> str:
    number = found[0].replace(",", "") if _GROUPED.fullmatch(found[0]) else found[0]
    parts = re.split("[.,]", number)
    # More parts make a date or a list, such as 5.12.1999, of which one may be the answer.
    return _POINT.join(parts) if len(parts) == 2 else number
