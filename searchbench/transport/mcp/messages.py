"""MCP's messages: the handshake, and the form in which a tool's result is recorded."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any

from searchbench.files import dumps
from searchbench.transport.calls import Fault, Reply
from searchbench.transport.network.sender import Sent
from searchbench.transport.redaction import redact

Message = dict[str, Any]
Tools = Mapping[str, Any]
"""The input schema of each of a server's tools."""
Prepare = Callable[[Tools], Awaitable[Message]]
"""Returns a `tools/call` when it may be sent, or raises Unusable."""

_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "searchbench", "version": "1"},
}
_MOST_PAGES = 100


class Unusable(Exception):
    """No call can succeed until the user changes something. The message continues the row's key."""


class NoSession(Exception):
    """The handshake failed in this attempt."""

    def __init__(self, sent: Sent) -> None:
        self.sent = sent


def rpc(method: str, **fields: Any) -> Message:
    return {"jsonrpc": "2.0", "method": method, **fields}


async def handshake(send: Callable[[Message], Awaitable[Sent]]) -> Tools:
    """Open a session and return the server's tools. `send` gives each request its id."""

    async def ask(method: str, params: Message, field: str, kind: type) -> Reply:
        sent = await send(rpc(method, id=None, params=params))
        if not (sent.reply and isinstance(sent.reply.get(f"result.{field}"), kind)):
            raise NoSession(sent)
        return sent.reply

    await ask("initialize", _HELLO, "protocolVersion", str)
    sent = await send(rpc("notifications/initialized"))
    if sent.error or (sent.reply and not sent.reply.ok):
        raise NoSession(sent)
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await ask("tools/list", {"cursor": cursor} if cursor else {}, "tools", list)
        tools += [tool for tool in page.get("result.tools") if isinstance(tool, dict)]
        if not (cursor := page.get("result.nextCursor")):
            break
    return {str(tool.get("name")): tool.get("inputSchema") for tool in tools}


def answers(message: Any, request: Message) -> bool:
    """Return whether the message is the response to the request. One that was not understood has no id."""
    if not isinstance(message, dict) or "method" in message:
        return False
    return message.get("id") == request["id"] or (message.get("id") is None and "error" in message)


def reply_of(message: Message, request: Message, secrets: Collection[str]) -> Reply:
    """Return a response as it is recorded: without its id, and with the tool's name and arguments."""
    outcome = {name: message[name] for name in ("result", "error") if name in message}
    asked = {"params": request["params"]} if request["method"] == "tools/call" else {}
    body = dumps({"jsonrpc": "2.0", **outcome, **asked})
    return Reply(200, {"content-type": "application/json"}, redact(body, secrets))


def stop(reason: str) -> Sent:
    return Sent(latency_ms=0, error=reason, fault=Fault.BAD_REQUEST, may_be_billed=False, stop=reason)
