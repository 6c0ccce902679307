"""Dotted paths in `--column`, such as `answer=output.text`, which reach into nested cells."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from searchbench.datasets.columns import cells
from searchbench.datasets.table import Table, TableRow, header_key


def with_paths(table: Table, paths: Iterable[str]) -> Table:
    """Return the table with a column for each path that finds a value and is not a header already."""
    for path in paths:
        keys = [header_key(header) for header in table.headers]
        head, dot, rest = path.partition(".")
        if not dot or header_key(path) in keys or header_key(head) not in keys:
            continue
        parent, steps = keys.index(header_key(head)), rest.split(".")
        values = [_follow(row.cells.get(parent), steps) for row in table.rows]
        if any(value not in (None, []) for value in values):
            pairs = zip(table.rows, values, strict=True)
            rows = [TableRow(row.place, {**row.cells, len(keys): value}) for row, value in pairs]
            table = replace(table, headers=[*table.headers, path], rows=rows)
    return table


def _follow(value: Any, steps: list[str]) -> Any:
    """Return the value at a path. In a list, a number picks one item and a key is read from them all."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, str) and value.startswith(("{", "[")):
        value = cells.literal(value)
    if isinstance(value, dict):
        alike = (key for key in value if header_key(str(key)) == header_key(step))
        return _follow(value.get(step if step in value else next(alike, step)), rest)
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        return _follow(value[int(step)], rest) if int(step) < len(value) else None
    found = [each for item in value if (each := _follow(item, steps)) is not None]
    return [item for each in found for item in (each if isinstance(each, list) else [each])]
