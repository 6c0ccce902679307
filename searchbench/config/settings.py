"""`[tool.searchbench]` in the suite's pyproject.toml."""

import difflib
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError

from searchbench.config import sweeps
from searchbench.config.rows import ROW_SETTINGS, add_row, make_row, provider_row, row_error
from searchbench.config.tables import TABLE, invalid, normalized, setting_error
from searchbench.environment import is_address
from searchbench.errors import UsageError
from searchbench.files import read_text
from searchbench.models.routes import APIS, ModelTable
from searchbench.search import keys
from searchbench.search.discovery import Catalog
from searchbench.search.provider import Provider
from searchbench.search.row import Row
from searchbench.transport.budget.prices import ModelPrice

_ADJUSTABLE = ("label", "search_usd", "fetch_usd", "priced_on")
"""Fields that may change in a recorded row, because they affect no request."""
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
        table = normalized(_our_table(folder / "pyproject.toml"), TABLE, cls.model_fields)
        rows = normalized(table.get("rows", {}), f"{TABLE}.rows")
        table["rows"] = {
            key: normalized(row, f"{TABLE}.rows.{key}", ROW_SETTINGS) for key, row in rows.items()
        }
        if isinstance(prices := table.get("prices"), dict):
            table["prices"] = {model: _price(model, price) for model, price in prices.items()}
        if isinstance(models := table.get("models"), dict):
            table["models"] = {name: _model(name, model) for name, model in models.items()}
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise invalid(TABLE, error) from None

    def apply(self, catalog: Catalog) -> None:
        """Alter the catalog's rows, and add new ones."""
        swept = {variant.key for key in self.rows for variant in self._variants(key)}
        tables = {key: self._unswept(key) for key in self.rows}
        built_in = dict(catalog.rows)
        for key in (key for key in tables if key not in swept):
            add_row(key, make_row(key, tables[key], catalog), catalog)
        for key in self.rows:
            self._sweep(key, catalog, built_in)
        for key in (key for key in tables if key in swept):
            add_row(key, make_row(key, tables[key], catalog), catalog)

    def _sweep(self, key: str, catalog: Catalog, built_in: Collection[str]) -> None:
        """Add the rows of a table's sweep. A new row that is swept is only their template."""
        if not (variants := self._variants(key)):
            return
        base = catalog.rows[key] if key in built_in else catalog.rows.pop(key)
        has_own_price = key not in built_in and base.search_usd is not None
        tiers = [] if has_own_price else [catalog.rows[name] for name in built_in if name in catalog.rows]
        for variant in variants:
            if variant.key in catalog.rows:
                fix = "drop that value, or sweep a new row with a `provider`"
                raise row_error(key, f"has a `sweep` that would replace {variant.key}; {fix}")
            if mistake := sweeps.mistake(base, variant):
                raise row_error(key, mistake)
            row = variant.row(base, [tier for tier in tiers if tier.provider == base.provider])
            add_row(variant.key, row, catalog)

    def _variants(self, key: str) -> list[sweeps.Variant]:
        try:
            return sweeps.variants(key, self.rows[key]["sweep"]) if "sweep" in self.rows[key] else []
        except ValueError as mistake:
            raise row_error(key, str(mistake)) from None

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
        return provider_row(row.key, self._unswept(row.key), catalog)

    def typed_keys(self) -> set[str]:
        tables = [table["headers"] for table in self.rows.values() if isinstance(table.get("headers"), dict)]
        return {key for headers in tables for key in keys.in_headers(headers)}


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
        if ours and name != TABLE and difflib.get_close_matches(name.lower(), [TABLE], cutoff=0.8):
            raise setting_error(f"[{name}]", f"is not read; call it [{TABLE}]")
    return tables.get(TABLE, {})


def _model(name: str, given: Any) -> dict[str, Any]:
    where = f"{TABLE}.models.{name}"
    _refuse_split_name("models", name, given, ModelTable.model_fields)
    if name in _BUILT_IN_MODELS:
        raise setting_error(where, "names a model that is built in; give it another name")
    for key in normalized(given, where):
        if re.fullmatch(r"(api[-_]?)?key", key):
            fix = "put the key in .env, and its variable's name in `key_env`"
            raise setting_error(f"{where}.{key}", f"is not a setting; {fix}")
    table = {"model": name, **normalized(given, where, ModelTable.model_fields)}
    if "api" not in table:
        raise UsageError(f"{where}.api is missing from pyproject.toml; add one of {', '.join(APIS)}.")
    table["api"] = str(table["api"]).lower()
    if not str(table["model"]).strip():
        raise setting_error(f"{where}.model", "is empty; give the name that its server knows")
    if "base_url" in table and not is_address(str(table["base_url"])):
        raise setting_error(f"{where}.base_url", "is not a URL; start it with http:// or https://")
    if "key_env" in table and not re.fullmatch(r"[^\W\d]\w*", str(table["key_env"])):
        raise setting_error(f"{where}.key_env", "is not a variable name; put the key itself in .env")
    return table


def _price(model: str, table: Any) -> dict[str, Any]:
    _refuse_split_name("prices", model, table, ModelPrice.model_fields)
    return normalized(table, f"{TABLE}.prices.{model}", ModelPrice.model_fields)


def _refuse_split_name(section: str, model: str, table: Any, known: Collection[str]) -> None:
    for name, value in table.items() if isinstance(table, dict) else ():
        if name[:1].isdigit() or (isinstance(value, dict) and len(table) == 1 and name not in known):
            problem = f"splits the name {model}.{name} at its dot; put the name in quotes"
            raise setting_error(f"[{TABLE}.{section}]", problem)


def _tidy(value: Any) -> Any:
    """Strip spaces from names and values, and turn dates into text."""
    if isinstance(value, dict):
        return {name.strip(): _tidy(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return value if isinstance(value, int | float) else str(value).strip() or value
