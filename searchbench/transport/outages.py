"""How long a vendor or a model has been out of reach, as all the cases that call it see it."""

import asyncio
from collections.abc import Callable

_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.1, 3.0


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
            await asyncio.sleep(_SHORTEST_INTERVAL)
            check()
        self._next_attempt = _now() + min(max(self.seconds / 4, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)


def _now() -> float:
    return asyncio.get_running_loop().time()
