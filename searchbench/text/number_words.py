"""English numbers in words, rewritten as digits."""

import re

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_FIRSTS = "first second third fourth fifth sixth seventh eighth ninth"
_TENTHS = "tenth eleventh twelfth " + " ".join(f"{word}th" for word in _TEENS.split()[3:])
_TWENTIETHS = _TENS.replace("ty", "tieth")


def _values(small: str, tens: str) -> dict[str, int]:
    return dict(zip(f"{small} {tens}".split(), [*range(1, 20), *range(20, 100, 10)], strict=True))


def _any(*lists: str) -> str:
    return rf"(?:{'|'.join(' '.join(lists).split())})\b"


_ORDINALS = _values(f"{_FIRSTS} {_TENTHS}", _TWENTIETHS)
_VALUES = {"zero": 0, "a": 1, **_values(f"{_ONES} {_TEENS}", _TENS), **_ORDINALS}
_TO_99 = rf"(?:{_any(_TENS)}[- ]{_any(_ONES, _FIRSTS)}|{_any(*(word for word in _VALUES if word != 'a'))})"
_TO_999 = rf"(?:(?:a|{_any(_ONES, _TEENS)})[- ]hundred\b(?:(?: and)? {_TO_99})?|{_TO_99})"
# Looking at two letters first skips most words, and makes the search several times as fast.
_NUMBER = re.compile(
    rf"\b(?=a [hmbt]|ha|ze|on|t[whe]|f[oi]|s[ie]|e[il]|ni)"
    rf"(?:(?:half )?a(?= (?:thousand|[mb]illion|trillion)\b)|{_TO_999}(?: thousand(?: and)? {_TO_999})?)",
    re.IGNORECASE | re.ASCII,
)


def as_digits(text: str) -> str:
    """Rewrite `twenty-one` as `21` and `third` as `3rd`. A last scale stays a word, as in `2 million`."""
    return _NUMBER.sub(_digits, text)


def _digits(found: re.Match[str]) -> str:
    words = found[0].lower().replace("-", " ").split()
    if words[0] == "half":
        return "0.5"
    total = 0
    for word in words:
        if word == "hundred":
            total += total % 1000 * 99
        else:
            total = total * 1000 if word == "thousand" else total + _VALUES.get(word, 0)
    if words[-1] not in _ORDINALS:
        return str(total)
    return f"{total}{ {'first': 'st', 'second': 'nd', 'third': 'rd'}.get(words[-1], 'th') }"
