"""Store an outside agent's answer beside its calls, so that replay does not run the agent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, Protocol

import httpx
from pydantic import BaseModel

from searchbench.agent.outside.gateway import Gateway
from searchbench.agent.transcript import Form, Transcript
from searchbench.files import dumps
from searchbench.models import usage
from searchbench.models.faults import model_fault
from searchbench.search.adapter import Adapter
from searchbench.transport.budget.prices import ModelPrice
from searchbench.transport.calls import Attempt, Exchange, Reply, Request
from searchbench.transport.cassettes.file_format import AGENT_URL
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.recording import RecordingTransport
from searchbench.transport.redaction import redact


class AnyAgent(Protocol):
    async def run(self, question: str, adapter: Adapter, *, answer: type[Form]) -> Transcript[Form]: ...


class _Step(BaseModel):
    tool: Literal["search", "fetch"]
    argument: str
    turn: int
    limit: int = 10


class _ModelCall(BaseModel):
    reply: str
    """A digest that finds the call in the cassette."""
    model: str | None
    price: ModelPrice | None


class _Stored(BaseModel):
    """The body of the cassette's entry for an answer."""

    agent: str
    answer: dict[str, Any] | None
    text: str
    error: str | None
    cause: str | None
    steps: list[_Step]
    model_calls: list[_ModelCall]


@dataclass(kw_only=True)
class Recorder:
    """Runs one case's agent, or restores what it did."""

    cassette: CassettePlayer
    transport: RecordingTransport
    gateway: Gateway
    inputs: str
    """A digest of the settings. An answer that was given under others is not reused."""
    price_of: Callable[[str | None, ModelPrice | None], ModelPrice | None]
    """Returns a model's current price, given its name and the price that was stored with its call."""
    secrets: set[str]
    name: str | None = None
    """Which agent answered, if it is not the fixed one."""

    async def run(
        self, agent: AnyAgent | None, question: str, adapter: Adapter, form: type[Form], **options: Any
    ) -> Transcript[Form]:
        """Restore the stored answer if there is one, or else run the agent and store its answer."""
        asked = {"question": question, "form": form.__name__, "inputs": self.inputs}
        request = Request("POST", AGENT_URL, self._dump(asked))
        is_stored = any(old.url == AGENT_URL for old in await self.cassette.unplayed())
        if (is_stored or agent is None) and (entry := await self.cassette.play(request)):
            return await self._restore(entry, adapter, form)
        assert agent is not None, "a live session refuses a run whose command it is not given"
        self.gateway.serve(adapter, form)
        transcript = await agent.run(question, adapter, answer=form, **options)
        # An agent that never asked for the gateway runs again in replay, against its recorded calls.
        if self.gateway.used and self.cassette.recording:
            await self.gateway.close()
            self.transport.check()
            last = next((call for call in reversed(self.transport.calls) if call.role == "model"), None)
            if last and last.fault and not transcript.error:  # the agent ignored its model's failure
                error = f"the model {last.model or 'of the run'} failed: {last.problem}"
                transcript = Transcript.failed("model_failed", error, transcript.text)
            await self._store(request, transcript, adapter)
        return transcript

    async def _store(self, request: Request, transcript: Transcript[Form], adapter: Adapter) -> None:
        steps = [_Step(tool="search", argument=s.query, turn=s.turn, limit=s.limit) for s in adapter.searches]
        steps += [_Step(tool="fetch", argument=f.url, turn=f.turn) for f in adapter.fetches]
        stored = _Stored(
            agent=self.name or "",
            answer=transcript.answer.model_dump(mode="json") if transcript.answer else None,
            text=transcript.text,
            error=transcript.error,
            cause=transcript.cause,
            steps=steps,
            model_calls=[
                _ModelCall(reply=c.exchange.key, model=c.model, price=self.price_of(c.model, None))
                for c in self.transport.calls
                if c.role == "model"
            ],
        )
        body = self._dump(stored.model_dump(mode="json"))
        entry = Exchange(
            **vars(request),
            reply=Reply(200, {"content-type": "application/json"}, body),
            attempts=[Attempt(status=200, latency_ms=0)],
            ended_at=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        await self.cassette.append(entry)

    async def _restore(self, entry: Exchange, adapter: Adapter, form: type[Form]) -> Transcript[Form]:
        """Play the agent's calls again, so that hits, time and cost are read as for any other case."""
        try:
            stored = _Stored.model_validate_json(entry.reply.body if entry.reply else b"")
            answer = None if stored.answer is None else form.model_validate(stored.answer)
        except ValueError:
            raise self.cassette.error("is damaged: the agent's answer cannot be read") from None
        self.name = stored.agent
        for step in stored.steps:
            if step.tool == "search":
                await adapter.search(step.argument, step.limit, turn=step.turn)
            else:
                await adapter.fetch(step.argument, turn=step.turn)
        recorded = {exchange.key: exchange for exchange in await self.cassette.unplayed()}
        for call in stored.model_calls:
            await self._play(call, recorded.get(call.reply))
        return Transcript(answer=answer, text=stored.text, error=stored.error, cause=stored.cause)

    async def _play(self, call: _ModelCall, old: Exchange | None) -> None:
        if old is None:
            raise self.cassette.error("lacks one of the agent's model calls")
        price = partial(usage.cost, self.price_of(call.model, call.price))
        policy = RequestPolicy(role="model", account="", model=call.model, fault=model_fault, price=price)
        await self.transport.send(httpx.Request(old.method, old.url, content=old.body), policy)

    def _dump(self, value: Mapping[str, Any]) -> bytes:
        return redact(dumps(value), self.secrets)


class RecordedAgent:
    """Wraps a user's agent in a test: records `run`, and delegates all other attributes."""

    def __init__(self, agent: AnyAgent | None, recorder: Recorder) -> None:
        vars(self).update(_agent=agent, _recorder=recorder)

    def run(self, *arguments: Any, **options: Any) -> Any:
        if len(arguments) == 2 and "answer" in options:
            question, adapter = arguments
            return self._recorder.run(self._agent, question, adapter, options.pop("answer"), **options)
        # A test of the user's own may call it in another way.
        return self.__getattr__("run")(*arguments, **options)

    # Python looks these up on the class, so `__getattr__` does not see them.
    @property  # type: ignore[misc]
    def __class__(self) -> type[Any]:
        return type(self._agent)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.__getattr__("__call__")(*arguments, **options)

    async def __aenter__(self) -> Any:
        entered = await self.__getattr__("__aenter__")()
        return self if entered is self._agent else entered

    async def __aexit__(self, *raised: object) -> Any:
        return await self.__getattr__("__aexit__")(*raised)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if self._agent is not None:  # a command's answer is replayed without one
            setattr(self._agent, name, value)
