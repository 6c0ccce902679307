"""Account for every case when a session with xdist workers ends badly.

xdist counts a case as done once its worker has started it and asked for more, so it would not report the
cases that were running in a crashed worker.
"""

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any

import pytest

from searchbench.plugin.live.concurrency import shared_api_holds


class Crashes:
    def __init__(self, config: pytest.Config) -> None:
        self._xdist: Any = config.pluginmanager.get_plugin("dsession")
        self._ids: dict[object, Sequence[str]] = {}
        self._started: dict[object, list[str]] = defaultdict(list)
        """The node ids that each worker has started."""
        self._reported: set[str] = set()

    @staticmethod
    def is_supported(config: pytest.Config) -> bool:
        """Return whether this is an xdist controller whose private API has the expected shape."""
        return config.pluginmanager.has_plugin("dsession") and shared_api_holds(config)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node: object, ids: Sequence[str]) -> None:
        self._ids[node] = ids

    @pytest.hookimpl(optionalhook=True, wrapper=True)
    def pytest_xdist_make_scheduler(self) -> Generator[None, Any, Any]:
        """Wrap the chosen scheduler, to learn which cases each worker has started."""
        scheduler = yield
        complete, remove = scheduler.mark_test_complete, scheduler.remove_node

        def mark_test_complete(node: object, item_index: int, duration: float = 0) -> None:
            self._started[node].append(self._ids[node][item_index])
            complete(node, item_index, duration)

        def remove_node(node: object) -> str | None:
            # xdist blames the case that the worker started last, which may have ended since.
            blamed: str | None = remove(node)
            if isinstance(pending := getattr(scheduler, "pending", None), list):
                pending.sort()  # unstarted cases keep their order, so a stopped run is still fair
            return None if blamed in self._reported else blamed

        scheduler.mark_test_complete, scheduler.remove_node = mark_test_complete, remove_node
        return scheduler

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            self._reported.add(report.nodeid)

    def pytest_keyboard_interrupt(self) -> None:
        """Keep the results that have arrived, which xdist would leave unread."""
        for _ in range(self._xdist.queue.qsize()):
            event, arguments = self._xdist.queue.get()
            if event == "testreport":
                self._xdist.worker_testreport(**arguments)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object, error: object) -> None:
        if error and error != "keyboard-interrupt":
            for nodeid in self._started.pop(node, []):
                if nodeid not in self._reported:
                    self._xdist.handle_crashitem(nodeid, node)
