"""The process that pytest was started in. Results ride to it on test reports, and only it writes them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import pytest
from pydantic import TypeAdapter

from searchbench.config.options import Flags
from searchbench.config.suite import Suite
from searchbench.errors import SearchbenchError, Unfinished, UsageError
from searchbench.execution.measurement import Measurement
from searchbench.execution.session import Sitting
from searchbench.planning.builder import Proposal, choose_run
from searchbench.planning.case import Case
from searchbench.planning.contract import live_folder
from searchbench.planning.spec import Job
from searchbench.plugin import summary
from searchbench.plugin.cases import ATTRIBUTE
from searchbench.plugin.collection import case_of
from searchbench.plugin.exit_status import Gates, Tally, Verdict
from searchbench.plugin.live.remote import Host
from searchbench.plugin.progress import Progress
from searchbench.report.render import plan
from searchbench.storage.index import Recorded
from searchbench.storage.run import exclusive
from searchbench.transport.calls import total
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.owners import Owner


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    """Have pytest print the sentence alone, and exit with 4."""
    try:
        yield
    except Unfinished as error:
        pytest.exit(str(error), pytest.ExitCode.INTERRUPTED)
    except SearchbenchError as error:
        raise pytest.UsageError(str(error)) from None


class Controller:
    def __init__(self, config: pytest.Config, suite: Suite, flags: Flags) -> None:
        self._config = config
        self._flags = flags
        self._looks_only = flags.plan or config.option.collectonly or config.option.setuponly
        self._gates = Gates.read(config, suite)
        run = choose_run(suite, flags)
        config.add_cleanup((cleanups := contextlib.ExitStack()).close)
        if flags.execute and flags.naming.names_contract:
            cleanups.enter_context(exclusive(live_folder(suite), "the live contract"))
        only_checks = flags.execute and flags.naming.only_contract
        if not (self._looks_only or only_checks) and (flags.execute or run.exists):
            cleanups.enter_context(run.locked())
        self.proposal = Proposal(suite, run, flags)
        self.coordinator = Coordinator(self.proposal.store, vendor_concurrency=flags.vendor_concurrency)
        self.sitting: Sitting | None = None
        """Set once the selection is known and allowed."""
        self.tally = Tally()
        self._verdict: Verdict | None = None
        self._host: Host | None = None
        self._progress: Progress | None = None
        self._outcomes: dict[str, tuple[bool | None, float | None]] = {}

    def pytest_report_header(self) -> list[str]:
        return summary.header(self.proposal)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._host = self._host or Host(self.coordinator)
        self._host.serve(channel := node.gateway.newchannel())
        node.workerinput["searchbench_channel"] = channel
        node.workerinput["searchbench_job"] = TypeAdapter(Job).dump_json(self.proposal.job)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if self.sitting is None and not self._looks_only:
            self._begin([case for nodeid in ids if (case := self._case(nodeid))])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        distributed = self._config.pluginmanager.has_plugin("dsession")
        aborts = session.testsfailed and not self._config.option.continue_on_collection_errors
        if distributed or aborts or (self._looks_only and not self._flags.plan):
            return None
        self._begin([case for item in session.items if (case := case_of(item))])
        return self._flags.plan or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Other plugins keep every report until the end, so the trial file must come off it.
        payload = vars(report).pop(ATTRIBUTE, {})
        case = self._case(report.nodeid)
        if case is None or self.sitting is None or case.id in self.proposal.job.unrecorded:
            return
        if "unfinished" in payload:
            self.tally.unfinished[payload["unfinished"]] += 1
        elif "recorded" in payload:
            measurement = Measurement(**payload | {"recorded": Recorded(**payload["recorded"])})
            self._keep(self.sitting, case, measurement)
            self._note_agent(case, measurement)
            self._note_judging(measurement)
        elif report.failed and report.when != "teardown":
            self.tally.unmeasured += case.scored
            self._outcomes[case.id] = (True if case.live else None, None)
        elif report.passed and report.when == "call" and not case.scored:
            self.tally.checked += 1
        if self._progress:
            self._progress.note(case, report)
        if report.when not in ("setup", "call"):  # its teardown, or xdist's word that its worker crashed
            self._close(case)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._progress:
            self._progress.close()
        if self._host:
            self._host.close()
        if self.sitting and not self._flags.plan:
            self.sitting.end()
            self._verdict = Verdict.reach(self.sitting, self.tally, self._gates)
            session.exitstatus = self._verdict.exit_status(session.exitstatus)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.sitting:
            summary.write(terminalreporter, self.sitting, self._verdict)

    def _begin(self, selected: Sequence[Case]) -> None:
        """No case starts before this returns."""
        unrecorded = self.proposal.job.unrecorded
        self.tally.unrecorded = {(c.dataset, c.mode, c.row) for c in selected if c.id in unrecorded}
        selected = [case for case in selected if case.id not in unrecorded]
        with usage_errors():
            self._check_last_failed(selected)
            sitting = Sitting(self.proposal, selected, self.coordinator)
            if any(case.scored for case in selected):
                self._gates.check_early(sitting.manifest)
            if self._flags.plan:
                sitting.check_prices()
            else:
                if self._flags.execute:
                    sitting.check_live()
                    self._announce(sitting)
                sitting.begin()
        self.sitting = sitting
        self.tally.unfinished.update(self.proposal.stranded)
        if self._flags.execute and self._config.pluginmanager.has_plugin("terminalreporter"):
            self._progress = Progress(self._config, sitting)

    def _check_last_failed(self, selected: Sequence[Case]) -> None:
        """When none of the tests has failed `--lf` takes them all, and a replay makes it forget failures."""
        if selected and self._flags.rerecord and getattr(self._config.option, "lf", False):
            failed = {self._case(nodeid) for nodeid in self._config.cache.get("cache/lastfailed", {})}
            if failed.isdisjoint(selected):
                raise UsageError(
                    "--lf knows of no failure here, so --rerecord would replace every case; "
                    "use --retry-errors, or drop --lf."
                )

    def _announce(self, sitting: Sitting) -> None:
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal and sitting.plan.forecasts:
            for line in ("", *plan.table(sitting), ""):
                terminal.write_line(line)

    def _keep(self, sitting: Sitting, case: Case, measurement: Measurement) -> None:
        recorded = measurement.recorded
        usd = total([recorded.usd if case.recording else 0.0, recorded.judge_usd])
        tests_the_row = measurement.fresh and measurement.owner != Owner.MODEL
        self._outcomes[case.id] = (
            recorded.failed if tests_the_row else None,
            None if recorded.failed else usd,
        )
        try:
            if measurement.trial_file is None:
                sitting.keep_old(case)
                self.tally.kept.append(case.id)
                return
            if case.recording and measurement.fixture:
                sitting.note_fixture(measurement.fixture)
            sitting.keep(case, recorded, measurement.trial_file)
        except Unfinished as error:
            self.tally.unfinished[str(error)] += 1
        else:
            (self.tally.errors if recorded.failed else self.tally.measured)[case.row] += 1
            has_failed_calls = recorded.failed_calls or recorded.failed_pages
            self.tally.with_failed_calls += bool(has_failed_calls and not recorded.failed)

    def _note_agent(self, case: Case, measurement: Measurement) -> None:
        job = self.proposal.job
        uses_agent = job.manifest.uses_agent(job.manifest.mode(case.dataset, case.mode), job.row(case))
        if uses_agent and measurement.fresh and measurement.owner != Owner.VENDOR:
            own = job.manifest.agent.command or measurement.fixture
            name = f"the agent `{own}`" if own else f"the model {job.manifest.agent.model}"
            self._tell(lambda: self.coordinator.count_agent(name, failed=measurement.owner is not None))

    def _note_judging(self, measurement: Measurement) -> None:
        if (error := measurement.judge_error) and measurement.trial_file is not None:
            self.tally.judge_errors[error] += 1
            self.tally.judge_failed_now |= measurement.judged
        if measurement.judged:
            self._tell(lambda: self.coordinator.count_judging(failed=error is not None))

    def _close(self, case: Case) -> None:
        failed, usd = self._outcomes.pop(case.id, (None, None))
        self.tally.ended += 1
        self._tell(lambda: self.coordinator.close_case(case.name, case.row, failed=failed, usd=usd))

    def _tell(self, news: Callable[[], None]) -> None:
        """Run it where the coordinator lives, which with workers is a thread of its own."""
        if self._host:
            self._host.call(news)
        else:
            news()

    def _case(self, nodeid: str) -> Case | None:
        _, bracket, parameters = nodeid.rpartition("[")
        if not bracket:
            return None
        cases, whole = self.proposal.job.by_id, parameters.partition("]")[0]
        if whole in cases:
            return cases[whole]
        # A fixture's parameter puts its own id before or after the case's.
        words = whole.split("-")
        spans = ("-".join(words[a:b]) for a, b in combinations(range(len(words) + 1), 2))
        return next((cases[span] for span in spans if span in cases and cases[span].scored), None)
