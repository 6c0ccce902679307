"""The lines of the table. Each function measures in an empty folder, and yields its figures."""

import heapq
import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import orjson

from scripts.perf import content, servers
from scripts.perf.process import ROOT, Unmeasured, Usage, python
from scripts.perf.suite import Suite, check_work

_OUR_SIZES = (16, 272)
_THEIR_SIZES = (16, 48)
"""Fewer cases give the slower side as many seconds to be measured on."""
_IN_FLIGHT = 16


@dataclass(frozen=True)
class Figure:
    name: str
    bound: Literal["at least", "at most"]
    target: float
    measured: float
    unit: str
    detail: str

    @property
    def met(self) -> bool:
        return self.measured >= self.target if self.bound == "at least" else self.measured <= self.target


def replay(folder: Path) -> Iterator[Figure]:
    """Replay CPU against stock vcrpy."""
    suite, stock = Suite(folder / "ours"), _Stock(folder / "stock")
    with servers.running() as running:

        def ours(cases: int) -> Usage:
            suite.record(running, cases)
            return suite.replay()

        def theirs(cases: int) -> Usage:
            stock.record(running, cases)
            return stock.replay(running)

        our_ms, their_ms = _cpu_ms_a_case(ours, _OUR_SIZES), _cpu_ms_a_case(theirs, (4, 24))
    detail = f"{our_ms:.1f} ms a case against {their_ms:.0f}"
    yield Figure("Replay CPU, times less than stock vcrpy", "at least", 10, their_ms / our_ms, "×", detail)


def size(folder: Path) -> Iterator[Figure]:
    """Cassette bytes against stock vcrpy's YAML."""
    cases, suite, stock = 8, Suite(folder / "ours"), _Stock(folder / "stock")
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
    ratio, detail = (
        usage.seconds / max(ends),
        f"{usage.seconds:.1f} s against {max(ends):.1f}, for {cases} cases",
    )
    yield Figure("Live time at 64 in flight, over the waiting", "at most", 1.15, ratio, "×", detail)


def live(folder: Path) -> Iterator[Figure]:
    """Live CPU against Inspect AI."""
    if not find_spec("inspect_ai"):
        raise Unmeasured("Inspect AI is not installed; run `make perf`, which installs it.")
    with servers.running() as running:

        def ours(cases: int) -> Usage:
            return Suite(folder / f"ours-{cases}").record(running, cases, f"--concurrency={_IN_FLIGHT}")

        def theirs(cases: int) -> Usage:
            _write_questions(folder, cases)
            usage = python("-m", "scripts.perf.with_inspect", str(_IN_FLIGHT), folder=folder, env=running.env)
            check_work(running.tally(), cases)
            return usage

        our_ms, their_ms = _cpu_ms_a_case(ours, _OUR_SIZES), _cpu_ms_a_case(theirs, _THEIR_SIZES)
    detail = f"{our_ms:.1f} ms a case against {their_ms:.0f}"
    yield Figure("Live CPU, times less than Inspect AI", "at least", 4, their_ms / our_ms, "×", detail)


def crowd(folder: Path) -> Iterator[Figure]:
    """Memory and the error of recorded latency, with 256 cases in flight."""
    in_flight, cases, suite = 256, 512, Suite(folder)
    usage = _on_slow_servers(suite, cases, in_flight)
    yield Figure(
        "Memory at 256 in flight", "at most", 400, usage.megabytes, " MB", f"the peak over {cases} cases"
    )
    errors = [abs(call.latency_ms - call.reply.json[servers.HELD]) for call in suite.calls() if call.reply]
    p99 = statistics.quantiles(errors, n=100)[-1]
    detail = f"median {statistics.median(errors):.1f}, worst {max(errors):.0f}, of {len(errors):,} calls"
    yield Figure("Latency error at 256 in flight, p99", "at most", 25, p99, " ms", detail)


def scale(folder: Path) -> Iterator[Figure]:
    """Replay and report of 5,130 cases against 513."""
    suite, usages = Suite(folder, rows=19, trials=3), []
    with servers.running() as running:
        for questions in (9, 90):
            suite.record(running, questions, "-n", "2")
            usages.append(suite.replay())
    small, large = usages
    ratio, detail = large.seconds / small.seconds, f"{large.seconds:.1f} s against {small.seconds:.1f}"
    yield Figure("Replay and report of 5,130 cases over 513, time", "at most", 11, ratio, "×", detail)
    ratio, detail = (
        large.megabytes / small.megabytes,
        f"{large.megabytes:.0f} MB against {small.megabytes:.0f}",
    )
    yield Figure("Replay and report of 5,130 cases over 513, memory", "at most", 2.5, ratio, "×", detail)


LINES = {line.__name__: line for line in (replay, size, wall, live, crowd, scale)}


class _Stock:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._cases = 0
        folder.mkdir()
        shutil.copy(ROOT / "scripts/perf/with_vcrpy.py", folder / "test_stock.py")

    def record(self, running: servers.Servers, cases: int) -> None:
        _write_questions(self._folder, cases)
        self._pytest(running, "once")
        check_work(running.tally(), cases - self._cases)
        self._cases = cases

    def replay(self, running: servers.Servers) -> Usage:
        usage = self._pytest(running, "none")
        check_work(running.tally(), 0)
        return usage

    def cassettes(self) -> list[Path]:
        return sorted(self._folder.glob("cassettes/*.yaml"))

    def _pytest(self, running: servers.Servers, mode: str) -> Usage:
        return python("-m", "pytest", "-q", folder=self._folder, env=running.env | {"RECORD_MODE": mode})


def _cpu_ms_a_case(run: Callable[[int], Usage], sizes: tuple[int, int]) -> float:
    """The slope between a small run and a large one, in which start-up cancels out."""
    few, many = sizes
    run(1)  # or the small run alone might pay for compiling the imports
    small, large = run(few), run(many)
    return 1000 * (large.cpu_seconds - small.cpu_seconds) / (many - few)


def _on_slow_servers(suite: Suite, cases: int, in_flight: int) -> Usage:
    with servers.running(slow=True) as running:
        usage = suite.record(running, cases, f"--concurrency={in_flight}")
    if suite.tally.most_in_flight != in_flight:
        raise Unmeasured(f"The servers saw {suite.tally.most_in_flight} cases in flight, not {in_flight}.")
    return usage


def _write_questions(folder: Path, cases: int) -> None:
    questions = [content.question(number) for number in range(1, cases + 1)]
    (folder / "questions.json").write_bytes(orjson.dumps(questions))
