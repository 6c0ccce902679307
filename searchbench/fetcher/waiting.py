"""Keep blocking work off the event loop, and time spent in our own queues off a page's deadline."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

Given = TypeVar("Given")
Result = TypeVar("Result")


async def in_thread(function: Callable[[Given], Result], argument: Given) -> Result:
    """Call `function` in a thread of its own.

    A thread cannot be stopped at a deadline. In a pool, a few stuck lookups or parses would hold up every
    other case, and then the process's exit.
    """
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(argument))
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="searchbench-fetcher", daemon=True).start()
    return await asyncio.wrap_future(future)


class Deadline:
    """The time that one fetch may take. How busy we are must not decide whether a page can be read."""

    def __init__(self, seconds: float) -> None:
        self.timeout = asyncio.timeout(seconds)
        self.waited = 0.0

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock, and count the time as waited."""
        due = self.timeout.when()
        if due is None or self.timeout.expired():
            yield
            return
        now = asyncio.get_running_loop().time
        began = now()
        self.timeout.reschedule(None)
        try:
            yield
        finally:
            pause = now() - began
            self.waited += pause
            self.timeout.reschedule(due + pause)

    @asynccontextmanager
    async def turn(self, slots: asyncio.Semaphore) -> AsyncIterator[None]:
        """Hold one of `slots`, having queued for it with the clock stopped."""
        with self.paused():
            await slots.acquire()
        try:
            yield
        finally:
            slots.release()
