"""How a vendor spells the run's filters: a table of `Field`s, and the spellings that vendors share."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, ClassVar

from searchbench import Filters, Provider, Row

_EARLIEST = date(1970, 1, 1)
_DOMAINS = ("include_domains", "exclude_domains")
# Google reads no more of a query than this.
_QUERY_WORDS = 32
_QUERY_CHARS = 2048


def _as_json(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else str(value)


@dataclass(frozen=True)
class Field:
    """Where one filter goes in a request, and in what form."""

    path: str
    """The field's name, with dots if it is nested."""
    spell: Callable[..., Any] = _as_json
    """Turns the filter's value into the vendor's."""
    most: int | None = None
    """The most domains, or hits, that the vendor takes."""
    before_ending: str | None = None
    """What goes before a domain that is only an ending, such as `gov`, if the vendor takes those."""
    among: Collection[str] | None = None
    """The only codes that the vendor takes."""
    lacks: Collection[str] = ()
    """The codes that it refuses, where it takes all others."""
    also: Mapping[str, Any] = field(default_factory=dict)
    """Further fields that go with this one, by path."""
    not_with: Collection[str] = ()
    """Options of a row that rule the filter out, as an option at `path` does."""

    def value(self, name: str, filters: Filters, run_date: date) -> Any:
        value = getattr(filters, name)
        if name in _DOMAINS:
            value = tuple(domain if "." in domain else f"{self.before_ending}{domain}" for domain in value)
        return self.spell(value)

    def refusal(self, value: Any, options: Mapping[str, Any]) -> str | None:
        """Return why a row with these options cannot send the value, or None if it can."""
        if taken := next((path for path in (self.path, *self.not_with) if _has(options, path)), None):
            return f"its options set {taken}"
        if self.most and (value if isinstance(value, int) else len(value)) > self.most:
            return f"at most {self.most}"
        if isinstance(value, tuple) and self.before_ending is None and not all("." in d for d in value):
            return "not an ending such as .gov"
        is_known = value not in self.lacks and (self.among is None or value in self.among)
        return None if is_known else f"not {value}"


class Period(Field):
    """A field that needs both ends of a period. An open end is 1970, or the day on which the run began."""

    def value(self, name: str, filters: Filters, run_date: date) -> Any:
        first = filters.after or min(_EARLIEST, filters.before or _EARLIEST)
        return self.spell(first, filters.before or max(first, run_date))


class LanguageTag(Field):
    """A field for a language that has no plain code for Chinese, Norwegian or Portuguese."""

    def value(self, name: str, filters: Filters, run_date: date) -> Any:
        tags = {
            "no": "nb",
            "pt": "pt-pt" if filters.country == "PT" else "pt-br",
            "zh": "zh-hant" if filters.country in ("HK", "TW") else "zh-hans",
        }
        return self.spell(tags.get(str(filters.language), filters.language))


def period(path: str, spell: Callable[[date, date], Any], **fields: Any) -> dict[str, Field]:
    return dict.fromkeys(("after", "before"), Period(path, spell, **fields))


def dates_refused(filters: Filters, reason: str) -> dict[str, str]:
    return {name: reason for name in ("after", "before") if name in filters.given}


def codes(text: str) -> frozenset[str]:
    return frozenset(text.split())


def in_list(code: str) -> list[str]:
    return [code]


def start_of_day(day: date) -> str:
    return f"{day}T00:00:00Z"


def end_of_day(day: date) -> str:
    return f"{day}T23:59:59Z"


SITE_TERMS = dict.fromkeys(_DOMAINS, Field("site:", before_ending=""))
"""The domains go into the query; see `Filtered.with_sites`."""
FRESHNESS = period("freshness", "{}to{}".format)
TBS = period("tbs", "cdr:1,cd_min:{0.month}/{0.day}/{0.year},cd_max:{1.month}/{1.day}/{1.year}".format)
GOOGLE_LOCALE = {"country": Field("gl", str.lower), "language": Field("hl")}
APPROXIMATE_LOCATION = Field(
    "user_location.country", also={"user_location.type": "approximate"}, not_with=["tools"]
)

