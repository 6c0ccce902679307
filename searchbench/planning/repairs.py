"""Find the failures in a recorded case, to retry them and to compare a replacement with the original."""

from collections.abc import Sequence
from functools import cached_property

from searchbench.search.pages import FOLDER, is_failed_page
from searchbench.storage.index import Index, IndexEntry
from searchbench.transport.calls import Exchange
from searchbench.transport.cassettes.file_format import AGENT_URL
from searchbench.transport.cassettes.store import Store
from searchbench.transport.owners import VENDOR_FAULTS, is_failure

_FAILED_CASE = 1_000
"""A case in error is worse than any number of failed calls."""


def severity(case: IndexEntry) -> int:
    """Return how badly a recording failed, or 0 if nothing in it did."""
    return (_FAILED_CASE if case.failed else 0) + case.vendor_errors + bool(case.ungraded and case.judges)


class Repairs:
    """Reads failed calls from the index, or from the cassettes if an earlier release wrote the index."""

    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index

    def severity(self, case: IndexEntry) -> int:
        unlisted = () if case.failed_calls is not None else self._store.exchanges(case.name)
        return severity(case) + sum(call.attempts[-1].fault in VENDOR_FAULTS for call in unlisted)

    def has_failed_calls(self, case: IndexEntry) -> bool:
        if case.failed or case.failed_calls is not None:
            return case.failed or bool(case.failed_calls)
        return any(map(_has_failed, self._store.exchanges(case.name)))

    def has_failed_pages(self, case: IndexEntry) -> bool:
        return self._any_page_failed if case.failed_calls is None else case.failed_pages > 0

    def reusable(self, name: str, failed_calls: Sequence[str] | None = None) -> list[Exchange]:
        """Return the calls of a cassette that need not be paid for again when its case is retried."""
        calls = [exchange for exchange in self._store.exchanges(name) if exchange.url != AGENT_URL]
        good = [call for call in calls if not _has_failed(call) and call.key not in (failed_calls or ())]
        # If no call failed, the cause was a reply that looked fine, and reusing it would fail again.
        return [] if failed_calls is None and len(good) == len(calls) else good

    @cached_property
    def page_rereads(self) -> int:
        """The most times that any case has had a failed page read again."""
        return max((case.page_rereads for case in self._index.cases.values()), default=0)

    @cached_property
    def _any_page_failed(self) -> bool:
        names = {path.name.partition(".")[0] for path in (self._store.root / FOLDER).glob("*.json*")}
        return any(_has_failed(page) for name in names for page in self._store.exchanges(f"{FOLDER}/{name}"))


def _has_failed(exchange: Exchange) -> bool:
    return is_failure(exchange.attempts[-1].fault) or is_failed_page(exchange)
