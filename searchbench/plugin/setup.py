"""Register the plugin's parts in the controller process and in each xdist worker."""

import contextlib
from collections.abc import Generator
from typing import cast

import pytest
from pydantic import TypeAdapter

from searchbench.benchmarks.registry import forget_suite
from searchbench.config.options import RunOptions
from searchbench.config.suite import Suite
from searchbench.errors import UsageError
from searchbench.execution.trial import WorkerContext
from searchbench.fetcher import Fetcher
from searchbench.planning.spec import SessionSpec
from searchbench.plugin.cases import Cases
from searchbench.plugin.collection import Collection, add_markers
from searchbench.plugin.controller import Controller, usage_errors
from searchbench.plugin.fixtures import CONTEXT
from searchbench.plugin.junit import JUnitGates
from searchbench.plugin.live.concurrency import ConcurrentRunner
from searchbench.plugin.live.crashes import Crashes
from searchbench.plugin.live.hangup import outlive_terminal
from searchbench.plugin.live.remote import Proxy
from searchbench.plugin.live.reruns import NoReruns
from searchbench.plugin.live.signals import Signals
from searchbench.plugin.live.timeouts import Timeouts
from searchbench.plugin.live.unchanged import Unchanged
from searchbench.plugin.options import read_options
from searchbench.plugin.summary import NoDots
from searchbench.transport.coordinator import Coordinator

_SUITE = pytest.StashKey[Suite]()


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    """Adjust xdist's options before it reads them."""
    option = config.option
    workers = getattr(option, "numprocesses", 0)
    option.searchbench_workers = workers if isinstance(workers, int) else 0
    if option.plan:
        option.numprocesses, option.tx, option.dist = 0, [], "no"
    if option.execute and getattr(option, "maxschedchunk", 0) is None:
        option.maxschedchunk = 1  # hand out cases in order, so that all workers are on the same questions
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
        add_markers(config, suite.catalog.rows.values())


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config, suite = session.config, session.config.stash[_SUITE]
    with usage_errors():
        options = read_options(config)
    runner, manager = _runner(session, options), config.pluginmanager
    manager.register(signals := Signals(config, runner), "searchbench-signals")
    if config.option.execute:
        outlive_terminal(config)
    with usage_errors():
        if workerinput := getattr(config, "workerinput", None):
            spec = TypeAdapter(SessionSpec).validate_json(workerinput["searchbench_spec"])
            proxy = Proxy(workerinput["searchbench_channel"], on_close=signals.interrupt)
            coordinator = cast(Coordinator, proxy)
            suite.catalog.lacking(suite.environment)  # marks each key as a secret
            with contextlib.suppress(UsageError):  # the controller says why, if a selected case needs it
                spec.load_local_judges(spec.cases)  # later, the import would count in a search's latency
        else:
            controller = Controller(config, suite, options)
            if JUnitGates.is_wanted(config):
                manager.register(JUnitGates(config, lambda: controller.result), "searchbench-junit")
            manager.register(controller, "searchbench-controller")
            spec, coordinator = controller.builder.spec, controller.coordinator
            if runner and Crashes.is_supported(config):
                manager.register(Crashes(config), "searchbench-crashes")
        plugin = manager.get_plugin("timeout") or manager.get_plugin("pytest_timeout")
        if options.execute and plugin:
            timeouts = Timeouts(plugin, coordinator)
            manager.register(timeouts, "searchbench-timeouts")
            coordinator = timeouts.coordinator
        config.stash[CONTEXT] = WorkerContext(suite, options, spec, coordinator, Fetcher(options.allow_hosts))
    add_markers(config, spec.manifest.rows.values())
    manager.register(Collection(spec), "searchbench-collection")
    manager.register(Cases(config, suite.environment.secrets), "searchbench-cases")
    if config.get_verbosity() < -1 and not options.live:
        manager.register(NoDots(), "searchbench-no-dots")
    if hasattr(config.option, "reruns"):
        manager.register(NoReruns(), "searchbench-reruns")  # before the runner, which is called first
    if runner and not manager.has_plugin("dsession"):
        manager.register(runner, "searchbench-concurrency")
    if options.execute:
        manager.register(Unchanged(), "searchbench-unchanged")  # last, so that it is called first


def _runner(session: pytest.Session, options: RunOptions) -> ConcurrentRunner | None:
    """Return a runner for live cases, unless a debugger or `--setup-show` needs one test at a time."""
    stepping = any(getattr(session.config.option, name, False) for name in ("usepdb", "trace", "setupshow"))
    concurrent = options.execute and options.concurrency > 1 and not stepping
    return ConcurrentRunner(session, options.concurrency) if concurrent else None
