"""Find providers: each is a file in a `providers/` folder, and there is no list to edit."""

import difflib
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from searchbench.environment import Environment
from searchbench.errors import UsageError
from searchbench.files import digest
from searchbench.search.endpoint import EndpointProvider
from searchbench.search.provider import Provider, defines
from searchbench.search.row import Row

_KEY = re.compile(r"[a-z][a-z0-9_]{0,39}")


@dataclass
class Catalog:
    """The providers and rows that a suite knows."""

    providers: dict[str, type[Provider]] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)

    def provider(self, row: Row) -> type[Provider]:
        if row.endpoint:
            return EndpointProvider
        if row.provider not in self.providers:
            raise UsageError(
                f"The row {row.key} needs providers/{row.provider}.py, which this suite lacks; add it."
            )
        return self.providers[row.provider]

    def add(self, key: str, row: Row) -> None:
        """Add or replace a row, filling in what its provider can do."""
        if not _KEY.fullmatch(key):
            raise UsageError(
                f"The row key {key!r} must be up to 40 lower-case letters, digits and underscores."
            )
        row = row.model_copy(update={"key": key})
        provider = self.provider(row)
        kind = row.kind or ("search" if defines(provider, "search") else "answer")
        if kind in ("search", "answer") and not defines(provider, kind):
            raise UsageError(
                f"The row {key} needs a `{kind}` method in providers/{row.provider}.py; define it."
            )
        native_fetch = kind == "search" and defines(provider, "fetch")
        self.rows[key] = row.model_copy(update={"kind": kind, "native_fetch": native_fetch})

    def missing_keys(self, row: Row, environment: Environment) -> list[str]:
        look_up = {True: environment.url, False: environment.secret}
        return [
            name for name in self.provider(row).needs(row) if not look_up[name.upper().endswith("_URL")](name)
        ]


def discover(folders: Iterable[Path]) -> Catalog:
    """A file in a later folder replaces one of the same name in an earlier."""
    files = {path.stem: path for folder in folders for path in sorted(folder.glob("[!_.]*.py"))}
    catalog = Catalog()
    for stem, path in sorted(files.items()):
        name = re.sub(r"\W", "_", stem.lower(), flags=re.ASCII)
        module = _load(path)
        classes = [
            value
            for value in vars(module).values()
            if isinstance(value, type) and issubclass(value, Provider) and value.__module__ == module.__name__
        ]
        leaves = [cls for cls in classes if not any(cls in other.__bases__ for other in classes)]
        if len(leaves) != 1:
            raise UsageError(f"{path} must define one Provider class; start a helper file's name with `_`.")
        catalog.providers[name] = leaves[0]
        for key, row in (leaves[0].rows or {name: Row()}).items():
            if key in catalog.rows:
                raise UsageError(
                    f"{path} and {catalog.rows[key].provider}.py both define the row {key}; rename one."
                )
            catalog.add(key, row.model_copy(update={"provider": name}))
    return catalog


def unknown_row(key: str, known: Iterable[str]) -> UsageError:
    names = sorted(known)
    close = [name for name in names if name.startswith(key)] or difflib.get_close_matches(key, names)
    hint = f"did you mean {' or '.join(close)}?" if close else "`searchbench providers` lists them."
    return UsageError(f"There is no row called {key!r}; {hint}")


def _load(path: Path) -> ModuleType:
    # A private name, so that providers/openai.py shadows nothing.
    name = f"_searchbench_provider_{digest(str(path))}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}," if lines else str(path)
        reason = " ".join(str(error).split())[:200]
        raise UsageError(
            f"{where} could not be loaded ({type(error).__name__}: {reason}); mend that file."
        ) from None
    return module
