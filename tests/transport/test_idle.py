import asyncio

from searchbench.transport.idle import wait_until_idle


async def busy(log, name, turns):
    for _ in range(turns):
        await asyncio.sleep(0)
        log.append(name)


async def when_idle(log, name, **options):
    await wait_until_idle(**options)
    await busy(log, name, 3)


async def test_work_waits_for_a_call_that_needs_the_loop_and_then_goes_a_task_at_a_time():
    log = []
    await asyncio.gather(when_idle(log, "a"), when_idle(log, "b"), busy(log, "-", 5))
    assert "".join(log) == "-----aaabbb"


async def test_urgent_work_passes_all_but_the_first_in_the_queue():
    log = []
    await asyncio.gather(*(when_idle(log, name, urgent=name == "!") for name in "abc!"))
    assert "".join(log) == "aaa!!!bbbccc"


async def test_a_loop_that_is_never_idle_holds_no_one_up_for_ever():
    log = []
    await asyncio.gather(when_idle(log, "a"), busy(log, "-", 100))
    assert log[-1] == "-"


async def test_a_cancelled_task_leaves_the_queue():
    log = []
    first, second = (asyncio.create_task(when_idle(log, name)) for name in "ab")
    await asyncio.sleep(0)
    first.cancel()
    await second
    assert "".join(log) == "bbb"
