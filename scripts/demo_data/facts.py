"""Facts about listed companies, from records that `pytickersymbols` scraped from Wikipedia.

The records are free text. A fact is kept only where it has one plain reading; otherwise it is None.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from pytickersymbols.indices_data import INDICES

_INDICES = {"S&P 500": "S&P 500", "FTSE 100": "FTSE 100", "DAX": "DAX", "CAC_40": "CAC 40"}
_SECTORS = {
    "Communication Services",
    "Consumer Discretionary",
    "Consumer Staples",
    "Energy",
    "Financials",
    "Health Care",
    "Industrials",
    "Information Technology",
    "Materials",
    "Real Estate",
    "Utilities",
}
_BRITAIN = {"England", "Scotland", "Wales", "UK", "U.K.", "United Kingdom"}
_NAME_WORD = r"[A-ZÀ-Þ][\w'’.-]*"
_MONEY = re.compile(r"(US\$|£|€) ?(\d[\d,]*(?:\.\d+)?)\s(million|billion) \((?:FY ?)?(20\d\d)\)")
_HEADCOUNT = re.compile(
    r"((?:ca?\.|circa|approx\.|approximately|[~≈]) ?)?(\d{1,3}(?:,?\d{3})*) ?\([\w., ]*?(20\d\d) ?\)",
    re.IGNORECASE,
)
_DOMAIN = re.compile(r"(?:https?://)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)")

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Money:
    amount: str
    year: int


@dataclass(frozen=True)
class Headcount:
    people: int
    year: int
    is_rough: bool


@dataclass(frozen=True, kw_only=True)
class Company:
    name: str
    domain: str | None
    indices: tuple[str, ...]
    ticker: str | None
    sector: str | None
    city: str | None
    region: str | None
    """A state of the US, or else a country."""
    founded: int | None
    chief: str | None
    employees: Headcount | None
    revenue: Money | None
    net_income: Money | None

    @property
    def slug(self) -> str:
        letters = unicodedata.normalize("NFKD", self.name).encode("ascii", "ignore").decode()
        return "-".join(re.findall(r"[a-z0-9]+", letters.lower()))

    @property
    def place(self) -> str | None:
        return f"{self.city}, {self.region}" if self.city else self.region


def companies() -> list[Company]:
    """Return one company for each article. The source repeats it for each index and class of share."""
    by_article: dict[str, list[Record]] = {}
    for key, index in _INDICES.items():
        for record in INDICES[key]["companies"]:
            about = {name: str(value) for name, value in record.get("metadata", {}).items() if value}
            if article := unquote(about.get("wikipedia_url", "").partition("/wiki/")[2]).replace("_", " "):
                by_article.setdefault(article, []).append({**record, **about, "index": index})
    return sorted((_company(*entry) for entry in by_article.items()), key=lambda company: company.slug)


def _company(article: str, records: Sequence[Record]) -> Company:
    record = records[0]
    city, region = _headquarters(record)
    sectors = _SECTORS.intersection(record["industries"])
    ticker = record["symbol"].partition(".")[0]
    domain = _DOMAIN.match(record.get("website", ""))
    # A few records bear another company's name, while their ticker and facts are those of the article.
    name = record["name"] if record["name"][:4].lower() in article.lower() else article
    return Company(
        name=re.sub(r" \(.*\)$", "", name),
        domain=domain[1].lower() if domain else None,
        indices=tuple(dict.fromkeys(record["index"] for record in records)),
        ticker=ticker if ticker in record.get("traded_as", "").split() else None,
        # The other indices' records mix several classifications, which disagree.
        sector=sectors.pop() if len(sectors) == 1 and record["index"] == "S&P 500" else None,
        city=city,
        region=region,
        founded=_founded(record.get("founded", "")),
        chief=_chief(record.get("key_people", "")),
        employees=_headcount(record.get("employees", "")),
        revenue=_money(record.get("revenue", "")),
        net_income=_money(record.get("net_income", "")),
    )


def _headquarters(record: Record) -> tuple[str | None, str | None]:
    """Return the city and region, where the index's table and the company's article agree."""
    listed, written = record.get("country") or "", record.get("headquarters", "")
    if "domicile" in written:  # the table then gives the legal seat
        return None, None
    if listed.count(",") == 1:  # for the S&P 500, `country` holds a city and its state
        city, region = listed.split(", ")
        return (city, region) if city in written else (None, region if region in written else None)
    parts = [part.strip() for part in written.split(",")]
    country = _BRITAIN if listed == "United Kingdom" else {listed}
    if parts[-1] not in country or re.search(r"\(|Formerly", written):
        return None, None
    places = [part for part in parts if part not in country]
    return places[0] if len(places) == 1 and re.fullmatch(r"[^\W\d]+", places[0]) else None, listed


def _founded(text: str) -> int | None:
    """Return the founding year, or None if there are several, which means mergers or predecessors."""
    years = set(re.findall(r"\b(?:1[4-9]|20)\d\d\b", text))
    return int(years.pop()) if len(years) == 1 else None


def _chief(text: str) -> str | None:
    chiefs = [
        (name.strip(), role)
        for name, role in re.findall(r"([^()]+)\(([^()]*)\)", text)
        if re.search(r"\bCEO\b|chief executive", role, re.IGNORECASE)
    ]
    if len(chiefs) != 1 or re.search(r"co-|interim|acting|deputy|elect|,| of ", chiefs[0][1], re.IGNORECASE):
        return None
    # Names run together where one has no role, so only a first name, an initial and a last name are trusted.
    name = chiefs[0][0]
    return name if re.fullmatch(rf"{_NAME_WORD}(?: [A-Z]\.)? {_NAME_WORD}", name) else None


def _headcount(text: str) -> Headcount | None:
    match = _HEADCOUNT.fullmatch(text)
    return Headcount(int(match[2].replace(",", "")), int(match[3]), bool(match[1])) if match else None


def _money(text: str) -> Money | None:
    match = _MONEY.fullmatch(text)
    return Money(f"{match[1]}{match[2]} {match[3]}", int(match[4])) if match else None
