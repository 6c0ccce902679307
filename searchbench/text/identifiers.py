"""Looking for a name from a program, such as a function, flag, path or header: whole, and in exact case."""

import re
from functools import lru_cache

from searchbench.text.normalize import UNSPACED_SCRIPTS

_LETTER = rf"[^\W{UNSPACED_SCRIPTS}]"
"""A character of a name. Chinese or Japanese prose puts no space around one."""
_MARKUP = re.compile(
    r"</?(?:b|code|em|mark|span|strong|wbr)(?: class=[^<>]{0,200})? ?/?>"
    r"|\*\*|\\(?<!\\\\)\\*+(?=[^\w\s]|_)|[\u00ad\u200b-\u200d\u2060\ufeff]"
)
_EMPHASIS = re.compile(r"\*([^\W_]++)\*")
_HYPHENS = re.compile("[\u2010\u2011]")


@lru_cache(maxsize=1024)
def pattern(name: str) -> re.Pattern[str]:
    """Return the pattern of a name that is no part of a longer one.

    A hyphen joins the words of one name, as in `--force-with-lease`. A dot or a slash separates names.
    """
    before = after = ""
    if re.match(_LETTER, name):
        before = rf"(?:(?<!{_LETTER})(?<!{_LETTER}-)|(?<=\\[nt]))"  # in a string, `\n` ends a line
    elif name.startswith("-"):
        before = rf"(?<!{_LETTER})(?<!-)"
    if re.match(_LETTER, name[-1:]):
        after = rf"(?!-?{_LETTER})" + r"(?!\.\d)" * name[-1].isdigit()
    return re.compile(before + r"\s+".join(map(re.escape, name.split())) + after)


def without_markup(text: str) -> str:
    """Return prose without the escapes, highlighting and invisible characters that may split a name."""
    return _HYPHENS.sub("-", _EMPHASIS.sub(r"\1", _MARKUP.sub("", text)))


def in_prose(name: str, text: str) -> bool:
    """Return whether a snippet, a page or a ticket has the name."""
    return bool(pattern(without_markup(name)).search(without_markup(text)))
