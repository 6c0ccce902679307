"""Rates, backoff and `Retry-After`, on a fake clock."""

import asyncio
import random
import time
from collections import deque
from email.utils import formatdate
from itertools import pairwise

import pytest
from support import clock

from searchbench.transport.rate_limits import RateLimiter, backoff, retry_after


@pytest.mark.parametrize("seed", range(20))
def test_calls_start_in_order_never_faster_than_the_rate_and_not_much_slower(seed):
    draw = random.Random(seed)
    rate, rate_group, starts = draw.choice([0.1, 1, 17]), RateLimiter(), []
    arrivals = sorted(draw.uniform(0, 30 / rate) for _ in range(40))

    async def call(arrival):
        await asyncio.sleep(arrival)
        await rate_group.wait(rate)
        starts.append((arrival, clock.now()))

    async def main():
        await asyncio.gather(*map(call, arrivals))

    clock.run(main())

    assert [arrival for arrival, _ in starts] == arrivals
    for (_, before), (arrival, start) in pairwise(starts):
        assert before + 1 / rate <= start <= max(arrival, before + 1.06 / rate) + 1e-6


def test_a_429_pauses_those_already_waiting_and_halves_the_rate_until_successes_win_it_back():
    async def gap(rate_group):
        await rate_group.wait(10)
        before = clock.now()
        await rate_group.wait(10)
        return clock.now() - before

    async def main():
        rate_group = RateLimiter()
        usual = await gap(rate_group)
        waiting = asyncio.ensure_future(rate_group.wait(10))
        await asyncio.sleep(0.01)
        for _ in range(30):  # in flight together, so one warning
            rate_group.throttled(60)
        await waiting
        assert clock.now() == pytest.approx(60, abs=0.2)
        assert await gap(rate_group) == pytest.approx(2 * usual)
        for _ in range(20):
            rate_group.succeeded()
        assert await gap(rate_group) == pytest.approx(usual)

    clock.run(main())


@pytest.mark.parametrize(("documented", "real"), [(None, 5), (50, 2), (10, 1)])
def test_a_lane_finds_a_limit_that_is_lower_than_the_documented_one(documented, real):
    rate_group, served, attempts = RateLimiter(), deque(), []

    async def case():
        for _ in range(10):
            for attempt in range(1, 100):
                await rate_group.wait(documented)
                if sum(clock.now() - at < 1 for at in served) < real:
                    break
                rate_group.throttled(pause := backoff(attempt))
                await asyncio.sleep(pause)
            served.append(clock.now())
            attempts.append(attempt)
            await asyncio.sleep(1)
            rate_group.succeeded()

    async def main():
        await asyncio.gather(*(case() for _ in range(32)))
        return clock.now()

    random.seed(0)
    seconds = clock.run(main())

    assert seconds < 2.2 * 320 / real
    assert sum(attempts) < 1.3 * 320
    assert max(attempts) < 8


def test_backoff_doubles_to_a_ceiling_and_no_two_cases_wait_alike():
    for attempt, most in [(1, 1), (2, 2), (3, 4), (5, 16), (8, 30)]:
        waits = {backoff(attempt) for _ in range(100)}
        assert len(waits) == 100
        assert most / 2 <= min(waits) < max(waits) <= most


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "60"}, 60),
        ({"retry-after": "1", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "-5"}, 0),
        ({"retry-after": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "inf"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read_or_left_to_backoff(headers, seconds):
    assert retry_after(headers) == seconds


@pytest.mark.parametrize(
    "spell", [lambda at: formatdate(at, usegmt=True), formatdate, lambda at: time.asctime(time.gmtime(at))]
)
def test_retry_after_may_be_a_date(spell):
    assert retry_after({"retry-after": spell(time.time() + 300)}) == pytest.approx(300, abs=30)
