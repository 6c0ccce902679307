"""All benchmarks, while the network, the model and the judge fail at random, with kills and pauses between.

`SEARCHBENCH_CHAOS_SEEDS=200 pytest tests/faults/test_chaos.py -n 4` runs more seeds than `make test` does.
"""

import contextlib
import os
import random
import signal
import time

import pytest
from support.chaos import ACCOUNT, MODEL, NETWORK, SERVERS, TIMEOUT, Web, results
from support.world import LIVE

SEEDS = int(os.environ.get("SEARCHBENCH_CHAOS_SEEDS", 3))
ROWS = "--vendors=exa_auto,exa_answer,tavily_basic,tavily_answer"
OUTAGE_WAIT = 1.0
DISTURBED_RUNS = 3
NETWORK_RUNS = 2
"""In a third run without a reply, a call would rightly become the vendor's error."""

_undisturbed = {}


class Chaos:
    def __init__(self, suite, web, forker, seed):
        self.suite, self.web, self.forker = suite, web, forker
        self.draw = random.Random(seed)
        self.log = []

    def invoke(self, flags, *, network):
        """Run the command once, with up to four troubles, and return its exit status."""
        troubles = [self.model_fails, self.model_fails, self.account_fails, self.suspend, self.kill]
        troubles += [self.connections_break, self.connections_are_refused, self.names_fail] * network
        env = dict(self.web.env)
        if network and self.draw.random() < 0.1:  # a TLS handshake with a server that speaks none
            name = self.draw.choice([name for name in env if name.endswith("_URL")])
            env[name] = env[name].replace("http:", "https:")
            self.log.append(f"TLS fails at {name}")
        self.forker.start(*flags, f"--concurrency={self.draw.choice([1, 4, 32, 32])}", env=env)
        for trouble in self.draw.sample(troubles, self.draw.randint(2, 4)):
            moment = self.web.count() + self.draw.randint(0, 15)
            while self.web.count() < moment:
                if (status := self.forker.wait(0.005)) is not None:
                    return status
            self.log.append(f"{trouble.__name__} after {self.web.count()} answers")
            trouble()
        return self.forker.wait()

    def connections_break(self):
        self._fail(self._some(SERVERS), NETWORK)

    def model_fails(self):
        self._fail(self._some(["model", "judge"]), MODEL)

    def account_fails(self):
        self._fail(self._some(["model", "judge", "exa", "tavily"]), ACCOUNT)

    def connections_are_refused(self):
        with contextlib.ExitStack() as stack:
            for name in self._some(SERVERS):
                stack.enter_context(self.web.servers[name].refusing())
            self._last()

    def names_fail(self):
        (flag := self.suite.path / "no-dns").touch()
        self._last()
        flag.unlink()

    def suspend(self):
        self.forker.signal(signal.SIGSTOP)
        time.sleep(TIMEOUT + 0.5)
        self.forker.signal(signal.SIGCONT)

    def kill(self):
        """Calls are in flight, but none between its answer and its journal, which nothing could save."""
        self.web.open.clear()
        deadline = time.monotonic() + 60
        while self.web.unkept(self.suite):
            assert time.monotonic() < deadline, (self.log, self.web.unkept(self.suite))
            time.sleep(0.05)
        self.forker.signal(signal.SIGKILL)
        time.sleep(0.2)
        self.web.open.set()

    def _some(self, names):
        return self.draw.sample(names, self.draw.randint(1, len(names)))

    def _fail(self, names, ways):
        way = self.draw.choice(sorted(ways))
        self.log.append(f"{way} at {names}")
        self.web.faults = dict.fromkeys(names, ways[way])
        self._last()
        self.web.faults = {}

    def _last(self):
        """Let a trouble last for less than a call waits, or for more."""
        time.sleep(OUTAGE_WAIT * self.draw.choice([0.1, 0.5, 2]))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_disturbed_run_ends_as_an_undisturbed_one_and_pays_for_no_answer_twice(suite, serve, forker, seed):
    web = Web(serve)
    flags = (*web.prepare(suite).values(), *web.flags, ROWS, *LIVE, f"--outage-wait={OUTAGE_WAIT}", "-q")
    if not _undisturbed:
        forker.start(*flags, "--run=undisturbed", env=web.env)
        assert forker.wait() == 0, forker.output
        _undisturbed.update(results=results(suite, "undisturbed"), answers=web.count())
        web.answered.clear()
    chaos, status = Chaos(suite, web, forker, seed), None
    for number in range(DISTURBED_RUNS):
        if status != 0:
            status = chaos.invoke(flags, network=number < NETWORK_RUNS)
            assert status in (0, 2, -signal.SIGKILL), (chaos.log, forker.output)
    if status != 0:
        forker.start(*flags, env=web.env)
        assert forker.wait() == 0, (chaos.log, forker.output)

    print(*chaos.log, sep="\n")
    assert len(results(suite)) == 7
    assert results(suite) == _undisturbed["results"]
    assert (web.unkept(suite), web.count()) == ([], _undisturbed["answers"])
