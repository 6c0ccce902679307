"""However a run is stopped, only the calls that were in flight are made again."""

import errno
import pathlib
import random
import signal
import threading
import time

import pytest
from support.world import EXA_USD, LIVE

SCORES = {"exa_auto": 1, "tavily_basic": 0.5, "control_oracle": 1, "control_null": 0}


def whole(cases):
    return {row: (f1, cases, 0) for row, f1 in SCORES.items()}


def at_call(world, number):
    """Two events: the servers have seen that many calls, and they may answer more."""
    reached, go_on = threading.Event(), threading.Event()
    for name in world.servers:

        def gated(seen, respond=getattr(world, name)):  # noqa: B008
            if len(world.seen()) >= number:
                reached.set()
                go_on.wait(300)
            return respond(seen)

        setattr(world, name, gated)
    return reached, go_on


def test_a_run_killed_20_times_scores_as_an_unbroken_one_and_repeats_no_finished_call(
    live, suite, world, forker
):
    world.searches, world.delay, draw = 2, 0.02, random.Random(4)
    # A call that is cut off counts at its list price, which here must be the real one.
    suite.settings(f"[tool.searchbench.rows.exa_auto]\nsearch_usd = {EXA_USD}\nrequests_per_second = 1000")
    flags = (*live.companies(30), "--concurrency", "4", "--max-spend", "100")
    finished = set()
    for _ in range(20):
        moment, deadline = len(world.seen()) + draw.randint(1, 12), time.monotonic() + 120
        _, go_on = at_call(world, moment + 5)  # or on a busy machine the run could end before its kill
        forker.start(*flags, *LIVE, env=world.env)
        while len(world.seen()) < moment:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        time.sleep(draw.uniform(0, 0.04))
        forker.signal(signal.SIGKILL)
        assert forker.wait() == -signal.SIGKILL
        go_on.set()
        assert live.kept() >= finished | live.used()
        assert live.spent() >= world.bill - 1e-9
        finished = live.kept()
    live.run(*flags)

    assert live.sealed() >= finished | live.used()
    assert len(live.sealed()) == 60 * 5
    assert 0 < len(live.served - live.sealed()) <= 20 * 4
    assert (live.journals(), list(live.folder.rglob("*.tmp"))) == ([], [])
    print(f"{len(live.served - live.sealed())} calls in flight were repeated")
    live.run(*flags, "--run", "unbroken")
    for key, row in suite.rows(run="unbroken").items():
        for figure in ("metrics", "cases", "errors", "rank", "median_cost_usd"):
            assert suite.rows()[key][figure] == row[figure]


@pytest.mark.parametrize("concurrency", ["1", "4"])
def test_ctrl_c_keeps_what_was_finished_and_says_how_to_go_on(live, world, concurrency):
    reached, go_on = at_call(world, 14)
    flags = (*live.companies(4), "--concurrency", concurrency)
    with live.start(*flags) as process:
        try:
            assert reached.wait(300)
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=300)
        finally:
            process.kill()
            go_on.set()

    assert process.returncode == 2, out
    assert "the same command goes on from here" in out
    assert "is the worst case of calls that were cut off" in out
    live.run(*flags)
    assert live.scores() == whole(4)
    assert live.sealed() >= live.used()
    assert len(world.seen()) <= 24 + int(concurrency)


def test_a_second_process_is_refused_while_the_first_records(live, suite, world):
    reached, go_on = at_call(world, 1)
    flags = live.lookup()
    with live.start(*flags) as first:
        try:
            assert reached.wait(300)
            assert "Another process is using the run main" in live.run(*flags, ret=4)
            assert suite.pytest(*flags, "--plan").ret == 0
        finally:
            go_on.set()
        out, _ = first.communicate(timeout=300)

    assert (first.returncode, len(world.seen())) == (0, 4), out


