"""What every form of file is first read into: headers and rows, with no meaning given to them yet."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from searchbench.datasets import limits


@dataclass(frozen=True, slots=True)
class TableRow:
    place: str
    """Where the user finds it, such as `row 7` or `line 7`."""
    cells: Mapping[int, Any]
    """By the index of the header. Text from a sheet; any JSON value from a record."""


@dataclass(frozen=True, kw_only=True)
class Table:
    source: str
    """The file, as messages name it."""
    headers: list[str]
    rows: list[TableRow]
    is_sheet: bool = False
    """Laid out by hand, so a row may hold only a number or a remark."""
    declared: Mapping[str, Any] = field(default_factory=dict)
    """What the file says of itself: slug, name, notice, benchmark."""
    document: dict[str, Any] | None = None
    """The whole of a company file, which its hash covers."""

    def values(self, column: int) -> list[Any]:
        """The cells of a column that are not blank."""
        return [value for row in self.rows if (value := row.cells.get(column)) not in (None, "", [])]


def from_records(source: str, records: Iterable[tuple[str, Mapping[str, Any]]]) -> Table:
    """A table of records, each with its place. Their keys may differ."""
    columns: dict[str, int] = {}
    rows = []
    for place, record in records:
        rows.append(TableRow(place, {columns.setdefault(key, len(columns)): v for key, v in record.items()}))
        limits.check(len(rows), limits.ROWS, "rows", source)
        limits.check(len(columns), limits.COLUMNS, "columns", source)
    return Table(source=source, headers=list(columns), rows=rows)


def join(source: str, parts: list[Table]) -> Table:
    """One table from the files that a dataset is split over."""
    if len(parts) == 1:
        return parts[0]
    return from_records(
        source,
        (
            (f"{row.place} of file {number}", {part.headers[column]: v for column, v in row.cells.items()})
            for number, part in enumerate(parts, 1)
            for row in part.rows
        ),
    )


def shown(value: object) -> str:
    """A user's value in a message: short, on one line, and with no control character."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def header_key(header: str) -> str:
    """A header without its case, accents, spacing, punctuation or remark in brackets."""
    text = unicodedata.normalize("NFKD", header[:200]).casefold().replace("#", "number")
    return re.sub(r"\([^()]*\)|[\W_]", "", text)
