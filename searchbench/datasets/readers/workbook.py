"""xlsx workbooks, through openpyxl: it streams rows, and it gives each cell's number format."""

import contextlib
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from searchbench.datasets import limits
from searchbench.datasets.columns.roles import quoted_headers
from searchbench.datasets.readers.grid import Line, find_header, is_question, to_table
from searchbench.datasets.readers.number_formats import displayed
from searchbench.datasets.table import Table, shown
from searchbench.errors import UsageError

_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_ROW = re.compile(
    rb"<(?:\w{1,20}:)?[vt](?: [^<>/]*)?>\s*+[^<].*?(?:</(?:\w{1,20}:)?row>|\Z)", re.DOTALL
)
"""Matches from a row's first value to the row's end."""


def read_workbook(data: bytes, source: str, overrides: Mapping[str, str], sheet: str | None) -> Table:
    import openpyxl

    with _refuse_damaged(source), zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile stops at a member's stated size, so a false size cannot get more through.
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", source)
        parts = list(filter(_SHEET_PART.fullmatch, archive.namelist()))
        too_long = [part for part in parts if _is_too_long(archive.read(part))]
    if too_long and len(parts) == 1:
        raise limits.exceeded(limits.ROWS, "rows", source)
    with warnings.catch_warnings(action="ignore"):  # about styles and features that we do not read
        with _refuse_damaged(source):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        chosen = _choose(book.worksheets, source, overrides, sheet)
        if len(book.worksheets) > 1:
            source = f"{source}, sheet {shown(chosen.title)}"
        if chosen._worksheet_path in too_long:  # openpyxl has no public name for a sheet's part
            raise limits.exceeded(limits.ROWS, "rows", source)
        return to_table(source, _lines(chosen, source), overrides, separated=False)


def _is_too_long(xml: bytes) -> bool:
    """Return whether a sheet is clearly over the row limit, which openpyxl would take a minute to reach."""
    return sum(1 for _ in _FILLED_ROW.finditer(xml)) > limits.ROWS + limits.HEADER_ROWS


@contextlib.contextmanager
def _refuse_damaged(source: str) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except Exception:  # a damaged file surfaces as nearly any type, from zip, zlib, XML or openpyxl
        raise UsageError(
            f"{source} is damaged, cut off or not a workbook; save it again as xlsx or CSV."
        ) from None


def _choose(sheets: list[Any], source: str, overrides: Mapping[str, str], name: str | None) -> Any:
    """Return the named sheet, or else the only visible one with a question header."""
    if name is not None:
        found = [sheet for sheet in sheets if sheet.title.strip().casefold() == name.strip().casefold()]
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        tops = {sheet: list(islice(_lines(sheet, source), limits.HEADER_ROWS)) for sheet in visible}
        headers = {sheet: header for sheet in visible if (header := find_header(tops[sheet], overrides))}
        headers = {sheet: header for sheet, header in headers.items() if header.score} or headers
        # A cover sheet may hold the lone word `Questions`, with none below it.
        found = (
            [sheet for sheet in headers if headers[sheet].score > 1 or any(map(is_question, tops[sheet]))]
            or list(headers)
            or [sheet for sheet in visible if tops[sheet]]
            or visible[:1]
        )
    if len(found) == 1:
        return found[0]
    problem = "has several sheets that could hold the questions" if found else "has no such sheet"
    titles = quoted_headers(sheet.title for sheet in found or sheets)
    raise UsageError(f"{source} {problem}; give --sheet one of {titles}.")


def _lines(sheet: Any, source: str) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs state too small a size, which would drop rows
    cells_read = 0
    with _refuse_damaged(source):
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells_read += len(row) or 1
            limits.check(cells_read, limits.CELLS, "cells", source)
            cells = ["" if cell.value is None else displayed(cell.value, cell.number_format) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Line(number, cells)
