"""The filters that a run puts on every search. Each provider spells them in its own way."""

from collections.abc import Collection
from datetime import date
from typing import Self

from pydantic import ConfigDict, PositiveInt

from searchbench.stored import Stored


class Filters(Stored):
    model_config = ConfigDict(frozen=True, extra="forbid")
    original_fields = ()

    include_domains: tuple[str, ...] = ()
    """Lower-case hosts without a scheme or path. Each covers its subdomains."""
    exclude_domains: tuple[str, ...] = ()
    after: date | None = None
    """The first day of publication that is wanted."""
    before: date | None = None
    """The last day of publication that is wanted."""
    country: str | None = None
    """An ISO 3166 code in upper case, such as `DE`."""
    language: str | None = None
    """An ISO 639-1 code in lower case, such as `de`."""
    top_k: PositiveInt | None = None
    """The number of hits in a search. The adapter passes it to a provider as `limit`."""

    @property
    def given(self) -> list[str]:
        """The names of the filters that are set."""
        return [name for name in type(self).model_fields if getattr(self, name)]

    def without(self, names: Collection[str]) -> Self:
        return type(self)(**{name: getattr(self, name) for name in self.given if name not in names})
