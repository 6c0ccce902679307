"""Register the plugin's parts: the controller's where pytest was started, the cases' wherever tests run."""

import contextlib
from collections.abc import Generator
from typing import cast

import pytest
from pydantic import TypeAdapter

from searchbench.benchmarks.registry import forget_suite
from searchbench.config.options import DEFAULT_CONCURRENCY
from searchbench.config.suite import Suite
from searchbench.execution.trial import WorkerContext
from searchbench.fetcher import Fetcher
from searchbench.planning.spec import SessionSpec
from searchbench.plugin.cases import Cases
from searchbench.plugin.collection import Collection, add_markers
from searchbench.plugin.controller import Controller, usage_errors
from searchbench.plugin.fixtures import CONTEXT
from searchbench.plugin.live.concurrency import ConcurrentRunner
from searchbench.plugin.live.crashes import Crashes
from searchbench.plugin.live.hangup import outlive_terminal
from searchbench.plugin.live.remote import Proxy
from searchbench.plugin.live.reruns import NoReruns
from searchbench.plugin.live.signals import Signals
from searchbench.plugin.live.timeouts import Timeouts
from searchbench.plugin.options import read_options
from searchbench.transport.coordinator import Coordinator

_SUITE = pytest.StashKey[Suite]()


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    """Adjust xdist's options before it reads them."""
    option = config.option
    option.searchbench_workers = (
        workers if isinstance(workers := getattr(option, "numprocesses", 0), int) else 0
    )
    if option.plan:
        option.numprocesses, option.tx, option.dist = 0, [], "no"
    if option.execute and getattr(option, "maxschedchunk", 0) is None:
        option.maxschedchunk = 1  # deal the cases out in order, so that all workers are on the same questions
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.add_cleanup(forget_suite)
    with usage_errors(), pytest.MonkeyPatch.context() as patch:
        # A benchmark's file uses its own marker, which can be declared only after the file is imported.
        patch.setattr(pytest.mark, "_config", None, raising=False)
        suite = config.stash[_SUITE] = Suite(config.rootpath)
        if config.option.execute:
            connecting = contextlib.ExitStack()
            connecting.enter_context(suite.environment.connecting())
            config.add_cleanup(connecting.close)
        add_markers(
            config, {row.provider for row in suite.catalog.rows.values() if row.kind in ("search", "answer")}
        )


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config, suite = session.config, session.config.stash[_SUITE]
    runner, manager = _runner(session), config.pluginmanager
    manager.register(signals := Signals(config, runner), "searchbench-signals")
    if config.option.execute:
        outlive_terminal(config)
    with usage_errors():
        if workerinput := getattr(config, "workerinput", None):
            spec = TypeAdapter(SessionSpec).validate_json(workerinput["searchbench_job"])
            proxy = Proxy(workerinput["searchbench_channel"], on_close=signals.interrupt)
            coordinator = cast(Coordinator, proxy)
            for row in suite.catalog.rows.values():
                suite.catalog.missing_keys(row, suite.environment)  # marks each key as a secret
        else:
            controller = Controller(config, suite, read_options(config))
            manager.register(controller, "searchbench-controller")
            spec, coordinator = controller.builder.spec, controller.coordinator
            if runner and Crashes.is_supported(config):
                manager.register(Crashes(config), "searchbench-crashes")
        if spec.live and (plugin := manager.get_plugin("timeout") or manager.get_plugin("pytest_timeout")):
            timeouts = Timeouts(plugin, coordinator)
            manager.register(timeouts, "searchbench-timeouts")
            coordinator = timeouts.coordinator
        config.stash[CONTEXT] = WorkerContext(suite, spec, coordinator, Fetcher(spec.allow_hosts))
    add_markers(
        config, {row.provider for row in spec.manifest.rows.values() if row.kind in ("search", "answer")}
    )
    manager.register(Collection(spec), "searchbench-collection")
    manager.register(Cases(config, suite.environment.secrets), "searchbench-cases")
    if hasattr(config.option, "reruns"):
        manager.register(NoReruns(), "searchbench-reruns")  # before Overlap, which is then asked first
    if runner and not manager.has_plugin("dsession"):
        manager.register(runner, "searchbench-overlap")


def _runner(session: pytest.Session) -> ConcurrentRunner | None:
    """Replay has nothing to wait for, and a debugger or a trace of fixtures wants one test at a time."""
    option = session.config.option
    limit = option.concurrency or DEFAULT_CONCURRENCY
    stepping = any(getattr(option, name, False) for name in ("usepdb", "trace", "setupshow"))
    return (
        ConcurrentRunner(session, limit)
        if option.execute and not option.plan and limit > 1 and not stepping
        else None
    )
