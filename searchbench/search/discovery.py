"""Find providers: each is a file in a `providers/` folder, and there is no list to edit."""

import difflib
import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from searchbench.environment import Environment
from searchbench.errors import UsageError
from searchbench.importing import import_file
from searchbench.search.endpoint import EndpointProvider, refuse_short_secrets
from searchbench.search.mcp import addresses, settings
from searchbench.search.mcp.provider import McpProvider
from searchbench.search.provider import Provider, defines
from searchbench.search.row import Row

_KEY = re.compile(r"[a-z][a-z0-9_]{0,39}")


@dataclass
class Catalog:
    """The providers and rows that a suite knows."""

    providers: dict[str, type[Provider]] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    """Each provider's file."""

    def provider(self, row: Row) -> type[Provider]:
        if row.endpoint:
            return EndpointProvider
        if row.mcp:
            own = self.providers.get(row.provider, Provider)
            return own if issubclass(own, McpProvider) else McpProvider
        if row.provider not in self.providers:
            raise UsageError(
                f"The row {row.key} needs providers/{row.provider}.py, which this suite lacks; add it."
            )
        return self.providers[row.provider]

    def add(self, key: str, row: Row) -> None:
        """Add or replace a row, filling in what its provider can do."""
        row = row.model_copy(update={"key": key})
        provider = self.provider(row)
        only_answers = defines(provider, "answer") and not defines(provider, "search")
        kind = row.kind or ("answer" if only_answers else "search")
        if kind in ("search", "answer") and not defines(provider, kind):
            raise UsageError(
                f"The row {key} needs `async def {kind}` in providers/{row.provider}.py; define it."
            )
        native_fetch = kind == "search" and defines(provider, "fetch")
        if row.mcp:
            native_fetch = row.mcp.fetch_tool is not None
            mcp = row.mcp.model_copy(update={"server": addresses.stored_name(row.mcp)})
            row = row.model_copy(update={"mcp": mcp})
        elif issubclass(provider, McpProvider):
            raise UsageError(
                f"The row {key} names no MCP server; give it `mcp` and `tool`, and no `provider`."
            )
        self.rows[key] = row.model_copy(update={"kind": kind, "native_fetch": native_fetch})

    def gives_way(self, key: str) -> bool:
        """Return whether a user's row may take this key, as it could before the built-in row existed."""
        row = self.rows.get(key)
        return row is not None and (row.only_when_named or self.provider(row).since_protocol > 1)

    def missing_keys(self, row: Row, environment: Environment) -> list[str]:
        if row.endpoint:
            refuse_short_secrets(row, environment)
        if row.mcp:
            refuse_short_secrets(settings.as_endpoint(row), environment)
            environment.secrets |= addresses.unnamed_keys(row.mcp)
        url = environment.get if row.mcp else environment.url  # a server's DATABASE_URL is not http
        names, secret = self.provider(row).needs(row), environment.secret
        return [name for name in names if not (url(name) if name.upper().endswith("_URL") else secret(name))]

    def lacking(self, environment: Environment) -> dict[str, list[str]]:
        """Return the unset variables of each row that has any. This also marks every key as a secret."""
        return {k: unset for k, row in self.rows.items() if (unset := self.missing_keys(row, environment))}

    def searches_web(self, row: Row) -> bool:
        """Return whether the row calls a real provider, unlike the controls, `no_search` and the demo."""
        return row.kind in ("search", "answer") and not self.provider(row).demo_host


def discover(folders: Iterable[Path]) -> Catalog:
    """Load the providers in these folders. A file replaces one of the same name in an earlier folder."""
    catalog = Catalog()
    for folder in folders:
        catalog.files |= _files_in(folder)
    for name, path in sorted(catalog.files.items()):
        provider = catalog.providers[name] = _provider_in(path, import_file(name, path))
        for key, row in (provider.rows or {name: Row()}).items():
            check_key(key, str(path))
            if key in catalog.rows and not catalog.gives_way(key):
                if row.only_when_named or provider.since_protocol > 1:
                    continue
                other = catalog.files[catalog.rows[key].provider]
                raise UsageError(f"{other} and {path} both define the row {key}; rename one of the rows.")
            catalog.add(key, row.model_copy(update={"provider": name}))
    return catalog


def check_key(key: object, where: str) -> None:
    if not (isinstance(key, str) and _KEY.fullmatch(key)):
        raise UsageError(
            f"The name {key!r} in {where} must be a lower-case letter and up to 39 more, "
            "digits or underscores; rename it."
        )


def unknown_row(key: str, known: Iterable[str]) -> UsageError:
    names = sorted(known)
    close = [name for name in names if name.startswith(key)] or difflib.get_close_matches(key, names)
    hint = f"did you mean {' or '.join(close)}?" if close else "`searchbench providers` lists them."
    return UsageError(f"There is no row called {key!r}; {hint}")


def _files_in(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!_.]*.py")):
        name = re.sub(r"\W", "_", path.stem.lower(), flags=re.ASCII)
        check_key(name, str(path))
        if files.setdefault(name, path) != path:
            raise UsageError(f"{files[name]} and {path} are both the provider {name}; rename one.")
    return files


def _provider_in(path: Path, module: ModuleType) -> type[Provider]:
    classes = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Provider) and value.__module__ == module.__name__
    }
    leaves = [cls for cls in classes if not any(cls in other.__bases__ for other in classes)]
    if len(leaves) != 1:
        raise UsageError(f"{path} must define one Provider class; start a helper file's name with `_`.")
    provider = leaves[0]
    rows: object = provider.rows
    if not (isinstance(rows, Mapping) and all(isinstance(row, Row) for row in rows.values())):
        raise UsageError(f'`rows` in {path} must map keys to rows; write it as {{"key": Row(...)}}.')
    for method in ("search", "fetch", "answer", "serve"):
        if not inspect.iscoroutinefunction(inspect.unwrap(getattr(provider, method))):
            raise UsageError(f"`{method}` in {path} must be a coroutine; write `async def {method}`.")
    return provider
