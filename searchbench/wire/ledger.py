"""The spend cap: who may make a paid call now, who waits, and who is refused."""

import asyncio
import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from searchbench.errors import Unfinished
from searchbench.wire.bill import Bill

_STALL_SECONDS = 5.0


@dataclass(frozen=True)
class Forecast:
    """A case that is still to be paid for."""

    case: str
    round: int
    """Cases of one question and trial share a round; rounds are numbered in running order."""
    kind: str
    """Cases of one kind cost about the same."""
    expected_usd: float


@dataclass(order=True)
class _Waiter:
    round: int
    arrival: int
    case: str = field(compare=False)
    usd: float = field(compare=False)
    granted: asyncio.Future[int] = field(compare=False)


class Ledger:
    """Holds each call's worst case before it is made, so that the bill cannot pass the cap.

    A call also leaves room for what all earlier rounds are still expected to cost. Far from the cap that
    changes nothing. Near it, later rounds wait, so the money buys whole questions for every row and not the
    first turns of many.
    """

    def __init__(self, bill: Bill, cap: float, forecasts: Iterable[Forecast] = ()) -> None:
        self.bill = bill
        self.cap = cap
        self.exhausted = False
        self._open = {forecast.case: forecast for forecast in forecasts}
        self._paid: dict[str, float] = {}
        self._observed: dict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        self._largest_hold = 0.0
        self._waiters: list[_Waiter] = []
        self._arrivals = itertools.count()
        self._stall: asyncio.TimerHandle | None = None

    async def reserve(self, case: str, usd: float) -> int:
        """Wait until the call fits and return its hold, or raise Unfinished if it never will."""
        forecast = self._open.get(case)
        granted: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        waiter = _Waiter(forecast.round if forecast else -1, next(self._arrivals), case, usd, granted)
        heapq.heappush(self._waiters, waiter)
        self._dispatch()
        try:
            return await granted
        except asyncio.CancelledError:
            if granted.done() and not granted.cancelled() and granted.exception() is None:
                self.settle(case, granted.result(), 0.0)
            raise

    def settle(self, case: str, hold: int, usd: float | None) -> None:
        try:
            self._paid[case] = self._paid.get(case, 0.0) + self.bill.settle(hold, usd)
        finally:
            self._dispatch()

    def close(self, case: str, whole_usd: float | None) -> None:
        """The case has ended, and cost this much in all if it was measured."""
        self._paid.pop(case, None)
        forecast = self._open.pop(case, None)
        if forecast and whole_usd is not None:
            usd, count = self._observed[forecast.kind]
            self._observed[forecast.kind] = (usd + whole_usd, count + 1)
        self._dispatch()

    def _dispatch(self, *, stalled: bool = False) -> None:
        if self._stall:
            self._stall.cancel()
        while self._waiters:
            waiter = self._waiters[0]
            left = self.cap - self.bill.spent + 1e-9
            if waiter.granted.done():
                pass
            elif waiter.usd > left or (self.exhausted and waiter.case not in self._paid):
                self.exhausted = True
                waiter.granted.set_exception(Unfinished(self._refusal()))
            elif stalled or waiter.usd + self.bill.held + self._owed_before(waiter.round) <= left:
                self._grant(waiter)
                stalled = False
            else:
                if not self.bill.holds:
                    # Earlier rounds may be queued behind this one, as after a worker's crash.
                    loop = waiter.granted.get_loop()
                    self._stall = loop.call_later(_STALL_SECONDS, lambda: self._dispatch(stalled=True))
                return
            heapq.heappop(self._waiters)

    def _grant(self, waiter: _Waiter) -> None:
        self._largest_hold = max(self._largest_hold, waiter.usd)
        try:
            waiter.granted.set_result(self.bill.hold(waiter.usd))
        except OSError as error:
            waiter.granted.set_exception(error)
        else:
            self._paid.setdefault(waiter.case, 0.0)

    def _owed_before(self, round_: int) -> float:
        owed = 0.0
        for forecast in itertools.takewhile(lambda f: f.round < round_, self._open.values()):
            usd, count = self._observed[forecast.kind]
            # Guess high: too much room only delays a case, while too little strands one half paid.
            expected = 1.25 * usd / count if count else 2 * forecast.expected_usd
            owed += max(expected - self._paid.get(forecast.case, 0.0), expected / 4)
        # Their last call, too, must find room for its worst case.
        return owed and owed + self._largest_hold

    def _refusal(self) -> str:
        return (
            f"the run has reached its cap of ${self.cap:,.2f}; run again with a higher --max-spend to go on"
        )
