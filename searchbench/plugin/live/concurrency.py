"""Run many live cases concurrently in one process.

pytest runs one item at a time, and a live case spends its minute waiting. So, for each case:

1. Run its real setup, and start its body as a task on pytest-asyncio's session loop.
2. Detach its fixtures, so that the next case gets its own, and return to pytest. Wait only at the limit.
3. When the task ends, put the fixtures back and report setup, call and teardown together, as pytest would.
4. Finish every case before anything that they share is torn down.

Everything happens on pytest's thread. The event loop runs between any two of these steps, so a reply waits
for one step at most before its latency is taken.

This module and `capture.py` use private API of pytest, pytest-asyncio and xdist, and `crashes.py` that of
xdist. The checks at the end of this module guard all three. `hangup.py`, `timeouts.py` and
`transport/idle.py` each use one private name, of pytest, pytest-timeout and asyncio, outside those checks.
"""

import asyncio
import contextlib
import functools
import gc
import inspect
import itertools
import signal
import threading
import time
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from typing import Any

import _pytest.logging
import _pytest.runner
import pytest
import pytest_asyncio.plugin

from searchbench.errors import SearchbenchError
from searchbench.plugin.collection import case_of
from searchbench.plugin.live.capture import Capture, case_output
from searchbench.transport.idle import wait_until_idle

_RUNNER = "_session_scoped_runner"
_CAPTURING = {"capsys", "capsysbinary", "capteesys", "capfd", "capfdbinary", "caplog", "recwarn"}
_PROCESS_WIDE = {"monkeypatch", "mocker", *_CAPTURING}


class _RunningCase:
    """A case between its setup and its report."""

    def __init__(self, item: Any) -> None:
        self.item = item
        self.fixtures: list[tuple[Any, Any]] = []
        """The definition and request of each fixture that is torn down with this case."""
        self.setup: pytest.TestReport
        self.task: asyncio.Task[None] | None = None
        self.raised: BaseException | None = None
        self.start = self.duration = 0.0
        self.output: dict[str, list[str]] = defaultdict(list)
        self._detached: list[tuple[Any, list[Any]]] = []
        self._frame: Any = None

    async def run(self, body: Callable[..., Any], arguments: dict[str, object]) -> None:
        case_output.set(self.output)
        self.start, started = time.time(), time.perf_counter()
        try:
            await body(**arguments)
        except BaseException as error:  # pytest's outcomes are not Exceptions
            self.raised = error
        self.duration = time.perf_counter() - started

    def detach_fixtures(self) -> None:
        for definition, request in self.fixtures:
            finalizers = definition._finalizers[:]
            self._detached.append((definition.cached_result, finalizers))
            definition.cached_result = None
            definition._finalizers.clear()
            request.addfinalizer = finalizers.append  # a factory fixture adds them while the body runs
        self._frame = self.item.session._setupstate.stack.pop(self.item, None)

    def attach_fixtures(self) -> None:
        for (definition, request), (result, finalizers) in zip(self.fixtures, self._detached, strict=True):
            definition.cached_result = result
            definition._finalizers[:] = finalizers
            del request.addfinalizer
        if self._frame:
            self.item.session._setupstate.stack[self.item] = self._frame

    def report_call(self) -> None:
        """Run pytest's call phase with a body that immediately repeats the real body's outcome."""

        @functools.wraps(self.item.obj)
        async def ended(**_: object) -> None:
            __tracebackhide__ = True
            if isinstance(self.raised, SearchbenchError):
                # Only its sentence is shown, and pytest would stop the loop to parse each frame's file.
                raise self.raised.with_traceback(None) from None
            if self.raised:
                raise self.raised

        for name, parts in self.output.items():
            text = "\n".join(parts) if name == "log" else "".join(parts)
            self.item.add_report_section("call", name, text)
        self.item.obj = ended  # its teardown puts the test back
        _pytest.runner.call_and_report(self.item, "call")


