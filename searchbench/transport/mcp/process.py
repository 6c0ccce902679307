"""One server process, which answers one request at a time."""

import asyncio
import atexit
import contextlib
import os
import signal
from typing import Any

from searchbench.files import dumps, loads
from searchbench.transport.calls import value_at
from searchbench.transport.mcp.messages import Message, Tools, answers
from searchbench.transport.network.body import BodyTooLarge
from searchbench.transport.network.sender import MAX_REPLY_BYTES

_STDERR_BYTES = 8_000
_LAST_WORDS_SECONDS = 0.5
"""How long to wait for the rest of a process's output, which a child of it may hold open."""
_GRACE_SECONDS = 1.0
_UNREADABLE_REQUEST = (-32700, -32600)


class Exited(Exception):
    """The process has ended, or has closed its output."""


class Process(asyncio.SubprocessProtocol):
    """The process must lead a group of its own, so that whatever it starts ends with it."""

    def __init__(self) -> None:
        self.tools: Tools = {}
        self.stderr = b""
        """The end of its standard error."""
        self.failure: Exception | None = None
        """Why it can answer no more."""
        self._loop = asyncio.get_running_loop()
        self._exited = self._loop.create_future()
        self._line = bytearray()
        self._received = 0
        self._last_id = 0
        self._pending: tuple[Message, asyncio.Future[Message | None]] | None = None

    async def ask(self, request: Message) -> Message:
        """Send a request and return its response, or raise Exited or BodyTooLarge."""
        self._last_id, self._received = self._last_id + 1, 0
        self._pending = (request | {"id": self._last_id}, answer := self._loop.create_future())
        try:
            self.write(self._pending[0])
            if not self.failure and (message := await answer) is not None:
                return dict(message)
        finally:
            self._pending = None
        raise self.failure or Exited()

    def write(self, message: Message) -> None:
        stdin = self._transport.get_pipe_transport(0)
        if isinstance(stdin, asyncio.WriteTransport) and not stdin.is_closing():
            stdin.write(dumps(message) + b"\n")

    async def aclose(self) -> None:
        """Ask the process to end, so that it can remove a container or a browser, and then kill it."""
        try:
            if stdin := self._transport.get_pipe_transport(0):
                stdin.close()
            self._signal(signal.SIGTERM)
            await asyncio.wait([self._exited], timeout=_GRACE_SECONDS)
        finally:
            self._kill()
        await asyncio.wait([self._exited], timeout=_GRACE_SECONDS)
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport
        atexit.register(self._kill)  # a second Ctrl-C skips all other clean-up

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self.stderr = (self.stderr + data)[-_STDERR_BYTES:]
        elif not self.failure:
            self._read(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._loop.call_later(_LAST_WORDS_SECONDS, self.connection_lost, None)

    def process_exited(self) -> None:
        self._kill()  # now, since the group's number may be reused once it is empty
        atexit.unregister(self._kill)
        self._exited.set_result(None)
        self._loop.call_later(_LAST_WORDS_SECONDS, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        status = self._transport.get_returncode()
        if status is None:
            self._fail(Exited("closed its output"))
        elif status < 0:
            self._fail(Exited(f"was ended by the signal {signal.strsignal(-status)}"))
        else:
            self._fail(Exited(f"exited with status {status}"))

    def _read(self, data: bytes) -> None:
        self._received += len(data)
        if max(self._received, len(self._line)) > MAX_REPLY_BYTES:
            self._line.clear()
            self._fail(BodyTooLarge(f"wrote more than {MAX_REPLY_BYTES / 1e6:g} MB of output"))
            self._kill()
            return
        self._line += data
        if b"\n" not in data:
            return
        lines, _, self._line = self._line.rpartition(b"\n")
        # Servers also print logs here. Looking for an id first keeps a flood of them cheap.
        for line in lines.split(b"\n") if b'"id"' in lines else ():
            with contextlib.suppress(ValueError):
                self._receive(loads(line.decode("utf-8-sig", errors="replace")) if b'"id"' in line else None)

    def _receive(self, message: Any) -> None:
        if not (isinstance(message, dict) and "jsonrpc" in message):
            return
        if "method" in message and "id" in message:
            unknown = {"error": {"code": -32601, "message": "Method not found"}}
            outcome = {"result": {}} if message["method"] == "ping" else unknown
            self.write({"jsonrpc": "2.0", "id": message["id"], **outcome})
        elif self._pending and answers(message, self._pending[0]):
            # Any other error without an id is a server's reply to a notification that it does not know.
            is_unreadable = value_at(message, "error.code") in _UNREADABLE_REQUEST
            if is_unreadable or message.get("id") is not None:
                self._wake(message)

    def _fail(self, failure: Exception) -> None:
        self.failure = self.failure or failure
        self._wake(None)

    def _wake(self, message: Message | None) -> None:
        if self._pending and not self._pending[1].done():
            self._pending[1].set_result(message)

    def _kill(self) -> None:
        self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))

    def _signal(self, number: int) -> None:
        if not self._exited.done():
            with contextlib.suppress(ProcessLookupError, PermissionError):
                getattr(os, "killpg", os.kill)(self._transport.get_pid(), number)
