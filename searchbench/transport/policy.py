"""How the transport is to send, price and judge the requests of one caller."""

from collections.abc import Callable
from dataclasses import dataclass, field

from searchbench.transport.calls import Fault, Handler, Reply, Role, fault_by_status
from searchbench.transport.cassettes.player import CassettePlayer


@dataclass(frozen=True, kw_only=True)
class RequestPolicy:
    """How the transport treats the calls of one caller."""

    role: Role
    account: str
    """Whom a bad key or an empty balance stops: a row's key, or a gateway's name."""
    title: str | None = None
    """How a message names the other side, if not by its account."""
    model: str | None = None
    """The model that an outside agent chose."""
    key_env: str | None = None
    key: str | None = field(default=None, repr=False)
    if_refused: str | None = None
    """What to do about a refusal, where checking the key is not it."""
    rate_group: str = ""
    """Calls in one lane share a rate and slow down together."""
    requests_per_second: float | None = None
    timeout: float = 60
    """Seconds for one attempt, from connecting to the last byte."""
    base_url: str = ""
    """The address that is recorded."""
    send_to: str | None = None
    """The address that is dialled instead, from a `*_BASE_URL` variable."""
    handler: Handler | None = None
    """Answers in this process, in place of the network."""
    cassette: CassettePlayer | None = None
    """A cassette other than the case's own."""
    fault: Callable[[Reply], Fault | None] = fault_by_status
    setup_error: Callable[[Reply], str | None] = lambda reply: None
    """Why a live reply shows that the settings are wrong. That stops the account, and is not recorded."""
    is_unexplained: Callable[[Reply], bool] = lambda reply: False
    """Whether a bad request may mean anything, such as a spent budget in a gateway's own words."""
    records_refusals: bool = False
    """Whether such a refusal is recorded at last, if it comes back in every invocation."""
    price: Callable[[Reply], float | None] = lambda reply: None
    worst_usd: Callable[[bytes], float] = lambda body: 0.0
    """The most that a request with this body can cost."""

    @property
    def is_model(self) -> bool:
        return self.role in ("model", "judge", "writer")
