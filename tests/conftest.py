import os

import pytest
from hypothesis import settings
from support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    """A developer's own keys and endpoints must never reach a test."""
    for name in list(os.environ):
        if name.upper().endswith(("_KEY", "_BASE_URL", "HF_TOKEN")):
            monkeypatch.delenv(name)


@pytest.fixture
def serve():
    """Start loopback servers that stop when the test ends."""
    servers = []

    def start(respond, host="127.0.0.1"):
        servers.append(Server(respond, host))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