class ConcurrentRunner:
    def __init__(self, session: pytest.Session, limit: int) -> None:
        self._session = session
        self._limit = limit
        self._reported = itertools.count(1)
        self._running: list[_RunningCase] = []
        self._ended: deque[_RunningCase] = deque()
        self._current: _RunningCase | None = None
        """The case that pytest is setting up or reporting."""
        self._loop: asyncio.AbstractEventLoop | None = None
        self._wakeup: asyncio.Future[None] | None = None
        self._interrupted = False
        self.defers_interrupts = False
        """Whether `interrupt` is sure to be noticed soon."""
        self._warned: set[str] = set()
        plugins = session.config.pluginmanager.get_plugins()
        self._worker: Any = next((p for p in plugins if type(p).__name__ == "WorkerInteractor"), None)

    def interrupt(self) -> None:
        """Stop as for Ctrl-C, between two steps. Any thread may call this."""
        self._interrupted = True
        self._wake_from_outside()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        if self._worker and any(map(_is_case, self._session.items)) and not self._incompatibility:
            queue = self._worker.torun
            queue.get = functools.partial(self._next_from, queue.get)
        try:
            with _rare_garbage_collection(self._session.config):
                return (yield)
        finally:
            self._cancel_all()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        if not self._is_concurrent(item):
            return None
        with self._deferring_ctrl_c():
            if not self._stopping:
                self._start(item)
            drain = self._must_drain(item, nextitem)
            if not drain:
                self._session._setupstate.teardown_exact(nextitem)  # only nodes with nothing to tear down

            def draining() -> bool:
                return drain or self._stopping

            while self._ended or len(self._running) >= (1 if draining() else self._limit):
                if case := self._next_ended():
                    self._report(case, nextitem, draining)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> None:
        if (case := self._current) and request.node is case.item:
            case.fixtures.append((fixturedef, request))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, object, object]:
        if (case := self._current) and call.when == "call":
            call.start, call.stop = case.start, case.start + case.duration
            call.duration = case.duration
        return (yield)

    @property
    def _stopping(self) -> bool:
        """Whether `-x` has tripped. No case starts then, but running ones are partly paid for and finish."""
        return bool(self._session.shouldfail or self._session.shouldstop)

    @functools.cached_property
    def _capture(self) -> Capture:
        return Capture(self._session.config)

    def _start(self, item: Any) -> None:
        if not item._request:  # it has run before
            item._initrequest()
        case = _RunningCase(item)
        with self._handling(case):
            try:
                case.setup = _pytest.runner.call_and_report(item, "setup", log=False)
            except BaseException:  # pytest.exit() in a fixture; the other cases need their places back
                item.session._setupstate.teardown_exact(item.parent)
                raise
        if case.setup.passed:
            self._loop = loop = item._request.getfixturevalue(_RUNNER).get_loop()
            arguments = {name: item.funcargs[name] for name in item._fixtureinfo.argnames}
            case.task = loop.create_task(case.run(item.obj, arguments))
            case.task.add_done_callback(lambda _: self._note_end(case))
        else:
            self._ended.append(case)
        case.detach_fixtures()
        self._running.append(case)
        self._yield_to_loop()

    def _report(
        self,
        case: _RunningCase,
        nextitem: pytest.Item | None = None,
        draining: Callable[[], bool] = lambda: False,
        *,
        log: bool = True,
    ) -> None:
        """Report and tear down a case. When draining, the last also ends what `nextitem` does not need."""
        item, stack = case.item, self._session._setupstate.stack
        self._running.remove(case)
        # pytest keeps all that is above the next item, so the innermost collector can stand for one.
        keep: Any = next(reversed(stack), None)
        case.attach_fixtures()
        with self._handling(case):
            try:
                if log:
                    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
                    item.ihook.pytest_runtest_logreport(report=case.setup)
                    if case.setup.passed:
                        case.report_call()
            except BaseException:
                log = False
                raise
            finally:
                if draining() and not self._running:
                    keep = None if self._stopping else nextitem
                _pytest.runner.call_and_report(item, "teardown", log, nextitem=keep)
                item._request, item.funcargs = False, None
            if log:
                item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        if next(self._reported) % max(4 * self._limit, 128) == 0:
            gc.collect()
        self._yield_to_loop()

    def _cancel_all(self) -> None:
        """On an early exit, report the cases that have ended and cancel the rest."""
        cancelled = set()
        while tasks := {c.task for c in self._running if c.task and not c.task.done()}:
            for task in tasks:
                task.cancel()  # again if need be, as a library may swallow one
            cancelled |= tasks
            self._run(asyncio.wait(tasks, timeout=1))
        for case in self._running[:]:
            self._report(case, log=case.task not in cancelled)

    def _must_drain(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        if nextitem is None or not self._is_concurrent(nextitem) or _shared(item) != _shared(nextitem):
            return True
        kept = nextitem.listchain()
        frames = self._session._setupstate.stack.items()
        return any(node not in kept and finalizers != [node.teardown] for node, (finalizers, _) in frames)

    def _is_concurrent(self, item: Any) -> bool:
        if not _is_case(item):
            return False
        reason = self._incompatibility or _reason_to_run_alone(item)
        if reason and reason not in self._warned:
            self._warned.add(reason)
            warning = pytest.PytestWarning(f"searchbench runs cases one at a time, because {reason}.")
            # Recorded and not raised: under `-W error` a slower run is still better than none.
            message = warnings.WarningMessage(warning, type(warning), str(item.path), item.location[1] + 1)
            item.ihook.pytest_warning_recorded.call_historic(
                kwargs={"warning_message": message, "when": "runtest", "nodeid": "", "location": None}
            )
        return reason is None

    @functools.cached_property
    def _incompatibility(self) -> str | None:
        with contextlib.suppress(AttributeError, TypeError):
            if _private_api_holds(self._session, self._worker):
                return None
        return (
            f"it cannot overlap them on pytest {pytest.__version__} with these versions of "
            "pytest-asyncio and pytest-xdist; use -n, or upgrade searchbench"
        )

    def _next_from(self, get: Callable[[], object]) -> object:
        """Get an xdist worker's next item, while the running cases continue."""
        if not self._running:
            return get()
        got: list[object] = []

        def fetch() -> None:
            got.append(get())
            self._wake_from_outside()

        threading.Thread(target=fetch, daemon=True).start()
        with self._deferring_ctrl_c():
            while not got:
                if case := self._next_ended():
                    self._report(case)
        return got[0]

    def _next_ended(self) -> _RunningCase | None:
        """Run the loop until a case ends or something wakes it, and return any ended case."""
        if self._interrupted:
            raise KeyboardInterrupt
        if not self._ended and self._loop:
            self._wakeup = self._loop.create_future()
            self._run(self._wakeup)
        return self._ended.popleft() if self._ended else None

    def _note_end(self, case: _RunningCase) -> None:
        self._ended.append(case)
        self._wake()

    def _wake(self) -> None:
        if self._wakeup and not self._wakeup.done():
            self._wakeup.set_result(None)

    def _wake_from_outside(self) -> None:
        if self._loop:
            with contextlib.suppress(RuntimeError):  # the loop has been closed
                self._loop.call_soon_threadsafe(self._wake)

    def _yield_to_loop(self) -> None:
        if any(case.task for case in self._running):
            # Urgent, or under load ended cases would pile up in memory and new ones would start late.
            self._run(wait_until_idle(urgent=True))

    def _run(self, awaitable: Any) -> None:
        assert self._loop
        with self._capture.captured():
            self._loop.run_until_complete(awaitable)

    @contextlib.contextmanager
    def _handling(self, case: _RunningCase) -> Iterator[None]:
        """Make the case current, also for an xdist worker, which labels reports with its current item."""
        self._current = case
        if worker := self._worker:
            index, worker.item_index = worker.item_index, self._indexes[case.item]
        try:
            yield
        finally:
            self._current = None
            if worker:
                worker.item_index = index

    @functools.cached_property
    def _indexes(self) -> dict[pytest.Item, int]:
        return {item: index for index, item in enumerate(self._session.items)}

    @contextlib.contextmanager
    def _deferring_ctrl_c(self) -> Iterator[None]:
        """Defer Ctrl-C, which could lose a paid reply or half a report. A second one acts at once."""

        def handle(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.interrupt()

        ours = threading.current_thread() is threading.main_thread()
        if ours := ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, handle)
        self.defers_interrupts = True
        try:
            yield
        finally:
            self.defers_interrupts = False
            if ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        if self._interrupted:
            raise KeyboardInterrupt


@contextlib.contextmanager
def _rare_garbage_collection(config: pytest.Config) -> Iterator[None]:
    """Leave collecting garbage to `_report`, since it adds to the latency of replies that arrive in it."""
    thresholds = gc.get_threshold()
    gc.freeze()  # or each collection would walk thousands of items, also while the report is made
    config.add_cleanup(gc.unfreeze)
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _is_case(item: pytest.Item) -> bool:
    return case_of(item) is not None and pytest_asyncio.is_async_test(item)


def _shared(item: Any) -> object:
    """Return what concurrent cases must agree on: wider fixtures' parameters, and warning filters."""
    definitions = item._fixtureinfo.name2fixturedefs
    parameters = {
        name: id(value)
        for name, value in item.callspec.params.items()
        if any(definition.scope != "function" for definition in definitions.get(name, ()))
    }
    return parameters, list(item.iter_markers("filterwarnings"))


def _reason_to_run_alone(item: Any) -> str | None:
    if item._loop_scope != "session":
        return f"{item.originalname} has an event loop of its own; give it the session's"
    names = _PROCESS_WIDE.intersection(item.fixturenames)
    if (
        "request" in item._fixtureinfo.argnames
    ):  # the body could ask for more fixtures while they are detached
        names.add("request")
    if names:
        return f"{item.originalname} uses the fixture {min(names)}, which serves one test at a time"
    return None


def shared_api_holds(config: pytest.Config) -> bool:
    """Return whether the private API has the expected shape, as far as that shows without any test item."""
    try:
        from xdist.dsession import DSession
        from xdist.scheduler import LoadScheduling

        leading_parameters: dict[Callable[..., object], list[str]] = {
            _pytest.runner.call_and_report: ["item", "when", "log"],
            DSession.handle_crashitem: ["self", "nodeid", "worker"],
            DSession.worker_testreport: ["self", "node", "rep"],
            LoadScheduling.mark_test_complete: ["self", "node", "item_index", "duration"],
            LoadScheduling.remove_node: ["self", "node"],
        }
    except (AttributeError, ImportError):
        return False
    controller = config.pluginmanager.get_plugin("dsession")
    return (controller is None or hasattr(controller, "queue")) and all(
        list(inspect.signature(function).parameters)[: len(names)] == names
        for function, names in leading_parameters.items()
    )


def _private_api_holds(session: Any, worker: Any) -> bool:
    """Return whether all the private API that concurrent cases need has the expected shape."""
    manager = session.config.pluginmanager
    capture, logs = manager.get_plugin("capturemanager"), manager.get_plugin("logging-plugin")
    item: Any = next(filter(_is_case, session.items))
    definitions = [each for named in item._fixtureinfo.name2fixturedefs.values() for each in named]
    wanted = [
        (item, "_request _initrequest _loop_scope _fixtureinfo"),
        (session._setupstate, "teardown_exact"),
        (pytest_asyncio.plugin, _RUNNER),
        (_pytest.logging, "catching_logs"),
        (capture, "is_globally_capturing resume_global_capture suspend_global_capture"),
        (logs, "report_handler log_level"),
        (worker and worker.torun, "get"),
        *((definition, "cached_result") for definition in definitions),
    ]
    return (
        all(hasattr(owner, name) for owner, names in wanted if owner for name in names.split())
        and shared_api_holds(session.config)
        and isinstance(session._setupstate.stack, dict)
        and all(isinstance(definition._finalizers, list) for definition in definitions)
        and (worker is not None) == hasattr(session.config, "workerinput")
    )
