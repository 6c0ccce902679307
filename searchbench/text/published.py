"""The days on which a page may have been published, going by the date that a vendor gave it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from dateparser.date import DateDataParser  # type: ignore[import-untyped]

# In all of dateparser's languages, `N/A` is a date, and text that is none takes seconds.
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "ru", "ja", "zh", "ko")
_LONGEST = 80
_BASE = datetime(2001, 12, 31, 12)  # noqa: DTZ001
"""The moment against which ages are measured. dateparser compiles its patterns again for each other one."""
_NO_DATE = (date(1970, 1, 1), date.min)
"""What a missing date becomes in a database."""
_UNIT_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


class Days(NamedTuple):
    first: date
    last: date


def possible_days(text: str, *, seen_at: datetime, language: str | None = None) -> list[Days]:
    """Return each span of days that the text could mean, or none if it cannot be read as a date.

    `seen_at` is when the vendor wrote it, from which an age such as `3 hours ago` counts.
    """
    text = " ".join(text.split())
    if not text or len(text) > _LONGEST:
        return []
    with suppress(ValueError, OverflowError):
        if ages := _ages(text, language):
            return [Days((seen_at - ages[1]).date(), (seen_at - ages[0]).date())]
        return [days for days in _absolute(text, language) if days.first not in _NO_DATE]
    return []


@lru_cache(maxsize=4096)
def _ages(text: str, language: str | None) -> tuple[timedelta, timedelta] | None:
    """Return the least and the greatest age that a relative date could mean."""
    if re.search(r"\d{4}(?! days)", text):  # a year
        return None
    found = _parser(language, "relative-time").get_date_data(text)
    if found.date_obj is None or (age := _BASE - found.date_obj.replace(tzinfo=None)) < timedelta(0):
        return None
    is_in_hours = "time" in found.parts and ":" not in text
    unit = timedelta(hours=1) if is_in_hours else timedelta(days=_UNIT_DAYS.get(found.period, 366))
    # Some vendors round an age down, and some to the nearest unit.
    return max(age - unit / 2, timedelta(0)), age + unit


@lru_cache(maxsize=4096)
def _absolute(text: str, language: str | None) -> tuple[Days, ...]:
    if not re.search(r"\d{4}", text):  # without a year, it could be any
        return ()
    if since_1970 := re.fullmatch(r"(\d{9,10})(\d{3})?(\.\d+)?", text):  # seconds or milliseconds
        return (_days(datetime.fromtimestamp(int(since_1970[1]), UTC), "day"),)
    with suppress(ValueError):
        return (_days(datetime.fromisoformat(text), "day"),)
    if re.search(r":\d\d ([-+]\d{4}|[A-Z]{3})$", text):  # dateparser would keep only the day in UTC
        with suppress(ValueError):
            return (_days(parsedate_to_datetime(text), "day"),)
    is_ambiguous = re.match(r"\d\d?[-/. ]+\d\d?[-/. ]+\d{4}", text)
    orders = ("MDY", "DMY") if is_ambiguous else ("YMD",) if re.match(r"\d{4}\D", text) else (None,)
    readings = (_parser(language, "absolute-time", order).get_date_data(text) for order in orders)
    return tuple(
        _days(each.date_obj, each.period) for each in readings if each.date_obj and "year" in each.parts
    )


def _days(moment: datetime, period: str) -> Days:
    if months := _MONTHS.get(period):
        start = (moment.month - 1) // months * months
        years, end = divmod(start + months, 12)
        return Days(
            date(moment.year, start + 1, 1), date(moment.year + years, end + 1, 1) - timedelta(days=1)
        )
    # A vendor may have filtered by the day where the page is, or by the day in UTC.
    return Days(*sorted((moment.date(), (moment.astimezone(UTC) if moment.tzinfo else moment).date())))


@cache
def _parser(language: str | None, kind: str, order: str | None = None) -> "DateDataParser":
    # These are slow to import, and ISO dates do not need them.
    from dateparser.data.languages_info import language_order  # type: ignore[import-untyped]
    from dateparser.date import DateDataParser

    own = [language] if language in language_order else []
    settings = {"RELATIVE_BASE": _BASE, "TIMEZONE": "UTC", "PARSERS": [kind]}
    return DateDataParser(
        languages=list(dict.fromkeys(["en", *own, *_LANGUAGES])),
        use_given_order=True,
        settings=settings | ({"DATE_ORDER": order} if order else {}),
    )
