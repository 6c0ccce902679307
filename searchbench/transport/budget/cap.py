"""The spend cap, which lets a paid call proceed, makes it wait, or refuses it."""

import asyncio
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from searchbench.errors import Unfinished
from searchbench.transport.budget.spend_log import SpendLog

_STALL_SECONDS = 5.0


@dataclass(frozen=True)
class Forecast:
    """The expected cost of a case that has not run yet."""

    case: str
    round: int
    """Cases of one question and trial share a round; rounds are numbered in running order."""
    kind: str
    """Cases of one kind cost about the same."""
    expected_usd: float


@dataclass(eq=False)
class Reservation:
    """Dollars set aside under the cap for one attempt."""

    case: str
    usd: float
    entry: int | None = None
    """Its id in the spend log, set when the attempt is sent. A crash before that costs nothing."""


@dataclass(order=True)
class _Waiter:
    round: int
    arrival: int
    reservation: Reservation = field(compare=False)
    granted: asyncio.Future[None] = field(compare=False)


class SpendCap:
    """Reserves each call's worst-case cost before it is made, so that spending cannot exceed the cap.

    A call also leaves room for what all earlier rounds are still expected to cost. Far from the cap that
    changes nothing. Near it, later rounds wait, so the money buys whole questions for every row and not the
    first turns of many.
    """

    def __init__(self, spend_log: SpendLog, cap: float, forecasts: Iterable[Forecast] = ()) -> None:
        self.spend_log = spend_log
        self.cap = cap
        self._reservations: set[Reservation] = set()
        self._open = {forecast.case: forecast for forecast in forecasts}
        self._paid: dict[str, float] = {}
        self._observed: dict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        self._largest_reservation = 0.0
        self._waiters: list[_Waiter] = []
        self._arrivals = itertools.count()
        self._stall: asyncio.TimerHandle | None = None
        self._refusal = ""
        self._refused_round = math.inf
        """The first round in which a call was refused. No case is begun in it or after it."""

    @property
    def has_refused(self) -> bool:
        return bool(self._refusal)

    async def reserve(self, case: str, usd: float) -> Reservation:
        """Wait until the call fits, or raise Unfinished if it never will."""
        forecast, reservation = self._open.get(case), Reservation(case, usd)
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        waiter = _Waiter(forecast.round if forecast else -1, next(self._arrivals), reservation, granted)
        heapq.heappush(self._waiters, waiter)
        self._dispatch()
        try:
            await granted
        except asyncio.CancelledError:
            self.settle(reservation, 0.0)
            raise
        return reservation

    def send(self, reservation: Reservation) -> None:
        """Log that the attempt is being sent. From now on, a crash counts it at its worst case."""
        reservation.entry = self.spend_log.reserve(reservation.usd)

    def settle(self, reservation: Reservation, usd: float | None) -> None:
        """Release the reservation, and log `usd` (None for the worst case) if the attempt was sent."""
        self._reservations.discard(reservation)
        try:
            if reservation.entry is not None:
                paid = self.spend_log.settle(reservation.entry, usd)
                self._paid[reservation.case] = self._paid.get(reservation.case, 0.0) + paid
        finally:
            self._dispatch()

    def close(self, case: str, total_usd: float | None) -> None:
        """Note that a case has ended. `total_usd` is its cost, or None if it was not measured."""
        self._paid.pop(case, None)
        forecast = self._open.pop(case, None)
        if forecast and total_usd is not None:
            usd, count = self._observed[forecast.kind]
            self._observed[forecast.kind] = (usd + total_usd, count + 1)
        self._dispatch()

    def _dispatch(self, *, stalled: bool = False) -> None:
        if self._stall:
            self._stall.cancel()
        while self._waiters:
            waiter = self._waiters[0]
            reservation, left = waiter.reservation, self.cap - self.spend_log.spent + 1e-9
            too_late = waiter.round >= self._refused_round and reservation.case not in self._paid
            if waiter.granted.done():
                pass
            elif reservation.usd > left or too_late:
                self._refuse(waiter)
            elif stalled or reservation.usd + self._committed(waiter.round) <= left:
                self._grant(waiter)
                stalled = False
            else:
                if not self._reservations:
                    # Earlier rounds may be queued behind this one, as after a worker's crash.
                    loop = waiter.granted.get_loop()
                    self._stall = loop.call_later(_STALL_SECONDS, lambda: self._dispatch(stalled=True))
                return
            heapq.heappop(self._waiters)

    def _grant(self, waiter: _Waiter) -> None:
        self._largest_reservation = max(self._largest_reservation, waiter.reservation.usd)
        self._reservations.add(waiter.reservation)
        self._paid.setdefault(waiter.reservation.case, 0.0)
        waiter.granted.set_result(None)

    def _refuse(self, waiter: _Waiter) -> None:
        self._refused_round = min(self._refused_round, waiter.round)
        # One wording for the session, since unfinished cases are counted by their reason.
        self._refusal = self._refusal or (
            f"the run has reached its cap of ${self.cap:,.2f}, with no room for a call that may cost "
            f"${max(waiter.reservation.usd, 0.01):,.2f}; run again with a higher --max-spend to go on"
        )
        waiter.granted.set_exception(Unfinished(self._refusal))

    def _committed(self, round_: int) -> float:
        """Return the dollars that are reserved, plus those that earlier rounds are expected to need."""
        needed = 0.0
        for forecast in itertools.takewhile(lambda f: f.round < round_, self._open.values()):
            usd, count = self._observed[forecast.kind]
            # Overestimate: too much only delays a case, while too little leaves one half paid.
            expected = 1.25 * usd / count if count else 2 * forecast.expected_usd
            needed += max(expected - self._paid.get(forecast.case, 0.0), expected / 4)
        if needed:  # their last call also needs room for its worst case
            needed += self._largest_reservation
        return needed + sum(reservation.usd for reservation in self._reservations)
