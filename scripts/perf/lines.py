"""The lines of the table. Each function measures in an empty folder, and yields its figures."""

import heapq
import math
import shutil
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from scripts.perf import content, servers
from scripts.perf.large import SearchRun
from scripts.perf.others import Stock, run_inspect
from scripts.perf.process import Unmeasured, Usage
from scripts.perf.suite import Suite

_ROUNDS = 2


@dataclass(frozen=True)
class Figure:
    name: str
    bound: Literal["above", "at least", "at most"]
    target: float
    measured: float
    unit: str
    detail: str

    @property
    def met(self) -> bool:
        if self.bound == "above":
            return self.measured > self.target
        return self.measured >= self.target if self.bound == "at least" else self.measured <= self.target


def replay(folder: Path) -> Iterator[Figure]:
    """Replay CPU against stock vcrpy."""
    ours = {cases: Suite(folder / f"ours-{cases}") for cases in (4, 132)}
    theirs = {cases: Stock(folder / f"stock-{cases}") for cases in (1, 13)}
    with servers.running() as running:
        for cases, suite in ours.items():
            suite.record(running, cases)
        for cases, stock in theirs.items():
            stock.record(running, cases)
        our_ms, their_ms = _cpu_ms_a_case(
            {cases: suite.replay for cases, suite in ours.items()},
            {cases: partial(stock.replay, running) for cases, stock in theirs.items()},
        )
    detail = f"{our_ms:.1f} ms a case against {their_ms:.0f}"
    yield Figure("Replay CPU, times less than stock vcrpy", "at least", 10, their_ms / our_ms, "×", detail)


def size(folder: Path) -> Iterator[Figure]:
    """Cassette bytes against stock vcrpy's YAML."""
    cases, suite, stock = 8, Suite(folder / "ours"), Stock(folder / "stock")
    with servers.running() as running:
        suite.record(running, cases)
        stock.record(running, cases)
    ours, theirs = (sum(path.stat().st_size for path in side.cassettes()) / cases for side in (suite, stock))
    detail = f"{ours / 1e3:.0f} KB a case against {theirs / 1e3:,.0f}"
    yield Figure("Cassette bytes, times fewer than its YAML", "at least", 8, theirs / ours, "×", detail)


def wall(folder: Path) -> Iterator[Figure]:
    """Live time at 64 in flight, start-up and report included, against the servers' own waiting."""
    in_flight, cases = 64, 192
    usage = _on_slow_servers(Suite(folder), cases, in_flight)
    # A client that takes no time starts each case the moment that a place is free.
    ends = [0.0] * in_flight
    for number in range(1, cases + 1):
        heapq.heapreplace(ends, ends[0] + content.waiting(number))
    ratio = usage.seconds / max(ends)
    detail = f"{usage.seconds:.1f} s against {max(ends):.1f}, for {cases} cases"
    yield Figure("Live time at 64 in flight, over the waiting", "at most", 1.15, ratio, "×", detail)


def live(folder: Path) -> Iterator[Figure]:
    """Live CPU against Inspect AI."""
    if not find_spec("inspect_ai"):
        raise Unmeasured("Inspect AI is not installed; run `make perf`, which installs it.")
    in_flight = 16
    with servers.running() as running:

        def ours(cases: int) -> Usage:
            shutil.rmtree(folder / "ours", ignore_errors=True)
            return Suite(folder / "ours").record(running, cases, f"--concurrency={in_flight}")

        our_ms, their_ms = _cpu_ms_a_case(
            {cases: partial(ours, cases) for cases in (16, 112)},
            {cases: partial(run_inspect, folder, running, cases, in_flight) for cases in (16, 64)},
        )
    detail = f"{our_ms:.1f} ms a case against {their_ms:.0f}"
    yield Figure("Live CPU, times less than Inspect AI", "above", 1, their_ms / our_ms, "×", detail)


