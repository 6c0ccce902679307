"""Amounts in one spelling: `-$1.5M` and `minus 1,500,000 dollars` are both `dollar minus1500000`."""

import re

POINT = "\N{LATIN LETTER SINOLOGICAL DOT}"
"""Replaces a decimal point. It is a letter, so the number stays one word."""


def _by_spelling(spellings: dict[str, str]) -> dict[str, str]:
    return {spelling: name for name, listed in spellings.items() for spelling in listed.split("|")}


def _any(spellings: dict[str, str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_SYMBOLS = _by_spelling(
    {
        "dollar": "$",
        "usd": "us$|us $|u.s.$|usd|usd$|usd $",
        "cad": "c$|ca$|can$|cad|cad$|cad $",
        "aud": "a$|au$|aud|aud$|aud $",
        "nzd": "nz$|nzd",
        "hkd": "hk$|hkd",
        "sgd": "s$|sgd",
        "twd": "nt$|twd",
        "brl": "r$|brl",
        "euro": "€|eur",
        "pound": "£|gbp",
        "yen": "¥|jpy",
        "rupee": "₹|inr|rs|rs.",
        "yuan": "cny|rmb",
        "franc": "chf",
    }
)
"""Currencies as they are written before a number. After one, they may be words too."""
_CURRENCIES = {
    **_SYMBOLS,
    **{name + plural: name for name in _SYMBOLS.values() for plural in ("", "s")},
    **_by_spelling({"usd": "us dollars|u.s. dollars", "pound": "pounds sterling"}),
    **_by_spelling({"cad": "canadian dollars", "aud": "australian dollars"}),
}
DOLLARS = ("dollar", "usd", "cad", "aud", "nzd", "hkd", "sgd", "twd")
"""The first, which names no country, may be any of the others."""
CURRENCIES = frozenset(_SYMBOLS.values())
_UNITS = _by_spelling(
    {
        "percent": "%|％|percent|per cent|pct",
        "degrees": "°|degree|degrees",
        "degrees celsius": "°c|° c|℃|degrees c",
        "degrees fahrenheit": "°f|° f|℉|degrees f",
        "m": "m|metre|metres|meter|meters",
        "km": "km|kilometre|kilometres|kilometer|kilometers",
        "cm": "cm|centimetre|centimetres|centimeter|centimeters",
        "kg": "kg|kilogram|kilograms",
        "ft": "ft|foot|feet",
        "mi": "mi|mile|miles",
        "am": "am|a.m.",
        "pm": "pm|p.m.",
        **{unit: unit for unit in ("kb", "mb", "gb", "tb", "mhz", "ghz", "kw", "mw", "mg", "ml", "mph")},
    }
)
NAMES = CURRENCIES | {word for unit in _UNITS.values() for word in unit.split()}
"""The words that `rewrite` puts beside a value."""
_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "lakhs": 5, "million": 6, "crore": 7, "crores": 7}
_SCALES |= {"billion": 9, "trillion": 12, "mn": 6, "mln": 6, "bn": 9, "bln": 9, "tn": 12, "trn": 12}
_LETTERS = {"k": 3, "m": 6, "mm": 6, "mil": 6, "cr": 7, "b": 9, "t": 12}
"""Scales that are other things too, as in `100 m`, `4K` and `3M`."""

_GROUPED = (
    r"[0-9]{1,3}(?:(?:,[0-9]{2,3}){0,6},[0-9]{3}|(?:['’][0-9]{3}){1,6})(?:\.[0-9]++)?"
    # One group after a space or a dot may be another number, or a fraction.
    r"|[0-9]{1,3}(?:(?:\.[0-9]{3}){2,6}|(?: [0-9]{3}){2,6}| 0[0-9]{2}|\.[0-9]{3}(?=,[0-9]))(?:,[0-9]{1,2})?"
)
_END = r"(?:(?<![a-z])|(?![a-z0-9]))"
_AMOUNT = re.compile(
    rf"(?=[0-9])(?:(?P<grouped>{_GROUPED})(?![.,]?[0-9])|[0-9]++(?:[.,][0-9]++)*+)(?P<end>)"
    rf"(?:[- ]?(?P<scale>{'|'.join(_SCALES)})\b|(?: (?!.-))?(?P<letter>{'|'.join(_LETTERS)})\b)?"
    # In `2020 USD 5`, the currency is the next number's.
    rf"(?: ?(?!(?:{_any(_SYMBOLS)}) ?[0-9])(?P<currency>{_any(_CURRENCIES)}){_END}"
    rf"|[- ]?(?P<unit>{_any(_UNITS)}){_END})?",
    re.IGNORECASE | re.ASCII,
)
_SIGN = r"(?<![\w)%])−|(?<![^ (=:~≈|\"'“])(?<![0-9%] )[-–－]|\b(?<!or )(?:minus|negative) "
"""Matches a minus. A dash that follows a word or a number is part of a name or a range."""
_BEFORE = re.compile(
    rf"(?P<sign>{_SIGN})?(?:(?P<currency>(?:(?![a-z])|\b)(?:{_any(_SYMBOLS)})) ?(?P<inner>[-−])?)?"
    r"(?P<point>(?<![^ ($€£−-])\.)?\Z",
    re.IGNORECASE | re.ASCII,
)
_LONGEST_BEFORE = len("negative usd $ -.")
_MAY_PRECEDE = re.compile(
    rf"(?:[-−–－.$]|us|ve|{'|'.join(re.escape(symbol[-2:]) for symbol in _SYMBOLS)}) ?\Z", re.IGNORECASE
)
_PARTS = re.compile("[.,]")
_DIGIT = re.compile("[0-9]")


def rewrite(text: str) -> str:
    """Rewrite each amount as its currency, its signed value and its unit. Spaces must be single."""
    pieces, done = [], 0
    while digit := _DIGIT.search(text, done):
        start = digit.start()
        found = _AMOUNT.match(text, start)
        assert found is not None
        before = None
        if _MAY_PRECEDE.search(text, max(done, start - 3), start):
            before = _BEFORE.search(text, max(done, start - _LONGEST_BEFORE), start)
        pieces += [text[done : before.start() if before else start], _spell(found, before)]
        done = found.end()
    return "".join([*pieces, text[done:]])


def _spell(found: re.Match[str], before: re.Match[str] | None) -> str:
    lead = before.groupdict() if before else {}
    written, letter = found.string[found.start() : found.start("end")], found["letter"] or ""
    first, last = (_CURRENCIES.get((c or "").lower(), "") for c in (lead.get("currency"), found["currency"]))
    currency = last if not first or (first == "dollar" and last in DOLLARS) else first  # as in `$5 CAD`
    whole, *fractions = _split(f"0.{written}" if lead.get("point") else written, bool(found["grouped"]))
    if len(fractions) > 1:  # A date, a version or a list, of which one part may be the answer.
        return found[0]
    fraction = "".join(fractions)
    is_scale = currency or (letter in ("K", "M", "B") and len(written) > 1 and written + letter in found[0])
    zeros = _SCALES.get((found["scale"] or "").lower()) or (
        _LETTERS.get(letter.lower(), 0) if is_scale else 0
    )
    if not zeros and currency == "euro" and len(fraction) == 3 and whole != "0":
        zeros = 3
    if zeros:
        whole, fraction = (whole + fraction[:zeros].ljust(zeros, "0")).lstrip("0") or "0", fraction[zeros:]
    sign = "minus" if lead.get("sign") or lead.get("inner") else ""
    unit = _UNITS.get((found["unit"] or "").lower(), "")
    words = (currency, f"{sign}{whole}{fraction and POINT}{fraction}", "" if is_scale else letter, unit)
    spelling = " ".join(filter(None, words))
    return f"{' ' if currency else ''}{spelling}{' ' if unit or found['currency'] else ''}"


def _split(number: str, is_grouped: bool) -> list[str]:
    """Return a number's whole part without separators, and then its fraction if it has one."""
    if not is_grouped:
        return _PARTS.split(number)
    separator = number.lstrip("0123456789")[0]
    return _PARTS.split(number.replace(separator, ""))
