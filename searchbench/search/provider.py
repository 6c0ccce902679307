"""The base class of providers. Retries, timing, redaction and recording are left to the transport."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, ClassVar

import httpx

from searchbench import protocol
from searchbench.environment import PLACEHOLDER, Environment
from searchbench.files import dumps
from searchbench.search.filters import DEFAULT_HITS, Filters
from searchbench.search.results import Answer, Page, Results
from searchbench.search.row import Row
from searchbench.transport.budget.prices import ModelPrice
from searchbench.transport.calls import Call, Fault, Reply, Role, fault_by_status
from searchbench.transport.mcp.servers import Servers
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.recording import RecordingTransport

UNREADABLE = (LookupError, TypeError, ValueError, AttributeError)
"""The exceptions that reading a reply of an unexpected shape raises."""


class PageError(Exception):
    """Raise from `fetch` when the vendor replies that it could not read the page."""


class CallFailed(Exception):
    """A request ended in a fault. The adapter catches it."""


@dataclass(frozen=True, kw_only=True)
class Connection:
    """What one case gives its provider."""

    transport: RecordingTransport
    row: Row
    mode: str
    can_fetch: bool = False
    environment: Environment | None
    """None in replay, which reads no environment variable."""
    mcp_servers: Servers = field(default_factory=Servers)
    model_price: ModelPrice | None = None
    script: Answer | None = None
    """The answer that a control gives."""
    filters: Filters = field(default_factory=Filters)
    run_date: date = field(default_factory=lambda: datetime.now(UTC).date())


class Provider:
    """Define `search`, and `fetch` or `answer` where the vendor has them.

    Read replies plainly: a missing key or a wrong type is reported as a changed schema.
    """

    rows: ClassVar[Mapping[str, Row]] = {}
    former_rows: ClassVar[Mapping[str, Sequence[Row]]] = {}
    """By key, what a built-in row was in earlier releases. Runs that recorded it keep using it."""
    since_protocol: ClassVar[int] = 1
    """The rows join a run of an earlier protocol only when named, so its old command pays for no more."""
    base_url: ClassVar[str] = ""
    """Scheme and host. `<FILE NAME>_BASE_URL` replaces them."""
    base_url_env: ClassVar[str | None] = None
    """The variable that replaces them instead, where other programs use that name for something else."""
    key_env: ClassVar[str | None] = None
    """The variable that holds the key."""
    if_refused: ClassVar[str | None] = None
    """What the user should do about `Fault.BAD_KEY`, if the fix is not to check the key."""
    max_query_chars: ClassVar[int | None] = None
    """A longer query is cut at a word, not refused."""
    max_query_words: ClassVar[int | None] = None
    takes_filters: ClassVar[Collection[str]] = ()
    """The fields of `Filters` that `search` and `answer` send. `top_k` needs no mention: it is `limit`."""
    credits_per_search: ClassVar[int] = 1
    """How many of the vendor's credits the list price of a search stands for. A page is one."""
    checked_against: ClassVar[str] = "nothing"
    """The evidence that this adapter is right, for `searchbench providers`."""
    demo_host: ClassVar[str | None] = None
    """Set where the provider searches only its own pages, on this made-up host.

    Its rows join a live run only when named or beside the baseline model, and judges read those pages
    through it.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.row = connection.row
        self.options = connection.row.options
        self.mode = connection.mode
        self.can_fetch = connection.can_fetch
        """Whether the mode lets the agent read pages."""
        self.model_price = connection.model_price
        """The token prices of `row.model`, if known."""
        self.script = connection.script

    # What a provider defines.

    async def search(self, query: str, limit: int) -> Results:
        raise NotImplementedError

    async def fetch(self, url: str) -> Page:
        """Read a page. If this is not defined, the local fetcher reads the pages."""
        raise NotImplementedError

    async def answer(self, question: str) -> Answer:
        raise NotImplementedError

    async def serve(self, request: httpx.Request) -> httpx.Response:
        """Define this to answer the provider's requests in this process. They are recorded all the same."""
        raise NotImplementedError

    def headers(self) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def fault(self, reply: Reply) -> Fault | None:
        """Classify a reply. Override this if the vendor's statuses mislead, and fall back on `super()`."""
        return fault_by_status(reply)

    def setup_error(self, reply: Reply) -> str | None:
        """Return what the user must change if no later call could succeed. This stops the row."""
        return None

    def cost(self, reply: Reply) -> float | None:
        """Return the cost in dollars that a reply reports, if any. It overrides the list price."""
        return None

    def credits(self, reply: Reply) -> float | None:
        """Return the credits that a reply reports, if any. They scale the row's price."""
        return None

    def cost_is_estimate(self, reply: Reply) -> bool:
        """Return whether the cost is estimated. Override this if `cost` adds a fee or a list price."""
        return self.cost(reply) is None

    @classmethod
    def list_usd(cls, row: Row, hits: int) -> float | None:
        """Return the list price of a search for this many hits. The row's own is for ten."""
        return row.search_usd

    @classmethod
    def worst_usd(cls, row: Row, price: ModelPrice | None) -> float | None:
        """Return the maximum cost of one search or answer, or None if it is the list price or unknown."""
        return row.max_usd

    @classmethod
    def needs(cls, row: Row) -> list[str]:
        """Return the environment variables that the row needs to run live."""
        return [name] if (name := row.key_env or cls.key_env) else []

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        """Return the filters that the row runs without, each with a reason if it is not simply lacking.

        Override this where it depends on the row, a value or a combination, and extend `super()`'s result.
        """
        taken = {*cls.takes_filters, *(["top_k"] if row.kind == "search" else [])}
        return {name: "" for name in filters.given if name not in taken}

    # What a provider uses.

    @cached_property
    def filters(self) -> Filters:
        """The run's filters, less those that this row cannot take."""
        return self._taken_filters

    @cached_property
    def _taken_filters(self) -> Filters:
        """As `filters`, a name that an older provider may use for something of its own."""
        wanted = self._connection.filters
        return wanted.without(self.cannot_take(self.row, wanted))

    @cached_property
    def run_date(self) -> date:
        """The day on which the run began. Unlike today's date, it keeps a request the same in replay."""
        return self._connection.run_date

    @cached_property
    def run_protocol(self) -> int:
        """The protocol version with which the run began. A changed request must not reach an earlier run."""
        return protocol.current()

    @property
    def key(self) -> str:
        name = self.row.key_env or self.key_env
        return self.secret(name) if name else ""

    def secret(self, name: str) -> str:
        """Return a variable's value, which is redacted everywhere, or a placeholder in replay."""
        environment = self._connection.environment
        return (environment and environment.secret(name)) or PLACEHOLDER

    async def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        """Send a GET request and return the reply's JSON. `path` may be a whole URL."""
        return _json(await self._send("GET", path, params, None))

    async def post(self, path: str, body: Any, params: Mapping[str, Any] | None = None) -> Any:
        """Send `body` as JSON and return the reply's JSON. `path` may be a whole URL."""
        return _json(await self._send("POST", path, params, dumps(body)))

    async def _send(
        self, method: str, path: str, params: Mapping[str, Any] | None, body: bytes | None
    ) -> Reply:
        url = self._request_url(path)
        if params or b"?" in url.raw_path:
            url = url.copy_merge_params(params or {})
        headers = httpx.Headers({"accept": "application/json"})
        if body:
            headers["content-type"] = "application/json"
        headers.update(self.headers())
        return await self._request(method, url, content=body, headers=headers)

    async def _request(self, method: str, url: httpx.URL, **parts: Any) -> Reply:
        transport = self._connection.transport
        with contextlib.suppress(httpx.TransportError), transport.listing() as calls:
            await transport.client.request(method, url, **parts)
        reply = calls[-1].exchange.reply
        if calls[-1].fault or reply is None:
            raise CallFailed(calls[-1])
        return reply

    def _request_url(self, path: str) -> httpx.URL:
        if "://" in path:
            return httpx.URL(path)
        base, _, query = self._base_url.partition("?")
        # Protocol 1 put the path after a base's query, and its cassettes hold those addresses.
        if not (query and protocol.is_tolerant()):
            return httpx.URL(self._base_url + path)
        return httpx.URL(base.rstrip("/") + path).copy_merge_params(query)

    @property
    def _base_url(self) -> str:
        given = self.row.base_url or self.base_url or f"http://{self.row.provider}.invalid"
        return self._as_base_url(given).rstrip("/")

    def _as_base_url(self, given: str) -> str:
        """Return the base URL that an address from the settings or the environment stands for."""
        return given

    def _calling(self, role: Role, **changes: Any) -> contextlib.AbstractContextManager[list[Call]]:
        """For the adapter: apply the row's request policy to this task's requests."""
        return self._connection.transport.calling(replace(self._request_policy(role), **changes))

    def _request_policy(self, role: Role) -> RequestPolicy:
        row, environment = self.row, self._connection.environment
        fetching = role in ("fetch", "page")
        listed = row.fetch_usd if fetching else row.search_usd
        own_rate_group = fetching and row.fetches_per_second
        key_env = next(iter(self.needs(row)), None)
        worst = None if fetching else self.worst_usd(row, self.model_price)
        asked = listed if fetching else self.list_usd(row, self._taken_filters.top_k or DEFAULT_HITS)
        # A row with an address of its own is not the vendor that the variable and rate limit are named for.
        rate_group = row.base_url or row.provider
        base_url_env = self.base_url_env or f"{row.provider}_BASE_URL"
        send_to = environment.url(base_url_env) if environment and not row.base_url else None

        def fault(reply: Reply) -> Fault | None:
            found = self.fault(reply)
            return Fault.BAD_REQUEST if found is Fault.PAGE_FAILED and not fetching else found

        def price(reply: Reply) -> float | None:
            with contextlib.suppress(*UNREADABLE):
                if (reported := self.cost(reply)) is not None and float(reported) >= 0:
                    return float(reported)
                if listed is not None and (used := self.credits(reply)) is not None and float(used) >= 0:
                    return round(listed * float(used) / (1 if fetching else self.credits_per_search), 10)
            if not reply.ok or fault(reply) in (Fault.BAD_KEY, Fault.OUT_OF_CREDIT, Fault.RATE_LIMIT):
                return 0.0
            # Where the price varies from call to call, the listed one is only a forecast.
            return listed if worst is None else None

        return RequestPolicy(
            role=role,
            account=row.key,
            key_env=key_env,
            key=environment.get(key_env) if environment and key_env else None,
            if_refused=self.if_refused,
            rate_group=f"{rate_group}/fetch" if own_rate_group else rate_group,
            requests_per_second=own_rate_group or row.requests_per_second,
            timeout=row.timeout,
            base_url=self._base_url.partition("?")[0],
            send_to=send_to and self._as_base_url(send_to),
            handler=self.serve if defines(type(self), "serve") else None,
            fault=fault,
            setup_error=self.setup_error,
            price=price,
            worst_usd=lambda body: max(asked or 0.0, worst or 0.0),
        )


def _json(reply: Reply) -> Any:
    if reply.json is None:
        raise ValueError("the reply is not JSON")
    return reply.json


def defines(provider: type[Provider], method: str) -> bool:
    return getattr(provider, method) is not getattr(Provider, method)


def listed(value: Any, path: str, *, beside: Collection[str] = ()) -> list[Any]:
    """Return the list at a dotted path. Null means no items, and a missing name means a changed schema.

    Where a vendor leaves an empty list out, name the fields that it sends `beside` it. The list may then be
    missing, unless the reply has none of those fields or holds a list under some other name.
    """
    for name in path.split("."):
        if beside and name not in value:
            others = [item for key, item in value.items() if key not in beside]
            if not others or (len(others) < len(value) and not any(map(_holds_list, others))):
                return []
        if (value := value[name]) is None:
            return []
    if not isinstance(value, list):
        raise TypeError(f"{path!r} is not a list")
    return value


def _holds_list(value: Any) -> bool:
    return any(map(_holds_list, value.values())) if isinstance(value, dict) else isinstance(value, list)
