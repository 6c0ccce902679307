"""`[tool.searchbench]` in the suite's pyproject.toml."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError

from searchbench.config import sweeps
from searchbench.environment import is_address
from searchbench.errors import UsageError
from searchbench.files import read_text
from searchbench.models.routes import APIS, ModelTable
from searchbench.search import endpoint
from searchbench.search.discovery import Catalog, check_key
from searchbench.search.mcp import settings as mcp
from searchbench.search.provider import Provider
from searchbench.search.row import Endpoint, McpServer, Part, Row
from searchbench.transport.budget.prices import ModelPrice

_ADJUSTABLE = ("label", "search_usd", "fetch_usd", "priced_on")
"""Fields that may change in a recorded row, because they affect no request."""
_NOT_SETTINGS = ("endpoint", "mcp", "key", "native_fetch", "only_when_named")
_ROW_FIELDS = [name for name in Row.model_fields if name not in _NOT_SETTINGS]
_MCP_FIELDS = ("mcp", "tool", "fetch_tool", "env", "headers", "request", "fetch_request", "hits", "fields")
_TABLE = "tool.searchbench"
_BUILT_IN_MODELS = ("baseline", "overlap")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rows: dict[str, dict[str, Any]] = {}
    models: dict[str, ModelTable] = {}
    prices: dict[str, ModelPrice] = {}
    weights: dict[str, NonNegativeFloat] = {}
    """Weights of the parts of a composite metric."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = _normalized(_our_table(folder / "pyproject.toml"), _TABLE, cls.model_fields)
        rows = _normalized(table.get("rows", {}), f"{_TABLE}.rows")
        names = dict.fromkeys([*_ROW_FIELDS, *Endpoint.model_fields, *_MCP_FIELDS, "sweep"])
        table["rows"] = {key: _normalized(row, f"{_TABLE}.rows.{key}", names) for key, row in rows.items()}
        if isinstance(prices := table.get("prices"), dict):
            table["prices"] = {model: _price(model, price) for model, price in prices.items()}
        if isinstance(models := table.get("models"), dict):
            table["models"] = {name: _model(name, model) for name, model in models.items()}
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise _invalid(_TABLE, error) from None

    def apply(self, catalog: Catalog) -> None:
        """Alter the catalog's rows, and add new ones."""
        swept = {variant.key for key in self.rows for variant in self._variants(key)}
        tables = {key: self._unswept(key) for key in self.rows}
        built_in = dict(catalog.rows)
        for key in (key for key in tables if key not in swept):
            _add(key, _row(key, tables[key], catalog), catalog)
        for key in self.rows:
            self._sweep(key, catalog, built_in)
        for key in (key for key in tables if key in swept):
            _add(key, _row(key, tables[key], catalog), catalog)

    def _sweep(self, key: str, catalog: Catalog, built_in: Collection[str]) -> None:
        """Add the rows of a table's sweep. A new row that is swept is only their template."""
        if not (variants := self._variants(key)):
            return
        base = catalog.rows[key] if key in built_in else catalog.rows.pop(key)
        has_own_price = key not in built_in and base.search_usd is not None
        tiers = [] if has_own_price else [catalog.rows[name] for name in built_in if name in catalog.rows]
        for variant in variants:
            if variant.key in catalog.rows:
                raise _row_error(
                    key, f"has a `sweep` that would replace {variant.key}; rename one of the two"
                )
            row = variant.row(base, (tier for tier in tiers if tier.provider == base.provider))
            _add(variant.key, row, catalog)

    def _variants(self, key: str) -> list[sweeps.Variant]:
        try:
            return sweeps.variants(key, self.rows[key]["sweep"]) if "sweep" in self.rows[key] else []
        except ValueError as mistake:
            raise _row_error(key, str(mistake)) from None

    def _unswept(self, key: str) -> dict[str, Any]:
        return {name: value for name, value in self.rows.get(key, {}).items() if name != "sweep"}

    def table_of(self, key: str) -> dict[str, Any]:
        """Return what the settings say of a row, in its own table or in that of the sweep that makes it."""
        parents = [name for name in self.rows if any(each.key == key for each in self._variants(name))]
        return {name: value for table in (*parents, key) for name, value in self.rows.get(table, {}).items()}

    def adjust(self, recorded: Row, current: Row) -> Row:
        """Return a recorded row with the label and prices that the settings give it now."""
        given = [name for name in _ADJUSTABLE if name in self.table_of(recorded.key)]
        if {"search_usd", "fetch_usd"} & set(given):
            given.append("priced_on")
        return recorded.model_copy(update={name: getattr(current, name) for name in given})

    def former(self, declared: Row, former: Row) -> Row:
        """Return a built-in row's former definition with these settings applied."""
        filled = declared.model_dump(include={"key", "provider", "kind", "native_fetch"})
        row = former.model_copy(update=filled)
        catalog = Catalog({row.provider: Provider}, {row.key: row})
        return _provider_row(row.key, self._unswept(row.key), catalog)

    def typed_keys(self) -> set[str]:
        tables = [table["headers"] for table in self.rows.values() if isinstance(table.get("headers"), dict)]
        return {key for headers in tables for key in endpoint.typed_keys(headers)}


