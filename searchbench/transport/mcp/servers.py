"""The MCP servers that the cases of one process share."""

import asyncio
import contextvars
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Protocol

from searchbench.transport.mcp.messages import Message, Prepare, Tools, Unusable, rpc, stop
from searchbench.transport.network.sender import Network, Sent
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.rate_limits import RateLimiter
from searchbench.transport.redaction import scrub


class Server(Protocol):
    async def call(self, prepare: Prepare, network: Network, policy: RequestPolicy) -> Sent:
        """Make one attempt at a tool call, after an untimed handshake if one is needed."""

    async def aclose(self) -> None: ...


class Servers:
    """Opens each server at its first live call, and closes them all when the event loop ends."""

    def __init__(self, folder: Path = Path()) -> None:
        self.folder = folder
        """The folder in which commands run."""
        self._open: dict[Hashable, Server] = {}
        self._rate_limiters: dict[str, RateLimiter] = defaultdict(RateLimiter)
        self._closer: asyncio.Task[None] | None = None

    async def call(
        self,
        key: Hashable,
        make: Callable[[], Server],
        params: Callable[[Tools], Message],
        network: Network,
        policy: RequestPolicy,
    ) -> Sent:
        """Make one attempt at a tool call. `make` returns the server if none is open under `key`."""

        async def prepare(tools: Tools) -> Message:
            request = rpc("tools/call", id=None, params=params(tools))
            # Calls that were admitted at the row's rate would leave together after a slow start.
            await self._rate_limiters[policy.rate_group].wait(policy.requests_per_second)
            return request

        if self._closer is None:
            self._closer = asyncio.create_task(self._close_when_cancelled(), context=contextvars.Context())
        if key not in self._open:
            self._open[key] = make()
        try:
            return await self._open[key].call(prepare, network, policy)
        except Unusable as error:
            return stop(scrub(f"{policy.account} {error}", network.secrets))

    async def _close_when_cancelled(self) -> None:
        """A loop cancels its tasks and waits for them before it closes, however the session ended."""
        try:
            await asyncio.Future()
        finally:
            servers, self._open, self._closer = self._open.values(), {}, None
            await asyncio.gather(*(server.aclose() for server in servers))
