"""The plugin of the process that pytest was started in. It reads results from reports and stores them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import pytest
from pydantic import TypeAdapter

from searchbench.benchmarks.registry import built_in
from searchbench.config.options import RunOptions
from searchbench.config.suite import BUNDLED, Suite
from searchbench.errors import SearchbenchError, Unfinished, UsageError
from searchbench.execution.measurement import Measurement
from searchbench.execution.passed import PassedCases
from searchbench.execution.session import RunSession
from searchbench.planning.builder import SessionBuilder, choose_run
from searchbench.planning.case import Case
from searchbench.planning.contract import Checks
from searchbench.planning.estimates import may_reach_cap
from searchbench.planning.spec import SessionSpec
from searchbench.plugin import summary
from searchbench.plugin.cases import ATTRIBUTE
from searchbench.plugin.collection import case_of
from searchbench.plugin.exit_status import Gates, SessionResult, Tally
from searchbench.plugin.live.referee import Referee
from searchbench.plugin.live.remote import Host
from searchbench.plugin.progress import Progress
from searchbench.report import gate
from searchbench.report.building import check_rank_by
from searchbench.report.render import plan
from searchbench.storage.index import IndexEntry
from searchbench.storage.stops import update_stops
from searchbench.transport.calls import total
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.owners import Owner
from searchbench.transport.redaction import scrub


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    """Turn searchbench's errors into a message from pytest, without a traceback."""
    try:
        yield
    except Unfinished as error:
        pytest.exit(str(error), pytest.ExitCode.INTERRUPTED)
    except SearchbenchError as error:
        raise pytest.UsageError(str(error)) from None


