"""The state that all cases share: cassettes, the spend cap, rate limits, and stopped rows."""

import asyncio
import contextlib
import errno
import itertools
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field

from searchbench.errors import Unfinished
from searchbench.transport.budget.cap import Reservation, SpendCap
from searchbench.transport.budget.spend_log import SpendLog
from searchbench.transport.calls import Fault
from searchbench.transport.cassettes.store import Store
from searchbench.transport.idle import wait_until_idle
from searchbench.transport.rate_limits import LONGEST_WAIT, Outage, RateLimiter

FAILURES_IN_A_ROW = 3
_JUDGING = "the judging"
"""The key under which judges' failures are counted. It cannot clash, as no row's key has a space."""
_AGENT = "the agent"
_FAILURES_OF_A_WORKING_AGENT = 10
"""A higher limit, because cases end in all rows at once and a weak model often fails three in a row."""
_ACCOUNT_FAULTS = (Fault.BAD_KEY, Fault.OUT_OF_CREDIT)


@dataclass
class _Permit:
    case: str
    account: str
    rate_group: str
    price_key: tuple[str, str]
    """The row or model that is called, and the call's role."""
    reservation: Reservation | None = None
    releases: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    @property
    def reserved_usd(self) -> float:
        return self.reservation.usd if self.reservation else 0.0


