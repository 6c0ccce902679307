"""Finding the header in rows of text, for delimited files and workbooks alike."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from searchbench.datasets import limits
from searchbench.datasets.columns.roles import is_count, is_log_query, quoted_headers, role_of
from searchbench.datasets.table import Table, TableRow, header_key
from searchbench.errors import UsageError
from searchbench.formatting import count

_RULE = re.compile(r":?-{3,}:?")


class Line(NamedTuple):
    """A row that is not empty, with its number as a spreadsheet shows it."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Header(NamedTuple):
    position: int
    score: int
    """1 for the lone word `question`; more with other cells beside it, and more again for each role.

    An analytics export's header scores 0, so that any other wins.
    """


def find_header(top: Sequence[Line], overrides: Mapping[str, str]) -> Header | None:
    """Return the first row that names the question and the most other roles. A title may say `Questions`."""
    best, log = None, _log_header(top)
    for position, line in enumerate(top):
        roles = {role_of(cell, overrides) for cell in line.filled[: limits.COLUMNS]} - {None}
        if "question" not in roles:
            continue
        header = Header(position, 2 * len(roles) - (len(line.filled) == 1))
        if header.score == 1 and any(map(is_question, top[:position])):
            continue  # a one-word query in a list
        if log and log.position < position and _is_logged(line, is_next=position == log.position + 1):
            continue
        # Of two lone words in a row, the first is a title.
        if not best or header.score > best.score or (best == (position - 1, 1) and _is_named(line)):
            best = header
    return best or log


def _log_header(top: Sequence[Line]) -> Header | None:
    """Return the header of an analytics export. Below the first row, it must name a count as well."""
    for position, line in enumerate(top):
        cells = line.filled[: limits.COLUMNS]
        if any(map(is_log_query, cells)) and (position == 0 or any(map(is_count, cells))):
            return Header(position, 0)
    return None


def _is_logged(line: Line, *, is_next: bool) -> bool:
    """Return whether a row below a log's header is a query such as `search`, alone or beside a figure.

    Alone on the next row, it is the header, and the row above is a title.
    """
    has_figure = any(cell[0].isdigit() and not any(map(str.isalpha, cell)) for cell in line.filled)
    return has_figure or (len(line.filled) == 1 and not (is_next or _is_named(line)))


def is_question(line: Line) -> bool:
    return line.filled[0].endswith(("?", "？"))


def _is_named(line: Line) -> bool:
    return header_key(line.filled[0]) in ("question", "query")


def to_table(source: str, lines: Iterator[Line], overrides: Mapping[str, str], *, separated: bool) -> Table:
    """Build a table. `separated` means that cells were split at a delimiter, so a stray one shifts them."""
    top = list(islice(lines, limits.HEADER_ROWS))
    notes = []
    if found := find_header(top, overrides):
        if found.position:
            notes.append(
                f"In {source}, row {top[found.position].number} is the header, which leaves out "
                f"{count(found.position, 'row')} above it; move any question below it."
            )
        headers, top = top[found.position].cells, top[found.position + 1 :]
    else:
        headers = _headers_of_a_list(source, top, overrides)
    body = []
    for line in chain(top, lines):
        # Concatenated files repeat their header, and Markdown puts a rule under it.
        if line.cells != headers and not all(map(_RULE.fullmatch, line.filled)):
            body.append(line)
            limits.check(len(body), limits.ROWS, "rows", source)
    if separated:
        # Google Analytics marks its row of totals in a cell that has no header.
        body = [line for line in body if line.cells[len(headers) :] != ["Grand total"]]
        _check_widths(source, len(headers), body)
    else:
        headers = headers + [""] * max((len(line.cells) - len(headers) for line in body), default=0)
    limits.check(len(headers), limits.COLUMNS, "columns", source)
    rows = [
        TableRow(f"row {number}", {i: cell for i, cell in enumerate(cells) if cell}) for number, cells in body
    ]
    return Table(source=source, headers=headers, rows=rows, is_sheet=True, notes=tuple(notes))


def _check_widths(source: str, width: int, body: list[Line]) -> None:
    """Refuse a row in which an unquoted delimiter pushed cells past the header, or into a blank column."""
    last_is_optional = any(len(cells) == width and not cells[-1] for _, cells in body)
    for number, cells in body:
        if len(cells) > width and any(cells[width - last_is_optional :]):
            raise UsageError(
                f"{source}, row {number} has more cells than the header; "
                "quote any cell that holds the separator, or give each column a header."
            )


def _headers_of_a_list(source: str, top: Sequence[Line], overrides: Mapping[str, str]) -> list[str]:
    """Return the headers of a file that has none. Only a single column of questions may omit them."""
    if not top:
        raise UsageError(f"{source} is empty; give it a header row and a question on each row below.")
    widest = max(top, key=lambda line: len(line.filled))
    if len(widest.filled) == 1 and is_question(top[0]) and not overrides and not any(map(_is_named, top)):
        return ["question" if cell else "" for cell in top[0].cells]
    raise UsageError(
        f"{source} has no question column (row {widest.number} holds {quoted_headers(widest.cells)}); "
        "add a header row with `question` in it, or name the column with --column question=HEADER."
    )
