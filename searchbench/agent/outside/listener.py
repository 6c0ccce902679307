"""The loopback HTTP server behind the gateways of all the cases of one process."""

import contextlib
import secrets
import socket
import socketserver
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus

import h11

from searchbench.files import dumps

MAX_REQUEST_BYTES = 32_000_000


@dataclass(frozen=True)
class HttpRequest:
    method: str
    path: str
    """The path after the case's token."""
    query: str
    headers: Mapping[str, str]
    body: bytes
    is_abandoned: Callable[[], bool]
    """Returns whether the client has stopped waiting for the response."""


@dataclass(frozen=True)
class HttpResponse:
    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=lambda: {"content-type": "application/json"})


def refusal(status: int, message: str) -> HttpResponse:
    """Return an error in a form that the SDKs of OpenAI, Anthropic and Google all show."""
    error = {"message": f"searchbench: {message}", "type": "invalid_request_error", "code": status}
    return HttpResponse(status, dumps({"type": "error", "error": error}))


Responder = Callable[[HttpRequest], HttpResponse]


class Listener:
    """Gives each case a secret path. It starts at first use, and serves each connection on a thread."""

    def __init__(self) -> None:
        self._responders: dict[str, Responder] = {}
        self._server: socketserver.ThreadingTCPServer | None = None

    def open(self, responder: Responder) -> tuple[str, str]:
        """Return a new token and the URL under which `responder` answers."""
        if self._server is None:
            self._server = _Server(("127.0.0.1", 0), self._serve)  # type: ignore[arg-type]
            threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        token = f"searchbench-{secrets.token_hex(16)}"
        self._responders[token] = responder
        return token, f"http://127.0.0.1:{self._server.server_address[1]}/{token}"

    def revoke(self, token: str) -> None:
        self._responders.pop(token, None)

    def close(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    def _serve(self, client: socket.socket, *_: object) -> None:
        """Answer one request. Closing each connection keeps the number of open files low."""
        connection = h11.Connection(h11.SERVER)
        with contextlib.suppress(OSError, h11.ProtocolError):
            head, body = _receive(client, connection)
            response = self._respond(head, body, client)
            fixed = {"content-length": str(len(response.body)), "connection": "close"}
            # The transport has already tried again where that can help.
            headers = [*response.headers.items(), *fixed.items(), ("x-should-retry", "false")]
            reason = next((status.phrase for status in HTTPStatus if status == response.status), "")
            start = h11.Response(status_code=response.status, headers=headers, reason=reason)
            data = h11.Data(b"" if head.method == b"HEAD" else response.body)
            client.sendall(b"".join(connection.send(event) or b"" for event in (start, data)))

    def _respond(self, head: h11.Request, body: bytes, client: socket.socket) -> HttpResponse:
        target, _, query = head.target.decode().partition("?")
        token, _, path = target.lstrip("/").partition("/")
        if (responder := self._responders.get(token)) is None:
            return refusal(401, "this address belongs to no running case")
        if len(body) > MAX_REQUEST_BYTES:
            return refusal(413, f"a request may have {MAX_REQUEST_BYTES // 10**6} MB at most")
        headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        return responder(
            HttpRequest(
                head.method.decode(), f"/{path}", query, headers, body, partial(_is_disconnected, client)
            )
        )


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512


def _is_disconnected(client: socket.socket) -> bool:
    client.setblocking(False)
    try:
        return not client.recv(1, socket.MSG_PEEK)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    finally:
        client.setblocking(True)


def _receive(client: socket.socket, connection: h11.Connection) -> tuple[h11.Request, bytes]:
    head, body = None, bytearray()
    while len(body) <= MAX_REQUEST_BYTES:
        event = connection.next_event()
        if event is h11.NEED_DATA:
            if connection.they_are_waiting_for_100_continue:
                client.sendall(connection.send(h11.InformationalResponse(status_code=100, headers=[])) or b"")
            connection.receive_data(client.recv(65_536))
        elif isinstance(event, h11.Request):
            head = event
        elif isinstance(event, h11.Data):
            body += event.data
        else:
            break
    if head is None:
        raise ConnectionError("the client sent no request")
    return head, bytes(body)
