"""How the transport is to send, price and judge the requests of one caller."""

from collections.abc import Callable
from dataclasses import dataclass, field

from searchbench.transport.calls import Fault, Handler, Reply, Role, fault_by_status
from searchbench.transport.cassettes.player import CassettePlayer


@dataclass(frozen=True, kw_only=True)
class RequestPolicy:
    role: Role
    account: str
    """The row's key or gateway's name that a bad key or an empty balance stops."""
    title: str | None = None
    """The server's name in messages, if it is not `account`."""
    model: str | None = None
    """The model that an outside agent chose."""
    key_env: str | None = None
    key: str | None = field(default=None, repr=False)
    if_refused: str | None = None
    """Advice for a refused key, if checking the key is not the fix."""
    rate_group: str = ""
    """Calls in one group share a rate limit and slow down together."""
    requests_per_second: float | None = None
    is_free_tier: bool = False
    """Whether a rate limit is that of a free allowance, which is never recorded against the vendor."""
    timeout: float = 60
    """Seconds for one attempt, from connecting to the last byte."""
    base_url: str = ""
    """The address that is recorded."""
    send_to: str | None = None
    """The address that is contacted instead, from a `*_BASE_URL` variable."""
    handler: Handler | None = None
    """A function that answers in this process, in place of the network."""
    cassette: CassettePlayer | None = None
    """A cassette other than the case's own."""
    fault: Callable[[Reply], Fault | None] = fault_by_status
    setup_error: Callable[[Reply], str | None] = lambda reply: None
    """Returns a message if a live reply shows wrong settings. That stops the account, and is not recorded."""
    is_unexplained: Callable[[Reply], bool] = lambda reply: False
    """Returns whether a bad request has no known cause, and so may be a spent budget at a gateway."""
    records_refusals: bool = False
    """Whether an unexplained refusal is recorded once it has occurred in every invocation."""
    price: Callable[[Reply], float | None] = lambda reply: None
    worst_usd: Callable[[bytes], float] = lambda body: 0.0
    """Returns the most that a request with this body can cost."""

    @property
    def is_model(self) -> bool:
        return self.role in ("model", "judge", "writer")
