"""`searchbench providers`: every row, and what it needs, does and costs."""

import textwrap
from itertools import groupby
from pathlib import Path

import typer

from searchbench.config.suite import Suite
from searchbench.report.render.screen import align
from searchbench.search.mcp.settings import missing_program
from searchbench.search.row import Row

_ABILITIES = {"answer": "answer", "no_search": "model only", "oracle": "control", "null": "control"}
_HEADINGS = ("row", "does", "a call", "a page", "priced on", "joins")
_FOOTNOTE = (
    "Prices are list prices, or with ~ a forecast; a cost in the reply replaces them. A row that does not "
    "fetch has its pages read by the local fetcher, for free. No built-in adapter was confirmed against its "
    "live service; with your keys, this does that for about a cent a search row:"
)
_WIDTH = 80


def providers() -> None:
    """List each row: its key, abilities and price, and what its adapter was checked against."""
    suite = Suite.around(Path.cwd())
    rows = sorted(suite.catalog.rows.values(), key=lambda row: row.provider)
    cells = [(row.key, _abilities(row), *_prices(row), "if named" * row.only_when_named) for row in rows]
    header, *table = (f"  {line}" for line in align([_HEADINGS, *cells], ["left"] * len(_HEADINGS)))
    lines = [header]
    for heading, group in groupby(zip(rows, table, strict=True), key=lambda pair: _heading(suite, pair[0])):
        lines += ["", *heading, *(line for _, line in group)]
    lines += ["", *textwrap.wrap(_FOOTNOTE, _WIDTH), "  pytest -m contract --execute --confirm-paid"]
    typer.echo("\n".join(lines))


def _heading(suite: Suite, row: Row) -> list[str]:
    """Return the lines above a row. A provider's rows share them, unless one has its own API key."""
    provider, missing = suite.catalog.provider(row), suite.catalog.missing_keys(row, suite.environment)
    keys = [f"{name} is {'not set' if name in missing else 'set'}" for name in provider.needs(row)]
    wrap = textwrap.TextWrapper(_WIDTH, subsequent_indent="    ", break_on_hyphens=False).wrap
    needs = ", ".join(keys) or "needs no key"
    if program := missing_program(row, suite.root):
        needs += f", and {program} is not installed"
    return [*wrap(f"{row.provider}: {needs}"), *wrap(f"  checked against {provider.checked_against}")]


def _abilities(row: Row) -> str:
    return _ABILITIES.get(row.kind or "") or ("search, fetch" if row.native_fetch else "search")


def _prices(row: Row) -> tuple[str, str, str]:
    call = _dollars(row.search_usd)
    if row.model or row.max_usd or (row.endpoint and row.endpoint.cost):
        call = f"~{call}" if row.search_usd else "varies"
    dated = row.priced_on or ("undated" if row.search_usd or row.fetch_usd else "")
    return call, _dollars(row.fetch_usd) if row.native_fetch else "", dated


def _dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:.8f}".rstrip("0").rstrip(".") if usd else "free"