# Brave and You take the same countries, and the same languages but for Greek.
MARKETS = codes(
    "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW "
    "US ZA"
)
MARKET_LANGUAGES = codes(
    "ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it ja kn ko lt lv ml mr ms nb nl no pa pl "
    "pt ro ru sk sl sr sv ta te th tr uk vi zh"
)


class Filtered(Provider):
    """A provider whose `takes_filters` is a table of fields. Its requests add `filter_fields`."""

    takes_filters: ClassVar[Mapping[str, Field]] = {}
    count_field: ClassVar[Field | None] = None
    """The field that a search's `limit` goes in, if there is one."""
    takes_both_lists: ClassVar[bool] = True
    """Whether one request can include some domains and exclude others."""
    extra_hit_usd: ClassVar[float] = 0.0
    """The price of each hit after the tenth."""
    charges_each_ten_hits: ClassVar[bool] = False

    @classmethod
    def list_usd(cls, row: Row, hits: int) -> float | None:
        if not row.search_usd or hits <= 10:
            return row.search_usd
        searches = math.ceil(hits / 10) if cls.charges_each_ten_hits else 1
        return searches * row.search_usd + (hits - 10) * cls.extra_hit_usd

    @classmethod
    def fields_of(cls, row: Row) -> Mapping[str, Field]:
        """Return the row's field for each filter that it takes. Override this where the rows differ."""
        count = {"top_k": cls.count_field} if cls.count_field and row.kind == "search" else {}
        return {**cls.takes_filters, **count}

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        refused: dict[str, str] = {}
        for name in filters.given:
            if (reason := cls._refusal(name, row, filters.without(refused))) is not None:
                refused[name] = reason
        return refused

    @classmethod
    def _refusal(cls, name: str, row: Row, filters: Filters) -> str | None:
        fields = cls.fields_of(row)
        if name not in fields:
            return ""
        reason = fields[name].refusal(getattr(filters, name), row.options)
        if reason or name not in _DOMAINS:
            return reason
        if not cls.takes_both_lists:
            (other,) = set(_DOMAINS) - {name}
            if _has(row.options, fields[other].path):
                return f"its options set {fields[other].path}"
            if name == "exclude_domains" and filters.include_domains:
                return "not together with included domains"
        if fields[name] is not SITE_TERMS[name]:
            return None
        # The included domains come first, and half of the query is left for the search itself.
        terms = _site_terms(filters.without(["exclude_domains"]) if name == "include_domains" else filters)
        words, chars = cls.max_query_words or _QUERY_WORDS, cls.max_query_chars or _QUERY_CHARS
        too_long = len(terms.split()) > words // 2 or len(terms) > chars // 2
        return "too many site: terms for one query" if too_long else None

    @property
    def filter_fields(self) -> dict[str, Any]:
        """The fields that this row's request gets for the run's filters."""
        fields, request = self.fields_of(self.row), dict[str, Any]()
        for name in self.filters.given:
            if name != "top_k" and fields[name] is not SITE_TERMS.get(name):
                value = fields[name].value(name, self.filters, self.run_date)
                for path, item in {fields[name].path: value, **fields[name].also}.items():
                    _put(request, path, item)
        return request

    def with_sites(self, query: str) -> str:
        """Return the query after the `site:` terms, which go first because engines cut a query's end."""
        if not (terms := _site_terms(self.filters)):
            return query
        words = query.split()[: self.max_query_words and self.max_query_words - len(terms.split())]
        text, chars = " ".join([terms, *words]), self.max_query_chars
        if chars is None or len(text) <= chars:
            return text
        at_word = text[: chars + 1].rpartition(" ")[0]
        return at_word if at_word != terms else text[:chars]


def _site_terms(filters: Filters) -> str:
    included = " OR ".join(f"site:{domain}" for domain in filters.include_domains)
    included = f"({included})" if len(filters.include_domains) > 1 else included
    return " ".join([included, *(f"-site:{domain}" for domain in filters.exclude_domains)]).strip()


def _has(table: Any, path: str) -> bool:
    name, _, rest = path.partition(".")
    return isinstance(table, Mapping) and name in table and (not rest or _has(table[name], rest))


def _put(table: dict[str, Any], path: str, value: Any) -> None:
    *parents, last = path.split(".")
    for name in parents:
        table = table.setdefault(name, {})
    table[last] = value
