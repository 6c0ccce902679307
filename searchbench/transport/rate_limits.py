"""How fast calls may start, and how long to wait before trying one again."""

import asyncio
import contextlib
import math
import random
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from searchbench.transport.calls import Fault

MAX_ATTEMPTS = {Fault.RATE_LIMIT: 8, Fault.TRANSIENT: 4}
"""Attempts for each fault that is retried. An outage is limited by time instead."""
LONGEST_WAIT = 600
"""The longest pause in seconds. A vendor that asks for more has run out of quota for now."""

OUTAGE_WAIT = 45.0
"""Seconds for which a call waits for the network or a model to come back, unless the user says otherwise."""

_MARGIN = 1.05
"""A factor on the interval, since requests sent exactly on time can arrive closer together."""
_SLOWEST_INTERVAL = 10
_MIN_OUTAGE_GAP, _MAX_OUTAGE_GAP = 0.1, 3.0


class RateLimiter:
    """Spaces calls evenly, first come first served.

    A 429 pauses all calls and halves the rate; each success restores a little of it. That finds the limit of
    a plan that is smaller than the documented one.
    """

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._next_at = 0.0
        self._paused_until = 0.0
        self._interval = 0.0
        self._penalty = 0.0
        self._refused_since: float | None = None

    async def wait(self, requests_per_second: float | None, check: Callable[[], None] = lambda: None) -> None:
        """Wait until the next call may start. `check` may raise to cancel the wait."""
        async with self._queue:
            check()
            while (delay := self._next_at - _now()) > 0:
                await asyncio.sleep(min(delay, 1))
                check()
            self._interval = max(_MARGIN / requests_per_second if requests_per_second else 0, self._penalty)
            self._next_at = _now() + self._interval

    def throttled(self, pause: float) -> float:
        """Note a 429, and return the seconds for which there has been no other answer."""
        now = _now()
        if now >= self._paused_until:  # calls that were in flight together count as one warning
            self._penalty = min(max(2 * self._interval, 0.05), _SLOWEST_INTERVAL)
        self._paused_until = max(self._paused_until, now + pause)
        self._next_at = max(self._next_at, self._paused_until)
        if self._refused_since is None:
            self._refused_since = now
        return now - self._refused_since

    def succeeded(self) -> None:
        """Note an attempt that did not end in a 429."""
        self._refused_since = None
        self._penalty = self._penalty * 0.95 if self._penalty > 0.005 else 0.0


class Outage:
    """Spaces the attempts during an outage if they may be billed, or the retries could use up the cap."""

    def __init__(self) -> None:
        self.calls_given_up = 0
        self._since: float | None = None
        self._billed = False
        self._next_attempt = 0.0

    @property
    def seconds(self) -> float:
        return 0.0 if self._since is None else _now() - self._since

    def failed(self, *, may_be_billed: bool) -> None:
        self._since = _now() if self._since is None else self._since
        self._billed = may_be_billed

    def answered(self) -> None:
        self._since, self._billed, self.calls_given_up = None, False, 0

    async def wait(self, check: Callable[[], None]) -> None:
        """Wait until the next attempt may start. `check` may raise to cancel the wait."""
        while self._billed and _now() < self._next_attempt:
            await asyncio.sleep(_MIN_OUTAGE_GAP)
            check()
        self._next_attempt = _now() + min(max(self.seconds / 4, _MIN_OUTAGE_GAP), _MAX_OUTAGE_GAP)


def _now() -> float:
    return asyncio.get_running_loop().time()


def backoff(attempt: int) -> float:
    """Return the pause after an attempt: about 1, 2, 4... seconds, with jitter to spread retries."""
    return float(min(2 ** (attempt - 1), 30) * random.uniform(0.5, 1))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a reply asks us to wait, which it may give as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "")
        with contextlib.suppress(ValueError):
            if math.isfinite(seconds := float(value) * unit):
                return max(0.0, seconds)
        with contextlib.suppress(ValueError, OverflowError):
            date = parsedate_to_datetime(value)
            # One of HTTP's three date formats names no zone, and means GMT.
            return max(0.0, (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    return None
