"""`searchbench providers`: every row, and what it needs, does and costs."""

from itertools import groupby
from pathlib import Path

import typer

from searchbench.runs.suite import Suite
from searchbench.search.row import Row

_ABILITIES = {"answer": "answer", "no_search": "model only", "oracle": "control", "null": "control"}


def providers() -> None:
    """List each row: its key, abilities and price, and what its adapter was checked against."""
    suite = Suite.around(Path.cwd())
    catalog = suite.catalog
    rows = sorted(catalog.rows.values(), key=lambda row: row.provider)
    width = max(len(row.key) for row in rows)
    for name, group in groupby(rows, key=lambda row: row.provider):
        own = list(group)
        typer.echo(f"{name}: checked against {catalog.provider(own[0]).checked_against}")
        for row in own:
            needs, missing = catalog.provider(row).needs(row), catalog.missing_keys(row, suite.environment)
            keys = ", ".join(
                f"{variable} {'not set' if variable in missing else 'set'}" for variable in needs
            )
            typer.echo(
                f"  {row.key:{width}}  {_abilities(row):19}  {_price(row):37}  {keys or 'no key needed'}"
            )
    typer.echo(
        "\nPrices are dollars a call, and a cost in the reply beats them. No built-in adapter was confirmed live:"
    )
    typer.echo(
        "`pytest -m contract --execute --confirm-paid` does that with your keys, for about a cent a row."
    )


def _abilities(row: Row) -> str:
    return _ABILITIES.get(row.kind or "") or ("search, fetch" if row.native_fetch else "search, local fetch")


def _price(row: Row) -> str:
    if not row.paid:
        return "free"
    if row.search_usd is None:
        return "by the reply" if row.model or row.max_usd else "unknown"
    fetch = f", fetch {'unknown' if row.fetch_usd is None else f'${row.fetch_usd:g}'}" * row.native_fetch
    return f"${row.search_usd:g}{fetch} ({row.priced_on or 'undated'})"
