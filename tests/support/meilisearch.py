"""A real Meilisearch on loopback."""

import contextlib
import socket
import subprocess
import time

import httpx

from support import program

KEY = "made-up-master-Kd8Wq3Zn5Tb1"


class Meilisearch:
    def __init__(self, folder):
        binary = program("meilisearch", "install it from conda-forge, as .ci/run does")
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.env = {"MEILI_MASTER_KEY": KEY, "MEILI_BASE_URL": f"http://{address}"}
        self._command = [binary, "--no-analytics", "--http-addr", address, "--log-level", "ERROR"]
        self._folder = folder

    def start(self):
        self._process = subprocess.Popen(self._command, cwd=self._folder, env=self.env)
        deadline = time.monotonic() + 120
        while not _is_up(self.env["MEILI_BASE_URL"]):
            assert self._process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def kill(self):
        self._process.kill()
        self._process.wait()


def _is_up(url):
    with contextlib.suppress(httpx.TransportError), httpx.Client(trust_env=False, verify=False) as client:
        return client.get(f"{url}/health").is_success
    return False
