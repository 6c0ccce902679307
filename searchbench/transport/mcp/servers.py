"""The MCP servers that the cases of one process share."""

import asyncio
import contextvars
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Protocol

from searchbench.transport.mcp.messages import Prepare, Unusable, stop
from searchbench.transport.network.sender import Network, Sent
from searchbench.transport.policy import RequestPolicy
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
        self._closer: asyncio.Task[None] | None = None

    async def call(
        self,
        key: Hashable,
        make: Callable[[], Server],
        prepare: Prepare,
        network: Network,
        policy: RequestPolicy,
    ) -> Sent:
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
