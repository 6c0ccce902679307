"""Turn a table under `[tool.searchbench.rows]` into a row."""

import re
from typing import Any, get_args

from pydantic import ValidationError

from searchbench.config.tables import TABLE, invalid, normalized, setting_error, suggest
from searchbench.environment import is_address
from searchbench.errors import UsageError
from searchbench.search import endpoint, keys
from searchbench.search.discovery import Catalog, check_key
from searchbench.search.mcp import settings as mcp
from searchbench.search.row import Endpoint, McpServer, Part, Row

_NOT_SETTINGS = ("endpoint", "mcp", "key", "native_fetch", "only_when_named")
_ROW_FIELDS = [name for name in Row.model_fields if name not in _NOT_SETTINGS]
_MCP_FIELDS = ("mcp", "tool", "fetch_tool", "env", "headers", "request", "fetch_request", "hits", "fields")
ROW_SETTINGS = list(dict.fromkeys([*_ROW_FIELDS, *Endpoint.model_fields, *_MCP_FIELDS, "sweep"]))


def make_row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    check_key(key, f"[{TABLE}.rows] of pyproject.toml")
    name = _first_in(table, "tool", "fetch_tool", "env", "fetch_request")
    if name and "mcp" not in table:
        raise row_error(key, f"has `{name}` and no `mcp`; set `mcp` to the server's address or command")
    make = _mcp_row if "mcp" in table else _endpoint_row if "url" in table else provider_row
    try:
        return make(key, dict(table), catalog)
    except ValidationError as error:
        raise invalid(f"{TABLE}.rows.{key}", error) from None


def add_row(key: str, row: Row, catalog: Catalog) -> None:
    check_key(key, f"[{TABLE}.rows] of pyproject.toml")
    if row.base_url is not None and not is_address(row.base_url):
        raise row_error(key, "has a `base_url` that is not a URL; start it with http:// or https://")
    if row.key_env is not None and not re.fullmatch(r"\w+", row.key_env):
        raise row_error(key, "has a `key_env` that is not a variable name; put the key in .env")
    if row.mcp and (mistake := next(mcp.mistakes(row), None)):
        raise row_error(key, mistake)
    if name := next(keys.spelled_out(row.base_url or "", row.options), None):
        raise row_error(key, f"spells out its `{name}`, which is recorded; put the key in .env")
    if row.provider == key and (row.endpoint or row.mcp):  # it takes a newer provider's marker and variable
        for other in filter(catalog.gives_way, _rows_named(key, catalog)):
            del catalog.rows[other]
    catalog.add(key, row)


def _first_in(table: dict[str, Any], *names: str) -> str | None:
    return next((name for name in names if name in table), None)


def _has_provider(key: str, table: dict[str, Any], catalog: Catalog) -> bool:
    return "provider" in table or not all(map(catalog.gives_way, _rows_named(key, catalog)))


def _rows_named(name: str, catalog: Catalog) -> list[str]:
    return [key for key, row in catalog.rows.items() if name in (key, row.provider)]


def _mcp_row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    if _has_provider(key, table, catalog):
        fix = f"use a new key, such as {key}_mcp, and no `provider`"
        raise row_error(key, f"has both a provider and `mcp`; {fix}")
    given = {name: table.pop(name) for name in _MCP_FIELDS if name in table}
    if name := _first_in(table, "kind", "model", "base_url", *Endpoint.model_fields):
        raise row_error(key, f"has `mcp`, which takes no `{name}`; remove that line")
    server = given.pop("mcp")
    if isinstance(server, str):
        given["url"] = server
    elif isinstance(server, list):
        given["command"] = [_word(word) for word in server]
    if isinstance(env := given.get("env"), dict):
        given["env"] = {name: _word(value) for name, value in env.items()}
    if "fields" in given:
        given["fields"] = normalized(given["fields"], f"{TABLE}.rows.{key}.fields", get_args(Part))
    return Row.model_validate({**table, "provider": key, "mcp": McpServer.model_validate(given)})


def _word(value: Any) -> Any:
    """Return a number or a switch as the text that a command would get."""
    return str(value).lower() if isinstance(value, int | float) else value


def _endpoint_row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    if _has_provider(key, table, catalog):
        fix = "use `base_url` to move a provider, or a new key for a `url`"
        raise row_error(key, f"has both a provider and a `url`; {fix}")
    given = {name: table.pop(name) for name in Endpoint.model_fields if name in table}
    if "method" in given:
        given["method"] = str(given["method"]).upper()
    if "fields" in given:
        given["fields"] = normalized(given["fields"], f"{TABLE}.rows.{key}.fields", get_args(Part))
    if "{query}" in str(given["url"]):
        given.setdefault("request", {})
    if name := _first_in(table, "kind", "model", "base_url"):
        raise row_error(key, f"has a `url`, which takes no `{name}`; remove that line")
    row = Row.model_validate({**table, "provider": key, "endpoint": Endpoint.model_validate(given)})
    if mistake := next(endpoint.mistakes(row), None):
        raise row_error(key, mistake)
    return row


def provider_row(key: str, table: dict[str, Any], catalog: Catalog) -> Row:
    if name := _first_in(table, *Endpoint.model_fields):
        raise row_error(key, f"has `{name}`, which only a row with a `url` takes; add one, or use `options`")
    base = catalog.rows.get(key)
    if base and "provider" in table and catalog.gives_way(key):
        is_users_own = base.only_when_named or base.provider != str(table["provider"]).lower()
        base = None if is_users_own else base
    provider = table.get("provider", base.provider if base else None)
    if provider is None:
        fix = suggest(key, catalog.rows) or "give a new row a `provider` or a `url`, or `mcp`"
        raise row_error(key, f"names no known row; {fix}")
    provider = table["provider"] = str(provider).lower()
    if provider not in catalog.providers and not (base and base.provider == provider):
        fix = suggest(provider, catalog.providers) or "`searchbench providers` lists them"
        raise row_error(key, f"names the provider {provider!r}, which has no file; {fix}")
    if base is None:
        siblings = [row for row in catalog.rows.values() if row.provider == provider]
        sibling = next((row for row in siblings if bool(row.model) == ("model" in table)), siblings[0])
        inherited = sibling.model_dump(
            include={"kind", "requests_per_second", "fetches_per_second", "timeout", "sample_query"}
        )
    elif base.provider != provider:
        raise row_error(key, f"is a row of {base.provider}; give the row of {provider} a new key")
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


def row_error(key: str, problem: str) -> UsageError:
    return setting_error(f"[{TABLE}.rows.{key}]", problem)
