"""The fixtures of every test.

They are a plugin and no conftest.py, which pytest would also load when a user mistypes a flag here.
"""

import os
import signal
import sys

import pytest
from hypothesis import settings

from searchbench.transport import rate_limits
from support.forking import Forker
from support.server import Server
from support.world import Suite, World

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A job in the background ignores Ctrl-C, and the runs that the tests start and interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Under GitHub Actions, each run that a test starts would add its summary to the real job's.
os.environ.pop("GITHUB_STEP_SUMMARY", None)


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    """A developer's own keys and endpoints must never reach a test, nor the name of this xdist worker."""
    for name in list(os.environ):
        if name.upper().endswith(("_KEY", "_BASE_URL", "HF_TOKEN")) or name.startswith("PYTEST_XDIST_"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def short_outages(monkeypatch):
    """In this process, a call waits a second for the network or a model unless the test says otherwise."""
    monkeypatch.setattr(rate_limits, "OUTAGE_WAIT", 1)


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


@pytest.fixture(scope="session")
def _forking_process():
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    yield (forker := Forker())
    forker.close()


@pytest.fixture
def forker(_forking_process, suite):
    """Start runs in the suite's folder that can be killed or suspended."""
    yield _forking_process
    _forking_process.end_run()


@pytest.fixture
def world(serve):
    """A loopback model, Exa and Tavily."""
    return World(serve)


@pytest.fixture
def suite(pytester, monkeypatch):
    """A user's suite. Its runs share this process's imports, which pytester would drop and redo each time."""
    monkeypatch.setattr(
        "_pytest.pytester.SysModulesSnapshot.restore", lambda snapshot: _forget(pytester.path)
    )
    yield Suite(pytester, monkeypatch)
    _forget(pytester.path)


def _forget(folder):
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(folder)):
            del sys.modules[name]
