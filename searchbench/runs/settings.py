"""`[tool.searchbench]` in the suite's pyproject.toml."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError

from searchbench.errors import UsageError
from searchbench.files import decode
from searchbench.search.discovery import Catalog
from searchbench.search.row import Endpoint, Row
from searchbench.wire.prices import ModelPrice

_ADJUSTABLE = ("label", "search_usd", "fetch_usd", "priced_on")
"""What may change in a recorded row, since it changes no request."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    rows: dict[str, dict[str, Any]] = {}
    prices: dict[str, ModelPrice] = {}
    weights: dict[str, NonNegativeFloat] = {}
    """For the parts of a composite metric."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / "pyproject.toml"
        try:
            document = tomllib.loads(decode(path.read_bytes())) if path.is_file() else {}
            return cls.model_validate(_tidy(document.get("tool", {}).get("searchbench", {})))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{path} is not valid TOML ({error}); mend that line.") from None
        except ValidationError as error:
            raise _invalid("tool.searchbench", error) from None

    def apply(self, catalog: Catalog) -> None:
        """Alter the catalog's rows, and add new ones."""
        for key, table in self.rows.items():
            try:
                catalog.add(key, _row(key, dict(table), catalog))
            except ValidationError as error:
                raise _invalid(f"tool.searchbench.rows.{key}", error) from None

    def adjust(self, recorded: Row, current: Row) -> Row:
        """A recorded row with the label and prices that the settings give it now."""
        given = [name for name in _ADJUSTABLE if name in self.rows.get(recorded.key, {})]
        if {"search_usd", "fetch_usd"} & set(given):
            given.append("priced_on")
        return recorded.model_copy(update={name: getattr(current, name) for name in given})


def _row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    where = f"[tool.searchbench.rows.{key}] in pyproject.toml"
    if "url" in table:
        endpoint = Endpoint.model_validate(
            {name: table.pop(name) for name in Endpoint.model_fields if name in table}
        )
        return Row.model_validate({**table, "provider": key, "endpoint": endpoint})
    base = catalog.rows.get(key)
    provider = table.get("provider", base.provider if base else None)
    if provider is None:
        raise UsageError(f"{where} names no known row; give it a `provider` or a `url`.")
    if not isinstance(provider, str) or provider not in catalog.providers:
        raise UsageError(
            f"{where} names the provider {provider!r}; use one of {', '.join(catalog.providers)}."
        )
    if base is None or base.provider != provider:
        siblings = [row for row in catalog.rows.values() if row.provider == provider]
        sibling = next((row for row in siblings if bool(row.model) == ("model" in table)), siblings[0])
        inherited = sibling.model_dump(
            include={"kind", "requests_per_second", "fetches_per_second", "timeout"}
        )
    else:
        inherited = base.model_dump()
        if isinstance(table.get("options"), dict):
            table["options"] = base.options | table["options"]
        if "model" in table:
            inherited |= {"label": None, "search_usd": None, "max_usd": None, "priced_on": None}
        if "search_usd" in table or "fetch_usd" in table:
            inherited["priced_on"] = None
    if "requests_per_second" in table:  # a plan's limit, unless told otherwise, covers its fetches too
        inherited["fetches_per_second"] = None
    return Row.model_validate(inherited | table)


def _tidy(value: Any) -> Any:
    """Without stray spaces, and with dates as text."""
    if isinstance(value, dict):
        return {name.strip(): _tidy(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return value if isinstance(value, int | float) else str(value).strip()


def _invalid(table: str, error: ValidationError) -> UsageError:
    first = error.errors()[0]
    name = ".".join([table, *map(str, first["loc"])])
    problem = "is not a setting" if first["type"] == "extra_forbidden" else f"is wrong ({first['msg']})"
    return UsageError(f"{name} in pyproject.toml {problem}; see the reference for what it takes.")
