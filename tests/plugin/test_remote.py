"""Workers that share no folder with the controller, behind execnet's socket server on loopback."""

import os
import shutil
import subprocess
import sys

import pytest
from support.world import KEYS, LIVE, companies

SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver

socketserver.execmodel = get_execmodel("thread")
listener = socketserver.bind_and_listen("127.0.0.1:0", socketserver.execmodel)
print("port", listener.getsockname()[1], flush=True)
socketserver.startserver(listener, loop=True)
"""
ROWS = ("--vendors", "exa_auto,tavily_basic", "-m", "search_only", "--trials", "1", "--no-controls")


class Machine:
    """A copy of the suite for each worker, and the flags that send cases to them."""

    def __init__(self, folders, port):
        self.folders = folders
        self.flags = ["--dist=load", f"--px=id=far//socket=127.0.0.1:{port}"]
        self.flags += [f"--tx=popen//via=far//chdir={folder}" for folder in folders]

    def files(self):
        """All but the copy of pytest that xdist sends to any remote worker."""
        return {
            path: path.read_bytes()
            for folder in self.folders
            for path in folder.rglob("*")
            if path.is_file() and path.relative_to(folder).parts[0] not in ("pytest", "_pytest")
        }


@pytest.fixture
def machine(suite, tmp_path_factory):
    root = tmp_path_factory.mktemp("machine")
    folders = [shutil.copytree(suite.path, root / name) for name in ("one", "two")]
    command = [sys.executable, "-c", SERVER]
    environ = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    with subprocess.Popen(command, cwd=root, env=environ, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Machine(folders, next(line for line in server.stdout if line.startswith("port")).split()[1])
        finally:
            server.kill()


def test_remote_workers_share_the_cap_and_leave_everything_with_the_controller(
    suite, world, machine, monkeypatch
):
    monkeypatch.setattr(
        "searchbench.transport.budget.cap._STALL_SECONDS", 3600
    )  # waiting for the cap needs no rescue
    world.tokens = (1000, 1000)
    for folder in machine.folders:
        (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in world.env.items()))
    before = machine.files()
    placeholders = world.env | dict.fromkeys(KEYS, "held-by-the-workers")
    flags = (suite.dataset(companies(12)), *ROWS, *LIVE, "--concurrency", "4", "--max-spend", "1.2", "-v")

    result = suite.pytest(*flags, *machine.flags, env=placeholders)

    assert result.ret == 2, result
    assert 0.7 < world.bill <= 1.2
    assert f"has spent ${world.bill:.2f} of its $1.20 cap" in result.out
    paid = [line for line in result.out.splitlines() if "PASSED" in line]
    assert {line.split()[0] for line in paid} == {"[gw0]", "[gw1]"}
    assert len(suite.trials("exa_auto") + suite.trials("tavily_basic")) == len(paid) <= len(suite.cassettes())
    assert not any("held-by" in str(seen.headers) for seen in world.seen())

    live, trials, calls = suite.leaderboard(), suite.trials(), len(world.seen())
    shutil.rmtree(suite.path / "reports")
    result = suite.pytest(*ROWS)
    assert result.ret == 0, result
    assert (suite.leaderboard(), suite.trials()) == (live, trials)
    assert len(world.seen()) == calls
    assert machine.files() == before


def test_a_worker_without_a_key_says_so_and_sends_nothing(suite, world, machine):
    flags = (suite.dataset(), *ROWS, *LIVE, *machine.flags[:-1])

    result = suite.pytest(*flags, env=world.env)

    assert result.ret == 2, result
    assert "OPENAI_API_KEY is not set" in result.out
    assert not world.seen()
