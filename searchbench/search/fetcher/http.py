"""Download a URL with httpx, dialling only addresses that were checked."""

from contextlib import aclosing, suppress

import httpx

from searchbench.search.fetcher.addresses import CONNECT_SECONDS, AddressRules
from searchbench.search.fetcher.document import MAX_REDIRECTS, Document, Head, too_large, too_many_redirects
from searchbench.search.fetcher.failure import Cause, FetchFailed
from searchbench.wire.body import ACCEPT_ENCODING, BodyTooLarge, read_body
from searchbench.wire.connections import ssl_context

_PORTS = {"http": 80, "https": 443}
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; searchbench)",
    "Accept": "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8",
    "Accept-Language": "en,*;q=0.5",
    "Accept-Encoding": ACCEPT_ENCODING,
}


async def download(url: httpx.URL, rules: AddressRules) -> Document:
    """Follow redirects to the page. Cookies last for these redirects only, and the caller keeps the time."""
    transport = _CheckedTransport(rules)
    try:
        async with httpx.AsyncClient(transport=transport, headers=_HEADERS, trust_env=False) as client:
            for _ in range(1 + MAX_REDIRECTS):
                reply = await client.send(client.build_request("GET", url), stream=True)
                async with aclosing(reply):
                    if reply.next_request is None:
                        return await _read(reply)
                    url = web_url(str(reply.next_request.url))
    except httpx.HTTPError as error:
        reason = str(error) or type(error).__name__
        raise FetchFailed(Cause.UNREACHABLE, f"the request to {url.host} failed: {reason}") from error
    raise too_many_redirects()


def port_of(url: httpx.URL) -> int:
    return _PORTS[url.scheme] if url.port is None else url.port


def web_url(text: str) -> httpx.URL:
    """An http(s) URL, less any user name and password: we sign in nowhere."""
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text.strip())
        # httpx percent-encodes what cannot be in a host, instead of refusing it.
        if url.scheme in _PORTS and url.host and "%" not in url.host and 0 < port_of(url) < 2**16:
            return url.copy_with(userinfo=b"")
    raise FetchFailed(Cause.UNSUPPORTED, "only well-formed http and https URLs can be fetched")


async def _read(reply: httpx.Response) -> Document:
    head = Head(str(reply.url), reply.status_code, reply.headers)
    head.check()
    try:
        return Document(head, await read_body(reply, head.size_limit))
    except BodyTooLarge:
        raise too_large(head.size_limit) from None


class _CheckedTransport(httpx.AsyncHTTPTransport):
    """Puts a checked address in the host's place; the Host header and the certificate keep to the name."""

    def __init__(self, rules: AddressRules) -> None:
        # The pool knows a connection by its address, so it would reuse one verified for another name.
        super().__init__(verify=ssl_context(), limits=httpx.Limits(max_keepalive_connections=0))
        self._rules = rules

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = await self._rules.resolve(request.url.raw_host.decode(), port_of(request.url))
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._send(request, address, CONNECT_SECONDS)
        return await self._send(request, last, None)

    async def _send(self, request: httpx.Request, address: str, patience: float | None) -> httpx.Response:
        extensions = {
            "sni_hostname": request.url.raw_host.decode().removesuffix("."),
            "timeout": {"connect": patience},
        }
        url = request.url.copy_with(host=address)
        return await super().handle_async_request(
            httpx.Request(request.method, url, headers=request.headers, extensions=extensions)
        )
