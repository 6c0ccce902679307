"""The spend cap: who may make a paid call now, who waits, and who is refused."""

import asyncio
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from searchbench.errors import Unfinished
from searchbench.transport.budget.spend_log import Bill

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


@dataclass(eq=False)
class Hold:
    """Room under the cap for one attempt."""

    case: str
    usd: float
    entry: int | None = None
    """On the bill, once the attempt is sent. A crash while it only waited for its turn has cost nothing."""


@dataclass(order=True)
class _Waiter:
    round: int
    arrival: int
    hold: Hold = field(compare=False)
    granted: asyncio.Future[None] = field(compare=False)


class Ledger:
    """Holds each call's worst case before it is made, so that the bill cannot pass the cap.

    A call also leaves room for what all earlier rounds are still expected to cost. Far from the cap that
    changes nothing. Near it, later rounds wait, so the money buys whole questions for every row and not the
    first turns of many.
    """

    def __init__(self, bill: Bill, cap: float, forecasts: Iterable[Forecast] = ()) -> None:
        self.bill = bill
        self.cap = cap
        self._holds: set[Hold] = set()
        self._open = {forecast.case: forecast for forecast in forecasts}
        self._paid: dict[str, float] = {}
        self._observed: dict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        self._largest_hold = 0.0
        self._waiters: list[_Waiter] = []
        self._arrivals = itertools.count()
        self._stall: asyncio.TimerHandle | None = None
        self._refusal = ""
        self._short_round = math.inf
        """The first round in which a call was refused. No case is begun in it or after it."""

    async def reserve(self, case: str, usd: float) -> Hold:
        """Wait until the call fits, or raise Unfinished if it never will."""
        forecast, hold = self._open.get(case), Hold(case, usd)
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        waiter = _Waiter(forecast.round if forecast else -1, next(self._arrivals), hold, granted)
        heapq.heappush(self._waiters, waiter)
        self._dispatch()
        try:
            await granted
        except asyncio.CancelledError:
            self.settle(hold, 0.0)
            raise
        return hold

    def send(self, hold: Hold) -> None:
        """The attempt is about to leave. From here on, a crash counts it at its worst case."""
        hold.entry = self.bill.hold(hold.usd)

    def settle(self, hold: Hold, usd: float | None) -> None:
        """Give the room back, and pay `usd` if the attempt was sent; None stands for its worst case."""
        self._holds.discard(hold)
        try:
            if hold.entry is not None:
                paid = self.bill.settle(hold.entry, usd)
                self._paid[hold.case] = self._paid.get(hold.case, 0.0) + paid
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
            hold, left = waiter.hold, self.cap - self.bill.spent + 1e-9
            if waiter.granted.done():
                pass
            elif hold.usd > left or (waiter.round >= self._short_round and hold.case not in self._paid):
                self._refuse(waiter)
            elif stalled or hold.usd + self._held() + self._owed_before(waiter.round) <= left:
                self._grant(waiter)
                stalled = False
            else:
                if not self._holds:
                    # Earlier rounds may be queued behind this one, as after a worker's crash.
                    loop = waiter.granted.get_loop()
                    self._stall = loop.call_later(_STALL_SECONDS, lambda: self._dispatch(stalled=True))
                return
            heapq.heappop(self._waiters)

    def _grant(self, waiter: _Waiter) -> None:
        self._largest_hold = max(self._largest_hold, waiter.hold.usd)
        self._holds.add(waiter.hold)
        self._paid.setdefault(waiter.hold.case, 0.0)
        waiter.granted.set_result(None)

    def _refuse(self, waiter: _Waiter) -> None:
        self._short_round = min(self._short_round, waiter.round)
        # One wording for the session, since unfinished cases are counted by their reason.
        self._refusal = self._refusal or (
            f"the run has reached its cap of ${self.cap:,.2f}, with no room for a call that may cost "
            f"${max(waiter.hold.usd, 0.01):,.2f}; run again with a higher --max-spend to go on"
        )
        waiter.granted.set_exception(Unfinished(self._refusal))

    def _held(self) -> float:
        return sum(hold.usd for hold in self._holds)

    def _owed_before(self, round_: int) -> float:
        owed = 0.0
        for forecast in itertools.takewhile(lambda f: f.round < round_, self._open.values()):
            usd, count = self._observed[forecast.kind]
            # Guess high: too much room only delays a case, while too little strands one half paid.
            expected = 1.25 * usd / count if count else 2 * forecast.expected_usd
            owed += max(expected - self._paid.get(forecast.case, 0.0), expected / 4)
        # Their last call, too, must find room for its worst case.
        return owed and owed + self._largest_hold
