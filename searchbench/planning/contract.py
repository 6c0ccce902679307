"""The contract: checks that each row's adapter works. They score nothing, and are recorded outside any run.

Offline, a built-in row is checked on replies written from its vendor's documentation, and any other row on
its last live check.
"""

import contextlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from searchbench.config.options import RunOptions
from searchbench.config.suite import BUNDLED, Suite
from searchbench.planning.case import Case
from searchbench.search.row import Row
from searchbench.storage.case_key import CONTRACT
from searchbench.storage.run import exclusive
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.cassettes.store import Store
from searchbench.transport.coordinator import Coordinator

DOCUMENTED = Store(BUNDLED / "cassettes" / "contract" / "documented")


@dataclass(frozen=True, kw_only=True)
class ContractCase(Case):
    """A check of one row's adapter."""

    configuration: Row
    benchmark: str = CONTRACT
    dataset: str = ""
    mode: str = "search_and_fetch"
    """The value of `Provider.mode` in a check, on which users' recorded checks may depend."""
    question: str = ""
    trial: int = 1

    @cached_property
    def name(self) -> str:
        return self.row


class Checks:
    """The contract checks of one session."""

    def __init__(self, suite: Suite, options: RunOptions) -> None:
        wanted = options.selectors.wanted
        self.named = any(word.text.removeprefix("test_") == CONTRACT for word in wanted.get((CONTRACT,), ()))
        self.alone = self.named and len(wanted) == 1
        """Whether the selection admits no scored case."""
        self.live = options.live and self.named
        self.without_run = self.live and self.alone
        """Whether the session only checks adapters live, and neither reads nor writes a run."""
        self.store = _live_store(suite)
        self._suite, self._options = suite, options

    def lock(self) -> contextlib.AbstractContextManager[None]:
        is_writing = self._options.execute and self.named
        return exclusive(self.store.root, "the live contract") if is_writing else contextlib.nullcontext()

    def cases(self, may_run: Callable[[Row], bool]) -> list[ContractCase]:
        """Return the checks to collect: all when replaying, and otherwise only if they are named."""
        options = self._options
        if not self.named and (options.live or options.datasets):
            return []
        rows = [row for row in self._suite.catalog.rows.values() if self._suite.catalog.searches_web(row)]
        chosen = [row for row in rows if not options.vendors or row.key in options.vendors]
        return [self._case(row) for row in chosen if not options.live or may_run(row)]

    def _case(self, row: Row) -> ContractCase:
        key, live, paid = row.key, self._options.live, row.paid
        store = self.store if live else _offline_store(self._suite, key)
        # A documented reply answers the row as its file declares it, whatever the settings change.
        tested = (self._suite.declared.rows[key] if store is DOCUMENTED else row).public()
        why = None if store else f"{key} has no recorded contract; make one with -m contract --execute"
        return ContractCase(row=key, id=key, configuration=tested, skip_reason=why, recording=live, paid=paid)

    def summary(self, passed: int, *, scored: bool) -> str:
        adapters = "1 adapter was" if passed == 1 else f"{passed} adapters were"
        offline = "offline, on replies written from documentation or kept from your last live check"
        how = "live" if self._options.execute else offline
        return f"{adapters} checked {how}{'.' if scored else '; nothing was scored.'}"


class SessionStore(Store):
    """A store that sends the cassettes of live checks to their own folder, and all others to the run's."""

    def __init__(self, run: Store, checks: Store, rows: Collection[str]) -> None:
        super().__init__(run.root)
        self._run = run
        self._checks = checks
        self._rows = rows

    def read(self, name: str) -> tuple[str | None, bytes, bytes | None]:
        return self._store_of(name).read(name)

    def append(self, name: str, line: bytes) -> None:
        self._store_of(name).append(name, line)

    def seal(self, name: str, data: bytes | None) -> None:
        self._store_of(name).seal(name, data)

    def abandon(self, name: str) -> None:
        self._store_of(name).abandon(name)

    def _store_of(self, name: str) -> Store:
        return self._checks if name in self._rows else self._run


def _live_store(suite: Suite) -> Store:
    return Store(suite.root / "cassettes" / "contract" / "live")


def _offline_store(suite: Suite, row: str) -> Store | None:
    # A user's own providers/exa.py makes requests of its own, which the documented replies do not answer.
    declared = suite.declared.rows.get(row)
    is_built_in = declared and suite.declared.files[declared.provider].parent == BUNDLED / "providers"
    if declared and (current := suite.catalog.rows.get(row)):  # the settings may have taken over its key
        fields = {"provider", "endpoint", "mcp", "only_when_named"}
        is_built_in = is_built_in and current.model_dump(include=fields) == declared.model_dump(
            include=fields
        )
    stores = [DOCUMENTED, _live_store(suite)] if is_built_in else [_live_store(suite)]
    return next((store for store in stores if store.has_cassette(row)), None)


def cassette(case: Case, suite: Suite, coordinator: Coordinator) -> CassettePlayer:
    if not case.recording:
        coordinator = Coordinator(_offline_store(suite, case.row) or DOCUMENTED)
    fix = f"check the row live with `pytest -m contract --vendors {case.row} --execute --confirm-paid`"
    label = f"of {case.row}'s contract"
    return CassettePlayer(coordinator, case.name, recording=case.recording, label=label, fix=fix)
