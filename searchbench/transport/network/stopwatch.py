"""A clock for one call that leaves out the time for which this process was not running."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

_TICK_SECONDS = 0.25
_PAUSE_SECONDS = 1.0
"""The delay of a tick that indicates a suspended process or a blocked event loop."""


class Stopwatch:
    """Times a block, and raises TimeoutError in it after `limit` seconds of running.

    After a pause the reply is often waiting in the socket. A plain timeout would discard it, and a plain
    clock would count the pause as the vendor's latency.
    """

    def __init__(self, limit: float | None = None) -> None:
        self.seconds = 0.0
        self.paused_seconds = 0.0
        self._limit = limit

    @property
    def ms(self) -> float:
        return round(1000 * self.seconds, 3)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with asyncio.timeout(None) as self._timeout:
            self._last, self._last_wall = time.perf_counter(), time.time()
            self._schedule()
            try:
                yield
            finally:
                self._tick_handle.cancel()
                self._advance()

    def _schedule(self) -> None:
        delay = _TICK_SECONDS if self._limit is None else min(_TICK_SECONDS, self._limit - self.seconds)
        self._tick_handle = asyncio.get_running_loop().call_later(delay, self._tick)

    def _tick(self) -> None:
        paused = self._advance()
        if self._limit is not None and self.seconds >= self._limit and not paused:
            self._timeout.reschedule(0)
        else:
            self._schedule()

    def _advance(self) -> bool:
        """Add the time since the last tick, and return whether it was a pause."""
        now, wall = time.perf_counter(), time.time()
        # While a laptop sleeps only the wall clock moves.
        ran, passed = now - self._last, max(now - self._last, wall - self._last_wall)
        self._last, self._last_wall = now, wall
        if passed < _TICK_SECONDS + _PAUSE_SECONDS:
            self.seconds += ran
            return False
        self.seconds += min(ran, _TICK_SECONDS)
        self.paused_seconds += max(ran - _TICK_SECONDS, 0) or passed
        return True
