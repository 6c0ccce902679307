"""Where contract cases are recorded: never in a user's run."""

from collections.abc import Collection
from pathlib import Path

from searchbench.config.suite import BUNDLED, Suite
from searchbench.planning.case import Case
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.cassettes.store import Store
from searchbench.transport.coordinator import Coordinator

DOCUMENTED = Store(BUNDLED / "cassettes" / "contract" / "documented")
"""Replies written from each vendor's documented shape. They ship with the adapters that they check."""


def live_folder(suite: Suite) -> Path:
    """Holds the last live check of each row."""
    return suite.root / "cassettes" / "contract" / "live"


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


def is_documented(suite: Suite, row: str) -> bool:
    """A user's own providers/exa.py makes requests of its own, which the documented replies do not answer."""
    declared = suite.declared.rows.get(row)
    built_in = (
        declared is not None and suite.declared.files[declared.provider].parent == BUNDLED / "providers"
    )
    return built_in and DOCUMENTED.has_cassette(row)


def offline_store(suite: Suite, row: str) -> Store | None:
    if is_documented(suite, row):
        return DOCUMENTED
    live = Store(live_folder(suite))
    return live if live.has_cassette(row) else None


def cassette(case: Case, suite: Suite, coordinator: Coordinator) -> CassettePlayer:
    if not case.recording:
        coordinator = Coordinator(offline_store(suite, case.row) or DOCUMENTED)
    fix = f"check the row live with `pytest -m contract --vendors {case.row} --execute --confirm-paid`"
    return CassettePlayer(
        coordinator, case.name, recording=case.recording, label=f"of {case.row}'s contract", fix=fix
    )
