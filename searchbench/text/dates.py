"""Dates in their usual orders and spellings. One that can be read in two ways is never guessed.

dateparser is not used: it guesses the order of day and month, and is too slow to search every hit.
"""

import re

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_BY_SPELLING = {spelling: month for month in _MONTHS for spelling in (month, month[:3])}
_BY_SPELLING["sept"] = "september"
_NUMERIC = re.compile(
    r"[0-9](?<![0-9a-zA-Z].)(?<![0-9][-/.].)"
    r"(?:[0-9]{3}([-/.])[0-9]{1,2}\1[0-9]{1,2}|[0-9]?([-/.])[0-9]{1,2}\2[0-9]{4}"
    r"|[0-9]{3}年[0-9]{1,2}月[0-9]{1,2})"
    r"(?![0-9]|\.[0-9])"
)
_COMMA_BEFORE_YEAR = re.compile(r",(?=(?:19|20)[0-9]{2}\b)")
"""Matches the comma of `May 5,1999`, which is no decimal comma."""
_MONTH = f"(?:{'|'.join(_BY_SPELLING)})"
_DAY = "(?:[12][0-9]|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_WEEKDAY = "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day )?"
IN_WORDS = re.compile(
    rf"(?<![^ ]){_WEEKDAY}(?:(?:(?:the )?{_DAY} (?:of )?{_MONTH}|{_MONTH} (?:the )?{_DAY})"
    rf"(?: (?:of )?[0-9]{{4}})?|[0-9]{{4}} {_MONTH} {_DAY}|{_MONTH} (?:of )?[0-9]{{4}})(?![^ ])"
)
"""Matches a date with its month's name, among normalized words."""


def name_months(text: str) -> str:
    """Rewrite `1999-05-25` and `5/25/1999` as `25 may 1999`, and leave `01/02/2024` in its own order."""
    return _NUMERIC.sub(_name_month, _COMMA_BEFORE_YEAR.sub(", ", text))


def _name_month(found: re.Match[str]) -> str:
    parts = re.findall("[0-9]+", found[0])
    if len(parts[0]) == 4:
        year, month, day = parts[0], int(parts[1]), int(parts[2])
    else:
        year, (month, day) = parts[2], sorted(map(int, parts[:2]))
        if month != day <= 12:
            return f"{int(parts[0])}/{int(parts[1])}/{year}"
    return f"{day} {_MONTHS[month - 1]} {year} " if 1 <= month <= 12 and 1 <= day <= 31 else found[0]


def pattern(date: str) -> str:
    """Return a pattern for all the ways to write a match of `IN_WORDS`, or a day within it."""
    words = date.split()
    name = next(_BY_SPELLING[word] for word in words if word in _BY_SPELLING)
    month = f"(?:{'|'.join(spelling for spelling in _BY_SPELLING if _BY_SPELLING[spelling] == name)})"
    numbers = re.findall("[0-9]+", date)
    year = next((number for number in numbers if len(number) == 4), None)
    day = next((f"0?{int(number)}(?:st|nd|rd|th)?" for number in numbers if len(number) < 4), None)
    if not day:
        return f"(?:(?:{_DAY} (?:of )?)?{month} (?:{_DAY} |of )?{year}|{year} {month} {_DAY})"
    both = f"(?:(?:the )?{day} (?:of )?{month}(?! (?:be|have|not) )|{month} (?:the )?{day})"
    return f"{_WEEKDAY}(?:{both} (?:of )?{year}|{year} {month} {day})" if year else _WEEKDAY + both
