"""Whether a case's hits keep to the run's domain and date filters."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from searchbench.search.filters import Filters, ascii_host, covering
from searchbench.storage.trial_record import HitRecord, TrialRecord
from searchbench.text.published import possible_days

_REDIRECTS = {"vertexaisearch.cloud.google.com"}
"""Hosts whose links hide the page's own."""


class Obedience(NamedTuple):
    """Counts of hits."""

    hits: int = 0
    checked: int = 0
    """Those with a host or a date that a filter could be tried on."""
    outside: int = 0
    undated: int | None = None
    """None without a date filter."""

    @classmethod
    def of(cls, trial: TrialRecord) -> Self:
        filters = trial.search_filters
        is_control = (trial.vendor or {}).get("kind") in ("oracle", "null")
        if is_control or not (filters.has_domains or filters.has_dates):
            return cls()
        checks = [
            (_keeps_domains(hit, filters), _keeps_dates(hit, filters, search.ended_at))
            for search in trial.result.searches
            for hit in search.call.hits or ()
        ]
        return cls(
            hits=len(checks),
            checked=sum(check != (None, None) for check in checks),
            outside=sum(False in check for check in checks),
            undated=sum(by_date is None for _, by_date in checks) if filters.has_dates else None,
        )

    @classmethod
    def total(cls, cases: Iterable[Self]) -> Self:
        cases = list(cases)
        undated = [case.undated for case in cases if case.undated is not None]
        return cls(
            hits=sum(case.hits for case in cases),
            checked=sum(case.checked for case in cases),
            outside=sum(case.outside for case in cases),
            undated=sum(undated) if undated else None,
        )

    def shares(self) -> dict[str, float | None]:
        """Return `outside_filter` and `undated`. Where no hit could be checked, the first is not 0."""
        return {
            "outside_filter": self.outside / self.hits if self.checked else None,
            "undated": self.undated / self.hits if self.hits and self.undated is not None else None,
        }


def _keeps_domains(hit: HitRecord, filters: Filters) -> bool | None:
    if not filters.has_domains or (host := _host(hit.url or "")) is None or host in _REDIRECTS:
        return None
    is_included = not filters.include_domains or covering(filters.include_domains, host) is not None
    return is_included and covering(filters.exclude_domains, host) is None


def _host(url: str) -> str | None:
    url = url.replace("\\", "/")  # as a browser reads it
    try:
        host = urlsplit(url if re.match(r"([a-zA-Z][\w+.-]*:)?/", url) else f"//{url}").hostname
    except ValueError:
        return None
    return host and (ascii_host(unquote(host)) or host)


def _keeps_dates(hit: HitRecord, filters: Filters, ended_at: str | None) -> bool | None:
    metadata = (hit.model_extra or {}).get("metadata")
    if not (filters.has_dates and ended_at and isinstance(metadata, dict) and metadata.get("date")):
        return None
    seen_at = datetime.fromisoformat(ended_at).astimezone(UTC)
    spans = possible_days(str(metadata["date"]), seen_at=seen_at, language=filters.language)
    first, last = filters.after or date.min, filters.before or date.max
    return any(days.first <= last and days.last >= first for days in spans) if spans else None
