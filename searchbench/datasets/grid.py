"""Finding the header in rows of text, for delimited files and workbooks alike."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from searchbench.datasets import limits
from searchbench.datasets.columns import listed, role_of
from searchbench.datasets.table import Row, Table, header_key, shown
from searchbench.errors import UsageError


class Line(NamedTuple):
    """A row that is not empty, with its number as a spreadsheet shows it."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Header(NamedTuple):
    """A candidate for the header. The greatest is the best."""

    roles: int
    order: int
    position: int


def find_header(top: Sequence[Line], overrides: Mapping[str, str]) -> Header | None:
    """The row that names the question and the most other roles: a title may well be `Questions` too."""
    candidates = []
    for position, line in enumerate(top):
        roles = {role_of(cell, overrides) for cell in line.filled[: limits.COLUMNS]} - {None}
        # A lone word is a title, or a question, unless only titles come before it.
        alone = len(line.filled) == 1
        if "question" in roles and not (alone and any(_is_question(above) for above in top[:position])):
            score = 2 * len(roles) - alone
            candidates.append(Header(score, position if alone else -position, position))
    return max(candidates, default=None)


def _is_question(line: Line) -> bool:
    return line.filled[0].endswith(("?", "？"))


def to_table(source: str, top: Sequence[Line], rest: Iterable[Line], overrides: Mapping[str, str]) -> Table:
    found = find_header(top, overrides)
    if found:
        headers, body = top[found.position].cells, top[found.position + 1 :]
    else:
        headers, body = _headers_of_a_list(source, top, overrides), top
    limits.check(len(headers), limits.COLUMNS, "columns", source)
    first = next(column for column, header in enumerate(headers) if header)
    first_key = header_key(headers[first])
    rows = []
    for number, cells in chain(body, rest):
        if extra := [cell for cell in cells[len(headers) :] if cell]:
            raise UsageError(
                f"{source}, row {number} has {shown(extra[0])} beyond the last column; "
                "quote any cell that holds the separator, or give that column a header."
            )
        # Files that were joined, or laid out for print, repeat their header.
        if len(cells) > first and header_key(cells[first]) == first_key and _keys(cells) == _keys(headers):
            continue
        rows.append(Row(f"row {number}", {column: cell for column, cell in enumerate(cells) if cell}))
        limits.check(len(rows), limits.ROWS, "rows", source)
    return Table(source=source, headers=headers, rows=rows, is_sheet=True)


def _keys(cells: list[str]) -> list[str]:
    return [header_key(cell) for cell in cells if cell]


def _headers_of_a_list(source: str, top: Sequence[Line], overrides: Mapping[str, str]) -> list[str]:
    """One column that starts with a question needs no header. Anything else would be a guess."""
    if not top:
        raise UsageError(f"{source} is empty; give it a header row and a question on each row below.")
    widest = max(top, key=lambda line: len(line.filled))
    if len(widest.filled) == 1 and _is_question(top[0]) and not overrides:
        return ["question" if cell else "" for cell in top[0].cells]
    raise UsageError(
        f"{source} has no question column (row {widest.number} holds {listed(widest.cells)}); "
        "add a header row with `question` in it, or name the column with --column question=HEADER."
    )
