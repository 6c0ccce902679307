"""Decide who is responsible for a failure, and what follows from that.

The user's: no HTTP reply at all, a suspended process, a local limit, a key, a balance, a free allowance or a
server that does not start. The call waits where that can help, and then its case is unfinished. Nothing is
recorded, so the same command finishes it.

The model's or the judge's: its outages and rate limits, which are retried, and refusals that give no known
reason. The case is unfinished. A reply that is complete but unusable is recorded as an empty answer.

The vendor's: its own errors and timeouts. They are retried, and then recorded against it.
"""

import enum
from dataclasses import dataclass

from searchbench.transport import rate_limits
from searchbench.transport.calls import Fault, Reply, describe
from searchbench.transport.network.sender import Sent
from searchbench.transport.policy import RequestPolicy

INVOCATIONS = 3
"""A vendor's call that gets no reply in this many invocations becomes the vendor's error."""

VENDOR_FAULTS = (Fault.TRANSIENT, Fault.RATE_LIMIT, Fault.BAD_REQUEST, Fault.CHANGED_SCHEMA)

_NOT_FAILURES = (None, Fault.NO_RESULTS, Fault.REFUSED_OPTION)
_AGENT_CAUSES = ("model_failed", "unparseable", "agent_crashed", "agent_timed_out", "agent_output_too_long")
_LONGEST_OUTAGE_PAUSE = 4.0


class Owner(enum.StrEnum):
    USER = "user"
    MODEL = "model"
    """The agent's model, the agent itself, or a judge."""
    VENDOR = "vendor"


def is_failure(fault: str | None) -> bool:
    return fault not in _NOT_FAILURES


def owner_of_attempt(sent: Sent, fault: Fault | None, policy: RequestPolicy) -> Owner | None:
    """Return who is responsible for a failed attempt, or None if it did not fail."""
    if not is_failure(fault):
        return None
    if sent.no_reply or fault in (Fault.BAD_KEY, Fault.OUT_OF_CREDIT):
        return Owner.USER
    if sent.stop or (fault is Fault.RATE_LIMIT and policy.is_free_tier):
        return Owner.USER
    return Owner.MODEL if policy.is_model else Owner.VENDOR


def owner_of_error(cause: str | None, *, a_search_failed: bool) -> Owner:
    """Return who is responsible for a case that ended in error."""
    return Owner.VENDOR if a_search_failed and cause not in _AGENT_CAUSES else Owner.MODEL


@dataclass
class AttemptOutcome:
    """What one attempt means for spending, the rate limit and the account. `read` fills it in."""

    usd: float | None = None
    fault: Fault | None = None
    owner: Owner | None = None
    pause: float = 0.0
    stop: str | None = None
    """Why no further call may be made, if waiting cannot help."""
    outage: str | None = None
    """What to tell the user if the failure lasts. Set where it must never be recorded as a result."""
    permanent: bool = False
    """Whether waiting cannot end the outage."""
    recordable: bool = False
    """Whether the failure is recorded once it has occurred in `INVOCATIONS` invocations.

    A model's refusal also needs `records_refusals`, so a model that refuses everything scores no row.
    """

    def read(self, sent: Sent, policy: RequestPolicy, number: int) -> None:
        reply = sent.reply
        self.fault = policy.fault(reply) if reply else sent.fault
        self.usd = policy.price(reply) if reply else None if sent.may_be_billed else 0.0
        self.owner = owner_of_attempt(sent, self.fault, policy)
        self.recordable = bool(sent.no_reply and not sent.no_reply.local and not policy.is_model)
        self.permanent = bool(sent.no_reply and sent.no_reply.permanent)
        asked = rate_limits.retry_after(reply.headers) if reply else None
        if self.fault in rate_limits.MAX_ATTEMPTS:
            self.pause = rate_limits.backoff(min(number, 8)) if asked is None else asked
            self.outage = self._outage(sent, policy)
        if self.outage and asked is None and self.fault is Fault.TRANSIENT:
            self.pause = min(self.pause, _LONGEST_OUTAGE_PAUSE)
        self.stop = self._reason_to_stop(reply, policy) if reply else sent.stop
        is_refusal = self.fault is Fault.BAD_REQUEST and not (self.stop or policy.handler)
        if reply and is_refusal and policy.is_unexplained(reply):
            self.permanent = self.recordable = True
            self.outage = (
                f"{policy.title} refuses a request ({describe(reply)}); check its account and the run's "
                "settings for it, and run again"
            )
        self.pause = 0.0 if self.stop else self.pause

    def _outage(self, sent: Sent, policy: RequestPolicy) -> str | None:
        who = policy.title or policy.account
        if sent.no_reply:
            later = f" (after {INVOCATIONS} such runs it counts as an error)" if self.recordable else ""
            return f"{who} cannot be reached ({sent.error}); {sent.no_reply.advice}, and run again{later}"
        if self.owner is Owner.VENDOR:
            return None
        if sent.reply and sent.reply.ok and (wrong := policy.setup_error(sent.reply)):
            return wrong
        state = "is over its rate limit" if self.fault is Fault.RATE_LIMIT else "is unavailable"
        return f"{who} {state} ({describe(sent.reply) if sent.reply else sent.error}); run again to go on"

    def _reason_to_stop(self, reply: Reply, policy: RequestPolicy) -> str | None:
        if self.fault is Fault.BAD_KEY:
            fix = policy.if_refused or f"check {policy.key_env or 'its settings'}"
            what = "access" if policy.if_refused else "the key"
            return policy.setup_error(reply) or f"{policy.account} refused {what} ({describe(reply)}); {fix}"
        if self.fault is Fault.OUT_OF_CREDIT:
            return f"{policy.account} is out of credit ({describe(reply)}); top it up and run again"
        if self.pause > rate_limits.LONGEST_WAIT:
            who = policy.title or policy.account
            return f"{who} asks for a wait of {self.pause:,.0f} s; run again after that"
        # A garbled reply may be a gateway's bad moment, so it is tried again before the settings are blamed.
        return None if self.outage and reply.ok else policy.setup_error(reply)
