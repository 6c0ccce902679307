"""The base of every vendor's file. Retries, timing, redaction and recording are not a provider's business."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import httpx

from searchbench.environment import PLACEHOLDER, Environment
from searchbench.files import dumps
from searchbench.search.results import Answer, Page, Results
from searchbench.search.row import Row
from searchbench.wire.calls import Call, Fault, Reply, Role, Terms, fault_by_status
from searchbench.wire.prices import ModelPrice
from searchbench.wire.transport import Wire


class PageError(Exception):
    """Raise from `fetch` when the vendor replies that it could not read the page."""


class CallFailed(Exception):
    """A request ended in a fault. The adapter catches it."""


@dataclass(frozen=True, kw_only=True)
class Connection:
    """What one case gives its provider."""

    wire: Wire
    row: Row
    mode: str
    environment: Environment | None
    """None in replay, which reads no variable."""
    model_price: ModelPrice | None = None
    script: Answer | None = None
    """What a control is to answer."""


class Provider:
    """Define `search`, and `fetch` or `answer` where the vendor has them.

    Read replies plainly: a missing key or a wrong type is reported as a changed schema.
    """

    rows: ClassVar[Mapping[str, Row]] = {}
    base_url: ClassVar[str] = ""
    """Scheme and host. `<FILE NAME>_BASE_URL` replaces them."""
    key_env: ClassVar[str | None] = None
    """The variable that holds the key."""
    max_query_chars: ClassVar[int | None] = None
    """A longer query is cut at a word, not refused."""
    max_query_words: ClassVar[int | None] = None
    checked_against: ClassVar[str] = "nothing"
    """The evidence that this adapter is right, for `searchbench providers`."""
    demo_host: ClassVar[str | None] = None
    """Set where the provider searches only its own pages, on this made-up host.

    Its rows join a live run only when named or beside the baseline model, and judges read those pages through it.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.row = connection.row
        self.options = connection.row.options
        self.mode = connection.mode
        self.model_price = connection.model_price
        """The token prices of `row.model`, if known."""
        self.script = connection.script

    # What a provider defines.

    async def search(self, query: str, limit: int) -> Results:
        raise NotImplementedError

    async def fetch(self, url: str) -> Page:
        """Without this, the local fetcher reads the pages."""
        raise NotImplementedError

    async def answer(self, question: str) -> Answer:
        raise NotImplementedError

    async def serve(self, request: httpx.Request) -> httpx.Response:
        """Define this to answer the provider's requests in this process. They are recorded all the same."""
        raise NotImplementedError

    def headers(self) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def fault(self, reply: Reply) -> Fault | None:
        """What a reply means. Override it where the vendor's statuses mislead, then call `super()`."""
        return fault_by_status(reply)

    def cost(self, reply: Reply) -> float | None:
        """The dollars that a reply reports, which beat the list price; None if it reports none."""
        return None

    def cost_is_estimate(self, reply: Reply) -> bool:
        """Override it where `cost` adds a fee or a list price of its own."""
        return self.cost(reply) is None

    @classmethod
    def needs(cls, row: Row) -> list[str]:
        """The variables without which the row cannot run live."""
        return [name] if (name := row.key_env or cls.key_env) else []

    # What a provider uses.

    @property
    def key(self) -> str:
        name = self.row.key_env or self.key_env
        return self.secret(name) if name else ""

    def secret(self, name: str) -> str:
        """A variable's value, which is kept out of all files and messages. In replay, a placeholder."""
        environment = self._connection.environment
        return (environment and environment.secret(name)) or PLACEHOLDER

    async def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        """The reply's JSON. `path` may be a whole URL."""
        return await self._request("GET", path, params, None)

    async def post(self, path: str, body: Any, params: Mapping[str, Any] | None = None) -> Any:
        """Send `body` as JSON and return the reply's JSON. `path` may be a whole URL."""
        return await self._request("POST", path, params, dumps(body))

    async def _request(
        self, method: str, path: str, params: Mapping[str, Any] | None, body: bytes | None
    ) -> Any:
        wire = self._connection.wire
        url = httpx.URL(path if "://" in path else self._base_url + path).copy_merge_params(params or {})
        headers = httpx.Headers(
            {"accept": "application/json"} | ({"content-type": "application/json"} if body else {})
        )
        headers.update(self.headers())
        with contextlib.suppress(httpx.TransportError), wire.listing() as calls:
            await wire.client.request(method, url, content=body, headers=headers)
        reply = calls[-1].exchange.reply
        if calls[-1].fault or reply is None:
            raise CallFailed(calls[-1])
        if reply.json is None:
            raise ValueError("the reply is not JSON")
        return reply.json

    @property
    def _base_url(self) -> str:
        return (self.row.base_url or self.base_url or f"http://{self.row.provider}.invalid").rstrip("/")

    @contextlib.contextmanager
    def _calling(self, role: Role, **changes: Any) -> Iterator[list[Call]]:
        """For the adapter: put this task's requests on the row's terms."""
        row, environment = self.row, self._connection.environment
        fetching = role in ("fetch", "page")
        listed = row.fetch_usd if fetching else row.search_usd
        own_lane = fetching and row.fetches_per_second
        key_env = next(iter(self.needs(row)), None)

        def price(reply: Reply) -> float | None:
            with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError):
                if (reported := self.cost(reply)) is not None and float(reported) >= 0:
                    return float(reported)
            return listed if reply.ok else 0.0

        terms = Terms(
            role=role,
            account=row.key,
            key_env=key_env,
            key=environment.get(key_env) if environment and key_env else None,
            lane=f"{row.provider}/fetch" if own_lane else row.provider,
            requests_per_second=own_lane or row.requests_per_second,
            timeout=row.timeout,
            base_url=self._base_url,
            send_to=environment.url(f"{row.provider}_BASE_URL") if environment else None,
            handler=self.serve if defines(type(self), "serve") else None,
            fault=self.fault,
            price=price,
            worst_usd=lambda body: max(listed or 0.0, (0.0 if fetching else row.max_usd or 0.0)),
            **changes,
        )
        with self._connection.wire.calling(terms) as calls:
            yield calls


def defines(provider: type[Provider], method: str) -> bool:
    return getattr(provider, method) is not getattr(Provider, method)


def listed(value: Any, name: str) -> list[Any]:
    """`value[name]` as a list. Null means no items, while a missing name means that the schema has changed."""
    items = value[name]
    if items is not None and not isinstance(items, list):
        raise TypeError(f"{name!r} is not a list")
    return items or []