def _our_table(path: Path) -> Any:
    try:
        # A table copied from a web page has no-break spaces.
        document = _tidy(tomllib.loads(read_text(path).replace("\N{NO-BREAK SPACE}", " ")))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML ({error}); fix that line.") from None
    tables = dict(document)
    for name, table in document.items():
        if isinstance(table, dict):
            tables |= {f"{name}.{inner}": item for inner, item in table.items()}
    # Settings under a misspelled table name would be silently ignored.
    for name, table in tables.items():
        ours = isinstance(table, dict) and set(table) & set(Settings.model_fields)
        if ours and name != _TABLE and difflib.get_close_matches(name.lower(), [_TABLE], cutoff=0.8):
            raise _error(f"[{name}]", f"is not read; call it [{_TABLE}]")
    return tables.get(_TABLE, {})


def _row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    check_key(key, f"[{_TABLE}.rows] of pyproject.toml")
    if "mcp" not in table and (
        name := next((n for n in ("tool", "fetch_tool", "env", "fetch_request") if n in table), None)
    ):
        raise _row_error(key, f"has `{name}` and no `mcp`; set `mcp` to the server's address or command")
    make = _mcp_row if "mcp" in table else _endpoint_row if "url" in table else _provider_row
    try:
        return make(key, dict(table), catalog)
    except ValidationError as error:
        raise _invalid(f"{_TABLE}.rows.{key}", error) from None


def _add(key: str, row: Row, catalog: Catalog) -> None:
    check_key(key, f"[{_TABLE}.rows] of pyproject.toml")
    if row.base_url is not None and not is_address(row.base_url):
        raise _row_error(key, "has a `base_url` that is not a URL; start it with http:// or https://")
    if row.key_env is not None and not re.fullmatch(r"\w+", row.key_env):
        raise _row_error(key, "has a `key_env` that is not a variable name; put the key in .env")
    if name := next(endpoint.spelled_out(row.base_url or "", row.options), None):
        raise _row_error(key, f"spells out its `{name}`, which is recorded; put the key in .env")
    if row.mcp and (mistake := next(mcp.mistakes(row), None)):
        raise _row_error(key, mistake)
    catalog.add(key, row)


def _has_provider(key: str, table: dict[str, Any], catalog: Catalog) -> bool:
    is_taken = (key in catalog.rows or key in catalog.providers) and not catalog.gives_way(key)
    return is_taken or "provider" in table


