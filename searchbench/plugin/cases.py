"""Run a case's test, and turn what it measured into a pytest outcome. This runs wherever the test does."""

import contextlib
import functools
import inspect
import logging
from collections.abc import Callable, Coroutine, Generator
from dataclasses import asdict
from typing import Any

import pytest

from searchbench.errors import OutOfRace, SearchbenchError, Unfinished
from searchbench.execution.trial import Trial
from searchbench.plugin.collection import case_of
from searchbench.plugin.fixtures import TRIAL
from searchbench.transport.redaction import scrub

ATTRIBUTE = "searchbench"
"""The report attribute for a case's result, in plain types that xdist can send to the controller."""


class Cases:
    def __init__(self, config: pytest.Config, secrets: set[str]) -> None:
        self._secrets = secrets
        # Libraries log URLs and headers, and live logging and log files never pass through a report.
        make_record = logging.getLogRecordFactory()
        logging.setLogRecordFactory(lambda *args, **kwargs: self._scrub_record(make_record(*args, **kwargs)))
        config.add_cleanup(lambda: logging.setLogRecordFactory(make_record))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        yield
        if isinstance(item, pytest.Function) and (trial := item.stash.get(TRIAL, None)):
            if not inspect.iscoroutinefunction(item.obj):
                pytest.fail(f"{item.originalname} must be an `async def`.", pytrace=False)
            if "agent" in item.funcargs:
                item.funcargs["agent"] = trial._agent_for(item.funcargs["agent"])
            original = item.obj
            item.obj = _wrap_test(original, trial)
            item.addfinalizer(lambda: setattr(item, "obj", original))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if case_of(item) and (trial := item.stash.get(TRIAL, None)):
            if call.when == "call":
                _decide(item, report, trial, call.excinfo.value if call.excinfo else None)
            elif call.when == "teardown":
                del item.stash[TRIAL]  # items live as long as the session, and a trial holds all its replies
        self._scrub_report(report)
        return report

    def _scrub_report(self, report: pytest.TestReport) -> None:
        if report.failed and (text := str(report.longrepr)) != (clean := scrub(text, self._secrets)):
            report.longrepr = clean
        report.sections = [(name, scrub(text, self._secrets)) for name, text in report.sections]

    def _scrub_record(self, record: logging.LogRecord) -> logging.LogRecord:
        with contextlib.suppress(TypeError, ValueError):  # a bad format is for the handler to report
            if (text := record.getMessage()) != (clean := scrub(text, self._secrets)):
                record.msg, record.args = clean, None
        return record


def _wrap_test(test: Callable[..., Coroutine[Any, Any, object]], trial: Trial) -> Callable[..., Any]:
    @functools.wraps(test)
    async def wrapped(**fixtures: object) -> None:
        __tracebackhide__ = True
        try:
            await trial._run_test(lambda: test(**fixtures))
        except (Unfinished, OutOfRace) as reason:
            # As a failure, pytest would spend a quarter of a second on each one's traceback.
            raise pytest.skip.Exception(str(reason)) from reason

    return wrapped


def _decide(item: pytest.Item, report: pytest.TestReport, trial: Trial, raised: BaseException | None) -> None:
    """Set the report's outcome. A wrong answer passes. An error fails live, and is an xfail in replay."""
    measurement = trial._measurement
    if measurement:
        setattr(report, ATTRIBUTE, asdict(measurement))
    if isinstance(raised, pytest.skip.Exception):
        raised = raised.__cause__
    if isinstance(raised, Unfinished | OutOfRace):
        why = "unfinished" if isinstance(raised, Unfinished) else "not needed"
        setattr(report, ATTRIBUTE, {why: str(raised)})
        report.outcome = "skipped"
        report.longrepr = (str(item.path), (item.location[1] or 0) + 1, f"{why}: {raised}")
    elif isinstance(raised, SearchbenchError):
        report.longrepr = str(raised)
    elif isinstance(raised, AssertionError) and not trial._case.scored:
        report.longrepr = str(raised).partition("\n")[0]  # a contract's message, without the reprs below it
    elif (
        measurement
        and measurement.error
        and not report.skipped
        and (raised is None or isinstance(raised, AssertionError))
    ):
        report.longrepr = measurement.error
        if measurement.fresh or measurement.trial_file is None:
            report.outcome = "failed"
        else:
            report.outcome, report.wasxfail = "skipped", measurement.error