def crowd(folder: Path) -> Iterator[Figure]:
    """Memory and the error of recorded latency, with 256 cases in flight."""
    in_flight, cases, suite = 256, 512, Suite(folder)
    usage = _on_slow_servers(suite, cases, in_flight)
    detail = f"the peak over {cases} cases"
    yield Figure("Memory at 256 in flight", "at most", 512, usage.megabytes, " MB", detail)
    errors = [abs(call.latency_ms - call.reply.json[servers.HELD]) for call in suite.calls() if call.reply]
    p99 = statistics.quantiles(errors, n=100)[-1]
    detail = f"median {statistics.median(errors):.1f}, worst {max(errors):.0f}, of {len(errors):,} calls"
    allowed_ms = 0.05 * content.SHORTEST_WAIT * 1000
    yield Figure("Latency error at 256 in flight, p99", "at most", allowed_ms, p99, " ms", detail)


def scale(folder: Path) -> Iterator[Figure]:
    """Replay and report of 5,130 cases against 513."""
    few, many = (Suite(folder / name, rows=19, trials=3) for name in ("few", "many"))
    with servers.running() as running:
        few.record(running, 9, "-n", "2")
        many.record(running, 90, "-n", "2")
    # A machine's speed drifts over minutes, so the short replay is timed on both sides of the long one.
    *before, large = few.replay(), few.replay(), many.replay()
    usages = [*before, few.replay(), few.replay()]
    seconds, megabytes = statistics.fmean(u.seconds for u in usages), min(u.megabytes for u in usages)
    each = ", ".join(f"{usage.seconds:.1f}" for usage in usages)
    ratio, detail = large.seconds / seconds, f"{large.seconds:.1f} s against the mean of {each}"
    yield Figure("Replay and report of 5,130 cases over 513, time", "at most", 11, ratio, "×", detail)
    ratio, detail = large.megabytes / megabytes, f"{large.megabytes:.0f} MB against {megabytes:.0f}"
    yield Figure("Replay and report of 5,130 cases over 513, memory", "at most", 2.5, ratio, "×", detail)


def large(folder: Path) -> Iterator[Figure]:
    """Sessions that have little to do, in a run of 10,000 cases."""
    runs = {cases: SearchRun(folder / str(cases), cases) for cases in (1_000, 10_000)}
    with servers.running() as running:
        usages = [run.execute(running, calls=cases) for cases, run in runs.items()]
        finished = runs[10_000].execute(running, calls=0)
    rounds = [[run.replay_one().cpu_seconds for run in runs.values()] for _ in range(3)]
    few, many = map(min, zip(*rounds, strict=True))
    yield Figure(
        "One -k case among 10,000 over 1,000, CPU",
        "at most",
        2,
        many / few,
        "×",
        f"{many:.1f} s against {few:.1f}",
    )
    full = runs[10_000].replay()
    ratio, detail = (
        finished.cpu_seconds / full.cpu_seconds,
        f"{finished.cpu_seconds:.1f} s against {full.cpu_seconds:.1f}",
    )
    yield Figure("A finished --execute over a full replay, CPU", "at most", 0.25, ratio, "×", detail)
    peak = max(usage.megabytes for usage in (*usages, finished, full))
    yield Figure("Memory with 10,000 cases", "at most", 512, peak, " MB", "the peak of recording and replay")


LINES = {line.__name__: line for line in (replay, size, wall, live, crowd, scale, large)}


def _cpu_ms_a_case(*sides: Mapping[int, Callable[[], Usage]]) -> list[float]:
    """For each side, the slope between a run of few cases and one of many, in which start-up cancels out.

    The sides take turns and each run counts at its quickest, since other work only ever slows a run down.
    """
    least: list[dict[int, float]] = [dict.fromkeys(side, math.inf) for side in sides]
    for _ in range(_ROUNDS):
        for side, seconds in zip(sides, least, strict=True):
            for cases, run in side.items():
                seconds[cases] = min(seconds[cases], run().cpu_seconds)
    return [1000 * statistics.linear_regression([*each], [*each.values()]).slope for each in least]


def _on_slow_servers(suite: Suite, cases: int, in_flight: int) -> Usage:
    with servers.running(slow=True) as running:
        usage = suite.record(running, cases, f"--concurrency={in_flight}")
    if suite.tally.most_in_flight != in_flight:
        raise Unmeasured(f"The servers saw {suite.tally.most_in_flight} cases in flight, not {in_flight}.")
    return usage
