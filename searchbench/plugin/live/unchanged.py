"""Report the cases that a live session need not replay as passed, without setting them up."""

from collections.abc import Generator

import pytest

from searchbench.plugin.collection import case_of


class Unchanged:
    def __init__(self) -> None:
        self._has_run_a_test = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        items.sort(key=lambda item: not _is_unchanged(item))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        # Once a test has run, its fixtures stay set up for the next one, which must then be a real one.
        self._has_run_a_test |= not _is_unchanged(item)
        if self._has_run_a_test:
            return None
        hook, nodeid, location = item.ihook, item.nodeid, item.location
        hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
        for when in ("setup", "call", "teardown"):
            hook.pytest_runtest_logreport(
                report=pytest.TestReport(nodeid, location, {}, "passed", None, when)
            )
        hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
        return True


def _is_unchanged(item: pytest.Item) -> bool:
    return (case := case_of(item)) is not None and case.is_unchanged
