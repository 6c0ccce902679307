"""A server at an address, over MCP's streamable HTTP. All the cases of a process share one session."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import httpx

from searchbench.files import dumps, loads
from searchbench.transport.calls import Fault, describe
from searchbench.transport.mcp.messages import (
    Message,
    NoSession,
    Prepare,
    Tools,
    Unusable,
    answers,
    handshake,
    reply_of,
)
from searchbench.transport.network.body import read_body, read_chunks
from searchbench.transport.network.sender import MAX_REPLY_BYTES, NETWORK, Network, Sent
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.redaction import redact

_HEADERS = {
    "accept": "application/json, text/event-stream",
    "content-type": "application/json",
    "user-agent": "searchbench",
}
_LINGER_SECONDS = 0.01
"""How long to wait for a stream to end after its result. If it does, the connection can be used again."""
_GOODBYE = RequestPolicy(role="search", account="", timeout=2)
_EXPIRED = (404, 400)
"""The statuses for a session that has expired: the protocol's, and the one that many servers send."""
_NOT_THE_ADDRESS = (Fault.BAD_KEY, Fault.OUT_OF_CREDIT, Fault.RATE_LIMIT, Fault.TRANSIENT)


@dataclass
class _Session:
    headers: dict[str, str] = field(default_factory=dict)
    tools: Tools = field(default_factory=dict)


class HttpServer:
    def __init__(self, url: httpx.URL, headers: Mapping[str, str]) -> None:
        self._url = url
        self._has_moved = False
        self._headers = httpx.Headers(_HEADERS)
        self._headers.update(headers)
        self._ids = itertools.count(1)
        self._opening = asyncio.Lock()
        self._session: _Session | None = None

    async def call(self, prepare: Prepare, network: Network, policy: RequestPolicy) -> Sent:
        policy = replace(policy, send_to=None)  # the address is the final one
        for _ in range(2):
            try:
                session = await self._open(network, policy)
            except NoSession as failure:
                return _without_session(failure.sent, policy)
            sent = await self._send(session, network, policy, await prepare(session.tools))
            if not ("mcp-session-id" in session.headers and sent.reply and sent.reply.status in _EXPIRED):
                break
            if self._session is session:
                self._session = None
        return sent

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session and "mcp-session-id" in session.headers:
            async with contextlib.aclosing(Network(())) as network:
                await network.over_http(self._request("DELETE", session), _GOODBYE)

    async def _open(self, network: Network, policy: RequestPolicy) -> _Session:
        async with self._opening:
            if self._session is None:
                session = _Session()
                session.tools = await handshake(partial(self._send, session, network, policy))
                self._session = session
            return self._session

    def _request(self, method: str, session: _Session, body: bytes = b"") -> httpx.Request:
        return httpx.Request(method, self._url, headers={**self._headers, **session.headers}, content=body)

    async def _send(
        self, session: _Session, network: Network, policy: RequestPolicy, message: Message
    ) -> Sent:
        if "id" in message:
            message = message | {"id": next(self._ids)}
        reader = _Reader(message)
        sent = await network.over_http(self._request("POST", session, dumps(message)), policy, reader.read)
        if message["method"] == "initialize" and self._follow(reader.headers.get("location")):
            return await self._send(session, network, policy, message)
        if sent.reply is None or (sent.reply.ok and "id" not in message):
            return sent
        if not sent.reply.ok:  # an error page often quotes the address, which may hold a key
            body = redact(sent.reply.body, self._url.raw_path.decode().split("?"))
            return replace(sent, reply=replace(sent.reply, body=body))
        response = reader.response if reader.is_stream else sent.reply.json
        if response is None and reader.is_stream:
            error = "the server's stream ended without a result"
            return Sent(latency_ms=sent.latency_ms, error=error, fault=Fault.TRANSIENT)
        if not (isinstance(response, dict) and answers(response, message)):
            return sent
        reply = reply_of(response, message, network.secrets)
        if message["method"] == "initialize":
            given = {
                "mcp-session-id": reader.headers.get("mcp-session-id"),
                "mcp-protocol-version": reply.get("result.protocolVersion"),
            }
            session.headers = {
                name: str(v) for name, v in given.items() if re.fullmatch("[!-~]+", str(v or ""))
            }
        return replace(sent, reply=replace(reply, headers={**sent.reply.headers, **reply.headers}))

    def _follow(self, location: str | None) -> bool:
        """Follow a redirect that only adds or drops the last slash. Any other could take a key elsewhere."""
        path, mark, query = self._url.raw_path.partition(b"?")
        other = path.removesuffix(b"/") if path.endswith(b"/") else path + b"/"
        if self._has_moved or not (location and location.partition("?")[0].endswith(other.decode())):
            return False
        self._url, self._has_moved = self._url.copy_with(raw_path=other + mark + query), True
        return True


class _Reader:
    """Reads the reply to one message. A stream of events is read only up to the response."""

    def __init__(self, request: Message) -> None:
        self.headers = httpx.Headers()
        self.is_stream = False
        self.response: Message | None = None
        self._request = request

    async def read(self, response: httpx.Response) -> bytes:
        self.headers = response.headers
        kind = response.headers.get("content-type", "").lower()
        self.is_stream = response.is_success and kind.startswith("text/event-stream")
        if not self.is_stream:
            return await read_body(response, MAX_REPLY_BYTES)
        async with contextlib.aclosing(_events(read_chunks(response, MAX_REPLY_BYTES))) as events:
            while "id" in self._request and not self.response and (data := await anext(events, None)):
                with contextlib.suppress(ValueError):
                    self.response = message if answers(message := loads(data), self._request) else None
            with contextlib.suppress(TimeoutError, httpx.TransportError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    await anext(events, None)
        return b""


async def _events(chunks: AsyncIterator[bytes]) -> AsyncGenerator[str]:
    """Yield the data of each server-sent event that has any."""
    rest, data = bytearray(), list[bytearray]()
    async for chunk in chunks:
        rest += chunk
        if b"\n" in chunk:
            *lines, rest = rest.split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    data.append(line[5:])
                elif data and not line.strip():
                    yield b"\n".join(data).decode(errors="replace") + "\n"
                    data = []
    if data := [*data, rest[5:]] if rest.startswith(b"data:") else data:
        yield b"\n".join(data).decode(errors="replace") + "\n"


def _without_session(sent: Sent, policy: RequestPolicy) -> Sent:
    """Return a failed handshake as the call's attempt. It took none of the call's time or money."""
    if sent.reply is None:
        return replace(
            sent, latency_ms=0, fault=Fault.TRANSIENT, may_be_billed=False, no_reply=sent.no_reply or NETWORK
        )
    if policy.fault(sent.reply) in _NOT_THE_ADDRESS:
        return replace(sent, latency_ms=0)
    raise Unusable(
        f"found no MCP server at its address ({describe(sent.reply)}); "
        "give the address for streamable HTTP, which usually ends in /mcp"
    )
