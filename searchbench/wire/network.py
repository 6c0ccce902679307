"""One attempt at one request, over the network or to a handler in this process."""

import asyncio
import errno
import re
import socket
import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import httpx

from searchbench.wire.body import ACCEPT_ENCODING, BodyTooLarge, read_body
from searchbench.wire.calls import Fault, Reply, Terms
from searchbench.wire.connections import Connections
from searchbench.wire.redaction import redact, scrub

MAX_REPLY_BYTES = 32_000_000

_KEPT_HEADER = re.compile(r"content-type|retry-after(-ms)?|(x-)?request-id|x-.*(cost|credit|rate-?limit).*")


@dataclass(frozen=True, kw_only=True)
class Sent:
    latency_ms: float
    reply: Reply | None = None
    error: str | None = None
    fault: Fault | None = None
    """Set when there is no reply to read one from."""
    may_be_billed: bool = True
    offline: bool = False
    """The request could not leave this machine, which is no fault of the vendor's."""


@lru_cache(maxsize=64)
def redirect(url: httpx.URL, base_url: str, send_to: str) -> httpx.URL:
    """Swap scheme and host. A path in `send_to` takes the place of the base's own, unless already there.

    A query in `send_to`, such as Azure's `api-version`, is added to the request's own.
    """
    target = httpx.URL(send_to)
    prefix, path = target.raw_path.partition(b"?")[0].rstrip(b"/"), url.raw_path
    if target.query:
        path += (b"&" if url.query else b"?") + target.query
    if prefix and not path.startswith(prefix + b"/"):
        path = prefix + path.removeprefix(httpx.URL(base_url).raw_path.rstrip(b"/"))
    return url.copy_with(scheme=target.scheme, netloc=target.netloc, raw_path=path)


def _is_offline(error: BaseException | None) -> bool:
    """No name could be looked up, or there is no route: a laptop that has just woken, say."""
    if isinstance(error, BaseExceptionGroup):  # one for each address of the host
        return all(map(_is_offline, error.exceptions))
    if isinstance(error, socket.gaierror) or getattr(error, "errno", 0) in (
        errno.ENETDOWN,
        errno.ENETUNREACH,
    ):
        return True
    return error is not None and _is_offline(error.__cause__ or error.__context__)


class Network:
    def __init__(self, secrets: Collection[str]) -> None:
        self._secrets = secrets
        self._connections = Connections()

    async def send(self, request: httpx.Request, terms: Terms) -> Sent:
        started = time.perf_counter()

        def elapsed_ms(waited: float = 0) -> float:
            return round(1000 * (time.perf_counter() - started - waited), 3)

        if terms.handler:
            response = await terms.handler(request)
            latency_ms = elapsed_ms(response.extensions.get("waited", 0))
            return Sent(latency_ms=latency_ms, reply=self._reply(response, response.content))
        outgoing = self._outgoing(request, terms)
        try:
            async with self._connections.to(outgoing.url) as pool, asyncio.timeout(terms.timeout):
                started = time.perf_counter()
                response = await pool.handle_async_request(outgoing)
                try:
                    body = await read_body(response, MAX_REPLY_BYTES)
                    latency_ms = elapsed_ms()
                finally:
                    await response.aclose()
        except TimeoutError:
            return Sent(
                latency_ms=elapsed_ms(), error=f"timed out after {terms.timeout:g} s", fault=Fault.TRANSIENT
            )
        except (BodyTooLarge, httpx.DecodingError) as error:
            return Sent(latency_ms=elapsed_ms(), error=str(error), fault=Fault.CHANGED_SCHEMA)
        except (httpx.TransportError, OSError) as error:
            return Sent(
                latency_ms=elapsed_ms(),
                error=scrub(f"{type(error).__name__}: {error}".rstrip(": "), self._secrets),
                fault=Fault.TRANSIENT,
                may_be_billed=not isinstance(
                    error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError
                ),
                offline=_is_offline(error),
            )
        return Sent(latency_ms=latency_ms, reply=self._reply(response, body))

    async def aclose(self) -> None:
        await self._connections.aclose()

    def _outgoing(self, request: httpx.Request, terms: Terms) -> httpx.Request:
        url = redirect(request.url, terms.base_url, terms.send_to) if terms.send_to else request.url
        headers = request.headers.copy()
        headers.update({"host": url.netloc.decode(), "accept-encoding": ACCEPT_ENCODING})
        timeouts = {"connect": min(terms.timeout, 20)}
        return httpx.Request(
            request.method, url, headers=headers, stream=request.stream, extensions={"timeout": timeouts}
        )

    def _reply(self, response: httpx.Response, body: bytes) -> Reply:
        """The caller gets the redacted reply too, so that live and replay see the same."""
        headers = {
            name: redact(value.encode(), self._secrets).decode()
            for name, value in response.headers.items()
            if _KEPT_HEADER.fullmatch(name)
        }
        return Reply(response.status_code, headers, redact(body, self._secrets))
