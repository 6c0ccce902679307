"""The cap and the bill, on seeded crowds of cases and a fake clock."""

import asyncio
import random
from collections import Counter

import pytest
from support import clock

from searchbench.errors import Unfinished
from searchbench.transport.budget.cap import Forecast, SpendCap
from searchbench.transport.budget.spend_log import SpendLog

WORST = 0.2


class Crowd:
    """Rounds of three rows, each case of several calls whose cost and time vary."""

    def __init__(self, seed, cap, rounds=60):
        self.random = random.Random(seed)
        self.in_flight = self.random.choice([1, 4, 32, 256])
        guess = 0.2 * self.random.choice([0.7, 1, 5])
        self.cases = [Forecast(f"{n}{row}", n, row, guess) for n in range(rounds) for row in "abc"]
        self.spend_cap = SpendCap(SpendLog(None), cap, self.cases)
        self.paid = Counter()
        self.finished = set()
        self.flying = self.most_flying = 0

    async def run(self):
        slots = asyncio.Semaphore(self.in_flight)

        async def one(case):
            async with slots:
                try:
                    for _ in range(self.random.randint(4, 6)):
                        await self.call(case)
                    self.finished.add(case)
                except Unfinished:
                    pass
                self.spend_cap.close(case, self.paid[case] if case in self.finished else None)

        await asyncio.gather(*(one(forecast.case) for forecast in self.cases))

    async def call(self, case):
        reservation = await self.spend_cap.reserve(case, WORST)
        self.spend_cap.send(reservation)
        self.flying += 1
        self.most_flying = max(self.most_flying, self.flying)
        assert self.paid.total() + WORST * self.flying <= self.spend_cap.cap + 1e-6
        await asyncio.sleep(self.random.uniform(1, 10))
        usd = self.random.uniform(0.02, 0.06)
        self.paid[case] += usd
        self.flying -= 1
        self.spend_cap.settle(reservation, usd)


@pytest.mark.parametrize("seed", range(40))
def test_the_cap_holds_and_nearly_all_of_it_buys_whole_rounds(seed):
    crowd = Crowd(seed, cap=10)

    clock.run(crowd.run())

    assert 10 - WORST < crowd.paid.total() <= 10
    assert crowd.spend_cap.spend_log.spent == pytest.approx(crowd.paid.total())
    whole = [n for n in range(60) if all(f"{n}{row}" in crowd.finished for row in "abc")]
    assert sum(crowd.paid[f"{n}{row}"] for n in whole for row in "abc") > 8.5


@pytest.mark.parametrize("seed", range(5))
def test_far_from_the_cap_nobody_waits(seed):
    crowd = Crowd(seed, cap=1000, rounds=20)

    clock.run(crowd.run())

    assert len(crowd.finished) == 60
    assert crowd.most_flying == min(crowd.in_flight, 60)


def test_a_call_waits_for_those_in_flight_before_it_gives_up():
    async def main():
        spend_cap = SpendCap(SpendLog(None), 1)
        spend_cap.send(first := await spend_cap.reserve("a", 0.8))
        second = asyncio.ensure_future(spend_cap.reserve("b", 0.8))
        await asyncio.sleep(600)
        assert not second.done()
        spend_cap.settle(first, 0.1)
        spend_cap.send(reservation := await second)
        spend_cap.settle(reservation, 0.3)
        with pytest.raises(Unfinished, match=r"cap of \$1.00, with no room for a call that may cost \$0.80"):
            await spend_cap.reserve("b", 0.8)

    clock.run(main())


@pytest.mark.parametrize("granted", [False, True])
def test_a_cancelled_waiter_keeps_no_room(granted):
    async def main():
        spend_cap = SpendCap(SpendLog(None), 1)
        first = await spend_cap.reserve("a", 1)
        second = asyncio.ensure_future(spend_cap.reserve("b", 1))
        await asyncio.sleep(1)
        if granted:
            spend_cap.settle(first, 0)
        second.cancel()
        await asyncio.sleep(1)
        spend_cap.settle(first, 0)
        return (await spend_cap.reserve("c", 1)).usd, spend_cap.spend_log.spent

    assert clock.run(main()) == (1, 0)


def test_a_dear_call_in_a_later_round_does_not_turn_an_earlier_round_away():
    async def main():
        spend_cap = SpendCap(
            SpendLog(None), 1, [Forecast(name, n, name, 0.1) for n, name in enumerate("abc")]
        )
        for case, usd in [("b", 2), ("c", 0.01)]:
            with pytest.raises(Unfinished):
                await spend_cap.reserve(case, usd)
        return (await spend_cap.reserve("a", 0.1)).case

    assert clock.run(main()) == "a"


def test_an_earlier_case_that_never_comes_does_not_hang_the_run():
    async def main():
        spend_cap = SpendCap(SpendLog(None), 1, [Forecast("lost", 0, "x", 5), Forecast("late", 1, "x", 5)])
        await spend_cap.reserve("late", 0.1)
        return clock.now()

    assert clock.run(main()) == pytest.approx(5)


def test_after_a_crash_a_sent_call_counts_at_its_worst_and_a_waiting_one_not_at_all(tmp_path):
    async def crash():
        spend_cap = SpendCap(SpendLog(tmp_path / "spend.jsonl"), 10)
        done, sent, _ = [await spend_cap.reserve("a", usd) for usd in (1, 2, 4)]
        spend_cap.send(done)
        spend_cap.send(sent)
        spend_cap.settle(done, 0.25)

    for crashes in (1, 2):
        clock.run(crash())
        spend_log = SpendLog(tmp_path / "spend.jsonl")
        assert (spend_log.spent, spend_log.unconfirmed) == (2.25 * crashes, 2 * crashes)


def test_a_bill_cut_at_any_byte_counts_every_call_that_had_left(tmp_path):
    path, torn = tmp_path / "spend.jsonl", tmp_path / "torn.jsonl"
    spend_log, sent_at = SpendLog(path), []
    for _ in range(3):
        reservation = spend_log.reserve(1)
        sent_at.append(path.stat().st_size)
        spend_log.settle(reservation, 0.125)

    for size in range(sent_at[0], path.stat().st_size + 1):
        torn.write_bytes(path.read_bytes()[:size])
        calls = sum(size >= end for end in sent_at)
        assert SpendLog(torn).spent in (0.125 * calls, 0.125 * (calls - 1) + 1)
