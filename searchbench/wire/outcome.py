"""What to do after an attempt: pay, wait, or stop the account."""

from dataclasses import dataclass

from searchbench.wire import pacing
from searchbench.wire.calls import Fault, Reply, Terms, describe
from searchbench.wire.network import Sent


@dataclass
class Outcome:
    """What one attempt means for the bill, the lane and the account. Until read, its cost is unknown."""

    usd: float | None = None
    fault: Fault | None = None
    pause: float = 0.0
    stop: str | None = None

    def read(self, sent: Sent, terms: Terms, number: int) -> None:
        reply = sent.reply
        self.fault = terms.fault(reply) if reply else sent.fault
        self.usd = terms.price(reply) if reply else None if sent.may_be_billed else 0.0
        if self.fault in pacing.MAX_ATTEMPTS:
            asked = pacing.retry_after(reply.headers) if reply else None
            self.pause = pacing.backoff(number) if asked is None else asked
        if reply:
            self.stop = self._reason_to_stop(reply, terms)
        elif sent.offline and number >= pacing.MAX_ATTEMPTS[Fault.TRANSIENT]:
            self.stop = (
                f"{terms.account} cannot be reached ({sent.error}); check the network and its address, "
                "and run again"
            )
        self.pause = 0.0 if self.stop else self.pause

    def _reason_to_stop(self, reply: Reply, terms: Terms) -> str | None:
        if self.fault is Fault.BAD_KEY:
            fix = terms.if_refused or f"check {terms.key_env or 'its settings'}"
            what = "access" if terms.if_refused else "the key"
            return f"{terms.account} refused {what} ({describe(reply)}); {fix}"
        if self.fault is Fault.OUT_OF_CREDIT:
            return f"{terms.account} is out of credit ({describe(reply)}); top it up and run again"
        if self.pause > pacing.LONGEST_WAIT:
            return f"{terms.account} asks for a wait of {self.pause:,.0f} s; run again after that"
        return terms.setup_error(reply)
