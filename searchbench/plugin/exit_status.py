"""What a session comes to: its report, its gates and its exit status."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import pytest

from searchbench.config.suite import Suite
from searchbench.errors import SearchbenchError, UsageError
from searchbench.execution.session import RunSession
from searchbench.report import gate
from searchbench.report.building import write_report
from searchbench.report.model import Leaderboard
from searchbench.storage.manifest import Manifest
from searchbench.storage.run import Run


@dataclass
class Tally:
    ended: int = 0
    checked: int = 0
    """Contract cases that passed."""
    measured: Counter[str] = field(default_factory=Counter)
    """By row."""
    errors: Counter[str] = field(default_factory=Counter)
    """By row."""
    with_failed_calls: int = 0
    """Cases that were measured although a search, a fetch or a page failed."""
    unmeasured: int = 0
    """Cases whose test failed before it had a result. Their earlier trial files are left in place."""
    kept: list[str] = field(default_factory=list)
    """The ids of cases whose earlier recording was better than its replacement."""
    unrecorded: set[tuple[str, str, str]] = field(default_factory=set)
    """By dataset, mode and key, the rows with a selected case that is not recorded. Only under a gate."""
    unfinished: Counter[str] = field(default_factory=Counter)
    """By reason."""
    judge_errors: Counter[str] = field(default_factory=Counter)
    """Cases that a judge's failure left ungraded, by that failure."""
    judge_failed_now: bool = False
    """It was live, and not a recorded failure."""


@dataclass(frozen=True)
class Gates:
    minimums: dict[str, float]
    baseline: Run | None
    margin: float | None

    @classmethod
    def read(cls, config: pytest.Config, suite: Suite) -> Self:
        option = config.option
        baseline = suite.run(option.baseline) if option.baseline else None
        if baseline and not baseline.exists:
            raise UsageError(f"There is no run called {baseline.name} in cassettes/; check --baseline.")
        return cls(gate.parse_minimums(option.min), baseline, option.margin)

    @property
    def flags(self) -> str:
        minimums = [f"--min {name}={least:g}" for name, least in self.minimums.items()]
        return " ".join(minimums + ([f"--baseline {self.baseline.name}"] if self.baseline else []))

    def check_early(self, manifest: Manifest) -> None:
        """A baseline that cannot be compared is refused before any money is spent."""
        if self.baseline:
            gate.check_comparable(self.baseline, manifest)


@dataclass
class SessionResult:
    tally: Tally
    leaderboard: Leaderboard | None = None
    failures: list[str] = field(default_factory=list)
    """Why the session fails, beyond its failed cases."""
    unfinished: bool = False
    gates_held: str | None = None
    """The flags that were checked, if none failed."""

    @classmethod
    def of(cls, session: RunSession, tally: Tally, gates: Gates) -> Self:
        coordinator, spec = session.coordinator, session.builder.spec
        # A row that its own failures stopped is an error, not the user's state.
        own_fault = {coordinator.stopped[row] for row in coordinator.failing}
        result = cls(tally, unfinished=bool(set(tally.unfinished) - own_fault))
        scored = [case for case in session.selected if case.scored]
        if not scored:
            if (session.selected or tally.unrecorded) and (gates.minimums or gates.baseline):
                result.failures.append("Nothing was scored, so --min and --baseline cannot hold.")
            return result
        rows = {case.row for case in scored}
        boards = {(case.dataset, case.mode) for case in scored}
        recorded = {case.row for case in spec.cases if (case.dataset, case.mode) in boards}
        asked = {
            row
            for board_spec in spec.manifest.boards
            if (board_spec.dataset, board_spec.mode) in boards
            for row in board_spec.rows
        }

        def providers(keys: set[str]) -> set[str]:
            return {key for key in keys if not spec.manifest.rows[key].is_control}

        # The controls count only where the user chose them over the other rows, or there are no others.
        if not providers(recorded) and providers(asked) and not session.builder.options.vendors:
            result.failures.append(
                "Nothing was measured: only the controls are recorded; run --execute again."
            )
        elif not (tally.kept or any(tally.measured[row] for row in providers(rows) or rows)):
            result.failures.append("Nothing was measured: no selected case ended without an error.")
        try:
            result._report(session, gates, {(case.dataset, case.mode, case.row) for case in scored})
        except SearchbenchError as error:
            result.failures.append(str(error))
        except OSError as error:
            result.failures.append(
                f"The report could not be written ({error.strerror}); mend that and run again."
            )
        return result

    def exit_status(self, status: int) -> int:
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return status
        if self.unfinished:
            return pytest.ExitCode.INTERRUPTED
        failed = self.failures or self.tally.unfinished or self.tally.judge_failed_now
        return pytest.ExitCode.TESTS_FAILED if failed else status

    def _report(self, session: RunSession, gates: Gates, selected: set[tuple[str, str, str]]) -> None:
        run = session.builder.run
        self.leaderboard = write_report(run, margin=gates.margin)
        touched = {(dataset, mode) for dataset, mode, _ in selected}
        for board in self.leaderboard.boards:
            if board.invalid and (board.dataset, board.mode) in touched:
                self.failures.append(
                    f"The board {board.dataset}, {board.mode} is invalid: its controls failed."
                )
        if gates.minimums or gates.baseline:
            self.failures += gate.check(
                self.leaderboard,
                run,
                selected=selected,
                unrecorded=self.tally.unrecorded,
                minimums=gates.minimums,
                baseline=gates.baseline,
                margin=gates.margin,
            )
            self.gates_held = None if self.failures else gates.flags
