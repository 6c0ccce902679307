"""A session after its cases are selected: the checks before spending, and storing the results."""

import asyncio
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from searchbench.agent.outside import command
from searchbench.config import models
from searchbench.errors import UsageError
from searchbench.execution.measurement import Measurement
from searchbench.fetcher import Fetcher
from searchbench.files import inside, write_changed
from searchbench.judging import cross_encoder
from searchbench.models.routes import Route
from searchbench.planning import consent, races
from searchbench.planning.builder import SessionBuilder
from searchbench.planning.case import Case
from searchbench.planning.estimates import Plan, make_plan
from searchbench.search.mcp.settings import check_server
from searchbench.search.row import Row
from searchbench.storage.index import IndexEntry
from searchbench.storage.manifest import BoardSpec
from searchbench.transport.budget.cap import SpendCap
from searchbench.transport.budget.spend_log import SpendLog
from searchbench.transport.coordinator import Coordinator


class RunSession:
    def __init__(self, builder: SessionBuilder, selected: Sequence[Case], coordinator: Coordinator) -> None:
        self.builder = builder
        self.coordinator = coordinator
        self.manifest = builder.settle(selected)
        is_out = races.out_of_race(self.manifest)
        self.selected = [case for case in selected if not (case.live and is_out(case))]
        """The cases to run, without those that a race has already decided against."""
        self._options = builder.options
        self._spec = builder.spec
        self._index = builder.index
        self._store = builder.store
        self._rerecord_log = builder.run.rerecord_log()

    @cached_property
    def spend_log(self) -> SpendLog:
        """The run's spend log. Live checks made beside scored cases count in it, under the same cap."""
        return self.builder.run.spend_log() if self._uses_run else SpendLog(None)

    @cached_property
    def resumed(self) -> set[str]:
        """The selected cases that an interrupted `--rerecord` began. Restarting them would pay twice."""
        names = {case.name for case in self.selected}
        return names & self._rerecord_log.resumed_by(names) if self._options.rerecord else set()

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.builder, self.selected, done=self.resumed - self._rerecord_log.pending)

    @cached_property
    def models(self) -> dict[str, Route]:
        """The agent's model and the judges, where a selected case may call them."""
        manifest, for_agent = self._spec.manifest, {}
        # A command chooses its own models as it runs.
        model_is_known = not manifest.agent.command or "model" in self._options.agent
        for case in self.selected:
            if case.recording and self._spec.uses_agent(case) and model_is_known:
                for_agent[manifest.agent.model] = True
            if case.judging:
                for_agent |= dict.fromkeys(case.judges, False)
        settings = self.builder.suite.settings
        return {
            name: models.route(name, manifest.models.get(name), settings, for_agent=is_agents)
            for name, is_agents in for_agent.items()
        }

    @property
    def is_paid(self) -> bool:
        manifest = self._spec.manifest
        names = [*self.models, manifest.agent.model] if self._runs_agent else self.models
        return any(row.paid for row in self._rows_to_run) or not all(map(manifest.is_free, names))

    @cached_property
    def races(self) -> list[BoardSpec]:
        """The boards on which this session races."""
        selected = {case.board for case in self.selected} if self._options.live else ()
        return [
            board for board in self.manifest.boards if board.race and (board.dataset, board.mode) in selected
        ]

    def check_prices(self) -> None:
        by_token = [row.model for row in self._rows_to_run if row.max_usd is None and row.search_usd is None]
        for model in (*self.models, *filter(None, by_token)):
            if model not in self._spec.manifest.prices:
                raise consent.unpriced(model)

    def check_judges(self) -> None:
        """Raise UsageError if a cross-encoder is to grade anything but hits."""
        specs = self._spec.manifest.models
        for case in {case.board: case for case in self.selected if case.judging}.values():
            local = [name for name in case.judges if cross_encoder.is_local(specs.get(name))]
            if local and any(rubric.name != cross_encoder.RUBRIC for rubric in self._spec.mode(case).rubrics):
                raise UsageError(
                    f"The judge {local[0]} grades only the relevance of hits, and cannot judge "
                    f"{case.benchmark} on {case.dataset}; name a language model with --judge."
                )

    def check_live(self) -> None:
        """Raise UsageError unless the session may spend what it plans to."""
        options, environment = self._options, self.builder.suite.environment
        if (recorded := self._spec.manifest.agent.command) and self._runs_agent:
            if options.agent_command is None:
                raise UsageError(
                    f"The run {self._spec.run} was recorded with the agent `{recorded}`, and a manifest "
                    "never starts a command; give it again with --agent."
                )
            command.split(options.agent_command)
        for route in self.models.values():
            if not (route.service or route.table or route.handler):
                raise UsageError(
                    f"The run needs the model {route.name}, which the settings lack; "
                    f'add [tool.searchbench.models."{route.name}"] to pyproject.toml.'
                )
        self.check_prices()
        if missing := consent.missing_keys(self.models.values(), environment):
            model, variable = next(iter(missing.items()))
            raise UsageError(f"{model} needs {variable}; set it in the environment or in .env.")
        for row in self._rows_to_run:
            variable = self.builder.suite.catalog.provider(row).base_url_env or f"{row.provider}_BASE_URL"
            environment.url(variable)  # raises if the URL is malformed
            if row.mcp:
                check_server(self.builder.suite.catalog.rows[row.key], environment, self.builder.suite.root)
        if self.is_paid:
            consent.require_consent(
                expected=self.plan.total.usd,
                spent=self.spend_log.spent,
                max_spend=options.cap if self.races else options.max_spend,  # a race's cost is not known
                confirmed=options.confirm_paid,
                smaller=self.what_fits(),
            )
        self._spec.load_local_judges(self.selected)
        if any(map(self._needs_browser, self.selected)):
            asyncio.run(_try_browser())

    def begin(self) -> None:
        """Store the manifest, set the spend cap, and restart the cases that are to be replaced."""
        with self.coordinator.writing():
            if any(case.scored for case in self.selected) and self.manifest != self.builder.stored:
                self.builder.run.write_manifest(self.manifest)
            if self._options.execute:
                self.coordinator.spend_cap = SpendCap(self.spend_log, self._options.cap, self.plan.forecasts)
                self._store.sweep()
                if self.builder.checks.live:
                    self.builder.checks.store.sweep()
                restarted = {case.name for case in self.selected if self._restart(case)}
                self._rerecord_log.begin(restarted, rerecord=self._options.rerecord)

    def keep(self, case: Case, measurement: Measurement) -> None:
        """Store a case's result, or note that its replacement was dropped."""
        entry, fixture, fixtures = measurement.entry, measurement.fixture, self.manifest.agent_fixtures
        with self.coordinator.writing():
            if measurement.trial_file is None:
                self._rerecord_log.done(case.name)
                return
            if case.recording and fixture and fixture not in fixtures:
                self.manifest.agent_fixtures = sorted([*fixtures, fixture])
                self.builder.run.write_manifest(self.manifest)
            old = self._index.cases.get(case.name)
            # A pending case may only replay, if its cassette was sealed just before a crash.
            sealed = self._options.execute and not self._store.in_progress(case.name)
            if case.live or (sealed and case.name in self._rerecord_log.pending):
                if old and not case.recording and _was_judged_alike(old, entry):
                    entry = replace(entry, judges=tuple(sorted({*old.judges, *entry.judges})))
                self._index.add(entry)
                if sealed:
                    self._rerecord_log.done(case.name)
            elif old and case.judges and set(case.judges) < set(old.judges):  # back to an earlier judge
                self._index.add(replace(old, ungraded=entry.ungraded))
            write_changed(inside(self.builder.run.reports, case.trial_file), measurement.trial_file)

    def end(self) -> None:
        with contextlib.suppress(OSError):  # closing only compacts logs that are already complete
            self.coordinator.spend_cap.spend_log.close()
            self._index.close()
            if self.coordinator.spend_cap.has_refused and self._uses_run:
                for board in self.manifest.boards:
                    races.note_look(self.manifest, board, self._index, partial=True)
                self.builder.run.write_manifest(self.manifest)
            if self._options.execute and self._uses_run:
                self._close_rerecord_log()

    def what_fits(self) -> str:
        """Return advice on how to stay under the cap, as the end of a sentence."""
        expected = {forecast.case: forecast.expected_usd for forecast in self.plan.forecasts}
        costs: dict[str, dict[tuple[str, int], float]] = defaultdict(lambda: defaultdict(float))
        for case in self._spec.cases:  # --sample counts recorded and deselected questions too
            costs[case.dataset][case.question, case.stands_for] += expected.get(case.name, 0.0)
        by_dataset = ([usd for (_, n), usd in each.items() for _ in range(n)] for each in costs.values())
        by_position = map(sum, itertools.zip_longest(*by_dataset, fillvalue=0.0))
        checks = sum(expected.get(case.name, 0.0) for case in self._spec.checks)
        left = self._options.cap - self.spend_log.spent - checks
        fitting = [total for total in itertools.accumulate(by_position) if total <= left]
        if not any(fitting):
            return "select fewer rows" if left > 0 else ""
        rows = {row.key for row in self._rows_to_run if row.kind in ("search", "answer")}
        race = (
            "" if self.races or len(rows) < 2 else "add --race to stop paying for rows that fall behind, or "
        )
        return f"{race}run what fits with --sample {len(fitting)}"

    @property
    def _uses_run(self) -> bool:
        return not self.builder.checks.live or any(case.scored for case in self.selected)

    @property
    def _rows_to_run(self) -> list[Row]:
        return [line.row for line in self.plan.rows.values() if line.to_run]

    @property
    def _runs_agent(self) -> bool:
        return any(case.recording and self._spec.uses_agent(case) for case in self.selected)

    def _close_rerecord_log(self) -> None:
        """A replacement is finished if a race needs none of the cases that are left.

        Their journals stay, so that a session which does need them replaces them then.
        """
        log, is_out = self._rerecord_log, races.out_of_race(self.manifest)
        if log.pending <= {case.name for case in self._spec.cases if is_out(case)}:
            log.pending.clear()
        log.close()

    def _restart(self, case: Case) -> bool:
        """Begin to replace the case's recordings, if that is asked for. Return whether it is now pending."""
        options, store, old = self._options, self._store, self._index.cases.get(case.name)
        judged = [case.judge_cassette(judge) for judge in case.judges] if case.judging else []
        if not case.scored:
            self.builder.checks.store.restart(case.name)
        elif options.rerecord and case.recording and case.name not in self.resumed:
            if old or store.has_cassette(case.name):
                for name in (case.name, *judged):
                    store.restart(name)
            return True
        elif options.retry_errors and old and case.name not in self._rerecord_log.pending:
            repairs = self.builder.repairs
            failed: dict[str, Sequence[str] | None] = dict.fromkeys(judged if old.ungraded else ())
            if case.recording and repairs.has_failed_calls(old):
                failed[case.name] = old.failed_calls
            for name, calls in failed.items():
                if not store.in_progress(name):
                    store.restart(name, repairs.reusable(name, calls))
            return bool(failed)
        return False

    def _needs_browser(self, case: Case) -> bool:
        if not (case.scored and case.live):
            return False
        row, mode = self._spec.row(case), self._spec.mode(case)
        if not self.builder.suite.catalog.searches_web(row):
            return False
        fetches = "fetch" in mode.tools and self._spec.manifest.agent.max_fetches > 0
        return (case.recording and fetches and not row.native_fetch) or (case.judging and mode.reads_pages)


def _was_judged_alike(old: IndexEntry, new: IndexEntry) -> bool:
    """Return whether the old entry's judges can still be replayed under the new one."""
    return (old.gold, old.page_rereads) == (new.gold, new.page_rereads) and old.has_rubrics(new.rubrics)


async def _try_browser() -> None:
    fetcher = Fetcher()
    try:
        await fetcher.start_browser()
    finally:
        await fetcher.aclose()
