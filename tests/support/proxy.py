"""A proxy on loopback that speaks HTTP and SOCKS5, and connects only to the test's own servers."""

import base64
import contextlib
import re
import select
import socket
import socketserver
import threading

HOST = "2130706433"
"""127.0.0.1 to the resolver. Calls to loopback skip any proxy, but not under this name."""


def remote(url):
    return url.replace("127.0.0.1", HOST)


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            first = self.request.recv(65536)
            port, granted, unsent = self.socks(first) if first[:1] == b"\x05" else self.http(first)
            if port in self.server.ports:
                self.server.reached.append(port)
                with socket.create_connection(("127.0.0.1", port)) as site:
                    self.request.sendall(granted)
                    site.sendall(unsent)
                    self.relay({site: self.request, self.request: site})

    def socks(self, greeting):
        self.request.sendall(b"\x05" + greeting[-1:])
        if greeting[-1] == 2:
            login = self.request.recv(600)
            self.server.passwords.add(login[3 + login[1] :].decode())
            self.request.sendall(b"\x01\x00")
        return int.from_bytes(self.request.recv(600)[-2:]), b"\x05\x00\x00\x01" + bytes(6), b""

    def http(self, head):
        if login := re.search(rb"(?i)proxy-authorization: basic (\S+)", head):
            self.server.passwords.add(base64.b64decode(login[1]).decode().partition(":")[2])
        target = re.match(rb"\w+ \S+?:(\d+)", head)
        port = target and int(target[1])
        return (port, b"HTTP/1.1 200 OK\r\n\r\n", b"") if head.startswith(b"CONNECT") else (port, b"", head)

    def relay(self, peers):
        while True:
            for source in select.select(list(peers), [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                peers[source].sendall(data)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, *servers):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.ports = {server.server_port for server in servers}
        self.reached = []
        self.passwords = set()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
