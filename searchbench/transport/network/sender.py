"""One attempt at one request, over the network or to a handler in this process."""

import base64
import errno
import re
import ssl
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass

import httpx

from searchbench.transport.calls import Fault, Handler, Reply
from searchbench.transport.network.body import ACCEPT_ENCODING, BodyTooLarge, read_body
from searchbench.transport.network.connections import Connections, proxy_for
from searchbench.transport.network.stopwatch import Stopwatch
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.redaction import redact, scrub

MAX_REPLY_BYTES = 32_000_000
CHANNEL = "searchbench_channel"
"""The request extension for a function that makes each attempt, given the `Network` and the policy."""

_NOT_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_KEPT_HEADER = re.compile(r"content-type|retry-after(-ms)?|(x-)?request-id|x-.*(cost|credit|rate-?limit).*")


@dataclass(frozen=True)
class NoReply:
    """Why no HTTP reply came, which may not be the server's fault."""

    advice: str
    local: bool = False
    """Whether the fault is certainly on this machine or its network."""
    permanent: bool = False
    """Whether retrying is pointless."""


NETWORK = NoReply("check the network and its address")
PAUSED = NoReply("keep this machine awake", local=True)
_OFFLINE = NoReply(NETWORK.advice, local=True)
_PROXY = NoReply("check the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY", local=True)
_OPEN_FILES = NoReply("raise `ulimit -n` or lower --concurrency", local=True)
_CERTIFICATE = NoReply(
    "add your company's certificate authority to the system's store or name it in SSL_CERT_FILE",
    permanent=True,
)
_LOGIN_REQUIRED = (407, 511)
"""The statuses of a proxy or a captive portal that wants a login."""


class Unanswered(Exception):
    """Raised by a handler that itself got no reply."""

    def __init__(self, message: str, why: NoReply) -> None:
        super().__init__(message)
        self.why = why


@dataclass(frozen=True, kw_only=True)
class Sent:
    latency_ms: float
    reply: Reply | None = None
    error: str | None = None
    fault: Fault | None = None
    """The fault, if there is no reply from which to read one."""
    may_be_billed: bool = True
    no_reply: NoReply | None = None
    stop: str | None = None
    """What the user must change, if no call of this caller can succeed."""


def redirect(url: httpx.URL, base_url: str, send_to: str, *, is_whole: bool = False) -> httpx.URL:
    """Swap scheme and host. A path in `send_to` takes the place of the base's own, unless already there.

    A password in `send_to` is kept, and its query, such as Azure's `api-version`, is added to the request's.
    With `is_whole`, an empty path takes the place of the base's too.
    """
    target = httpx.URL(send_to)
    prefix, path = target.raw_path.partition(b"?")[0].rstrip(b"/"), url.raw_path
    if target.query:
        path += (b"&" if url.query else b"?") + target.query
    if not path.startswith(prefix + b"/") or (is_whole and not prefix):
        path = prefix + path.removeprefix(httpx.URL(base_url).raw_path.rstrip(b"/"))
    return target.copy_with(raw_path=path)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        if isinstance(error, BaseExceptionGroup):  # one for each address of the host
            yield from (cause for inner in error.exceptions for cause in _causes(inner))
        error = error.__cause__ or error.__context__


def _diagnose(error: BaseException, *, proxied: bool) -> NoReply:
    causes = list(_causes(error))
    numbers = {cause.errno for cause in causes if isinstance(cause, OSError)} - {None}
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return _CERTIFICATE
    if numbers & {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}:
        return _OPEN_FILES
    if isinstance(error, httpx.ProxyError) or (proxied and isinstance(error, _NOT_CONNECTED)):
        return _PROXY
    return _OFFLINE if numbers and numbers <= {errno.ENETDOWN, errno.ENETUNREACH} else NETWORK


async def _whole_body(response: httpx.Response) -> bytes:
    return await read_body(response, MAX_REPLY_BYTES)