class Disk:
    """It fills up in the middle of one write, and stays full."""

    def __init__(self, monkeypatch, folder, fills_at, skip=0):
        self.full, self.mended = False, False
        self._fills_at, self._skip = fills_at, skip
        real = pathlib.Path.open

        def open_(path, mode="r", *args, **kwargs):
            file = real(path, mode, *args, **kwargs)
            ours = any(path.is_relative_to(folder / name) for name in ("cassettes", "reports"))
            if ours and mode in ("ab", "xb") and not self.mended:
                write = file.write
                file.write = lambda data: self._write(write, path, data)
            return file

        monkeypatch.setattr(pathlib.Path, "open", open_)

    def _write(self, write, path, data):
        if not self.full and self._fills_at(path, data):
            self._skip -= 1
            if self._skip < 0:
                self.full = True
                write(data[: len(data) // 2])
        if self.full:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(data)


WRITES = {
    "manifest": (lambda path, data: b'"boards"' in data, 0),
    "hold": (lambda path, data: b'"at_most"' in data, 4),
    "settlement": (lambda path, data: path.name == "spend.jsonl" and b'"usd"' in data, 4),
    "journal": (lambda path, data: path.suffix == ".journal", 4),
    "cassette": (lambda path, data: data.startswith(b"\x28\xb5\x2f\xfd"), 1),
    "index": (lambda path, data: path.name == "cases.jsonl", 1),
    "trial": (lambda path, data: "trials" in path.parts, 1),
    "report": (lambda path, data: b"searchbench-leaderboard" in data, 0),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_full_disk_stops_the_spending_and_loses_at_most_the_call_in_hand(
    live, suite, world, monkeypatch, write
):
    disk = Disk(monkeypatch, suite.path, *WRITES[write])
    flags = (*live.companies(), "--concurrency", "1")

    out = live.run(*flags, ret=1 if write == "report" else 2)

    assert "No space left on device" in out
    assert "Traceback" not in out
    disk.mended = True
    live.run(*flags)
    assert live.scores() == whole(2)
    assert len(live.served - live.sealed()) == (write == "journal")
    assert live.spent() >= world.bill - 1e-9


def test_the_old_recording_stays_until_rerecord_has_a_whole_new_one_and_none_is_paid_twice(
    live, suite, world
):
    flags = live.companies(3)
    live.run(*flags)
    old, again = live.sealed(), (*flags, "--rerecord", "--concurrency", "1")

    # The cap stops it in the second question, and a kill in the third.
    live.run(*again, "--max-spend", "0.41", ret=2)
    reached, go_on = at_call(world, 18 + 15)
    with live.start(*again) as process:
        assert reached.wait(300)
        process.kill()
    go_on.set()

    assert (len(live.sealed()), len(live.sealed() & old)) == (18, 6)
    assert suite.pytest("-m", "search_only").ret == 0
    assert live.scores() == whole(3)
    assert "An earlier --rerecord was interrupted" in live.run(*again)
    assert (live.sealed() & old, live.journals()) == (set(), [])
    assert len(world.seen()) == 18 + 18 + 1
    live.run(*again)
    assert len(world.seen()) == 18 + 18 + 1 + 18


@pytest.mark.parametrize("flag", ["--rerecord", "--retry-errors"])
def test_a_replacement_that_was_sealed_but_not_yet_listed_is_not_paid_for_again(
    live, suite, world, monkeypatch, flag
):
    working, world.tavily = world.tavily, lambda seen: {"renamed": []}
    flags = (*live.lookup(1, rows="tavily_basic"), "--no-controls")
    live.run(*flags, ret=1)
    world.tavily = working
    disk = Disk(monkeypatch, suite.path, WRITES["index"][0])
    live.run(*flags, flag, ret=2)
    disk.mended = True

    live.run(*flags, flag)

    assert (len(world.seen()), live.journals()) == (2, [])


def test_a_half_done_retry_is_not_taken_for_a_half_done_rerecord(live, world):
    working, world.tavily = world.tavily, lambda seen: {"renamed": []}
    flags = live.lookup(2)
    live.run(*flags, ret=1)
    world.tavily = working
    live.run(*flags, "--retry-errors", "--max-spend", "0", ret=2)

    live.run(*flags, "--rerecord")

    assert len(world.seen("exa")) == 4
