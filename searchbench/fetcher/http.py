"""Download a URL with httpx, dialling only addresses that were checked."""

import asyncio
from contextlib import aclosing, suppress

import httpx

from searchbench.fetcher.addresses import CONNECT_SECONDS, AddressRules
from searchbench.fetcher.document import MAX_REDIRECTS, Document, Head, too_many_redirects
from searchbench.fetcher.failure import Cause, FetchFailed, NotConnected, too_large
from searchbench.transport.network.body import ACCEPT_ENCODING, BodyTooLarge, read_body
from searchbench.transport.network.connections import ssl_context

REACH_SECONDS = 15
"""Seconds to look a host up, connect and complete TLS. A timeout after that means a slow page."""

_PORTS = {"http": 80, "https": 443}
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; searchbench)",
    "Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8",
    "Accept-Language": "en,*;q=0.5",
    "Accept-Encoding": ACCEPT_ENCODING,
}


async def download(url: httpx.URL, rules: AddressRules, limit: int | None = None) -> Document:
    """Download a page, keeping cookies across its redirects. The caller enforces the deadline.

    `limit` is the most bytes that the body may have, in place of the usual limit for its type.
    """
    transport = _CheckedTransport(rules)
    try:
        async with httpx.AsyncClient(transport=transport, headers=_HEADERS, trust_env=False) as client:
            for _ in range(1 + MAX_REDIRECTS):
                reply = await client.send(client.build_request("GET", url), stream=True)
                async with aclosing(reply):
                    if reply.next_request is None:
                        return await _read(reply, limit)
                    url = web_url(str(reply.next_request.url))
    except httpx.HTTPError as error:  # a reply came, with a bad encoding or a bad redirect
        raise _failed(url, error, no_reply=False) from error
    raise too_many_redirects()


def port_of(url: httpx.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def web_url(text: str) -> httpx.URL:
    """Parse an http(s) URL, and drop any user name and password."""
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text.strip())
        # httpx percent-encodes what cannot be in a host, instead of refusing it.
        if url.scheme in _PORTS and url.host and "%" not in url.host and 0 < port_of(url) < 2**16:
            return url.copy_with(userinfo=b"")
    raise FetchFailed(Cause.UNSUPPORTED, "only well-formed http and https URLs can be fetched")


async def _read(reply: httpx.Response, limit: int | None) -> Document:
    head = Head(str(reply.url), reply.status_code, reply.headers)
    head.check()
    limit = limit or head.size_limit
    try:
        return Document(head, await read_body(reply, limit))
    except BodyTooLarge:
        raise too_large(limit) from None
    except (httpx.TransportError, OSError) as error:
        raise _failed(reply.url, error, no_reply=True) from error


def _failed(url: httpx.URL, error: Exception, *, no_reply: bool) -> FetchFailed:
    reason = str(error) or type(error).__name__
    return FetchFailed(Cause.UNREACHABLE, f"the request to {url.host} failed: {reason}", no_reply=no_reply)


class _CheckedTransport(httpx.AsyncHTTPTransport):
    """Connects to a checked address, while the Host header and the certificate use the host's name."""

    def __init__(self, rules: AddressRules) -> None:
        # The pool knows a connection by its address, so it would reuse one verified for another name.
        super().__init__(verify=ssl_context(), limits=httpx.Limits(max_keepalive_connections=0))
        self._rules = rules

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            async with asyncio.timeout(REACH_SECONDS) as reaching:
                return await self._try_addresses(request, reaching)
        except TimeoutError:
            raise NotConnected(f"{request.url.host} was not reached within {REACH_SECONDS:g} s") from None
        except (httpx.TransportError, OSError) as error:
            raise _failed(request.url, error, no_reply=True) from error

    async def _try_addresses(self, request: httpx.Request, reaching: asyncio.Timeout) -> httpx.Response:
        *others, last = await self._rules.resolve(request.url.raw_host.decode(), port_of(request.url))
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._send(request, address, CONNECT_SECONDS, reaching)
        return await self._send(request, last, None, reaching)

    async def _send(
        self, request: httpx.Request, address: str, timeout: float | None, reaching: asyncio.Timeout
    ) -> httpx.Response:
        async def trace(event: str, details: object) -> None:
            if event.endswith("send_request_headers.started") and not reaching.expired():
                reaching.reschedule(None)

        extensions = {
            "sni_hostname": request.url.raw_host.decode().removesuffix("."),
            "timeout": {"connect": timeout},
            "trace": trace,
        }
        url = request.url.copy_with(host=address)
        return await super().handle_async_request(
            httpx.Request(request.method, url, headers=request.headers, extensions=extensions)
        )
