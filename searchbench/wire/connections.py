"""How this machine reaches a server: its certificate authorities, its proxies and its open files."""

import contextlib
import ssl
import urllib.request
from collections.abc import AsyncIterator
from functools import cache

import httpx


@cache
def ssl_context() -> ssl.SSLContext:
    """One for the process: making it takes as long as replaying a case."""
    return httpx.create_ssl_context()


@cache
def _proxy(scheme: str, host: str) -> str | None:
    if host in ("localhost", "::1") or host.startswith("127.") or urllib.request.proxy_bypass(host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


class Connections:
    """A case's own connections: one pool shared by hundreds of cases would queue them inside the timing."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str, bytes], httpx.AsyncHTTPTransport] = {}

    @contextlib.asynccontextmanager
    async def to(self, url: httpx.URL) -> AsyncIterator[httpx.AsyncHTTPTransport]:
        """Give the transport for one request. The request's clock starts inside the block.

        Each origin has its own, since a pool polls all its idle connections twice for every request.
        """
        if (origin := (url.scheme, url.netloc)) not in self._pools:
            proxy = _proxy(url.scheme, url.host)
            self._pools[origin] = httpx.AsyncHTTPTransport(verify=ssl_context(), proxy=proxy)
        yield self._pools[origin]

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def is_proxied(url: httpx.URL) -> bool:
    return _proxy(url.scheme, url.host) is not None
