"""An event loop on which sleeping takes no time, for tests of waits that last minutes."""

import asyncio
import selectors


class _Skipping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        if timeout is None:
            raise AssertionError("every task is waiting for another: a deadlock")
        self.now += timeout and timeout + 1e-9  # rounding must not leave a timer just out of reach
        return super().select(0)


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(skipping := _Skipping())
        self.time = lambda: skipping.now


def run(coroutine):
    """For code that waits only on timers and on other tasks."""
    loop = _Loop()
    try:
        return loop.run_until_complete(coroutine)
    finally:
        loop.close()


def now():
    return asyncio.get_running_loop().time()
