"""The filters that a run puts on every search. Each provider spells them in its own way."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date
from typing import Annotated, Self

import httpx
from pydantic import ConfigDict, Field, PositiveInt

from searchbench.formatting import join_names
from searchbench.search.row import Row
from searchbench.stored import Stored

DEFAULT_HITS = 10
"""The number of hits in a search of a run without `top_k`."""

_HOST = r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*"
_MOST_NAMED = 5

# A manifest may be someone else's, and these values go into requests.
_Domain = Annotated[str, Field(pattern=f"^{_HOST}$")]


class Filters(Stored):
    """The filters on every search of a run."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
    original_fields = ()

    include_domains: tuple[_Domain, ...] = ()
    """Lower-case hosts without a scheme or path. Each covers its subdomains."""
    exclude_domains: tuple[_Domain, ...] = ()
    after: date | None = None
    """The first day of publication that is wanted."""
    before: date | None = None
    """The last day of publication that is wanted."""
    country: str | None = Field(default=None, pattern="^[A-Z]{2}$")
    """An ISO 3166 code in upper case, such as `DE`."""
    language: str | None = Field(default=None, pattern="^[a-z]{2}$")
    """An ISO 639-1 code in lower case, such as `de`."""
    top_k: PositiveInt | None = None
    """The number of hits in a search. The adapter passes it to a provider as `limit`."""

    @property
    def given(self) -> list[str]:
        """The names of the filters that are set."""
        return [name for name in type(self).model_fields if getattr(self, name)]

    @property
    def has_domains(self) -> bool:
        return bool(self.include_domains or self.exclude_domains)

    @property
    def has_dates(self) -> bool:
        return bool(self.after or self.before)

    def without(self, names: Collection[str]) -> Self:
        return type(self)(**{name: getattr(self, name) for name in self.given if name not in names})

    def as_flags(self, *, brief: bool = False) -> str:
        """Return the flags that set these filters. With `brief`, a long list of domains is counted."""
        return " ".join(f"{flag(name)} {self._as_typed(name, brief)}" for name in self.given)

    def difference(self, other: Self) -> tuple[str, str]:
        """Return how these filters and the other ones set the first that differs, as `with --country DE`."""
        name = next(name for name in type(self).model_fields if getattr(self, name) != getattr(other, name))
        ours, theirs = (
            f"with {flag(name)} {each._as_typed(name, True)}"
            if name in each.given
            else f"without {flag(name)}"
            for each in (self, other)
        )
        if ours == theirs:  # long lists that differ in the part that is counted
            odd = join_names(sorted(set(getattr(self, name)) ^ set(getattr(other, name))))
            theirs = f"with a list that differs in {odd}"
        return ours, theirs

    def _as_typed(self, name: str, brief: bool) -> str:
        if not isinstance(value := getattr(self, name), tuple):
            return str(value)
        domains = [domain if "." in domain else f".{domain}" for domain in value]
        if brief and len(domains) > _MOST_NAMED:
            return f"{','.join(domains[: _MOST_NAMED - 1])} (and {len(domains) - _MOST_NAMED + 1} more)"
        return ",".join(domains)


def applies_to(row: Row) -> bool:
    """Return whether the row searches, unlike the controls and `no_search`."""
    return row.kind in ("search", "answer")


def flag(name: str) -> str:
    """Return the flag that sets a field of `Filters`."""
    return "--" + name.replace("_", "-").removesuffix("s")


def ascii_host(host: str) -> str | None:
    """Return a host in lower-case ASCII and without a final dot, or None if it is no host's name."""
    host = unicodedata.normalize("NFKC", host).lower().replace("。", ".").removesuffix(".")
    if not host.isascii():
        with suppress(httpx.InvalidURL, UnicodeError):
            host = httpx.URL(host=host).raw_host.decode()
    return host if re.fullmatch(_HOST, host) else None


def covering(domains: Iterable[str], host: str) -> str | None:
    """Return the first of the domains that is the host, or has it as a subdomain."""
    return next((domain for domain in domains if f".{host}".endswith(f".{domain}")), None)
