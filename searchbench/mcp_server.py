"""The server's side of the Model Context Protocol, for a server that offers only read-only tools.

It keeps no session, so it serves both the revisions that begin with `initialize` and the one in which each
request names its version. A transport passes it a message, and sends back the reply.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, NamedTuple

from searchbench.files import dumps, loads

Json = dict[str, Any]

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSIONS = ("2026-07-28",)
_VERSION_KEY, _SERVER_KEY = "io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/serverInfo"
_PARSE_ERROR, _INVALID_REQUEST, _METHOD_NOT_FOUND, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_UNSUPPORTED_VERSION = -32022


class Tool(NamedTuple):
    name: str
    description: str
    schema: Json
    """The JSON Schema of its arguments."""


class Reply(NamedTuple):
    body: bytes
    """One line of JSON, or nothing if the message needs no reply."""
    status: int = 200
    """The status with which HTTP sends it."""


class _ProtocolError(Exception):
    def __init__(self, code: int, message: str, *, status: int = 200, **data: object) -> None:
        self.status = status
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


@dataclass(kw_only=True)
class Server:
    tools: Sequence[Tool]
    call: Callable[[str, Json], Awaitable[Json]]
    """Runs a tool, given any name and arguments. A result that has an `error` is marked as a failure."""
    instructions: str
    _cancelled: list[object] = field(default_factory=list, init=False)

    async def reply(self, data: bytes, on_cancel: Callable[[], None] = lambda: None) -> Reply:
        """Answer a JSON-RPC message or batch. An exception from `call` is passed on.

        A request that the client cancels is still finished, and then `on_cancel` is called.
        """
        try:
            message = loads(data)
        except ValueError:
            return _failure(None, _ProtocolError(_PARSE_ERROR, "The message is not JSON.", status=400))
        if not isinstance(message, list) or not message:
            return await self._reply(message, on_cancel)
        bodies = [body for each in message if (body := (await self._reply(each, on_cancel)).body)]
        return Reply(b"[%b]" % b",".join(bodies)) if bodies else Reply(b"", 202)

    async def _reply(self, message: Any, on_cancel: Callable[[], None]) -> Reply:
        fields = message if isinstance(message, dict) else {}
        id_, method, params = fields.get("id"), fields.get("method"), fields.get("params") or {}
        if (
            not isinstance(method, str)
            or not isinstance(params, dict)
            or not isinstance(id_, str | int | None)
        ):
            error = _ProtocolError(_INVALID_REQUEST, "The message is not a JSON-RPC request.", status=400)
            return _failure(id_ if isinstance(id_, str | int) else None, error)
        if id_ is None:
            if method == "notifications/cancelled":
                self._cancelled.append(params.get("requestId"))
            return Reply(b"", 202)
        earlier = len(self._cancelled)  # a client that connects again uses the same ids
        try:
            result = await self._result(method, params)
        except _ProtocolError as error:
            return _failure(id_, error)
        if id_ in self._cancelled[earlier:]:
            on_cancel()
        return Reply(dumps({"jsonrpc": "2.0", "id": id_, "result": result}))

    async def _result(self, method: str, params: Json) -> Json:
        stateless = _is_stateless(params)
        about = {"capabilities": {"tools": {}}, "instructions": self.instructions}
        uncached = {"ttlMs": 0, "cacheScope": "private"} if stateless else {}
        result: Json
        match method:
            case "initialize":
                asked = params.get("protocolVersion")
                agreed = asked if asked in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
                return {"protocolVersion": agreed, "serverInfo": _identity(), **about}
            case "server/discover" if stateless:
                meta = {_SERVER_KEY: _identity()}
                result = {"supportedVersions": _STATELESS_VERSIONS, "_meta": meta, **about, **uncached}
            case "ping":
                result = {}
            case "tools/list":
                result = {"tools": [_definition(tool) for tool in self.tools], **uncached}
            case "tools/call":
                result = await self._call(params.get("name"), params.get("arguments") or {})
            case _:
                # To a client that made the handshake, a 404 means that its session has ended.
                status = 404 if stateless else 200
                raise _ProtocolError(_METHOD_NOT_FOUND, "This server has only tools.", status=status)
        return result | {"resultType": "complete"} if stateless else result

    async def _call(self, name: object, arguments: object) -> Json:
        if not isinstance(name, str) or not isinstance(arguments, dict):
            raise _ProtocolError(_INVALID_PARAMS, "Give a tool's name, and its arguments as an object.")
        result = await self.call(name, arguments)
        text = {"type": "text", "text": dumps(result).decode()}
        return {"content": [text], "structuredContent": result, "isError": "error" in result}


def _is_stateless(params: Json) -> bool:
    """Return whether the request names its own version, or raise if that one is unknown."""
    asked = meta.get(_VERSION_KEY) if isinstance(meta := params.get("_meta"), dict) else None
    if asked not in (None, *_STATELESS_VERSIONS):
        versions = {"supported": [*_HANDSHAKE_VERSIONS, *_STATELESS_VERSIONS], "requested": asked}
        raise _ProtocolError(_UNSUPPORTED_VERSION, "Unsupported protocol version", status=400, **versions)
    return asked is not None


def _identity() -> Json:
    return {"name": "searchbench", "version": version("searchbench")}


def _definition(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema,
        "annotations": {"readOnlyHint": True},  # without it, some clients ask a person before each call
    }


def _failure(id_: str | int | None, error: _ProtocolError) -> Reply:
    return Reply(dumps({"jsonrpc": "2.0", "id": id_, "error": error.error}), error.status)
