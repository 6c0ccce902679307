"""The transport of one case. All that the case sends, to anyone, passes through here."""

import asyncio
import contextlib
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property, partial

import httpx

from searchbench.errors import Halt
from searchbench.transport import rate_limits
from searchbench.transport.calls import Call, Exchange, Fault, Request
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.idle import wait_until_idle
from searchbench.transport.network.sender import Network
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.redaction import redact_request
from searchbench.transport.retries import LiveCall

_policy: ContextVar[RequestPolicy | None] = ContextVar("policy", default=None)
_lists: ContextVar[tuple[list[Call], ...]] = ContextVar("lists", default=())


class RecordingTransport(httpx.AsyncBaseTransport):
    """Plays a call from the cassette if it is there; otherwise pays for, paces, makes and records it."""

    def __init__(
        self,
        coordinator: Coordinator,
        cassette: CassettePlayer,
        *,
        case: str,
        row: str,
        secrets: Collection[str],
        invocation: str = "",
        outage_wait: float | None = None,
    ) -> None:
        """`invocation` identifies the command: all its cases share it, and no other command does."""
        self.calls: list[Call] = []
        self.routes: dict[str, RequestPolicy] = {}
        """Policies by host, for requests from the client of a user's own agent."""
        self._halt: Halt | None = None
        self._cassette = cassette
        self._secrets = secrets
        self._network = Network(secrets)
        self._clock_ms = 0.0
        wait = rate_limits.OUTAGE_WAIT if outage_wait is None else outage_wait
        self._live_call = partial(LiveCall, self._network, coordinator, case, row, invocation, wait)

    @cached_property
    def client(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(transport=self, trust_env=False, timeout=None)
        client.headers["user-agent"], client.event_hooks = "searchbench", {"response": [_unbind]}
        return client

    @property
    def elapsed_ms(self) -> float:
        """The case's time: its longest chain of calls, without judges or any wait of our own."""
        return round(self._clock_ms, 3)

    @contextlib.contextmanager
    def calling(self, policy: RequestPolicy) -> Iterator[list[Call]]:
        """Apply the policy to this task's requests through `client`, and collect their calls."""
        token = _policy.set(policy)
        try:
            with self.listing() as calls:
                yield calls
        finally:
            _policy.reset(token)

    @contextlib.contextmanager
    def listing(self) -> Iterator[list[Call]]:
        """Collect the calls that this task makes inside the block."""
        calls: list[Call] = []
        token = _lists.set((*_lists.get(), calls))
        try:
            yield calls
        except Exception:
            self.check()  # libraries wrap what a transport raises
            raise
        finally:
            _lists.reset(token)

    def end(self, halt: Halt) -> None:
        """End the case, whatever the code between here and the test catches."""
        self._halt = self._halt or halt

    def check(self) -> None:
        if self._halt:
            raise self._halt from None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.host
        policy = _policy.get() or self.routes.get(host)
        call = await self.send(request, policy or RequestPolicy(role="model", account=host, rate_group=host))
        if call.exchange.reply is None:
            raise httpx.TransportError(call.problem, request=request)
        return call.exchange.reply.to_response()

    async def send(self, request: httpx.Request, policy: RequestPolicy) -> Call:
        """Play or make one call, and return it whether or not it got a reply."""
        self.check()
        await request.aread()
        try:
            exchange = await self._exchange(request, policy)
        except Halt as halt:
            self.end(halt)
            raise
        if policy.cassette is None:
            self._clock_ms = max(self._clock_ms, exchange.start_ms + exchange.latency_ms)
        if policy.role == "model":  # each request repeats the conversation, and only the cassette needs them
            exchange = replace(exchange, body=b"")
        reply = exchange.reply
        fault = policy.fault(reply) if reply else Fault(exchange.attempts[-1].fault or Fault.TRANSIENT)
        usd = policy.price(reply) if reply else 0.0
        call = Call(role=policy.role, exchange=exchange, fault=fault, usd=usd, model=policy.model)
        for calls in (self.calls, *_lists.get()):
            calls.append(call)
        return call

    async def aclose(self) -> None:
        vars(self).pop("client", None)  # the two refer to each other, which would keep every reply alive
        await self._network.aclose()

    async def _exchange(self, request: httpx.Request, policy: RequestPolicy) -> Exchange:
        start_ms = self._clock_ms
        # Calls that were asked for together all read the clock before any of them, replayed, moves it.
        await asyncio.sleep(0)
        cassette = policy.cassette or self._cassette
        address = request.url.copy_with(userinfo=b"") if request.url.userinfo else request.url
        url = redact_request(str(address).encode(), self._secrets, policy.key).decode()
        asked = Request(request.method, url, redact_request(request.content, self._secrets, policy.key))
        if played := await cassette.play(asked):
            return played
        if not self.calls:  # cases begin in bursts
            await wait_until_idle()
        exchange = await self._live_call(request, asked, policy, cassette, round(start_ms, 3)).make()
        await wait_until_idle()
        return exchange


async def _unbind(response: httpx.Response) -> None:
    """Break httpx's cycle between a response and its stream, which would last until a full collection."""
    response.stream = httpx.ByteStream(response.content)
