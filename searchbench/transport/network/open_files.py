"""Keep the process within its limit of open files, which is 256 in a shell on macOS."""

import asyncio
import contextlib
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import httpx

_WANTED = 10_240
"""The highest limit that every version of macOS grants."""
_RESERVED = 24 + 5 * 32
"""Files kept for pytest and the run, and for an outside agent's pipes and sockets in each of 32 cases."""


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Open files for each use. The budgets are separate so that a page never waits behind slow judges."""

    connections: int
    """Connections to vendors, models and pages, including idle ones."""
    browser: int
    """Files for the proxies of all Chromium's pages."""


def raise_limit() -> int:
    """Raise the soft limit as far as is useful and allowed, and return it."""
    if sys.platform == "win32":
        return _WANTED
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
    if soft < wanted:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
    return soft


def budget() -> Budget:
    limit = raise_limit()
    spare = max(limit - _RESERVED, limit // 4)
    return Budget(connections=spare * 5 // 9, browser=spare * 4 // 9)


class Slots(asyncio.Semaphore):
    """One slot for each open connection. An idle connection keeps its slot until another needs it."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._idle: dict[httpx.AsyncHTTPTransport, None] = {}
        self._queued = 0

    async def acquire(self) -> Literal[True]:
        while self.locked() and self._idle:
            oldest = next(iter(self._idle))
            self.reclaim(oldest)
            await self.discard(oldest)
        self._queued += 1
        try:
            return await super().acquire()
        finally:
            self._queued -= 1

    async def park(self, transport: httpx.AsyncHTTPTransport) -> None:
        """Leave the transport's connection open for a later request, unless its slot is waited for."""
        if self._queued:
            await self.discard(transport)
        else:
            self._idle[transport] = None

    def reclaim(self, transport: httpx.AsyncHTTPTransport) -> bool:
        """Take a parked transport back with its slot, and return whether it was still open."""
        return self._idle.pop(transport, False) is None

    async def discard(self, transport: httpx.AsyncHTTPTransport) -> None:
        try:
            await transport.aclose()
        finally:
            self.release()


def slots() -> Slots:
    """Return the slots that all the cases on the running loop share."""
    return _slots_of(asyncio.get_running_loop())


@lru_cache(maxsize=2)
def _slots_of(loop: asyncio.AbstractEventLoop) -> Slots:
    return Slots(budget().connections)
