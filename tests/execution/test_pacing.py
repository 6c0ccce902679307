"""Rates and waits, as the vendor's server sees them."""

import asyncio
import re
import threading
import time
from email.utils import formatdate

import pytest
from support.server import Send
from support.world import LIVE


@pytest.fixture
def skip_sleep(monkeypatch):
    """Sleeping moves the clocks on instead. For one case at a time."""
    skipped, sleep = [0.0], asyncio.sleep

    async def jump(delay, result=None):
        skipped[0] += max(delay, 0)
        return await sleep(0, result)

    monkeypatch.setattr(asyncio, "sleep", jump)
    for name in ("monotonic", "perf_counter"):
        monkeypatch.setattr(time, name, lambda real=getattr(time, name): real() + skipped[0])  # noqa: B008


def refuse_first(world, *replies):
    working, waiting = world.tavily, list(replies)
    world.tavily = lambda seen: waiting.pop(0)() if waiting else working(seen)


def attempts(trial):
    return trial["result"]["searches"][0]["call"]["attempts"]


def test_workers_share_one_rate_and_waiting_is_not_latency(live, suite, world):
    suite.settings("[tool.searchbench.rows.tavily_basic]\nrequests_per_second = 1")
    flags = (*live.lookup(8, rows="tavily_basic"), "--no-controls", "-n", "4", "-v")

    result = suite.process(*flags, *LIVE, env=world.env)

    assert result.ret == 0, result
    assert len(set(re.findall(r"\[(gw\d)\].*PASSED", result.out))) > 1
    # A busy worker can send a call late, so the first ones prove nothing.
    arrivals = [seen.at for seen in world.seen("tavily")]
    assert arrivals[-1] - arrivals[0] > 5
    trials = suite.trials()
    assert sum(attempts(trial)[0]["waited_ms"] for trial in trials) > 5000
    assert all(trial["result"]["latency_ms"] == attempts(trial)[0]["latency_ms"] for trial in trials)
    assert sum(t["result"]["latency_ms"] for t in trials) < sum(attempts(t)[0]["waited_ms"] for t in trials)


@pytest.mark.parametrize("spell", [lambda: "60", lambda: formatdate(time.time() + 61, usegmt=True)])
def test_retry_after_is_waited_out_and_each_attempt_logged(live, suite, world, skip_sleep, spell):
    refuse_first(world, *[lambda: Send({}, 429, {"Retry-After": spell()})] * 2)

    out = live.run(*live.lookup(1, rows="tavily_basic"), "--concurrency=1", "--log-cli-level=INFO")

    first, second, third = (seen.at for seen in world.seen())
    assert min(second - first, third - second) > 55
    logged = re.findall(r"attempt (\d) after waiting [\d.]+ s: HTTP (\d+)", out)
    assert logged == [("1", "429"), ("2", "429"), ("3", "200")]
    [trial] = suite.trials("tavily_basic")
    assert [attempt["waited_ms"] > 55_000 for attempt in attempts(trial)] == [False, True, True]
    assert trial["result"]["latency_ms"] == attempts(trial)[-1]["latency_ms"] < 55_000
    assert live.spent() == 0.008


def test_a_wait_of_hours_leaves_the_row_unfinished(live, world):
    world.tavily = lambda seen: Send({}, 429, {"Retry-After": "86400"})

    out = live.run(*live.lookup(3, rows="tavily_basic"), ret=2)

    assert "tavily_basic asks for a wait of 86,400 s" in out
    assert len(world.seen()) == 1


def test_a_server_error_is_tried_again_after_longer_and_longer_waits(live, suite, world, skip_sleep):
    refuse_first(world, *[lambda: Send({}, 503)] * 3)

    live.run(*live.lookup(1, rows="tavily_basic"), "--concurrency=1")

    [trial] = suite.trials("tavily_basic")
    assert [attempt["status"] for attempt in attempts(trial)] == [503, 503, 503, 200]
    for attempt, least_ms in zip(attempts(trial)[1:], (500, 1000, 2000), strict=True):
        assert attempt["waited_ms"] >= least_ms


def test_vendor_concurrency_limits_the_calls_in_flight(live, world):
    working, lock, flying, counts = world.tavily, threading.Lock(), set(), []
    pairs = threading.Barrier(2)

    def slow(seen):
        with lock:
            flying.add(seen.body)
            counts.append(len(flying))
        if len(counts) > 1:  # the first goes alone
            pairs.wait(60)
        time.sleep(0.1)
        flying.discard(seen.body)
        return working(seen)

    world.tavily = slow

    live.run(*live.lookup(9, rows="tavily_basic"), "--vendor-concurrency", "2")

    assert max(counts) == 2
