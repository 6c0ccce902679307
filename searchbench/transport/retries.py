"""Make one live call: try it until it ends in something to record, or leave its case unfinished."""

import asyncio
import logging
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import httpx

from searchbench.errors import Unfinished
from searchbench.transport import rate_limits
from searchbench.transport.calls import Attempt, Exchange, Fault, Reply, Request
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.network.sender import Network, Sent
from searchbench.transport.owners import INVOCATIONS, AttemptOutcome, Owner
from searchbench.transport.policy import RequestPolicy

logger = logging.getLogger("searchbench")

_PAGE_SHARE = 1 / 3
"""The share of the outage wait that a page gets. It is small, since some of the web is always down."""


@dataclass
class LiveCall:
    network: Network
    coordinator: Coordinator
    case: str
    row: str
    invocation: str
    outage_wait: float
    request: httpx.Request
    recorded_as: Request
    policy: RequestPolicy
    cassette: CassettePlayer
    start_ms: float
    _attempts: list[Attempt] = field(default_factory=list)
    _last: AttemptOutcome = field(default_factory=AttemptOutcome)
    _last_reply: Reply | None = None
    _waiting_since: float = field(default_factory=time.perf_counter)
    _failing_since: float | None = None

    async def make(self) -> Exchange:
        """Record the call, or raise Unfinished."""
        try:
            while not (exchange := await self._attempt()):
                await asyncio.sleep(self._last.pause)
            return exchange
        except Unfinished as stop:
            policy, reason = self.policy, str(stop)
            keeps_failing = self._last.recordable and await self._note_unanswered() >= INVOCATIONS
            if keeps_failing and (policy.records_refusals or not policy.is_model):
                return await self._record()
            if isinstance(stop, _GaveUp) and not policy.handler:
                subject = self.row if policy.account == self.row else policy.rate_group
                reason = await self.coordinator.give_up(subject, reason)
            raise Unfinished(reason) from None

    async def _attempt(self) -> Exchange | None:
        """Make one attempt, and return the recorded call if no other attempt is to follow."""
        permit, outcome, outage_seconds = await self._admit(), AttemptOutcome(), 0.0
        try:
            waited_ms = round(1000 * (time.perf_counter() - self._waiting_since), 3)
            sent = await self.network.send(self.request, self.policy)
            self._waiting_since = time.perf_counter()
            outcome.read(sent, self.policy, len(self._attempts) + 1)
            self._note(sent, outcome, waited_ms)
            if outcome.stop:
                raise Unfinished(outcome.stop)
            if not outcome.outage and (outcome.fault is None or self._is_out_of_attempts(outcome.fault)):
                return await self._record()
        finally:
            if permit is not None:
                fault = outcome.fault and outcome.fault.value
                outage_seconds = await self.coordinator.settle(
                    permit, outcome.usd, fault, outcome.pause, outcome.stop, bool(outcome.outage)
                )
        if outcome.outage and self._should_give_up(outcome, outage_seconds):
            raise _GaveUp(outcome.outage)
        return None

    async def _admit(self) -> int | None:
        policy = self.policy
        if policy.handler:
            return None
        if policy.key_env and policy.key is None:
            raise Unfinished(f"{policy.key_env} is not set; put it in the environment or in .env")
        caller = (self.case, self.row, policy.role, policy.account, policy.rate_group)
        worst = policy.worst_usd(self.request.content)
        return await self.coordinator.admit(*caller, policy.requests_per_second, worst)

    async def _record(self) -> Exchange:
        send_to = self.policy.send_to
        exchange = Exchange(
            **vars(self.recorded_as),
            reply=self._last_reply,
            attempts=self._attempts,
            start_ms=self.start_ms,
            ended_at=datetime.now(UTC).isoformat(timespec="seconds"),
            sent_to=httpx.URL(send_to).netloc.decode() if send_to else None,
        )
        await self.cassette.append(exchange)
        return exchange

    def _note(self, sent: Sent, outcome: AttemptOutcome, waited_ms: float) -> None:
        self._last, self._last_reply = outcome, sent.reply
        if sent.no_reply:  # a timeout just before the network was found to be down was part of that
            self._attempts = [a if a.status else replace(a, owner=Owner.USER.value) for a in self._attempts]
        attempt = Attempt(
            status=sent.reply.status if sent.reply else None,
            error=sent.error,
            fault=outcome.fault and outcome.fault.value,
            owner=outcome.owner.value if outcome.owner and outcome.outage else None,
            latency_ms=sent.latency_ms,
            waited_ms=waited_ms,
        )
        self._attempts.append(attempt)
        logger.info(
            "%s %s, attempt %d after waiting %.1f s: %s in %.0f ms",
            *(self.recorded_as.method, self.recorded_as.url, len(self._attempts), waited_ms / 1000),
            *(attempt.error or f"HTTP {attempt.status}", attempt.latency_ms),
        )

    def _is_out_of_attempts(self, fault: Fault) -> bool:
        counted = [a for a in self._attempts if a.owner is None or a.fault == Fault.RATE_LIMIT]
        return len(counted) >= rate_limits.MAX_ATTEMPTS.get(fault, 1)

    def _should_give_up(self, outcome: AttemptOutcome, outage_seconds: float) -> bool:
        """Return whether to stop waiting. `outage_seconds` is the time since any case had an answer."""
        if outcome.fault is Fault.RATE_LIMIT:
            is_spent = self.policy.is_free_tier and outage_seconds >= self.outage_wait
            return is_spent or self._is_out_of_attempts(outcome.fault)
        if outcome.permanent:
            return True
        if self.policy.handler and self.invocation in self.cassette.unanswered(self.recorded_as):
            return True  # another case has just waited for this page
        now = time.perf_counter()
        self._failing_since = self._failing_since or now
        limit = self.outage_wait * (_PAGE_SHARE if self.policy.handler else 1)
        return max(now - self._failing_since, outage_seconds) >= limit

    async def _note_unanswered(self) -> int:
        """Note that the call failed in this invocation, and return in how many it has failed."""
        invocations = self.cassette.unanswered(self.recorded_as)
        count = len(invocations | {self.invocation})
        if count < INVOCATIONS and self.invocation not in invocations:
            await self.cassette.note_unanswered(self.recorded_as, self.invocation)
        return count


class _GaveUp(Unfinished):
    """An outage has outlasted the time that a call waits."""
