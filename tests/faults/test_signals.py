"""SIGTERM and SIGHUP end a live session as Ctrl-C does."""

import os
import signal
import sys
import threading
import time

import pytest
from support.world import LIVE, companies

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has neither signal")

PATIENCE = 40
FLAGS = ("--vendors=exa_auto", "-m", "search_only", "--trials=1", "--no-controls", *LIVE)
IN_THE_BACKGROUND = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
AGENT = """
import os, pathlib, time
pathlib.Path("pid.tmp").write_text(str(os.getpid()))
os.rename("pid.tmp", "pid")
time.sleep(120)
"""


def ignore_ctrl_c(suite):
    suite.write("conftest.py", (suite.path / "conftest.py").read_text() + IN_THE_BACKGROUND)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("name", "flags"), [("SIGTERM", ()), ("SIGHUP", ("--concurrency=1",)), ("SIGHUP", ("-n", "2"))]
)
def test_finished_calls_are_kept_and_reported_and_the_same_command_goes_on(suite, world, name, flags):
    model, stuck, over = world.model, threading.Event(), threading.Event()

    def last_turn_hangs(seen):
        if seen.json["input"][0]["content"].endswith("2") and len(seen.json["input"]) > 1:
            stuck.set()
            over.wait(PATIENCE)
        return model(seen)

    world.model = last_turn_hangs
    command = (suite.dataset(), *FLAGS)
    with suite.start(*command, *flags, env=world.env) as process:
        try:
            wait_for(lambda: stuck.is_set() and suite.trials())
            if name == "SIGHUP":
                process.stdout.close()  # as the terminal has gone
            process.send_signal(getattr(signal, name))
            process.send_signal(getattr(signal, name))
            if name == "SIGTERM":
                assert "the same command goes on from here" in process.communicate(timeout=PATIENCE)[0]
            assert process.wait(PATIENCE) == 2
        finally:
            process.kill()
            over.set()

    assert suite.rows()["exa_auto"]["cases"] == 1
    assert suite.pytest(*command, env=world.env).ret == 0
    assert suite.rows()["exa_auto"]["cases"] == 2
    assert (len(world.seen("exa")), len(world.seen("model"))) == (2, 4 + 1)


@pytest.mark.parametrize("flags", [(), ("--concurrency=1",), ("--concurrency=1", "-n", "1")])
def test_a_job_in_the_background_ends_its_agent(suite, world, flags):
    ignore_ctrl_c(suite)
    suite.write("agent.py", AGENT)
    command = (suite.dataset(companies(1)), *FLAGS, f"--agent={sys.executable} agent.py", *flags)
    with suite.start(*command, env=world.env) as process:
        try:
            wait_for((suite.path / "pid").exists)
            process.terminate()
            out, _ = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()

    assert (process.returncode, "Stopped with 1 case to go" in out) == (2, True), out
    with pytest.raises(ProcessLookupError):
        os.kill(int((suite.path / "pid").read_text()), 0)