def _mcp_row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    if _has_provider(key, table, catalog):
        raise _row_error(
            key, f"has both a provider and `mcp`; use a new key, such as {key}_mcp, and no `provider`"
        )
    given = {name: table.pop(name) for name in _MCP_FIELDS if name in table}
    if name := next((n for n in ("kind", "model", "base_url", *Endpoint.model_fields) if n in table), None):
        raise _row_error(key, f"has `mcp`, which takes no `{name}`; remove that line")
    server = given.pop("mcp")
    if isinstance(server, str):
        given["url"] = server
    elif isinstance(server, list):
        given["command"] = [_word(word) for word in server]
    if isinstance(env := given.get("env"), dict):
        given["env"] = {name: _word(value) for name, value in env.items()}
    if "fields" in given:
        given["fields"] = _normalized(given["fields"], f"{_TABLE}.rows.{key}.fields", get_args(Part))
    return Row.model_validate({**table, "provider": key, "mcp": McpServer.model_validate(given)})


def _word(value: Any) -> Any:
    """Return a number or a switch as the text that a command would get."""
    return str(value).lower() if isinstance(value, int | float) else value


def _endpoint_row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    if _has_provider(key, table, catalog):
        fix = "use `base_url` to move a provider, or a new key for a `url`"
        raise _row_error(key, f"has both a provider and a `url`; {fix}")
    given = {name: table.pop(name) for name in Endpoint.model_fields if name in table}
    if "method" in given:
        given["method"] = str(given["method"]).upper()
    if "fields" in given:
        given["fields"] = _normalized(given["fields"], f"{_TABLE}.rows.{key}.fields", get_args(Part))
    if "{query}" in str(given["url"]):
        given.setdefault("request", {})
    if name := next((name for name in ("kind", "model", "base_url") if name in table), None):
        raise _row_error(key, f"has a `url`, which takes no `{name}`; remove that line")
    row = Row.model_validate({**table, "provider": key, "endpoint": Endpoint.model_validate(given)})
    if mistake := next(endpoint.mistakes(row), None):
        raise _row_error(key, mistake)
    return row


def _provider_row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    if name := next((name for name in Endpoint.model_fields if name in table), None):
        raise _row_error(key, f"has `{name}`, which only a row with a `url` takes; add one, or use `options`")
    base = None if "provider" in table and catalog.gives_way(key) else catalog.rows.get(key)
    provider = table.get("provider", base.provider if base else None)
    if provider is None:
        fix = _suggest(key, catalog.rows) or "give a new row a `provider` or a `url`, or `mcp`"
        raise _row_error(key, f"names no known row; {fix}")
    provider = table["provider"] = str(provider).lower()
    if provider not in catalog.providers and not (base and base.provider == provider):
        fix = _suggest(provider, catalog.providers) or "`searchbench providers` lists them"
        raise _row_error(key, f"names the provider {provider!r}, which has no file; {fix}")
    if base is None:
        siblings = [row for row in catalog.rows.values() if row.provider == provider]
        sibling = next((row for row in siblings if bool(row.model) == ("model" in table)), siblings[0])
        inherited = sibling.model_dump(
            include={"kind", "requests_per_second", "fetches_per_second", "timeout", "sample_query"}
        )
    elif base.provider != provider:
        raise _row_error(key, f"is a row of {base.provider}; give the row of {provider} a new key")
    else:
        inherited = base.model_dump()
        if isinstance(table.get("options"), dict):
            table["options"] = base.options | table["options"]
        if table.get("model", base.model) != base.model:
            inherited |= {"label": None, "search_usd": None, "max_usd": None, "priced_on": None}
        if "search_usd" in table or "fetch_usd" in table:
            inherited["priced_on"] = None
    if "requests_per_second" in table:  # by default a plan's rate limit covers fetches too
        inherited["fetches_per_second"] = None
    return Row.model_validate(inherited | table)


