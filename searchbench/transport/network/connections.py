"""How this machine reaches a server: its certificate authorities, its proxies and its open files.

The settings are read from the process's variables, where `Environment.connecting` puts those of `.env`.
"""

import contextlib
import logging
import os
import ssl
import sys
import urllib.request
from collections import defaultdict
from collections.abc import AsyncIterator
from functools import cached_property, lru_cache
from pathlib import Path

import certifi
import httpx
import truststore
from socksio import SOCKSError

from searchbench.environment import proxy_url
from searchbench.transport.network import open_files

logging.getLogger("httpcore.socks").setLevel(logging.INFO)  # at DEBUG it logs the proxy's password


def ssl_context() -> ssl.SSLContext:
    """Return a context that trusts the system's authorities, certifi's, SSL_CERT_FILE and SSL_CERT_DIR."""
    return _ssl_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(maxsize=1)  # making one takes as long as replaying a case
def _ssl_context(file: str | None, folders: str | None) -> ssl.SSLContext:
    # On Linux truststore reads the same files as `ssl`, but again for each connection: 50 ms of its latency.
    kind = ssl.SSLContext if sys.platform == "linux" else truststore.SSLContext
    context = kind(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    context.load_verify_locations(certifi.where())
    if file:
        context.load_verify_locations(file)
    # One by one, because truststore tells macOS and Windows only of certificates that are already loaded.
    for folder in filter(None, (folders or "").split(os.pathsep)):
        for path in Path(folder).glob("????????.[0-9]"):
            with contextlib.suppress(OSError):  # OpenSSL also skips a broken link
                context.load_verify_locations(path)
    return context


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    if url.host in ("localhost", "::1") or url.host.startswith("127."):
        return None
    proxies = urllib.request.getproxies()
    setting = proxies.get(url.scheme) or proxies.get("all")
    if not setting or urllib.request.proxy_bypass(f"{url.host}:{url.port}" if url.port else url.host):
        return None
    address = proxy_url(setting)
    return httpx.Proxy(address, ssl_context=ssl_context() if address.scheme == "https" else None)


class Connections:
    """A case's own connections: one pool shared by hundreds of cases would queue them inside the timing."""

    def __init__(self) -> None:
        self._parked: dict[tuple[str, bytes], list[httpx.AsyncHTTPTransport]] = defaultdict(list)
        self._closed = False

    @contextlib.asynccontextmanager
    async def to(self, url: httpx.URL) -> AsyncIterator[httpx.AsyncHTTPTransport]:
        """Yield a transport for one request, after waiting until a file can be opened.

        A transport serves one request at a time, so it holds one connection, which can be counted and closed.
        """
        parked = self._parked[url.scheme, url.netloc]
        transport = self._reclaim(parked)
        if transport is None:
            transport = httpx.AsyncHTTPTransport(verify=ssl_context(), proxy=proxy_for(url))
            await self._slots.acquire()
        try:
            yield transport
        except SOCKSError as error:  # httpx lets these through
            raise httpx.ProxyError("the proxy did not answer in SOCKS5") from error
        finally:
            parked.append(transport)
            await (self._slots.discard if self._closed else self._slots.park)(transport)

    async def aclose(self) -> None:
        self._closed = True
        for parked in list(self._parked.values()):
            while transport := self._reclaim(parked):
                await self._slots.discard(transport)

    @cached_property
    def _slots(self) -> open_files.Slots:
        return open_files.slots()

    def _reclaim(self, parked: list[httpx.AsyncHTTPTransport]) -> httpx.AsyncHTTPTransport | None:
        while parked:
            if self._slots.reclaim(transport := parked.pop()):
                return transport
        return None