class Coordinator:
    """Admits calls and writes recordings. A run has one coordinator, in the controller.

    xdist workers, on this machine or another, call the async methods over their channel. So those take and
    return plain types, and the cap and the rates are exact however many workers there are.
    """

    def __init__(
        self, store: Store, spend_cap: SpendCap | None = None, vendor_concurrency: int | None = None
    ) -> None:
        self.store = store
        self.spend_cap = spend_cap or SpendCap(SpendLog(None), 0.0)
        self.stopped: dict[str, str] = {}
        """Rows and gateways that make no more calls, with the reason."""
        self.failing: set[str] = set()
        """The stopped rows whose own failures stopped them."""
        self.calls_made = 0
        self.referee: Callable[[str], Awaitable[None]] | None = None
        """In a race, holds a case until it may begin."""
        self._disk_problem: str | None = None
        self._rate_limiters: dict[str, RateLimiter] = defaultdict(RateLimiter)
        self._outages: dict[str, Outage] = defaultdict(Outage)
        self._outage_reasons: dict[str, str] = {}
        self._agent_has_answered = False
        limit = vendor_concurrency or 10**6
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(limit))
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._claims: dict[str, str] = {}
        self._tried: set[tuple[str, str]] = set()
        self._highest_cost: dict[tuple[str, str], float] = defaultdict(float)
        self._failures: Counter[str] = Counter()
        self._permits: dict[int, _Permit] = {}
        self._ids = itertools.count(1)

    async def read(self, name: str) -> tuple[str | None, bytes, bytes | None]:
        try:
            return self.store.read(name)
        except OSError as error:
            path = self.store.root / name
            raise Unfinished(f"{path} could not be read ({error.strerror}); run again") from None

    async def append(self, name: str, line: bytes, is_call: bool = True) -> None:
        with self.writing():
            self.store.append(name, line)
        self.calls_made += is_call

    async def abandon(self, name: str) -> None:
        with self.writing():
            self.store.abandon(name)

    async def seal(self, name: str, data: bytes | None) -> None:
        with self.writing():
            await asyncio.to_thread(self.store.seal, name, data)

    async def await_turn(self, case: str) -> None:
        """Wait until the case's race needs it. Raise OutOfRace or Unfinished if it will not."""
        if self.referee:
            await self.referee(case)

    async def claim(self, case: str, name: str) -> None:
        """Wait to be the only case that records this shared cassette."""
        await self._locks[name].acquire()
        self._claims[name] = case

    async def release(self, name: str) -> None:
        self._release(name)

    async def admit(
        self, case: str, row: str, role: str, account: str, rate_group: str, rate: float | None, usd: float
    ) -> int:
        """Wait until one attempt may start and return its permit, or raise Unfinished."""
        is_vendor = account == row
        subject = row if is_vendor else rate_group
        # A finished answer is still graded after its row has stopped.
        owners = [account, subject, _JUDGING if role == "judge" else row, _AGENT if role == "model" else row]
        self._check(owners)
        permit = _Permit(case, account, rate_group, (subject, role))
        try:
            await self._outages[subject].wait(lambda: self._check(owners))
            await self._reserve(permit, usd)
            if is_vendor:
                await self._acquire_slot(permit)
            await self._rate_limiters[rate_group].wait(rate, lambda: self._check(owners))
            if permit.reservation:
                with self.writing():
                    self.spend_cap.send(permit.reservation)
        except BaseException:
            self._end(permit, 0.0)
            raise
        number = next(self._ids)
        self._permits[number] = permit
        return number

    async def settle(
        self,
        number: int,
        usd: float | None,
        fault: str | None,
        pause: float,
        stop: str | None,
        outage: bool = False,
    ) -> float:
        """Record an attempt's end. A rate limit pauses its group for `pause`; `stop` is a reason to stop.

        Return the seconds for which all attempts at its vendor or model have met an outage or a rate limit.
        """
        if (permit := self._permits.pop(number, None)) is None:
            return 0.0
        subject, refused = permit.price_key[0], 0.0
        if stop:  # a key or a balance stops all of a gateway's models, and anything else only the one
            self.stopped.setdefault(permit.account if fault in _ACCOUNT_FAULTS else subject, stop)
        if not outage:
            self._outages[subject].answered()
        elif fault != Fault.RATE_LIMIT:
            self._outages[subject].failed(may_be_billed=usd != 0 and permit.reservation is not None)
        if fault == Fault.RATE_LIMIT:
            if (refused := self._rate_limiters[permit.rate_group].throttled(pause)) > LONGEST_WAIT:
                self.stopped.setdefault(
                    permit.account,
                    f"{permit.account} has answered only `too many requests` for "
                    f"{LONGEST_WAIT // 60} minutes; check its quota and run again",
                )
        elif not outage:
            self._rate_limiters[permit.rate_group].succeeded()
            self._tried.add(permit.price_key)
        if usd and usd > permit.reserved_usd:
            self._highest_cost[permit.price_key] = max(self._highest_cost[permit.price_key], usd)
        if usd is None and permit.reservation is None and not outage:
            with contextlib.suppress(Unfinished), self.writing():
                self.spend_cap.spend_log.note_uncounted(subject)
        self._end(permit, usd)
        return max(self._outages[subject].seconds, refused)

    async def give_up(self, subject: str, reason: str) -> str:
        """Count a call that gave up during an outage, and return one reason for all such calls."""
        reason = self._outage_reasons.setdefault(subject, reason)
        self._outages[subject].calls_given_up += 1
        if self._outages[subject].calls_given_up >= FAILURES_IN_A_ROW:
            self.stopped.setdefault(subject, reason)
        return reason

    async def admit_agent(self, row: str) -> None:
        """Raise Unfinished if the user's own agent should not be started on this row."""
        self._check([row, _AGENT])

    def count_agent(self, name: str, *, failed: bool) -> None:
        """Count a case that the agent answered, or failed through no fault of the row."""
        self._agent_has_answered |= not failed
        limit = _FAILURES_OF_A_WORKING_AGENT if self._agent_has_answered else FAILURES_IN_A_ROW
        self._count(_AGENT, failed=failed, name=name, limit=limit)

    def close_case(self, case: str, row: str, *, failed: bool | None, usd: float | None) -> None:
        """Release what a case holds. `failed` is None unless a live result reflects on its row."""
        if failed is not None:
            self._count(row, failed=failed)
        # Only a case whose worker died leaves any of these behind.
        for number in [number for number, permit in self._permits.items() if permit.case == case]:
            self._end(self._permits.pop(number), None)
        for name in [name for name, holder in self._claims.items() if holder == case]:
            self._release(name)
        self.spend_cap.close(case, usd)

    def count_judging(self, *, failed: bool) -> None:
        """Count a case that was judged, or whose judge failed."""
        self._count(_JUDGING, failed=failed)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Stop all calls if a write fails, since a call that is not recorded would be paid for twice."""
        try:
            yield
        except OSError as error:
            fixes = {
                errno.EMFILE: "raise `ulimit -n` or lower --concurrency,",
                errno.EACCES: f"fix the permissions of {self.store.root}",
            }
            fix = fixes.get(error.errno or 0, f"make room for {self.store.root}")
            self._disk_problem = (
                f"the run could not be written ({error.strerror or error}); {fix} and run again to go on"
            )
            raise Unfinished(self._disk_problem) from None

    async def _reserve(self, permit: _Permit, usd: float) -> None:
        """Reserve `usd`, or the highest cost so far if a reply has exceeded its reservation."""
        while (worst := max(usd, self._highest_cost[permit.price_key])) > permit.reserved_usd:
            self._drop_reservation(permit, 0.0)
            permit.reservation = await self.spend_cap.reserve(permit.case, worst)

    async def _acquire_slot(self, permit: _Permit) -> None:
        """Wait for a vendor slot. A row's first call runs alone, to test the key and learn the cost."""
        if permit.price_key not in self._tried:
            first = self._locks[f"first call of {permit.price_key}"]
            await first.acquire()
            if permit.price_key not in self._tried:
                permit.releases.callback(first.release)
            else:
                first.release()
                await wait_until_idle()  # so that the waiting calls do not all start at once
                await self._reserve(permit, 0.0)
        slots = self._slots[permit.rate_group.removesuffix("/fetch")]
        await slots.acquire()
        permit.releases.callback(slots.release)

    def _count(self, who: str, *, failed: bool, name: str = "", limit: int = FAILURES_IN_A_ROW) -> None:
        self._failures[who] = self._failures[who] + 1 if failed else 0
        if self._failures[who] >= limit and who not in self.stopped:
            self.failing.add(who)
            self.stopped[who] = (
                f"{name or who} was stopped after {limit} failed cases in a row; "
                "fix the cause and run again with --retry-errors"
            )

    def _check(self, accounts: list[str]) -> None:
        reason = self._disk_problem or next(filter(None, map(self.stopped.get, accounts)), None)
        if reason:
            raise Unfinished(reason)

    def _end(self, permit: _Permit, usd: float | None) -> None:
        permit.releases.close()
        self._drop_reservation(permit, usd)

    def _drop_reservation(self, permit: _Permit, usd: float | None) -> None:
        reservation, permit.reservation = permit.reservation, None
        with contextlib.suppress(Unfinished), self.writing():
            if reservation is None and usd:  # a row with no list price, whose reply named one
                self.spend_cap.send(reservation := Reservation(permit.case, usd))
            if reservation is not None:
                self.spend_cap.settle(reservation, usd)

    def _release(self, name: str) -> None:
        if self._claims.pop(name, None) is not None:
            self._locks[name].release()
