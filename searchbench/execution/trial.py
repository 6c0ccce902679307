"""One case while it runs: the `trial` fixture."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from searchbench import protocol
from searchbench.agent.loop import Agent
from searchbench.agent.outside.command import CommandAgent
from searchbench.agent.outside.gateway import Gateway
from searchbench.agent.outside.listener import Listener
from searchbench.agent.outside.recording import RecordedAgent, Recorder
from searchbench.agent.settings import AgentSettings
from searchbench.agent.transcript import Scripted, Transcript
from searchbench.benchmarks.registry import built_in
from searchbench.benchmarks.score import Score
from searchbench.benchmarks.score_check import check_score, scale_problem
from searchbench.config import models
from searchbench.config.options import RunOptions
from searchbench.config.suite import LATER_BENCHMARKS, Suite
from searchbench.datasets.model import Question
from searchbench.errors import SearchbenchError
from searchbench.execution.finished import FinishedCase, recorded_at
from searchbench.execution.judges import CaseJudges
from searchbench.execution.measurement import Measurement, index_entry
from searchbench.execution.outside_models import OutsideModels
from searchbench.fetcher import Fetcher
from searchbench.judging.panel import Judges
from searchbench.models.model import Model
from searchbench.planning import contract
from searchbench.planning.case import Case
from searchbench.planning.repairs import severity
from searchbench.planning.spec import SessionSpec
from searchbench.search.adapter import Adapter
from searchbench.search.filters import Filters
from searchbench.search.pages import PageReader
from searchbench.search.provider import Connection, Provider
from searchbench.search.row import Row
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.mcp.servers import Servers
from searchbench.transport.network_guard import closed_network
from searchbench.transport.recording import RecordingTransport
from searchbench.transport.redaction import redact


@dataclass(frozen=True)
class WorkerContext:
    """What all the cases of one process share."""

    suite: Suite
    options: RunOptions
    spec: SessionSpec
    coordinator: Coordinator
    fetcher: Fetcher
    listener: Listener = field(default_factory=Listener)

    @cached_property
    def mcp_servers(self) -> Servers:
        return Servers(self.suite.root)

    @property
    def may_race(self) -> bool:
        return self.options.execute and (self.options.race or any(b.race for b in self.spec.manifest.boards))


class Trial:
    def __init__(self, case: Case, context: WorkerContext) -> None:
        self._case = case
        self._context = context
        self._manifest = context.spec.manifest
        self._environment = context.suite.environment
        self._adapters: list[Adapter] = []
        self._result: tuple[Transcript[Any], Score] | None = None
        self._measurement: Measurement | None = None
        self._cassette = (
            self._open_cassette(case.name, recording=case.recording)
            if case.scored
            else contract.cassette(case, context.suite, context.coordinator)
        )
        self._transport = RecordingTransport(
            context.coordinator,
            self._cassette,
            case=case.name,
            row=case.row,
            secrets=self._environment.secrets,
            invocation=context.spec.invocation,
            outage_wait=context.options.outage_wait,
        )
        self._outside_models = OutsideModels(
            context.suite, context.options, self._manifest, self._transport, context.spec.agent_has_answered
        )
        model_spec = self._manifest.models.get(self.settings.model)
        self._gateway = Gateway(
            context.listener,
            self._transport,
            self.settings,
            find_model=partial(self._outside_models.find, recording=case.recording),
            model=model_spec.model if model_spec else self.settings.model,
            secrets=self._environment.secrets,
        )
        self._recorder: Recorder | None = None
        self._judges = CaseJudges(
            case=case,
            coordinator=context.coordinator,
            transport=self._transport,
            open_cassette=partial(self._open_cassette, recording=case.judging),
            open_model=partial(self._open_model, live=case.judging),
            read_cited=lambda url, cassette: self._adapter()._read_cited(url, cassette),
        )

    @property
    def number(self) -> int:
        """The number of this trial of the question, starting at 1."""
        return self._case.trial

    @property
    def mode(self) -> str:
        return self._case.mode

    @property
    def question(self) -> Question:
        return self._context.spec.question(self._case)

    @cached_property
    def row(self) -> Row:
        row = self._context.spec.row(self._case)
        if self._case.recording and (row.endpoint or row.mcp):  # no manifest holds headers or a command
            own = self._context.suite.catalog.rows[row.key]
            return row.model_copy(update={"endpoint": own.endpoint, "mcp": own.mcp})
        return row

    @property
    def settings(self) -> AgentSettings:
        return self._manifest.agent

    @cached_property
    def model(self) -> Model:
        """The run's model, on this case's transport."""
        answered = self._context.spec.agent_has_answered
        return self._open_model(self.settings.model, live=self._case.recording, has_answered=answered)

    @property
    def env(self) -> dict[str, str]:
        """The variables that point an agent's own clients at this case's gateway. They hold no real key."""
        return self._gateway.environment()

    @cached_property
    def judges(self) -> Judges:
        manifest, calls = self._manifest, self._transport.calls
        are_tested = self.row.is_control and self._context.spec.mode(self._case).judges_controls
        began = manifest.created_at[:10]
        return self._judges.panel(lambda: recorded_at(calls, manifest)[:10], began, are_tested=are_tested)

    def connect(self, provider: type[Provider] | None = None) -> Adapter:
        """Return an adapter for this case's row, through the row's own provider or the one given."""
        self._adapters.append(self._adapter(provider))
        return self._adapters[-1]

    def record(self, transcript: Transcript[Any], score: Score) -> None:
        """Record the result of the case. Searches, time and cost are taken from the transport."""
        self._transport.check()
        if self._case.scored and not self._leaves_case_out(score):
            check_score(score, self._context.spec.mode(self._case))
        self._result = (transcript, score)

    def _leaves_case_out(self, score: object) -> bool:
        """Return whether a score is unknown, which a test of the first benchmarks may say in any way."""
        name = self._case.benchmark
        if not (isinstance(score, Score) and name in built_in() and name not in LATER_BENCHMARKS):
            return False
        mode = self._context.spec.mode(self._case).ranking(score.metrics)
        is_unknown = score.ungraded or not score.metrics or score.metrics.get(mode.primary.name, 0) is None
        return is_unknown and not scale_problem(score.metrics, mode)

    def __repr__(self) -> str:
        return f"<Trial {self._case.id}>"

    def _agent_for(self, fixture: Any) -> Any:
        """For the plugin: return the agent that the test gets in place of the fixture's."""
        options, manifest, secrets = self._context.options, self._manifest, self._environment.secrets
        if self.row.is_control:
            return Scripted()
        name, is_fixed = self.settings.command, type(fixture) is Agent
        may_be_stored = name or manifest.agent_fixtures or (hasattr(fixture, "run") and not is_fixed)
        if not (self._case.scored and may_be_stored):
            return fixture
        self._recorder = Recorder(
            cassette=self._cassette,
            transport=self._transport,
            gateway=self._gateway,
            inputs=manifest.inputs(manifest.mode(*self._case.board), self.row),
            price_of=self._outside_models.price,
            secrets=secrets,
            name=name or (None if is_fixed else type(fixture).__qualname__),
        )
        if name is None:
            return RecordedAgent(fixture, self._recorder)
        if not (self._case.recording and options.agent_command):
            return RecordedAgent(None, self._recorder)
        agent = CommandAgent(
            command=options.agent_command,
            timeout=options.agent_timeout,
            admit=partial(self._context.coordinator.admit_agent, self._case.row),
            gateway=self._gateway,
            transport=self._transport,
            secrets=secrets,
        )
        return RecordedAgent(agent, self._recorder)

    async def _run_test(self, body: Callable[[], Awaitable[object]]) -> None:
        """For the plugin: run the test's body, and keep what it measured even if it then fails."""
        __tracebackhide__ = True
        version = self._manifest.protocol if self._case.scored else protocol.LATEST
        guard = nullcontext() if self._context.options.execute else closed_network(self._transport.end)
        try:
            if self._context.may_race:
                await self._context.coordinator.await_turn(self._case.name)
            with protocol.using(version), guard:
                self._gateway.start(self.connect)
                await body()
            await self._gateway.close()
        except Exception:
            await self._gateway.close()
            self._transport.check()
            if self._result:
                await self._finish()
            raise
        else:
            self._transport.check()
            if self._case.scored and not self._result:
                raise SearchbenchError("The test measured nothing; call trial.record(transcript, score).")
            await self._finish()
        finally:
            self._gateway.cancel()
            await self._gateway.close()
            await self._transport.aclose()
            for name in ("_judges", "judges"):  # they refer back to this trial, and so would keep its replies
                vars(self).pop(name, None)

    async def _finish(self) -> None:
        """Seal the cassettes and measure the case. A replacement worse than the original is dropped."""
        cassettes = [self._cassette, *self._judges.cassettes]
        if self._case.recording:  # a case without a journal counts as finished, so seal its own last
            cassettes.reverse()
        if self._result is None:
            for cassette in cassettes:
                await cassette.finish()
            return
        finished = self._finished_case(*self._result)
        entry, trial_file = index_entry(finished, self._judges), None
        is_worse = self._case.old_severity is not None and severity(entry) > self._case.old_severity
        if is_worse and any(cassette.replacing for cassette in cassettes):
            for cassette in cassettes:
                await cassette.abandon()
        else:
            for cassette in cassettes:
                await cassette.finish()
            finished.record.cassettes = dict(sorted((each.name, each.digest) for each in cassettes))
            trial_file = redact(finished.record.to_json(), self._environment.secrets)
        self._measurement = Measurement.of(finished, entry, trial_file, judged=self._judges.were_called)

    def _finished_case(self, transcript: Transcript[Any], score: Score) -> FinishedCase:
        shared = set(map(id, self._judges.shared_calls))
        return FinishedCase(
            manifest=self._manifest,
            case=self._case,
            question=self.question,
            transcript=transcript,
            score=score,
            searches=[search for adapter in self._adapters for search in adapter.searches],
            fetches=[fetch for adapter in self._adapters for fetch in adapter.fetches],
            calls=[call for call in self._transport.calls if id(call) not in shared],
            shared_verdicts=dict(sorted(self._judges.shared_verdicts.items())),
            judged=self._judges.items_of(score.verdicts),
            latency_ms=self._transport.elapsed_ms,
            agent=self._recorder.name if self._recorder else None,
            fresh=self._cassette.grew,
        )

    def _adapter(self, provider: type[Provider] | None = None) -> Adapter:
        case, row = self._case, self.row
        mode = self._manifest.mode(*case.board) if case.scored else None
        connection = Connection(
            transport=self._transport,
            mcp_servers=self._context.mcp_servers,
            row=row,
            mode=case.mode,
            can_fetch=mode is None or "fetch" in mode.tools,
            environment=self._environment if case.recording else None,
            model_price=self._manifest.prices.get(row.model or ""),
            script=mode.script(self.question, row.kind) if mode else None,
            filters=self._manifest.filters_of(row) if case.scored else Filters(),
            run_date=self._manifest.began,
        )
        if provider is None or row.is_control:
            provider = self._context.suite.catalog.provider(row)
        return Adapter(provider(connection), PageReader(self._transport, self._context.fetcher))

    def _open_model(
        self, name: str, cassette: CassettePlayer | None = None, *, live: bool, has_answered: bool = False
    ) -> Model:
        """Return a judge that records on `cassette`, or the agent's model if no cassette is given."""
        spec, is_judge = self._manifest.models.get(name), cassette is not None
        return Model(
            self._transport,
            models.route(name, spec, self._context.suite.settings, for_agent=not is_judge),
            price=self._manifest.prices.get(name),
            environment=self._environment if live else None,
            role="judge" if is_judge else "model",
            cassette=cassette,
            has_answered=has_answered,
        )

    def _open_cassette(self, name: str, *, recording: bool) -> CassettePlayer:
        run, consent = self._context.spec.run, " --confirm-paid" if self._case.paid else ""
        command = f"pytest --run {run} -k {self._case.id} --execute --rerecord{consent}"
        fix = f"undo the change or restore the file, or record it again with `{command}`"
        label = f"cassettes/{run}/{name}"
        return CassettePlayer(self._context.coordinator, name, recording=recording, label=label, fix=fix)
