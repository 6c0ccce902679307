"""A SOCKS5 proxy (RFC 1928) on loopback that holds one browser page to the address rules.

Intercepting requests in the browser misses redirects, WebSockets and workers, and leaves the lookup to
Chromium. A proxy sees every connection, and makes it itself.
"""

import asyncio
from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from ipaddress import ip_address
from typing import Self

from searchbench.search.fetcher.addresses import CONNECT_SECONDS, AddressRules
from searchbench.search.fetcher.failure import Cause, FetchFailed

HOST = "127.0.0.1"

_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_IPV4, _NAME = 1, 3
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_REFUSED = b"\x05\x02\x00\x01" + bytes(6)


class CheckingProxy:
    """Listens while its `async with` block runs, then drops every connection."""

    def __init__(self, rules: AddressRules) -> None:
        self._rules = rules
        self._connections: set[asyncio.Task[None]] = set()
        self.failures: dict[tuple[str, int], FetchFailed] = {}
        """Why each host and port was not reached. Chromium learns only that the proxy said no."""

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, HOST, 0)
        self.url = f"socks5://{HOST}:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError):
            host, port = await _handshake(reader, writer)
            try:
                site_reader, site_writer = await self._dial(host, port)
            except FetchFailed as failure:
                self.failures[host, port] = failure
                writer.write(_REFUSED)
                return
            with closing(site_writer):
                writer.write(_GRANTED)
                await asyncio.gather(_relay(reader, site_writer), _relay(site_reader, writer))

    async def _dial(self, host: str, port: int) -> tuple[StreamReader, StreamWriter]:
        addresses = await self._rules.resolve(host, port)
        for address in addresses:
            with suppress(OSError):
                async with asyncio.timeout(None if address == addresses[-1] else CONNECT_SECONDS):
                    return await asyncio.open_connection(address, port)
        raise FetchFailed(Cause.UNREACHABLE, f"{host} accepts no connection")


async def _handshake(reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
    """The host and port that the client asks for."""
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


async def _relay(source: StreamReader, sink: StreamWriter) -> None:
    with suppress(OSError), closing(sink):
        while chunk := await source.read(2**16):
            sink.write(chunk)
            await sink.drain()
