"""A call through the transport: its attempts, its reply and its cost."""

import enum
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import httpx

from searchbench.files import digest, loads
from searchbench.formatting import printable

Role = Literal["model", "search", "fetch", "answer", "judge", "page", "writer"]
Handler = Callable[[httpx.Request], Awaitable[httpx.Response]]

_MESSAGE_PATHS = (
    *("error.message", "error.detail", "detail.error", "error", "message", "detail"),
    "base_resp.status_msg",
)


class Fault(enum.StrEnum):
    """What a failure means, which its HTTP status alone does not say."""

    BAD_KEY = "bad_key"
    OUT_OF_CREDIT = "out_of_credit"
    RATE_LIMIT = "rate_limit"
    TRANSIENT = "transient"
    BAD_REQUEST = "bad_request"
    NO_RESULTS = "no_results"
    CHANGED_SCHEMA = "changed_schema"
    PAGE_FAILED = "page_failed"
    """The vendor worked, but the page that it was asked for could not be read."""
    REFUSED_OPTION = "refused_option"
    """A model's server refused an option of the request, which is sent again without it."""


@dataclass(frozen=True, repr=False)  # vcrpy formats both sides of every comparison that fails
class Request:
    """An HTTP request as a cassette stores it: without keys or headers."""

    method: str
    url: str
    body: bytes


@dataclass(frozen=True)
class Reply:
    """An HTTP reply, decoded and with keys removed."""

    status: int
    headers: Mapping[str, str]
    """The headers that a cassette keeps (type, request id, cost, credits, rates), named in lower case."""
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(_encoding(self.headers.get("content-type", "")), "replace")

    @cached_property
    def json(self) -> Any:
        """The parsed body, or None if it is not JSON."""
        try:
            return loads(self.text.removeprefix("\N{BYTE ORDER MARK}"))
        except ValueError:
            return None

    def drop_cached_json(self) -> None:
        """Free the parsed body, which takes twice the memory of the bytes, until it is next needed."""
        vars(self).pop("json", None)

    def get(self, path: str) -> Any:
        """Return the value at a dotted path such as `error.code`, or None if the body has none there."""
        return value_at(self.json, path)

    def to_response(self) -> httpx.Response:
        return httpx.Response(self.status, headers=httpx.Headers(self.headers, "utf-8"), content=self.body)


def value_at(value: Any, path: str) -> Any:
    """Return the value at a dotted path in parsed JSON, or None. `0` selects the first item of a list."""
    for name in path.split("."):
        if isinstance(value, list) and name == "0":
            value = value[0] if value else None
        else:
            value = value.get(name) if isinstance(value, dict) else None
    return value


def fault_by_status(reply: Reply) -> Fault | None:
    """Return the fault that the reply's status means at most vendors."""
    if reply.ok:
        return None
    if reply.status == 408 or reply.status >= 500:
        return Fault.TRANSIENT
    by_status = {401: Fault.BAD_KEY, 402: Fault.OUT_OF_CREDIT, 403: Fault.BAD_KEY, 429: Fault.RATE_LIMIT}
    return by_status.get(reply.status, Fault.BAD_REQUEST)


@dataclass(frozen=True, kw_only=True)
class Attempt:
    status: int | None = None
    error: str | None = None
    """Why no reply came."""
    fault: str | None = None
    owner: str | None = None
    """`user` or `model` if the attempt failed in an outage, which does not count as the vendor's latency."""
    latency_ms: float
    waited_ms: float = 0.0
    """Time spent before this attempt on our own limits and backoff."""


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """One request and its last reply, as a cassette keeps them."""

    method: str
    url: str
    body: bytes
    reply: Reply | None
    attempts: Sequence[Attempt]
    start_ms: float = 0.0
    """The start on the case's clock, which runs only while a vendor or model is working."""
    ended_at: str | None = None
    sent_to: str | None = None
    """The host that really answered, where a variable replaced the recorded one."""

    @property
    def request(self) -> Request:
        return Request(self.method, self.url, self.body)

    @property
    def latency_ms(self) -> float:
        """The server's time over all attempts, excluding those that met a rate limit or an outage."""
        *earlier, last = self.attempts
        counted = [a for a in earlier if a.fault != Fault.RATE_LIMIT and a.owner is None]
        return round(last.latency_ms + sum(a.latency_ms for a in counted), 3)

    @property
    def key(self) -> str:
        """A digest that tells this exchange from the others of its cassette, without the request's body."""
        reply = self.reply.body.decode("latin-1") if self.reply else ""
        return digest(f"{self.url} {self.start_ms} {self.latency_ms} {reply}")


@dataclass(frozen=True, kw_only=True)
class Call:
    """An exchange with its fault and cost. Replay computes these again, and so tests that code too."""

    role: Role
    exchange: Exchange
    fault: Fault | None
    usd: float | None
    model: str | None = None
    """The model that an outside agent chose."""

    @property
    def problem(self) -> str:
        """A short description of the failure."""
        reply = self.exchange.reply
        return describe(reply) if reply else self.exchange.attempts[-1].error or "no reply"


def describe(reply: Reply) -> str:
    """Return a failed reply's status and message in one short line."""
    paths: Sequence[str] = _MESSAGE_PATHS
    status = f"HTTP {reply.status}"
    if reply.ok and reply.get("jsonrpc"):  # an MCP server, which may not even speak HTTP
        status, paths = "the server said:", ("error.message", "result.content.0.text")
    message = next((text for path in paths if isinstance(text := reply.get(path), str)), reply.text)
    return f"{status} {printable(message[:400])[:160]}".strip()


def total(amounts: Sequence[float | None]) -> float | None:
    """Return the sum, or None if any amount is unknown."""
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 10) if len(known) == len(amounts) else None


@lru_cache(maxsize=64)
def _encoding(content_type: str) -> str:
    headers = httpx.Headers({"content-type": content_type}, "utf-8")
    return httpx.Response(200, headers=headers).encoding or "utf-8"
