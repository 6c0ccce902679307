"""The registry of benchmarks."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from searchbench.benchmarks import builtin
from searchbench.benchmarks.definition import Benchmark


@cache
def benchmarks() -> Mapping[str, Benchmark]:
    modules = [
        importlib.import_module(f"{builtin.__name__}.{module.name}")
        for module in pkgutil.iter_modules(builtin.__path__)
    ]
    found: list[Benchmark] = [module.BENCHMARK for module in modules if hasattr(module, "BENCHMARK")]
    return {benchmark.name: benchmark for benchmark in found}
