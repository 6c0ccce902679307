"""Keep our own work out of the latency of other cases' calls.

A call needs several turns of the event loop to go out and to come back, and whatever else runs in those turns
is counted as the vendor's time. So work that is not being timed waits for the loop to be idle, a task at a
time. When the process cannot keep up, the backlog is then here, where no clock is running.
"""

import asyncio
import contextlib
from functools import lru_cache

_MOST_TURNS = 16
"""Maximum turns of the event loop to wait, since a busy loop may never be idle."""


async def wait_until_idle(*, urgent: bool = False) -> None:
    """Return when the event loop has nothing else to run. An urgent caller skips the queue."""
    loop = asyncio.get_running_loop()
    queue, front = _locks(loop)
    async with contextlib.nullcontext() if urgent else queue, front:
        for _ in range(_MOST_TURNS):
            await asyncio.sleep(0)
            if not getattr(loop, "_ready", None):  # asyncio has no public test for being idle
                break


@lru_cache(maxsize=2)
def _locks(loop: asyncio.AbstractEventLoop) -> tuple[asyncio.Lock, asyncio.Lock]:
    return asyncio.Lock(), asyncio.Lock()
