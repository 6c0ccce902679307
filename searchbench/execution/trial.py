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
from searchbench.execution.measurement import FinishedCase, Measurement
from searchbench.execution.outside_models import OutsideModels
from searchbench.fetcher import Fetcher
from searchbench.judging.panel import Judges
from searchbench.models.model import Model
from searchbench.models.routes import Route
from searchbench.planning import contract
from searchbench.planning.case import Case
from searchbench.planning.spec import SessionSpec
from searchbench.search.adapter import Adapter
from searchbench.search.pages import PageReader, cassette_name
from searchbench.search.provider import Connection, Provider
from searchbench.search.row import Row
from searchbench.search.steps import Fetch
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.network_guard import closed_network
from searchbench.transport.recording import RecordingTransport


@dataclass(frozen=True)
class WorkerContext:
    """What all the cases of one process share."""

    suite: Suite
    spec: SessionSpec
    coordinator: Coordinator
    fetcher: Fetcher
    listener: Listener = field(default_factory=Listener)


class Trial:
    def __init__(self, case: Case, context: WorkerContext) -> None:
        self._case = case
        self._context = context
        self._manifest = context.spec.manifest
        self._environment = context.suite.environment
        self._adapters: list[Adapter] = []
        self._pages: list[tuple[bool, int]] = []
        self._result: tuple[Transcript[Any], Score] | None = None
        self._measurement: Measurement | None = None
        self._cassettes = [self._own_cassette()]
        self._transport = RecordingTransport(
            context.coordinator,
            self._cassettes[0],
            case=case.name,
            row=case.row,
            secrets=self._environment.secrets,
            invocation=context.spec.invocation,
            outage_wait=context.spec.outage_wait,
        )
        self._outside_models = OutsideModels(context.suite, context.spec, self._transport, case.recording)
        model_spec = self._manifest.models.get(self.settings.model)
        self._gateway = Gateway(
            context.listener,
            self._transport,
            self.settings,
            find_model=self._outside_models.find,
            model=model_spec.model if model_spec else self.settings.model,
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
        return self._context.spec.question(self._case)

    @cached_property
    def row(self) -> Row:
        row = self._context.spec.row(self._case)
        if self._case.recording and row.endpoint:  # no manifest holds an endpoint's headers
            return row.model_copy(update={"endpoint": self._context.suite.catalog.rows[row.key].endpoint})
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
            self._transport,
            self._route(name, for_agent=True),
            price=price,
            environment=environment,
            has_answered=self._context.spec.agent_has_answered,
        )

    @property
    def env(self) -> dict[str, str]:
        """The variables that lead an agent with its own clients to this case's gateway. They hold no key."""
        return self._gateway.environment()

    @cached_property
    def judges(self) -> Judges:
        return Judges(
            models=[self._judge(name) for name in self._case.judges],
            date=lambda: trial_file.recorded_at(self._transport.calls, self._manifest)[:10],
            read_page=self._read_page,
        )

    def connect(self, provider: type[Provider] | None = None) -> Adapter:
        """An adapter for this case's row, through the row's own provider or the one given."""
        self._adapters.append(self._adapter(provider))
        return self._adapters[-1]

    def record(self, transcript: Transcript[Any], score: Score) -> None:
        """Put the case on its board. Searches, time and cost are taken from the transport."""
        self._transport.check()
        if self._case.scored:
            check_score(score, self._manifest.mode(self._case.dataset, self._case.mode))
        self._result = (transcript, score)

    def __repr__(self) -> str:
        return f"<Trial {self._case.id}>"

    def _agent_for(self, fixture: Any) -> Any:
        """For the plugin: the agent that the test gets in place of the fixture's."""
        spec, manifest, secrets = self._context.spec, self._manifest, self._environment.secrets
        if self.row.is_control:
            return Scripted()
        name, is_fixed = self.settings.command, type(fixture) is Agent
        may_be_stored = name or manifest.agent_fixtures or (hasattr(fixture, "run") and not is_fixed)
        if not (self._case.scored and may_be_stored):
            return fixture
        self._recorder = Recorder(
            cassette=self._cassettes[0],
            transport=self._transport,
            gateway=self._gateway,
            inputs=manifest.inputs(manifest.mode(self._case.dataset, self._case.mode), self.row),
            price_of=self._outside_models.price,
            secrets=secrets,
            name=name or (None if is_fixed else type(fixture).__qualname__),
        )
        if name is None:
            return RecordedAgent(fixture, self._recorder)
        if not (self._case.recording and spec.agent_command):
            return RecordedAgent(None, self._recorder)
        agent = CommandAgent(
            command=spec.agent_command,
            timeout=spec.agent_timeout,
            admit=partial(self._context.coordinator.admit_agent, self._case.row),
            gateway=self._gateway,
            transport=self._transport,
            secrets=secrets,
        )
        return RecordedAgent(agent, self._recorder)

    async def _run_test(self, body: Callable[[], Awaitable[object]]) -> None:
        """For the plugin: run the test's body, and keep what it measured even if it then fails."""
        __tracebackhide__ = True
        try:
            with (
                protocol.using(self._manifest.protocol if self._case.scored else protocol.LATEST),
                contextlib.nullcontext() if self._context.spec.live else closed_network(self._transport.end),
            ):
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
                raise SearchbenchError(
                    "The test measured nothing; call trial.record(transcript, score) in it."
                )
            await self._finish()
        finally:
            self._gateway.cancel()
            await self._gateway.close()
            await self._transport.aclose()

    async def _finish(self) -> None:
        if self._result is None:
            await self._seal()
            return
        finished = FinishedCase(
            manifest=self._manifest,
            case=self._case,
            question=self.question,
            transcript=self._result[0],
            score=self._result[1],
            searches=[search for adapter in self._adapters for search in adapter.searches],
            fetches=[fetch for adapter in self._adapters for fetch in adapter.fetches],
            calls=self._transport.calls,
            latency_ms=self._transport.elapsed_ms,
            agent=self._recorder.name if self._recorder else None,
            pages=self._pages,
            fresh=self._cassettes[0].grew,
            judged=any(cassette.grew for cassette in self._cassettes[1:]),
        )
        if any(cassette.replacing for cassette in self._cassettes) and finished.is_worse_than_before:
            for cassette in self._cassettes:
                await cassette.abandon()
            self._measurement = finished.measure(None, self._environment.secrets)
        else:
            await self._seal()
            digests = {cassette.name: cassette.digest for cassette in self._cassettes}
            self._measurement = finished.measure(digests, self._environment.secrets)

    async def _seal(self) -> None:
        # A case with no journal of its own counts as whole, so that one is sealed last.
        for cassette in reversed(self._cassettes) if self._case.recording else self._cassettes:
            await cassette.finish()

    def _adapter(self, provider: type[Provider] | None = None) -> Adapter:
        case, row = self._case, self.row
        mode = self._manifest.mode(case.dataset, case.mode) if row.is_control else None
        connection = Connection(
            transport=self._transport,
            row=row,
            mode=case.mode,
            environment=self._environment if case.recording else None,
            model_price=self._manifest.prices.get(row.model or ""),
            script=mode.script(self.question, row.kind) if mode and row.kind else None,
        )
        if provider is None or row.is_control:
            provider = self._context.suite.catalog.provider(row)
        return Adapter(provider(connection), PageReader(self._transport, self._context.fetcher))

    def _judge(self, name: str) -> Model:
        self._cassettes.append(self._cassette(self._case.judge_cassette(name), recording=self._case.judging))
        return Model(
            self._transport,
            self._route(name, for_agent=False),
            price=self._manifest.prices.get(name),
            environment=self._environment if self._case.judging else None,
            role="judge",
            cassette=self._cassettes[-1],
        )

    def _route(self, name: str, *, for_agent: bool) -> Route:
        model_spec = self._manifest.models.get(name)
        return models.route(name, model_spec, self._context.suite.settings, for_agent=for_agent)

    async def _read_page(self, url: str) -> Fetch:
        for reread in range(self._case.page_rereads + 1):
            fetch = await self._read_shared(url, cassette_name(url, reread))
            if fetch.ok:
                break
        self._pages.append((fetch.ok, reread))
        return fetch

    async def _read_shared(self, url: str, name: str) -> Fetch:
        coordinator = self._context.coordinator
        await coordinator.claim(self._case.name, name)
        try:
            cassette = self._cassette(name, recording=self._case.judging)
            fetch = await self._adapter()._read_cited(url, cassette)
            await cassette.finish()
        finally:
            await coordinator.release(name)
        return fetch

    def _own_cassette(self) -> CassettePlayer:
        case, context = self._case, self._context
        if case.scored:
            return self._cassette(case.name, recording=case.recording)
        return contract.cassette(case, context.suite, context.coordinator)

    def _cassette(self, name: str, *, recording: bool) -> CassettePlayer:
        run = self._context.spec.run
        command = (
            f"pytest --run {run} -k {self._case.id} --execute --rerecord"
            + " --confirm-paid" * self._case.paid
        )
        fix = f"undo the change or restore the file, or record it again with `{command}`"
        return CassettePlayer(
            self._context.coordinator, name, recording=recording, label=f"cassettes/{run}/{name}", fix=fix
        )
