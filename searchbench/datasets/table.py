"""The headers and rows that every file format is read into, before columns are given roles."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from searchbench.datasets import limits


@dataclass(frozen=True, slots=True)
class TableRow:
    place: str
    """The row's location in messages, such as `row 7` or `line 7`."""
    cells: Mapping[int, Any]
    """Values by column index: text from a sheet, or any JSON value from a record."""


@dataclass(frozen=True, kw_only=True)
class Table:
    source: str
    """The file, as messages name it."""
    headers: list[str]
    rows: list[TableRow]
    is_sheet: bool = False
    """Whether the file is a spreadsheet, where a row may contain only a number or a remark."""
    declared: Mapping[str, Any] = field(default_factory=dict)
    """Metadata that the file declares: slug, name, notice, benchmark."""
    document: dict[str, Any] | None = None
    """A company file's whole document, which its hash covers."""
    notes: tuple[str, ...] = ()
    """Sentences on what the reader dropped or assumed."""

    def values(self, column: int) -> list[Any]:
        """Return the non-blank cells of a column."""
        return [value for row in self.rows if (value := row.cells.get(column)) not in (None, "", [])]


def from_records(source: str, records: Iterable[tuple[str, Mapping[str, Any]]]) -> Table:
    """Build a table from (place, record) pairs. The records' keys may differ."""
    columns: dict[str, int] = {}
    rows = []
    for place, record in records:
        rows.append(TableRow(place, {columns.setdefault(key, len(columns)): v for key, v in record.items()}))
        limits.check(len(rows), limits.RECORDS, "rows", source)
        limits.check(len(columns), limits.COLUMNS, "columns", source)
    return Table(source=source, headers=list(columns), rows=rows)


def join(source: str, parts: list[Table]) -> Table:
    """Concatenate the tables of a dataset that is split over several files."""
    if len(parts) == 1:
        return parts[0]
    records = (
        (f"{row.place} of file {number}", {part.headers[column]: v for column, v in row.cells.items()})
        for number, part in enumerate(parts, 1)
        for row in part.rows
    )
    return replace(from_records(source, records), notes=tuple(note for part in parts for note in part.notes))


def shown(value: object) -> str:
    """Quote a user's value for a message: short, on one line, and with no control character."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def header_key(header: str) -> str:
    """Return a header without case, accents, spacing, punctuation or a remark in brackets."""
    text = unicodedata.normalize("NFKD", header[:200]).casefold().replace("#", "number")
    return re.sub(r"\([^()]*\)|[\W_]", "", text)
