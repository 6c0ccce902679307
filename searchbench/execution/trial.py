"""One case while it runs: the `trial` fixture."""

import contextlib
from collections.abc import Awaitable, Callable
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
from searchbench.benchmarks.score import Score
from searchbench.benchmarks.score_check import check_score
from searchbench.config import models
from searchbench.config.suite import Suite
from searchbench.datasets.model import Question
from searchbench.errors import SearchbenchError
from searchbench.execution import trial_file
from searchbench.execution.measurement import Measurement, Outcome
from searchbench.execution.outside_models import OutsideModels
from searchbench.fetcher import Fetcher
from searchbench.judging.panel import Judges
from searchbench.models.model import Model
from searchbench.models.routes import Route
from searchbench.planning import contract
from searchbench.planning.case import Case
from searchbench.planning.spec import Job
from searchbench.search.adapter import Adapter
from searchbench.search.pages import PageReader, cassette_name
from searchbench.search.provider import Connection, Provider
from searchbench.search.row import Row
from searchbench.search.steps import Fetch
from searchbench.transport.cassettes.player import Tape
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.network_guard import closed_network
from searchbench.transport.recording import Wire


@dataclass(frozen=True)
class Bench:
    """What all the cases of one process share."""

    suite: Suite
    job: Job
    coordinator: Coordinator
    fetcher: Fetcher
    listener: Listener = field(default_factory=Listener)


