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
    skip_reason: str | None = None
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
    """The contract's part in one session."""

    def __init__(self, suite: Suite, options: RunOptions) -> None:
        self.named = options.selectors.names_contract
        self.alone = options.selectors.only_contract
        """Whether the selection admits no scored case."""
        self.live = options.live and self.named
        self.store = _live_store(suite)
        self._suite, self._options = suite, options

    def lock(self) -> contextlib.AbstractContextManager[None]:
        is_writing = self._options.execute and self.named
        return exclusive(self.store.root, "the live contract") if is_writing else contextlib.nullcontext()

    def cases(self, may_run: Callable[[Row], bool]) -> list[ContractCase]:
        """Return the checks to collect: all when replaying, and otherwise only if they are named."""
        suite, options, cases = self._suite, self._options, []
        for key, row in (
            suite.catalog.rows.items() if self.named or not (options.live or options.datasets) else ()
        ):
            is_vendors = row.kind in ("search", "answer") and not suite.catalog.provider(row).demo_host
            if not is_vendors or key not in (options.vendors or [key]) or (options.live and not may_run(row)):
                continue
            store = self.store if options.live else _offline_store(suite, key)
            # A documented reply answers the row as its file declares it, whatever the settings change.
            checked = (suite.declared.rows[key] if store is DOCUMENTED else row).public()
            skip = None if store else f"{key} has no recorded contract; make one with -m contract --execute"
            cases.append(
                ContractCase(
                    row=key,
                    id=key,
                    configuration=checked,
                    skip_reason=skip,
                    recording=options.live,
                    paid=row.paid,
                )
            )
        return cases

    def summary(self, passed: int, *, scored: bool) -> str:
        adapters = "1 adapter was" if passed == 1 else f"{passed} adapters were"
        offline = "offline, on replies written from documentation or kept from your last live check"
        how = "live" if self._options.execute else offline
        return f"{adapters} checked {how}{'.' if scored else '; nothing was scored.'}"


class SessionStore(Store):
    """The run's store as the coordinator sees it, with the rows' live checks sent to their own folder."""

    def __init__(self, run: Store, checks: Store, rows: Collection[str]) -> None:
        super().__init__(run.root)
        self._run = run
        self._checks = checks
        self._rows = rows

    def read(self, name: str) -> tuple[str | None, bytes, bytes | None]:
        return self._holding(name).read(name)

    def append(self, name: str, line: bytes) -> None:
        self._holding(name).append(name, line)

    def seal(self, name: str, data: bytes | None) -> None:
        self._holding(name).seal(name, data)

    def abandon(self, name: str) -> None:
        self._holding(name).abandon(name)

    def _holding(self, name: str) -> Store:
        return self._checks if name in self._rows else self._run


def _live_store(suite: Suite) -> Store:
    return Store(suite.root / "cassettes" / "contract" / "live")


def _offline_store(suite: Suite, row: str) -> Store | None:
    # A user's own providers/exa.py makes requests of its own, which the documented replies do not answer.
    declared = suite.declared.rows.get(row)
    is_built_in = declared and suite.declared.files[declared.provider].parent == BUNDLED / "providers"
    stores = [DOCUMENTED, _live_store(suite)] if is_built_in else [_live_store(suite)]
    return next((store for store in stores if store.has_cassette(row)), None)


def cassette(case: Case, suite: Suite, coordinator: Coordinator) -> CassettePlayer:
    if not case.recording:
        coordinator = Coordinator(_offline_store(suite, case.row) or DOCUMENTED)
    fix = f"check the row live with `pytest -m contract --vendors {case.row} --execute --confirm-paid`"
    return CassettePlayer(
        coordinator, case.name, recording=case.recording, label=f"of {case.row}'s contract", fix=fix
    )
