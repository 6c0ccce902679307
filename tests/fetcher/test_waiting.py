import asyncio

import pytest

from searchbench.fetcher.waiting import Deadline


async def test_queueing_stops_the_clock_and_holding_a_turn_does_not():
    slots = asyncio.Semaphore(0)
    asyncio.get_running_loop().call_later(0.3, slots.release)
    deadline = Deadline(0.1)
    turns = []

    async def work():
        async with deadline.timeout, deadline.turn(slots):
            turns.append("taken")
            await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        await work()
    assert turns == ["taken"]
    assert deadline.waited > 0.1
    assert not slots.locked()
