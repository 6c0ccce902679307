"""Put a session's gates in its JUnit XML, so that the file fails whenever the exit status does."""

from collections.abc import Callable, Generator
from typing import Literal

import pytest
from _pytest.junitxml import xml_key

from searchbench.plugin import summary
from searchbench.plugin.exit_status import SessionResult


class JUnitGates:
    """Adds test cases of the class `searchbench`, which no other plugin sees: `--lf` must not look for them.

    It is registered after pytest's JUnit plugin and before the controller, so it finishes between the two.
    """

    def __init__(self, config: pytest.Config, result: Callable[[], SessionResult | None]) -> None:
        self._xml = config.stash[xml_key]
        self._result = result
        self._refusal: str | None = None

    @staticmethod
    def is_wanted(config: pytest.Config) -> bool:
        return xml_key in config.stash

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except pytest.UsageError as error:  # such as a baseline that cannot be compared
            self._refusal = str(error)
            raise

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        result = self._result()
        for name, failures in result.checks.items() if result else ():
            self._add(name, failures)
        # An unfinished case is a skip, and one that a judge left ungraded passes.
        if session.exitstatus and not (self._xml.stats["failure"] or self._xml.stats["error"]):
            reasons = [self._refusal] if self._refusal else summary.reasons(result) if result else []
            self._add("session", reasons or [f"pytest exited with the status {int(session.exitstatus)}."])

    def _add(self, name: str, failures: list[str]) -> None:
        outcome: Literal["passed", "failed"] = "failed" if failures else "passed"
        node, place, text = f"searchbench::{name}", ("searchbench", None, name), "\n".join(failures) or None
        self._xml.pytest_runtest_logreport(pytest.TestReport(node, place, {}, outcome, text, "call"))
        self._xml.pytest_runtest_logreport(pytest.TestReport(node, place, {}, "passed", None, "teardown"))