class Trial:
    def __init__(self, case: Case, bench: Bench) -> None:
        self._case = case
        self._bench = bench
        self._manifest = bench.job.manifest
        self._environment = bench.suite.environment
        self._adapters: list[Adapter] = []
        self._pages: list[tuple[bool, int]] = []
        self._result: tuple[Transcript[Any], Score] | None = None
        self._measurement: Measurement | None = None
        self._tapes = [self._own_tape()]
        self._wire = Wire(
            bench.coordinator,
            self._tapes[0],
            case=case.name,
            row=case.row,
            secrets=self._environment.secrets,
            invocation=bench.job.invocation,
            outage_wait=bench.job.outage_wait,
        )
        self._outside_models = OutsideModels(bench.suite, bench.job, self._wire, case.recording)
        spec = self._manifest.models.get(self.settings.model)
        self._gateway = Gateway(
            bench.listener,
            self._wire,
            self.settings,
            find_model=self._outside_models.find,
            model=spec.model if spec else self.settings.model,
            secrets=self._environment.secrets,
        )
        self._recorder: Recorder | None = None

    @property
    def number(self) -> int:
        """From 1."""
        return self._case.trial

    @property
    def mode(self) -> str:
        return self._case.mode

    @property
    def question(self) -> Question:
        return self._bench.job.question(self._case)

    @cached_property
    def row(self) -> Row:
        row = self._bench.job.row(self._case)
        if self._case.recording and row.endpoint:  # no manifest holds an endpoint's headers
            return row.model_copy(update={"endpoint": self._bench.suite.catalog.rows[row.key].endpoint})
        return row

    @property
    def settings(self) -> AgentSettings:
        return self._manifest.agent

    @cached_property
    def model(self) -> Model:
        """The run's model, on this case's transport."""
        name = self.settings.model
        environment = self._environment if self._case.recording else None
        price = self._manifest.prices.get(name)
        return Model(
            self._wire,
            self._route(name, for_agent=True),
            price=price,
            environment=environment,
            has_answered=self._bench.job.agent_has_answered,
        )

    @property
    def env(self) -> dict[str, str]:
        """The variables that lead an agent with its own clients to this case's gateway. They hold no key."""
        return self._gateway.environment()

    @cached_property
    def judges(self) -> Judges:
        return Judges(
            models=[self._judge(name) for name in self._case.judges],
            date=lambda: trial_file.recorded_at(self._wire.calls, self._manifest)[:10],
            read_page=self._read_page,
        )

    def connect(self, provider: type[Provider] | None = None) -> Adapter:
        """An adapter for this case's row, through the row's own provider or the one given."""
        self._adapters.append(self._adapter(provider))
        return self._adapters[-1]

    def record(self, transcript: Transcript[Any], score: Score) -> None:
        """Put the case on its board. Searches, time and cost are taken from the transport."""
        self._wire.check()
        if self._case.scored:
            check_score(score, self._manifest.mode(self._case.dataset, self._case.mode))
        self._result = (transcript, score)

    def __repr__(self) -> str:
        return f"<Trial {self._case.id}>"

    def _agent_for(self, fixture: Any) -> Any:
        """For the plugin: the agent that the test gets in place of the fixture's."""
        job, manifest, secrets = self._bench.job, self._manifest, self._environment.secrets
        if self.row.is_control:
            return Scripted()
        name, is_fixed = self.settings.command, type(fixture) is Agent
        may_be_stored = name or manifest.agent_fixtures or (hasattr(fixture, "run") and not is_fixed)
        if not (self._case.scored and may_be_stored):
            return fixture
        self._recorder = Recorder(
            tape=self._tapes[0],
            wire=self._wire,
            gateway=self._gateway,
            inputs=manifest.inputs(manifest.mode(self._case.dataset, self._case.mode), self.row),
            price_of=self._outside_models.price,
            secrets=secrets,
            name=name or (None if is_fixed else type(fixture).__qualname__),
        )
        if name is None:
            return RecordedAgent(fixture, self._recorder)
        if not (self._case.recording and job.agent_command):
            return RecordedAgent(None, self._recorder)
        agent = CommandAgent(
            command=job.agent_command,
            timeout=job.agent_timeout,
            admit=partial(self._bench.coordinator.admit_agent, self._case.row),
            gateway=self._gateway,
            wire=self._wire,
            secrets=secrets,
        )
        return RecordedAgent(agent, self._recorder)

    async def _conduct(self, body: Callable[[], Awaitable[object]]) -> None:
        """For the plugin: run the test's body, and keep what it measured even if it then fails."""
        __tracebackhide__ = True
        try:
            with (
                protocol.using(self._manifest.protocol if self._case.scored else protocol.LATEST),
                contextlib.nullcontext() if self._bench.job.live else closed_network(self._wire.end),
            ):
                self._gateway.start(self.connect)
                await body()
            await self._gateway.close()
        except Exception:
            await self._gateway.close()
            self._wire.check()
            if self._result:
                await self._finish()
            raise
        else:
            self._wire.check()
            if self._case.scored and not self._result:
                raise SearchbenchError(
                    "The test measured nothing; call trial.record(transcript, score) in it."
                )
            await self._finish()
        finally:
            self._gateway.cancel()
            await self._gateway.close()
            await self._wire.aclose()

    async def _finish(self) -> None:
        if self._result is None:
            await self._seal()
            return
        outcome = Outcome(
            manifest=self._manifest,
            case=self._case,
            question=self.question,
            transcript=self._result[0],
            score=self._result[1],
            searches=[search for adapter in self._adapters for search in adapter.searches],
            fetches=[fetch for adapter in self._adapters for fetch in adapter.fetches],
            calls=self._wire.calls,
            latency_ms=self._wire.elapsed_ms,
            agent=self._recorder.name if self._recorder else None,
            pages=self._pages,
            fresh=self._tapes[0].grew,
            judged=any(tape.grew for tape in self._tapes[1:]),
        )
        if any(tape.replacing for tape in self._tapes) and outcome.is_worse_than_before:
            for tape in self._tapes:
                await tape.abandon()
            self._measurement = outcome.measure(None, self._environment.secrets)
        else:
            await self._seal()
            cassettes = {tape.name: tape.digest for tape in self._tapes}
            self._measurement = outcome.measure(cassettes, self._environment.secrets)

    async def _seal(self) -> None:
        # A case with no journal of its own counts as whole, so that one is sealed last.
        for tape in reversed(self._tapes) if self._case.recording else self._tapes:
            await tape.finish()

    def _adapter(self, provider: type[Provider] | None = None) -> Adapter:
        case, row = self._case, self.row
        mode = self._manifest.mode(case.dataset, case.mode) if row.is_control else None
        connection = Connection(
            wire=self._wire,
            row=row,
            mode=case.mode,
            environment=self._environment if case.recording else None,
            model_price=self._manifest.prices.get(row.model or ""),
            script=mode.script(self.question, row.kind) if mode and row.kind else None,
        )
        if provider is None or row.is_control:
            provider = self._bench.suite.catalog.provider(row)
        return Adapter(provider(connection), PageReader(self._wire, self._bench.fetcher))

    def _judge(self, name: str) -> Model:
        self._tapes.append(self._tape(self._case.judge_cassette(name), recording=self._case.judging))
        return Model(
            self._wire,
            self._route(name, for_agent=False),
            price=self._manifest.prices.get(name),
            environment=self._environment if self._case.judging else None,
            role="judge",
            tape=self._tapes[-1],
        )

    def _route(self, name: str, *, for_agent: bool) -> Route:
        spec = self._manifest.models.get(name)
        return models.route(name, spec, self._bench.suite.settings, for_agent=for_agent)

    async def _read_page(self, url: str) -> Fetch:
        for reread in range(self._case.page_rereads + 1):
            fetch = await self._read_shared(url, cassette_name(url, reread))
            if fetch.ok:
                break
        self._pages.append((fetch.ok, reread))
        return fetch

    async def _read_shared(self, url: str, name: str) -> Fetch:
        coordinator = self._bench.coordinator
        await coordinator.claim(self._case.name, name)
        try:
            tape = self._tape(name, recording=self._case.judging)
            fetch = await self._adapter()._read_cited(url, tape)
            await tape.finish()
        finally:
            await coordinator.release(name)
        return fetch

    def _own_tape(self) -> Tape:
        case, bench = self._case, self._bench
        if case.scored:
            return self._tape(case.name, recording=case.recording)
        return contract.tape(case, bench.suite, bench.coordinator)

    def _tape(self, name: str, *, recording: bool) -> Tape:
        run = self._bench.job.run
        command = (
            f"pytest --run {run} -k {self._case.id} --execute --rerecord"
            + " --confirm-paid" * self._case.paid
        )
        fix = f"undo the change or restore the file, or record it again with `{command}`"
        return Tape(
            self._bench.coordinator, name, recording=recording, label=f"cassettes/{run}/{name}", fix=fix
        )
