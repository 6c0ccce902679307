"""A question's metadata: its benchmark's own columns, and the columns that have no role."""

import contextlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from searchbench.datasets.columns import cells
from searchbench.datasets.columns.roles import Columns, find_column
from searchbench.datasets.schema import DatasetSchema
from searchbench.datasets.table import Table, TableRow, header_key, shown
from searchbench.errors import UsageError
from searchbench.files import loads

_LONGEST_UNDECLARED = 10_000
"""Characters. Some public sets hold whole documents, which every trial file would repeat."""
_OTHER_GOLD = ("answer", "gold", "company", "reference")
_MARK_OR_SENTENCE = re.compile(r"^(?:yes|no|y|n|x|true|false|optional|required|[\W\d]+)$|\w \w+ \w", re.I)


def own_columns(table: Table, schema: DatasetSchema, overrides: Mapping[str, str]) -> dict[str, int]:
    """Return the position of each of the benchmark's own columns that the table has."""
    keys = set(map(header_key, table.headers))
    return {
        column.name: find_column(table, column.name, header)
        for column in schema.columns
        if (header := overrides.get(column.name, column.name))
        and (column.name in overrides or header_key(header) in keys)
    }


def fitting_schemas(
    table: Table, schemas: Iterable[DatasetSchema], overrides: Mapping[str, str]
) -> list[DatasetSchema]:
    """Return the benchmarks that have required columns of their own, all of which are in the table."""
    return [
        schema
        for schema in schemas
        if (required := {column.name for column in schema.columns if column.required})
        and required <= own_columns(table, schema, overrides).keys()
    ]


def schema_by_columns(
    table: Table,
    schemas: Iterable[DatasetSchema],
    overrides: Mapping[str, str],
    is_meant: Callable[[str], bool | None],
) -> DatasetSchema | None:
    """Return the benchmark that the table fits. A flag for one of its required columns names a benchmark."""

    def takes(schema: DatasetSchema) -> bool:
        required = [column.name for column in schema.columns if column.required]
        if any(name in overrides for name in required):
            return True
        meant = is_meant(schema.name)
        return _is_plainly_for(table, required, overrides) if meant is None else meant

    fitting = fitting_schemas(table, schemas, overrides)
    fitting = [schema for schema in fitting if not schema.only_when_named] or [*filter(takes, fitting)]
    if len(fitting) > 1:
        prefixes = " or ".join(f"`{schema.name}:`" for schema in fitting)
        raise UsageError(f"{table.source} fits several benchmarks; put {prefixes} before the path.")
    return fitting[0] if fitting else None


def _is_plainly_for(table: Table, required: Iterable[str], overrides: Mapping[str, str]) -> bool:
    """Return whether the table has no other gold, and most cells of these columns hold names."""
    values = [value for name in required for value in table.values(find_column(table, name, name))]
    names = [value for value in values if not _MARK_OR_SENTENCE.search(str(value).strip())]
    return 2 * len(names) > len(values) and not any(map(Columns(table, overrides).is_named, _OTHER_GOLD))


def read_metadata(
    table: Table, row: TableRow, schema: DatasetSchema, own: Mapping[str, int], unused: Collection[int]
) -> dict[str, Any]:
    """Return a row's metadata. Only a declared column can make this raise UsageError."""
    raw = {table.headers[column]: row.cells[column] for column in unused if column in row.cells}
    if isinstance(raw.get("metadata"), dict):  # as `dataset freeze` writes it
        raw |= raw.pop("metadata")
    metadata = {}
    for header, cell in raw.items():
        with contextlib.suppress(cells.BadCell):
            if (value := _value(cell)) and len(str(value)) <= _LONGEST_UNDECLARED:
                metadata[header] = value
    for column in schema.columns:
        name, where = column.name, f"{table.source}, {row.place}"
        try:
            cell = row.cells.get(own[name]) if name in own else raw.get(name)
            if value := cells.items(cell, ";\n") if column.is_list else _value(cell):
                metadata[name] = value
                if column.validate:
                    column.validate(value)
        except (ValueError, TypeError) as error:
            raise UsageError(f"{where} has a bad {shown(name)} ({error}); correct it.") from None
        if column.required and not value:
            fix = "fill it in" if name in own else f"add that column, or name it with --column {name}=HEADER"
            raise UsageError(f"{where} has no {shown(name)}, which {schema.name} needs; {fix}.")
    return metadata


def _value(cell: Any) -> Any:
    return loads(json.dumps(cell, default=str)) if isinstance(cell, list | dict) else cells.text(cell)
