"""A SOCKS5 proxy (RFC 1928) on loopback that applies the address rules to one browser page.

Intercepting requests in the browser misses redirects, WebSockets and workers, and leaves the lookup to
Chromium. A proxy sees every connection, and makes it itself.
"""

import asyncio
import socket
import time
from asyncio import StreamReader, StreamWriter
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self

from searchbench.fetcher.addresses import CONNECT_SECONDS, AddressRules
from searchbench.fetcher.failure import FetchFailed, NotConnected
from searchbench.fetcher.waiting import Deadline

HOST = "127.0.0.1"
REACH_SECONDS = 10
"""Seconds to reach a host. It is below the page's limit, so an unreachable host is not called slow."""

_QUIET_SECONDS = 2
_MOST_WAITED_SECONDS = 30
"""Maximum time off the page's clock, so that a page that opens endless connections still times out."""
_POLL_SECONDS = 0.05

_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_IPV4, _NAME = 1, 3
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_REFUSED = b"\x05\x02\x00\x01" + bytes(6)


@dataclass
class _Connection:
    writer: StreamWriter
    host: str | None = None
    active_at: float = field(default_factory=time.monotonic)


class CheckingProxy:
    """Listens while its `async with` block runs, then drops every connection.

    It holds `capacity` connections. A further one waits, with the page's clocks stopped, until one has ended
    or gone quiet and can be closed: Chromium would keep an idle connection for minutes.
    """

    def __init__(self, rules: AddressRules, capacity: int, deadline: Deadline) -> None:
        self._rules = rules
        self._capacity = capacity
        self._deadline = deadline
        self._connections: dict[asyncio.Task[None], _Connection] = {}
        self._page_host: str | None = None
        self._waited = 0.0
        self.failures: dict[tuple[str, int], FetchFailed] = {}
        """Why each host and port was not reached. Chromium learns only that the proxy said no."""

    async def __aenter__(self) -> Self:
        self._listener = socket.create_server((HOST, 0), backlog=512)
        self._listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept())
        self.url = f"socks5://{HOST}:{self._listener.getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        with closing(self._listener):
            tasks = [self._accepting, *self._connections]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def clock(self) -> float:
        """Return monotonic seconds, excluding the time that connections waited for a slot."""
        return time.monotonic() - self._waited

    async def _accept(self) -> None:
        """Accept one connection at a time. asyncio's server would open a file for each one that waits."""
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(self._listener)
                reader, writer = await asyncio.open_connection(sock=client)
            except OSError:  # out of files, or the client has left
                await self._pause()
                continue
            with ExitStack() as unserved:
                unserved.callback(writer.close)
                await self._make_room()
                unserved.pop_all()
            connection = _Connection(writer)
            task = asyncio.create_task(self._serve(reader, writer, connection))
            self._connections[task] = connection
            task.add_done_callback(lambda done: self._connections.pop(done).writer.close())

    async def _make_room(self) -> None:
        while len(self._connections) >= self._capacity:
            task, quietest = min(
                self._connections.items(),
                key=lambda item: (item[1].host == self._page_host, item[1].active_at),
            )
            if time.monotonic() - quietest.active_at > _QUIET_SECONDS or self._waited > _MOST_WAITED_SECONDS:
                task.cancel()
                await asyncio.wait([task])
            else:
                await self._pause()

    async def _pause(self) -> None:
        if self._waited > _MOST_WAITED_SECONDS:
            await asyncio.sleep(_POLL_SECONDS)
            return
        began = time.monotonic()
        with self._deadline.paused():
            await asyncio.sleep(_POLL_SECONDS)
        self._waited += time.monotonic() - began

    async def _serve(self, reader: StreamReader, writer: StreamWriter, connection: _Connection) -> None:
        with suppress(OSError, EOFError, ValueError):
            host, port = await _handshake(reader, writer)
            connection.host, self._page_host = host, self._page_host or host
            try:
                site_reader, site_writer = await self._dial(host, port)
            except FetchFailed as failure:
                self.failures[host, port] = failure
                writer.write(_REFUSED)
                return
            with closing(site_writer):
                writer.write(_GRANTED)
                await asyncio.gather(
                    _relay(reader, site_writer, connection), _relay(site_reader, writer, connection)
                )

    async def _dial(self, host: str, port: int) -> tuple[StreamReader, StreamWriter]:
        with suppress(TimeoutError):
            async with asyncio.timeout(REACH_SECONDS):
                addresses = await self._rules.resolve(host, port)
                for address in addresses:
                    with suppress(OSError):
                        async with asyncio.timeout(None if address == addresses[-1] else CONNECT_SECONDS):
                            return await asyncio.open_connection(address, port)
        raise NotConnected(f"{host} accepts no connection")


async def _handshake(reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
    """Return the host and port that the client asks for."""
    _version, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    if await reader.readexactly(3) != _CONNECT:
        raise ValueError("only CONNECT is served")
    (kind,) = await reader.readexactly(1)
    if kind == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if kind == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _relay(source: StreamReader, sink: StreamWriter, connection: _Connection) -> None:
    with suppress(OSError), closing(sink):
        while chunk := await source.read(2**16):
            connection.active_at = time.monotonic()
            sink.write(chunk)
            await sink.drain()
