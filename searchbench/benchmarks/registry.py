"""The registry of benchmarks: the built-in ones, and those of the suite that this process has opened.

Both are found in the same way, as the `Benchmark` objects at the top level of a module.
"""

import importlib
import pkgutil
import re
import sys
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from types import ModuleType

from searchbench.benchmarks import builtin
from searchbench.benchmarks.definition import Benchmark
from searchbench.errors import UsageError
from searchbench.importing import import_file

_registered: dict[str, Benchmark] = {}


def benchmarks() -> Mapping[str, Benchmark]:
    return _registered or built_in()


def markers(without: Collection[str] = ()) -> set[str]:
    """Return the names of the benchmarks and their modes, each of which is a marker."""
    kept = {name: benchmark for name, benchmark in benchmarks().items() if name not in without}
    return {*kept, *(mode.name for benchmark in kept.values() for mode in benchmark.modes)}


@cache
def built_in() -> Mapping[str, Benchmark]:
    found = pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}.")
    modules = [importlib.import_module(module.name) for module in found]
    return {benchmark.name: benchmark for module in modules for benchmark in _defined_in(module)}


def register_suite(root: Path, reserved: set[str]) -> None:
    """Register the suite's benchmarks in place of any other suite's. `reserved` are the other markers."""
    _registered.clear()
    _registered.update(built_in())
    for path in sorted((root / "benchmarks").glob("[!_.]*.py")):
        # Other files are left to pytest, which imports them with the suite's conftest.py and settings.
        if re.search(rb"\bBenchmark *[()]", path.read_bytes()):
            for benchmark in _defined_in(_import(path, root)):
                modes = {mode.name for mode in benchmark.modes}
                taken = {benchmark.name} & (markers() | modes | reserved) or modes & {*_registered, *reserved}
                if taken:
                    raise UsageError(f"{path} uses the name {min(taken)}, which is taken; choose another.")
                _registered[benchmark.name] = benchmark


def forget_suite() -> None:
    _registered.clear()


def _import(path: Path, root: Path) -> ModuleType:
    """Import a file with the folders on the path that pytest will put there when it imports the file."""
    before = sys.path[:]
    sys.path[:0] = [str(path.parent), str(root)]
    try:
        return import_file(path.stem, path)
    finally:
        sys.path[:] = before


def _defined_in(module: ModuleType) -> list[Benchmark]:
    by_identity = {id(value): value for value in vars(module).values() if isinstance(value, Benchmark)}
    return list(by_identity.values())