class Controller:
    def __init__(self, config: pytest.Config, suite: Suite, options: RunOptions) -> None:
        self._config = config
        self._options = options
        self._dry_run = options.plan or config.option.collectonly or config.option.setuponly
        self._gates = Gates(config, suite)
        run = choose_run(suite, options)
        checks, cleanups = Checks(suite, options), contextlib.ExitStack()
        config.add_cleanup(cleanups.close)
        cleanups.enter_context(checks.lock())
        if not (self._dry_run or checks.without_run) and (options.execute or run.exists):
            cleanups.enter_context(run.locked())
        self.builder = SessionBuilder(suite, run, options)
        spends = options.plan or (options.execute and not self._dry_run)
        if spends and self.builder.spec.cases and may_reach_cap(self.builder):
            self.builder.take_in_sample_order()
        self._passed = None if self._dry_run or checks.without_run else PassedCases(self.builder)
        if self._passed and options.execute:
            self._passed.mark()
        self.coordinator = Coordinator(self.builder.store, vendor_concurrency=options.vendor_concurrency)
        self.run_session: RunSession | None = None
        """Set once the selection is known and allowed."""
        self.tally = Tally()
        self.result: SessionResult | None = None
        self._host: Host | None = None
        self._progress: Progress | None = None
        self._referee: Referee | None = None
        self._not_needed: set[str] = set()
        """The ids of the cases that pytest has, and that the session leaves out."""
        self._stops: dict[str, str] = {}
        """Why each row's first unfinished case was left so."""
        self._outcomes: dict[str, tuple[bool | None, float | None]] = {}

    def pytest_report_header(self) -> list[str]:
        return summary.header(self.builder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._host = self._host or Host(self.coordinator)
        self._host.serve(channel := node.gateway.newchannel())
        node.workerinput["searchbench_channel"] = channel
        node.workerinput["searchbench_spec"] = TypeAdapter(SessionSpec).dump_json(self.builder.spec)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if self.run_session is None and not self._dry_run:
            self._begin([case for nodeid in ids if (case := self._case(nodeid))])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        distributed = self._config.pluginmanager.has_plugin("dsession")
        aborts = session.testsfailed and not self._config.option.continue_on_collection_errors
        if distributed or aborts or (self._dry_run and not self._options.plan):
            return None
        self._begin([case for item in session.items if (case := case_of(item))])
        return self._options.plan or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Other plugins keep every report until the end, so remove the trial file from it.
        payload = vars(report).pop(ATTRIBUTE, {})
        case = self._case(report.nodeid)
        if case is None or self.run_session is None or case.id in self.builder.spec.unrecorded:
            return
        if case.id in self._not_needed:
            return
        if "unfinished" in payload:
            self.tally.unfinished[payload["unfinished"]] += 1
            self._stops.setdefault(
                case.row, scrub(payload["unfinished"], self.builder.suite.environment.secrets)
            )
        elif "entry" in payload:
            measurement = Measurement(**payload | {"entry": IndexEntry(**payload["entry"])})
            self._keep(self.run_session, case, measurement)
            self._note_agent(case, measurement)
            self._note_judging(measurement)
            entry = measurement.entry  # a case with any flaw is replayed, so that the summary names it
            is_flawless = not (entry.failed or entry.failed_calls or entry.failed_pages or entry.ungraded)
            self._note_pass(case, passed=report.passed and is_flawless)
        elif report.failed and report.when != "teardown":
            self.tally.unmeasured += case.scored
            self._outcomes[case.id] = (True if case.live else None, None)
        elif report.passed and report.when == "call" and not case.scored:
            self.tally.checked += 1
        elif report.passed and report.when == "call" and case.is_unchanged:
            self.tally.measured.add(case.row)
            self.tally.unchanged += 1
        if report.failed:
            self._note_pass(case, passed=False)
        if self._progress:
            self._progress.note(case, report)
        if report.when not in ("setup", "call"):  # its teardown, or xdist's report of a crashed worker
            self._close(case)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._progress:
            self._progress.close()
        if self._host:
            self._host.close()
        if self.run_session and not self._options.plan:
            if self._referee:
                self._referee.finish()
            self.run_session.end()
            if self._options.execute and (tried := {c.row for c in self.run_session.selected if c.scored}):
                with contextlib.suppress(OSError):  # the report then says that it cannot be written
                    update_stops(self.builder.run.stops_file, tried, self._stops)
            if self._passed:
                self._passed.close()
            self.result = SessionResult(self.run_session, self.tally, self._gates)
            session.exitstatus = self.result.exit_status(session.exitstatus)
            summary.save(self.run_session, self.result, session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.run_session:
            summary.write(terminalreporter, self.run_session, self.result)

    def _begin(self, selected: Sequence[Case]) -> None:
        """Check the selection and start the session. No case starts before this returns."""
        unrecorded = self.builder.spec.unrecorded
        self.tally.unrecorded = {(*case.board, case.row) for case in selected if case.id in unrecorded}
        selected = [case for case in selected if case.id not in unrecorded]
        with usage_errors():
            self._check_last_failed(selected)
            if not any(case.scored for case in selected):
                self._check_tests_exist()
            run_session = RunSession(self.builder, selected, self.coordinator)
            if self._gates.baseline and any(case.scored for case in selected):
                gate.check_comparable(self._gates.baseline, run_session.manifest)  # before money is spent
            run_session.check_judges()
            modes = [
                run_session.manifest.mode(board.dataset, board.mode) for board in run_session.manifest.boards
            ]
            check_rank_by(self._options.rank_by, modes)
            if self._options.plan:
                run_session.check_prices()
            else:
                if self._options.execute:
                    run_session.check_live()
                    self._announce(run_session)
                run_session.begin()
        self.run_session = run_session
        self._not_needed = {case.id for case in selected} - {case.id for case in run_session.selected}
        if self._options.execute and any(board.race for board in run_session.manifest.boards):
            self._referee = Referee(run_session, selected)
            self.coordinator.referee = self._referee.admit
        self.tally.unfinished.update(self.builder.blocked)
        if self._options.execute and self._config.pluginmanager.has_plugin("terminalreporter"):
            self._progress = Progress(self._config, run_session)

    def _check_last_failed(self, selected: Sequence[Case]) -> None:
        """Refuse `--lf --rerecord` with no known failure, since `--lf` then selects every case."""
        if selected and self._options.rerecord and getattr(self._config.option, "lf", False):
            failed = {self._case(nodeid) for nodeid in self._config.cache.get("cache/lastfailed", {})}
            if failed.isdisjoint(selected):
                raise UsageError(
                    "--lf knows of no failure here, so --rerecord would replace every case; "
                    "use --retry-errors, or drop --lf."
                )

    def _check_tests_exist(self) -> None:
        """Say why nothing runs in a suite that was made before a built-in benchmark was."""
        for name in sorted({case.benchmark for case in self.builder.spec.cases} & set(built_in())):
            test = f"benchmarks/test_{name}.py"
            is_wanted = self._options.datasets or self._options.selectors.has_word(name)
            if is_wanted and not (self.builder.suite.root / test).exists():
                raise UsageError(
                    f"This suite has no test for {name}; copy {BUNDLED / test} into benchmarks/."
                )

    def _announce(self, run_session: RunSession) -> None:
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal and run_session.plan.forecasts:
            for line in ("", *plan.table(run_session), ""):
                terminal.write_line(line)

    def _keep(self, run_session: RunSession, case: Case, measurement: Measurement) -> None:
        entry = measurement.entry
        usd = total([entry.usd if case.recording else 0.0, entry.judge_usd])
        # A race drops a failing row itself. Stopping it would hold the others back, at a point set by timing.
        is_raced = self._referee is not None and self._referee.is_raced(case)
        tests_the_row = measurement.fresh and measurement.owner != Owner.MODEL and not is_raced
        self._outcomes[case.id] = (entry.failed if tests_the_row else None, None if entry.failed else usd)
        try:
            run_session.keep(case, measurement)
        except Unfinished as error:
            self.tally.unfinished[str(error)] += 1
            return
        if measurement.trial_file is None:
            self.tally.kept.append(case.id)
        elif entry.failed:
            self.tally.errors += 1
        else:
            self.tally.measured.add(case.row)
            self.tally.with_failed_calls += bool(entry.failed_calls or entry.failed_pages)

    def _note_pass(self, case: Case, *, passed: bool) -> None:
        if self._passed and case.scored:
            self._passed.note(case, passed=passed)

    def _note_agent(self, case: Case, measurement: Measurement) -> None:
        spec = self.builder.spec
        if spec.uses_agent(case) and measurement.fresh and measurement.owner != Owner.VENDOR:
            own = spec.manifest.agent.command or measurement.fixture
            name = f"the agent `{own}`" if own else f"the model {spec.manifest.agent.model}"
            self._notify(lambda: self.coordinator.count_agent(name, failed=measurement.owner is not None))

    def _note_judging(self, measurement: Measurement) -> None:
        if (error := measurement.judge_error) and measurement.trial_file is not None:
            self.tally.judge_errors[error] += 1
            self.tally.judge_failed_now |= measurement.judged
        if measurement.judged:
            self._notify(lambda: self.coordinator.count_judging(failed=error is not None))

    def _close(self, case: Case) -> None:
        failed, usd = self._outcomes.pop(case.id, (None, None))
        self.tally.ended += 1
        self._notify(lambda: self.coordinator.close_case(case.name, case.row, failed=failed, usd=usd))
        if referee := self._referee:
            self._notify(lambda: referee.close(case.name))

    def _notify(self, call: Callable[[], None]) -> None:
        """Make a call on the coordinator, which runs in a thread of its own when there are workers."""
        if self._host:
            self._host.call(call)
        else:
            call()

    def _case(self, nodeid: str) -> Case | None:
        _, bracket, parameters = nodeid.rpartition("[")
        if not bracket:
            return None
        cases, whole = self.builder.spec.by_id, parameters.partition("]")[0]
        if whole in cases:
            return cases[whole]
        # A fixture's parameter puts its own id before or after the case's.
        words = whole.split("-")
        spans = ("-".join(words[a:b]) for a, b in combinations(range(len(words) + 1), 2))
        return next((cases[span] for span in spans if span in cases and cases[span].scored), None)
