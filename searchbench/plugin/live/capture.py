"""Attribute output and log records to the right case while several run at once."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import _pytest.logging
import pytest

case_output: ContextVar[dict[str, list[str]] | None] = ContextVar("case_output", default=None)
"""What the current case has printed and logged. It is set in its body, and inherited by its tasks."""


class Capture:
    """Diverts what a test body prints or logs to its own case, whichever case pytest is handling."""

    def __init__(self, config: pytest.Config) -> None:
        capture: Any = config.pluginmanager.get_plugin("capturemanager")
        self._capture = capture if capture and capture.is_globally_capturing() else None
        self._logging: Any = config.pluginmanager.get_plugin("logging-plugin")
        if self._logging:
            self._logging.report_handler.addFilter(self._divert_record)
        if self._capture:
            with self.captured():
                self._divert_stream("stdout")
                self._divert_stream("stderr")

    @contextlib.contextmanager
    def captured(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self._capture:
                self._capture.resume_global_capture()
                stack.callback(self._capture.suspend_global_capture)
            if plugin := self._logging:
                stack.enter_context(_pytest.logging.catching_logs(plugin.report_handler, plugin.log_level))
            yield

    def _divert_stream(self, name: str) -> None:
        stream = getattr(sys, name)  # pytest's own, which ends with the session
        write = stream.write

        def diverted(text: str) -> int:
            if (output := case_output.get()) is None:
                return int(write(text))
            output[name].append(text)
            return len(text)

        stream.write = diverted

    def _divert_record(self, record: logging.LogRecord) -> bool:
        if (output := case_output.get()) is not None:
            output["log"].append(self._logging.report_handler.format(record))
        return output is None