class Network:
    def __init__(self, secrets: Collection[str]) -> None:
        self.secrets = secrets
        self._connections = Connections()

    async def send(self, request: httpx.Request, policy: RequestPolicy) -> Sent:
        if policy.handler:
            return await self._handle(request, policy.handler)
        if channel := request.extensions.get(CHANNEL):
            sent: Sent = await channel(self, policy)
            return sent
        return await self.over_http(request, policy)

    async def over_http(
        self,
        request: httpx.Request,
        policy: RequestPolicy,
        read: Callable[[httpx.Response], Awaitable[bytes]] = _whole_body,
    ) -> Sent:
        outgoing, watch = self._outgoing(request, policy), Stopwatch(policy.timeout)
        try:
            async with self._connections.to(outgoing.url) as pool, watch.running():
                response = await pool.handle_async_request(outgoing)
                try:
                    body = await read(response)
                finally:
                    await response.aclose()
        except (BodyTooLarge, httpx.DecodingError) as error:
            return Sent(latency_ms=watch.ms, error=str(error), fault=Fault.CHANGED_SCHEMA)
        except (httpx.TransportError, OSError) as error:
            return self.failed(error, watch, policy, proxied=proxy_for(outgoing.url) is not None)
        if response.status_code in _LOGIN_REQUIRED:
            refusal = httpx.ProxyError(f"HTTP {response.status_code}")
            return self.failed(refusal, watch, policy, proxied=True)
        if policy.send_to and not response.is_success:  # an error may quote a key in the address
            body = redact(body, re.findall(r"=([^&]+)", httpx.URL(policy.send_to).query.decode()))
        return Sent(latency_ms=watch.ms, reply=self._reply(response, body))

    async def _handle(self, request: httpx.Request, handler: Handler) -> Sent:
        started = time.perf_counter()
        try:
            response = await handler(request)
        except Unanswered as error:
            return Sent(
                latency_ms=0, error=str(error), fault=Fault.TRANSIENT, may_be_billed=False, no_reply=error.why
            )
        seconds = time.perf_counter() - started - response.extensions.get("waited", 0)
        return Sent(latency_ms=_ms(max(seconds, 0)), reply=self._reply(response, response.content))

    def failed(self, error: Exception, watch: Stopwatch, policy: RequestPolicy, *, proxied: bool) -> Sent:
        text = scrub(f"{type(error).__name__}: {error}".rstrip(": "), self.secrets)
        no_reply: NoReply | None = _diagnose(error, proxied=proxied)
        if isinstance(error, TimeoutError) and error.errno is None:  # the request arrived, and time ran out
            text, no_reply = f"timed out after {policy.timeout:g} s", None
        if watch.paused_seconds and no_reply in (None, NETWORK):
            text, no_reply = f"{text}, after this process was paused", PAUSED
        return Sent(
            latency_ms=watch.ms,
            error=text,
            fault=Fault.TRANSIENT,
            may_be_billed=not isinstance(error, _NOT_CONNECTED),
            no_reply=no_reply,
        )

    async def aclose(self) -> None:
        await self._connections.aclose()

    def _outgoing(self, request: httpx.Request, policy: RequestPolicy) -> httpx.Request:
        url, headers = request.url, request.headers.copy()
        if policy.send_to:
            url = redirect(url, policy.base_url, policy.send_to, is_whole=policy.is_model)
        headers.update({"host": url.netloc.decode(), "accept-encoding": ACCEPT_ENCODING})
        if url.userinfo:
            login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            headers.setdefault("authorization", f"Basic {login}")
        # Connecting times out first, so that a dead network is not mistaken for a slow vendor.
        timeout = {"timeout": {"connect": min(0.9 * policy.timeout, 20)}}
        return httpx.Request(request.method, url, headers=headers, stream=request.stream, extensions=timeout)

    def _reply(self, response: httpx.Response, body: bytes) -> Reply:
        """Return the reply with secrets removed, so that live runs and replay see the same bytes."""
        headers = {
            name: redact(value.encode(), self.secrets).decode()
            for name, value in response.headers.items()
            if _KEPT_HEADER.fullmatch(name)
        }
        return Reply(response.status_code, headers, redact(body, self.secrets))


def _ms(seconds: float) -> float:
    return round(1000 * seconds, 3)