def _model(name: str, given: Any) -> dict[str, Any]:
    where = f"{_TABLE}.models.{name}"
    _refuse_split_name("models", name, given, ModelTable.model_fields)
    if name in _BUILT_IN_MODELS:
        raise _error(where, "names a model that is built in; give it another name")
    for key in _normalized(given, where):
        if re.fullmatch(r"(api[-_]?)?key", key):
            fix = "put the key in .env, and its variable's name in `key_env`"
            raise _error(f"{where}.{key}", f"is not a setting; {fix}")
    table = {"model": name, **_normalized(given, where, ModelTable.model_fields)}
    if "api" not in table:
        raise UsageError(f"{where}.api is missing from pyproject.toml; add one of {', '.join(APIS)}.")
    table["api"] = str(table["api"]).lower()
    if not str(table["model"]).strip():
        raise _error(f"{where}.model", "is empty; give the name that its server knows")
    if "base_url" in table and not is_address(str(table["base_url"])):
        raise _error(f"{where}.base_url", "is not a URL; start it with http:// or https://")
    if "key_env" in table and not re.fullmatch(r"[^\W\d]\w*", str(table["key_env"])):
        raise _error(f"{where}.key_env", "is not a variable name; put the key itself in .env")
    return table


def _price(model: str, table: Any) -> dict[str, Any]:
    _refuse_split_name("prices", model, table, ModelPrice.model_fields)
    return _normalized(table, f"{_TABLE}.prices.{model}", ModelPrice.model_fields)


def _refuse_split_name(section: str, model: str, table: Any, known: Collection[str]) -> None:
    for name, value in table.items() if isinstance(table, dict) else ():
        if name[:1].isdigit() or (isinstance(value, dict) and len(table) == 1 and name not in known):
            problem = f"splits the name {model}.{name} at its dot; put the name in quotes"
            raise _error(f"[{_TABLE}.{section}]", problem)


def _normalized(table: Any, where: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """Return the table with normalized names (`Search-USD` is `search_usd`), refusing any not `known`."""
    if not isinstance(table, dict):
        raise _error(where, f"must be a table; start it with [{where}]")
    spelled: dict[str, Any] = {}
    for name, value in table.items():
        ours = name.lower() if known is None else name.lower().replace("-", "_")
        if ours in spelled:
            raise UsageError(f"{where}.{ours} is in pyproject.toml twice; keep one.")
        if known is not None and ours not in known:
            fix = _suggest(ours, known) or f"use one of {', '.join(known)}"
            raise _error(f"{where}.{name}", f"is not a setting; {fix}")
        if known is not None and isinstance(value, bool):  # pydantic would take `true` for one dollar
            raise _error(f"{where}.{name}", "is not a switch; give it a value")
        spelled[ours] = value
    return spelled


def _tidy(value: Any) -> Any:
    """Strip spaces from names and values, and turn dates into text."""
    if isinstance(value, dict):
        return {name.strip(): _tidy(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return value if isinstance(value, int | float) else str(value).strip() or value


def _suggest(name: str, known: Iterable[str]) -> str | None:
    names = list(known)
    close = [other for other in names if other.startswith(f"{name}_") or name.startswith(f"{other}_")]
    close = close or difflib.get_close_matches(name, names, n=1, cutoff=0.65)
    return f"did you mean {' or '.join(close)}?" if close else None


def _error(where: str, problem: str) -> UsageError:
    return UsageError(f"{where} in pyproject.toml {problem}{'' if problem.endswith('?') else '.'}")


def _row_error(key: str, problem: str) -> UsageError:
    return _error(f"[{_TABLE}.rows.{key}]", problem)


def _invalid(table: str, error: ValidationError) -> UsageError:
    first = error.errors()[0]
    name = ".".join([table, *map(str, first["loc"])])
    if first["type"] == "missing":
        return UsageError(f"{name} is missing from pyproject.toml; add it.")
    return _error(name, f"is wrong; {first['msg'].replace('Input', 'it', 1)}")
