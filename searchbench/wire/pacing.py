"""How fast calls may start, and how long to wait before trying one again."""

import asyncio
import random
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from searchbench.wire.calls import Fault

MAX_ATTEMPTS = {Fault.RATE_LIMIT: 8, Fault.TRANSIENT: 4}
"""No other fault is retried."""
LONGEST_WAIT = 600
"""Seconds. A vendor that asks for more has run out of quota for now."""

_MARGIN = 1.05
"""Requests sent exactly on time can arrive closer together."""


class Lane:
    """Spaces calls evenly, first come first served.

    A 429 pauses the whole lane and halves its rate; each success wins a little of the rate back. That finds
    the limit of a plan that is smaller than the documented one.
    """

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._next_at = 0.0
        self._paused_until = 0.0
        self._interval = 0.0
        self._brake = 0.0

    async def wait(self, requests_per_second: float | None) -> None:
        async with self._queue:
            while (delay := self._next_at - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            self._interval = max(_MARGIN / requests_per_second if requests_per_second else 0, self._brake)
            self._next_at = time.monotonic() + self._interval

    def throttled(self, pause: float) -> None:
        now = time.monotonic()
        if now >= self._paused_until:  # calls that were in flight together count as one warning
            self._brake = min(max(2 * self._interval, 0.05), 60)
        self._paused_until = max(self._paused_until, now + pause)
        self._next_at = max(self._next_at, self._paused_until)

    def succeeded(self) -> None:
        self._brake = self._brake * 0.95 if self._brake > 0.005 else 0.0


def backoff(attempt: int) -> float:
    """Seconds after the given attempt: about 1, 2, 4..., with jitter so that cases do not return together."""
    return float(min(2 ** (attempt - 1), 30) * random.uniform(0.5, 1))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that a reply asks for, in seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if value := headers.get(name):
            try:
                return max(0.0, float(value) * unit)
            except ValueError:
                try:
                    return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
                except (ValueError, TypeError):
                    continue
    return None
