"""Apply pytest-timeout's limit to each live case by itself.

Its own timers are for the whole process: they would fire in whichever case is running, leave that case's
task to go on spending, or end the process with no report. Here each case has a clock, which stands still
while the case waits for its turn or another blocks the loop, and the case is cancelled when it runs out.
"""

import asyncio
import contextlib
import functools
import signal
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Generator, Iterator
from typing import Any, cast

import pytest

from searchbench.errors import SearchbenchError
from searchbench.plugin.collection import case_of
from searchbench.transport.coordinator import Coordinator

_TICK_SECONDS = 0.1


class _WaitTracker:
    """A coordinator that notes which cases are waiting for the cap, a rate limit, a shared page or a race."""

    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self.waiting: Counter[str] = Counter()

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._coordinator, name)
        return functools.partial(self._wait, found) if name in ("admit", "claim", "await_turn") else found

    async def _wait(self, method: Callable[..., Awaitable[object]], case: str, *arguments: object) -> object:
        self.waiting[case] += 1
        try:
            return await method(case, *arguments)
        finally:
            self.waiting[case] -= 1


class Timeouts:
    def __init__(self, plugin: Any, coordinator: Coordinator) -> None:
        self._plugin = plugin
        self._tracker = _WaitTracker(coordinator)
        self.coordinator = cast(Coordinator, self._tracker)
        """The coordinator that cases must use, so that their waits are noticed."""
        self._limits: dict[asyncio.Task[Any] | None, float] = {}
        self._has_alarm = hasattr(signal, "SIGALRM") and threading.current_thread() is threading.main_thread()
        self._other_handler: Any = None

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item) -> bool | None:
        return True if case_of(item) else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        yield
        if isinstance(item, pytest.Function) and (case := case_of(item)):
            # The hook above would give the settings too late for `func_only`.
            seconds, test = self._plugin._get_item_settings(item).timeout, item.obj
            if seconds and seconds > 0:

                @functools.wraps(test)
                async def timed(**fixtures: object) -> None:
                    __tracebackhide__ = True
                    await self._run(test(**fixtures), case.name, seconds)

                item.obj = timed  # the case's teardown puts the test back

    async def _run(self, body: Awaitable[object], case: str, seconds: float) -> None:
        __tracebackhide__ = True
        limit = asyncio.timeout(None)
        clock = asyncio.create_task(self._count(case, seconds, limit))
        try:
            with self._alarm(seconds):
                async with limit:
                    await body
        except TimeoutError:
            if limit.expired():
                raise _timed_out(seconds) from None
            raise
        finally:
            clock.cancel()

    async def _count(self, case: str, seconds: float, limit: asyncio.Timeout) -> None:
        loop, used = asyncio.get_running_loop(), 0.0
        while used < seconds or self._plugin.is_debugging():
            before = loop.time()
            await asyncio.sleep(_TICK_SECONDS)
            self._set_alarm()
            if not self._tracker.waiting[case]:
                used += min(loop.time() - before, 2 * _TICK_SECONDS)
        limit.reschedule(0)

    @contextlib.contextmanager
    def _alarm(self, seconds: float) -> Iterator[None]:
        """Stop blocking code, which cannot be cancelled, with an alarm that running clocks postpone."""
        task = asyncio.current_task()
        if self._has_alarm and not self._limits:
            self._other_handler = signal.signal(signal.SIGALRM, self._stop_blocking)
        self._limits[task] = seconds
        self._set_alarm()
        try:
            yield
        finally:
            del self._limits[task]
            self._set_alarm()
            if self._has_alarm and not self._limits:
                signal.signal(signal.SIGALRM, self._other_handler)

    def _set_alarm(self) -> None:
        if self._has_alarm:
            seconds = max(self._limits.values(), default=0)
            signal.setitimer(signal.ITIMER_REAL, seconds and seconds + 2 * _TICK_SECONDS)

    def _stop_blocking(self, *_: object) -> None:
        with contextlib.suppress(RuntimeError):  # no loop is running, so no case is at fault
            if (seconds := self._limits.get(asyncio.current_task())) and not self._plugin.is_debugging():
                raise _timed_out(seconds)


def _timed_out(seconds: float) -> SearchbenchError:
    return SearchbenchError(
        f"The case took more than pytest-timeout's {seconds:g} s; its finished calls are kept, "
        "so run again to go on, or raise the timeout."
    )
