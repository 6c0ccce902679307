"""A live session's progress: a status line on a terminal, and periodic lines elsewhere."""

import contextlib
import os
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable

import pytest

from searchbench.execution.session import RunSession
from searchbench.formatting import dollars
from searchbench.planning.case import Case
from searchbench.report.render.plan import duration

_PLAIN_SECONDS = 30.0
_REDRAW_SECONDS = 0.5

_ERASE_BELOW = "\x1b[J"
# Down and up again scrolls if the cursor is on the last line. Then save it, write below, and restore it.
_WRITE_BELOW = "\x1bD\x1b[A\x1b7\x1b[B\r\x1b[K{}\x1b8"


class Progress:
    def __init__(self, config: pytest.Config, session: RunSession) -> None:
        self._session = session
        self._writer = config.get_terminal_writer()
        self._done = 0
        self._failed: set[str] = set()
        self._errors: Counter[str] = Counter()
        self._left = Counter(case.row for case in session.selected if case.live)
        self._durations: dict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        self._next_line = 0.0
        self._lock = threading.RLock()
        self._footer = _Footer(config, self._describe, self._lock) if _is_a_terminal(config) else None

    def note(self, case: Case, report: pytest.TestReport) -> None:
        ended = report.when not in ("setup", "call")
        with self._lock:
            if report.failed and case.id not in self._failed:
                self._failed.add(case.id)
                self._errors[case.row] += 1
            if case.live and report.when == "call" and not report.skipped:
                total, count = self._durations[case.row]
                self._durations[case.row] = (total + report.duration, count + 1)
            if ended:
                self._done += 1
                self._left[case.row] -= case.live
        due = ended and case.live and self._left.total() > 0 and time.monotonic() >= self._next_line
        if due and not self._footer:
            self._next_line = time.monotonic() + _PLAIN_SECONDS
            start = "\n" if self._writer.width_of_current_line else ""
            self._writer.write(f"{start}searchbench: {self._describe()}\n", flush=True)

    def close(self) -> None:
        footer, self._footer = self._footer, None
        if footer:
            footer.close()

    def _describe(self) -> str:
        session = self._session
        parts = [
            f"{self._done:,}/{len(session.selected):,} cases",
            f"{dollars(session.spend_log.spent)} of {dollars(session.builder.options.cap)}",
        ]
        if (left := self._left.total()) > 0:
            work = sum(count * self._mean_seconds(row) for row, count in self._left.items())
            parts.append(f"about {duration(work / min(left, session.plan.concurrency))} left")
        errors = ", ".join(f"{row} {count:,}" for row, count in self._errors.most_common())
        return ", ".join([*parts, f"errors: {errors}" if errors else "no errors"])

    def _mean_seconds(self, row: str) -> float:
        """Return a row's mean wall-clock time per case, or the plan's estimate until one has ended."""
        total, count = self._durations[row]
        planned = self._session.plan.rows[row]
        return total / count if count else planned.amount.seconds / max(planned.to_run, 1)


class _Footer:
    """A status line below the cursor. It is erased before each of pytest's writes, and at the end."""

    def __init__(self, config: pytest.Config, text: Callable[[], str], lock: threading.RLock) -> None:
        self._text = text
        self._lock = lock
        self._terminal = os.dup(sys.stdout.fileno())  # pytest points stdout elsewhere while tests run
        self._writer = config.get_terminal_writer()
        self._write = self._writer.write_raw
        self._writer.write_raw = self._write_above  # type: ignore[method-assign]
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._redraw_loop, name="searchbench-progress", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        del self._writer.write_raw
        self._send(_ERASE_BELOW)
        os.close(self._terminal)

    def _write_above(self, msg: str, *, flush: bool = False) -> None:
        with self._lock:
            self._send(_ERASE_BELOW)
            self._write(msg, flush=True)
            self._draw()

    def _redraw_loop(self) -> None:
        while not self._closed.wait(_REDRAW_SECONDS):
            with self._lock:
                self._draw()

    def _draw(self) -> None:
        with contextlib.suppress(OSError):
            room, text = (os.get_terminal_size(self._terminal).columns or 80) - 1, self._text()
            self._send(_WRITE_BELOW.format(text if len(text) <= room else f"{text[: room - 3]}..."))

    def _send(self, text: str) -> None:
        with contextlib.suppress(OSError):  # a closed terminal must not end a paid run
            os.write(self._terminal, text.encode())


def _is_a_terminal(config: pytest.Config) -> bool:
    """Return whether stdout is a terminal with cursor control that only pytest writes to."""
    option = config.option
    shared = getattr(option, "capture", "no") in ("no", "tee-sys") or getattr(option, "usepdb", False)
    plain = os.environ.get("CI") or os.environ.get("TERM", "dumb") == "dumb"
    return sys.stdout.isatty() and not shared and not plain and not getattr(option, "trace", False)
