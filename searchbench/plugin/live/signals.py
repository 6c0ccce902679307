"""End on SIGTERM or SIGHUP as on Ctrl-C."""

import asyncio
import signal
import threading
from collections.abc import Generator
from functools import partial
from types import FrameType

import pytest

from searchbench.plugin.live.concurrency import ConcurrentRunner
from searchbench.plugin.live.hangup import outlive_terminal


class Signals:
    def __init__(self, config: pytest.Config, runner: ConcurrentRunner | None) -> None:
        self._config = config
        self._runner = runner
        self._ending = False
        self._cancelled = False
        self._handled: list[signal.Signals] = []
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP")):
                if number and signal.getsignal(number) is signal.SIG_DFL:  # so `nohup` still works
                    signal.signal(number, self._handle)
                    config.add_cleanup(partial(self._restore, number))
                    self._handled.append(number)

    def interrupt(self) -> None:
        """Stop the cases of this process. Any thread may call this."""
        if self._runner:
            self._runner.interrupt()
        elif self._handled and not self._ending and hasattr(signal, "pthread_kill"):
            signal.pthread_kill(threading.main_thread().ident or 0, self._handled[0])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, object, object]:
        if self._cancelled:
            self._cancelled = False
            raise KeyboardInterrupt
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self) -> None:
        self._ending = True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        self._ending = True
        yield

    def _handle(self, number: int, frame: FrameType | None) -> None:
        outlive_terminal(self._config)
        # Shells and supervisors often send two, and the second must not cut the report short.
        if self._ending:
            return
        self._ending = True
        if self._runner and self._runner.defers_interrupts:
            self._runner.interrupt()
        elif callable(on_ctrl_c := signal.getsignal(signal.SIGINT)):
            on_ctrl_c(signal.SIGINT, frame)
        else:  # a background process ignores Ctrl-C, so asyncio has no handler that cancels the case
            self._cancel_tasks()

    def _cancel_tasks(self) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            raise KeyboardInterrupt from None
        self._cancelled = True
        for task in asyncio.all_tasks(loop):
            loop.call_soon_threadsafe(task.cancel)

    def _restore(self, number: signal.Signals) -> None:
        signal.signal(number, signal.SIG_DFL)
