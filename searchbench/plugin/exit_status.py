"""The result of a session: its report, its gates and its exit status."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pytest

from searchbench.config.suite import Suite
from searchbench.errors import SearchbenchError, UsageError
from searchbench.execution.session import RunSession
from searchbench.planning.case import Case
from searchbench.plugin.options import flag_values
from searchbench.report import gate
from searchbench.report.analysis.board import ReportOptions
from searchbench.report.model import Leaderboard
from searchbench.report.updating import update_report
from searchbench.storage.run import Run


@dataclass
class Tally:
    ended: int = 0
    checked: int = 0
    """Contract cases that passed."""
    measured: set[str] = field(default_factory=set)
    """The rows with a case that ended without an error."""
    unchanged: int = 0
    """Cases whose earlier pass was taken in place of a replay."""
    errors: int = 0
    with_failed_calls: int = 0
    """Cases that were measured although a search, a fetch or a page failed."""
    unmeasured: int = 0
    """Cases whose test failed before it had a result. Their earlier trial files are left in place."""
    kept: list[str] = field(default_factory=list)
    """The ids of cases whose earlier recording was better than its replacement."""
    unrecorded: set[tuple[str, str, str]] = field(default_factory=set)
    """By dataset, mode and key, the rows with a selected case that is not recorded. Only under a gate."""
    unfinished: Counter[str] = field(default_factory=Counter)
    """Unfinished cases, by reason."""
    judge_errors: Counter[str] = field(default_factory=Counter)
    """Cases that a judge's failure left ungraded, by that failure."""
    judge_failed_now: bool = False
    """Whether a judge failed live, rather than in a replayed recording."""


class Gates:
    """The options `--min` and `--baseline`, and those of the report that they test."""

    def __init__(self, config: pytest.Config, suite: Suite) -> None:
        self.baseline = suite.run(config.option.baseline) if config.option.baseline else None
        if self.baseline and not self.baseline.exists:
            raise UsageError(f"There is no run called {self.baseline.name} in cassettes/; check --baseline.")
        self.minimums = gate.parse_minimums(config.option.min)
        option = flag_values(config)
        self.report = ReportOptions(margin=option.margin, rank_by=option.rank_by, volume=option.volume)
        minimums = [f"--min {name}={least:g}" for name, least in self.minimums.items()]
        self.flags = " ".join(minimums + ([f"--baseline {self.baseline.name}"] if self.baseline else []))


class SessionResult:
    def __init__(self, session: RunSession, tally: Tally, gates: Gates) -> None:
        """Write the report and check the gates."""
        self.tally = tally
        self.leaderboard: Leaderboard | None = None
        self.checks: dict[str, list[str]] = defaultdict(list)
        """By the name of each check beyond the cases, why it fails. A gate that passes has an empty list."""
        self.remarks: list[str] = []
        self.passed_gates: str | None = None
        """The flags that were checked, if none failed."""
        # A row that was stopped by its own failures fails the session, rather than interrupting it.
        own_fault = {session.coordinator.stopped[row] for row in session.coordinator.failing}
        self._interrupted = bool(set(tally.unfinished) - own_fault)
        if scored := [case for case in session.selected if case.scored]:
            if reason := _why_nothing_measured(session, tally, scored):
                self.checks["measured"].append(f"Nothing was measured: {reason}.")
            try:
                self._report(session.builder.run, gates, scored)
            except SearchbenchError as error:
                self.checks["report"].append(str(error))
            except OSError as error:
                self.checks["report"].append(
                    f"The report could not be written ({error.strerror}); fix that and run again."
                )
        elif (session.selected or tally.unrecorded) and gates.flags:
            self.checks["gates"].append("Nothing was scored, so --min and --baseline cannot hold.")

    @property
    def failures(self) -> list[str]:
        """Why the session fails, beyond its failed cases."""
        return [failure for failures in self.checks.values() for failure in failures]

    def exit_status(self, status: int) -> int:
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return status
        if self._interrupted:
            return pytest.ExitCode.INTERRUPTED
        failed = self.failures or self.tally.unfinished or self.tally.judge_failed_now
        return pytest.ExitCode.TESTS_FAILED if failed else status

    def _report(self, run: Run, gates: Gates, scored: list[Case]) -> None:
        self.leaderboard = update_report(run, gates.report)
        touched = {case.board for case in scored}
        for board in self.leaderboard.boards:
            if board.invalid and (board.dataset, board.mode) in touched:
                name = f"{board.dataset}, {board.mode}"
                self.checks["controls"].append(f"The board {name} is invalid: its controls failed.")
        if gates.flags:
            self.checks["gates"] = gate.check(
                self.leaderboard,
                run,
                selected={(*case.board, case.row) for case in scored},
                unrecorded=self.tally.unrecorded,
                minimums=gates.minimums,
                baseline=gates.baseline,
                options=gates.report,
                remark=self.remarks.append,
            )
            self.passed_gates = None if self.failures else gates.flags


def _why_nothing_measured(session: RunSession, tally: Tally, scored: list[Case]) -> str | None:
    spec, boards = session.builder.spec, {case.board for case in scored}
    controls = {key for key, row in spec.manifest.rows.items() if row.is_control}
    selected = {case.row for case in scored}
    recorded = {case.row for case in spec.cases if case.board in boards}
    expected = {row for b in spec.manifest.boards if (b.dataset, b.mode) in boards for row in b.rows}
    # The controls count only where the user chose them over the other rows, or there are no others.
    if recorded <= controls and expected - controls and not session.builder.options.vendors:
        return "only the controls are recorded; run --execute again"
    if not tally.kept and tally.measured.isdisjoint(selected - controls or selected):
        return "no selected case ended without an error"
    return None
