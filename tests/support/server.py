"""A real HTTP server on loopback that keeps what it was sent."""

import contextlib
import json
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    """With names in lower case."""
    body: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Send:
    """A reply. The body is bytes, text, a value to send as JSON, or an iterator of bytes to stream."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def answer(self):
        url = urlsplit(self.path)
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length or self.server._refusing:  # a killed client sends less
            raise ConnectionError
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.command, url.path, dict(parse_qsl(url.query)), headers, body, time.monotonic())
        self.server.seen.append(seen)
        reply = self.server.respond(seen)
        self.send(reply if isinstance(reply, Send) else Send(reply))

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def send(self, reply):
        time.sleep(reply.delay)
        body, headers = reply.body, {name.lower(): value for name, value in reply.headers.items()}
        if isinstance(body, dict | list):
            body = json.dumps(body)
            headers.setdefault("content-type", "application/json")
        if isinstance(body, str):
            body = body.encode()
        if isinstance(body, bytes):
            headers.setdefault("content-length", str(len(body)))
            body = [] if self.command == "HEAD" else [body]
        else:
            self.close_connection = True
        self.send_response(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    """Calls `respond(seen)` for each request; it returns a `Send`, or just the body of a 200."""

    request_queue_size = 512

    def __init__(self, respond, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.respond = respond
        self.seen = []
        self.url = f"http://{host}:{self.server_port}"
        self._refusing = False
        self._start()

    def _start(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @contextlib.contextmanager
    def refusing(self):
        """Refuse new connections inside the block, and close the open ones at their next request."""
        self._refusing = True
        self.shutdown()
        self.socket.close()
        self.socket = socket.socket()
        self.server_bind()  # to keep the port
        try:
            yield
        finally:
            self.server_activate()
            self._refusing = False
            self._start()

    def stop(self):
        self.shutdown()
        self.server_close()
