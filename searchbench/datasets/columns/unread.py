"""The note that names the columns which no score depends on."""

from collections.abc import Collection

from searchbench.datasets.columns.layout import Layout
from searchbench.datasets.columns.roles import misspelt_role
from searchbench.datasets.table import Table, shown


def unread_notes(table: Table, layout: Layout, also_read: Collection[str]) -> list[str]:
    """Return a note on the filled columns that were not read, if any, with a flag for each near miss."""
    read = {*layout.own.values(), *(column for found in layout.columns.values() for column in found)}
    known = {table.headers[column].partition(".")[0] for column in read if "." in table.headers[column]}
    known |= {
        *also_read,
        *layout.schema.hints,
        *(f"metadata.{column.name}" for column in layout.schema.columns),
    }
    names, flags = [], {}
    for column, header in enumerate(table.headers):
        values = [] if column in read or header in known else table.values(column)
        if header == "metadata" and all(isinstance(value, dict) for value in values):
            paths = dict.fromkeys(f"metadata.{key}" for value in values for key in value)
            names += [shown(path) for path in paths if path not in known]
        elif values:
            names.append(shown(header) if header else f"number {column + 1}")
            if (role := misspelt_role(header)) and role not in layout.columns:
                flags[role] = header if header.isidentifier() else shown(header)
    if not names:
        return []
    subject = f"column {names[0]} is" if len(names) == 1 else f"columns {', '.join(names)} are"
    fixes = "".join(
        f"; if {name} holds the {role}, add --column {role}={name}" for role, name in flags.items()
    )
    return [f"In {table.source}, the {subject} not read for scoring{fixes}."]
