"""The one entry point that pytest loads by itself, to explain a failure that happens before our plugin can load.

In `pytest --dataset /elsewhere/x.csv`, pytest takes the path for a test, looks for pytest.ini beside it,
and so never learns of `--dataset`.
"""

import sys
from itertools import pairwise
from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    manager, here = early_config.pluginmanager, early_config.invocation_params.dir
    if manager.has_plugin("searchbench.plugin"):
        return
    for flag, value in pairwise(args):
        if flag in ("--dataset", "--baseline") and _in_a_suite(here):
            raise pytest.UsageError(
                f"pytest takes {value} for a test and misses pytest.ini; write {flag}={value}"
            )
    # This is someone else's project. Leave no trace in it, not even in the header's list of plugins.
    this = sys.modules[__name__]
    manager.unregister(this)
    listed = getattr(manager, "_plugin_distinfo", [])
    listed[:] = [entry for entry in listed if entry[0] is not this]


def _in_a_suite(folder: Path) -> bool:
    files = (place / "pytest.ini" for place in (folder, *folder.parents))
    ini = next((file for file in files if file.is_file()), None)
    return ini is not None and b"searchbench.plugin" in ini.read_bytes()
