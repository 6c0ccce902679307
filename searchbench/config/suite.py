"""A suite: the folder with pytest.ini, and the providers, settings and keys that it sees."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from searchbench import demo
from searchbench.benchmarks import registry
from searchbench.config.settings import Settings
from searchbench.environment import Environment, suite_root
from searchbench.errors import UsageError
from searchbench.search.discovery import Catalog, discover
from searchbench.storage.case_key import CONTRACT
from searchbench.storage.run import Run

DEFAULT_RUN = "main"

_PACKAGE = Path(__file__).resolve().parents[1]
BUNDLED = _PACKAGE / "_suite" if (_PACKAGE / "_suite").is_dir() else _PACKAGE.parent
"""The suite that ships with searchbench: the wheel's copy, or else the checkout."""

_PYTESTS_MARKERS = {"skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings", "asyncio"}
_MARKERS = {CONTRACT, "provider", "control", "paid", *_PYTESTS_MARKERS}
LATER_BENCHMARKS = ("coding", "relevance")
"""A suite from before these may use their names, or those of their modes, for a provider or a marker."""


class Suite:
    def __init__(self, root: Path) -> None:
        """Open the suite in this folder, which registers its benchmarks."""
        self.root = root
        registry.register_suite(root, _MARKERS)

    @classmethod
    def around(cls, folder: Path) -> Self:
        return cls(suite_root(folder))

    @cached_property
    def environment(self) -> Environment:
        environment = Environment.load(self.root)
        environment.secrets |= self.settings.typed_keys()
        for table in self.settings.models.values():
            if table.key_env:
                environment.secret(table.key_env)
        return environment

    @cached_property
    def settings(self) -> Settings:
        return Settings.load(self.root)

    @cached_property
    def declared(self) -> Catalog:
        """The rows as their files declare them."""
        return discover([BUNDLED / "providers", self.root / "providers"])

    @cached_property
    def catalog(self) -> Catalog:
        """The rows with the settings applied."""
        catalog = replace(self.declared, rows=dict(self.declared.rows))
        self.settings.apply(catalog)
        # A provider's name is its marker, and a benchmark's marker must not select and pay for other cases.
        if taken := {row.provider for row in catalog.rows.values()} & self._markers():
            name = min(taken)
            where = catalog.files.get(name, f"[tool.searchbench.rows.{name}] in pyproject.toml")
            raise UsageError(f"{where} has the name of the marker `{name}`; rename one of the two.")
        return catalog

    def _markers(self) -> set[str]:
        """Return the markers in use. A later benchmark has no cases until the suite has its test."""
        tests = self.root / "benchmarks"
        untested = [name for name in LATER_BENCHMARKS if not (tests / f"test_{name}.py").exists()]
        return _MARKERS | registry.markers(without=untested)

    def run(self, name: str) -> Run:
        return Run(self.root, name)

    def run_to_read(self, name: str | None) -> Run:
        """Return the named run; by default `main`, or the demo while `main` is empty."""
        if name is None and not self.run(DEFAULT_RUN).exists and self.run(demo.RUN).exists:
            return self.run(demo.RUN)
        return self.run(name or DEFAULT_RUN)
