"""Scores. Each benchmark is one module here that defines `BENCHMARK`, and there is no list to edit."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from searchbench.scoring.benchmark import Benchmark


@cache
def benchmarks() -> Mapping[str, Benchmark]:
    modules = [
        importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)
    ]
    found: list[Benchmark] = [module.BENCHMARK for module in modules if hasattr(module, "BENCHMARK")]
    return {benchmark.name: benchmark for benchmark in found}
