"""`searchbench providers`: every row, and what it needs, does and costs."""

import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import typer

from searchbench.config.suite import Suite
from searchbench.search.row import Row

_ABILITIES = {"answer": "answer", "no_search": "model only", "oracle": "control", "null": "control"}
_HEADINGS = ("row", "does", "a call", "a page", "priced on")
_FOOTNOTE = (
    "Prices are list prices, or with ~ a forecast; a cost in the reply beats them. A row that does not fetch "
    "has its pages read by the local fetcher, for nothing. No built-in adapter was confirmed against its "
    "live service; with your keys, this does that for about a cent a search row:"
)
_WIDTH = 80


def providers() -> None:
    """List each row: its key, abilities and price, and what its adapter was checked against."""
    suite = Suite.around(Path.cwd())
    rows = sorted(suite.catalog.rows.values(), key=lambda row: row.provider)
    cells = {row.key: (row.key, _abilities(row), *_prices(row)) for row in rows}
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *cells.values(), strict=True)]

    def line(texts: tuple[str, ...]) -> str:
        return "  " + "  ".join(map(str.ljust, texts, widths)).rstrip()

    lines = [line(_HEADINGS)]
    for heading, group in groupby(rows, key=lambda row: tuple(_heading(suite, row))):
        lines += ["", *heading, *(line(cells[row.key]) for row in group)]
    lines += ["", *textwrap.wrap(_FOOTNOTE, _WIDTH), "  pytest -m contract --execute --confirm-paid"]
    typer.echo("\n".join(lines))


def _heading(suite: Suite, row: Row) -> Iterator[str]:
    """What a provider's rows share, unless the settings give one a key of its own."""
    provider, missing = suite.catalog.provider(row), suite.catalog.missing_keys(row, suite.environment)
    keys = [f"{name} is {'not set' if name in missing else 'set'}" for name in provider.needs(row)]
    yield from _wrapped(f"{row.provider}: {', '.join(keys) or 'needs no key'}")
    yield from _wrapped(f"  checked against {provider.checked_against}")


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)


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
