"""The one entry point that pytest loads by itself, to explain a failure that comes before our plugin loads.

In `pytest --dataset /elsewhere/x.csv`, pytest takes the path for a test and looks for pytest.ini beside it.
It then never learns of `--dataset`, or worse, finds another suite and records there.
"""

from itertools import pairwise
from pathlib import Path

import pytest

_ENTRY_POINT = "searchbench-stray"
_PATH_FLAGS = ("--dataset", "--qrels")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    manager, here = early_config.pluginmanager, early_config.invocation_params.dir
    paths = [(flag, path) for flag, path in pairwise(args) if flag in _PATH_FLAGS and (here / path).exists()]
    if paths and (ini := _suite_ini(here)) and ini != early_config.inipath:
        fix = " ".join(map("=".join, paths))
        raise pytest.UsageError(f"pytest takes {paths[0][1]} for a test and misses {ini}; write {fix}")
    if not manager.has_plugin("searchbench.plugin"):
        # Not a searchbench suite: unregister, and stay out of the header's list of plugins too.
        this = manager.unregister(name=_ENTRY_POINT)
        listed = getattr(manager, "_plugin_distinfo", [])
        listed[:] = [entry for entry in listed if entry[0] is not this]


def _suite_ini(folder: Path) -> Path | None:
    files = (place / "pytest.ini" for place in (folder, *folder.parents))
    ini = next((file for file in files if file.is_file()), None)
    return ini if ini and b"searchbench.plugin" in ini.read_bytes() else None
