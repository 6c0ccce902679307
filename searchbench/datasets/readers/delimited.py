"""CSV in its dialects, and a plain list with a question on each line."""

import contextlib
import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from searchbench.datasets import limits
from searchbench.datasets.columns.roles import role_of
from searchbench.datasets.readers.grid import Line, find_header, to_table
from searchbench.datasets.table import Table, from_records, shown
from searchbench.errors import UsageError
from searchbench.formatting import count

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_BULLET = re.compile(r"(?:[-*•]|\d{1,6}[.)])\s+")
# In one column a comma is prose, unless another cell seems to start right after the question.
_SECOND_CELL = re.compile(r'^[^"\n]*?(?:\?[,;|]|\t)[^\s,;|]', re.MULTILINE)
_COUNTED = re.compile(r"^\d+ |(?:[,;|]|  )\d+$")
_COMMENT = re.compile(r"#+ ")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_LINE = re.compile(r".*\n|.+")


def read_delimited(text: str, source: str, overrides: Mapping[str, str], *, may_be_list: bool) -> Table:
    previous_limit = csv.field_size_limit(limits.CELL_CHARACTERS)
    try:
        delimiter = _delimiter(text, source, overrides)
        if may_be_list and delimiter in (None, _NO_DELIMITER):
            return _read_list(text, source, overrides)
        delimiter = delimiter or _guess_delimiter(text)
        table = to_table(source, _lines(text, delimiter, source), overrides, separated=True)
    finally:
        csv.field_size_limit(previous_limit)
    if delimiter == _NO_DELIMITER:
        _check_one_column(text, source)
    return table


def _delimiter(text: str, source: str, overrides: Mapping[str, str]) -> str | None:
    """Return the delimiter that gives the best header. A count would be misled by commas in questions."""
    scores = {}
    for delimiter in _NO_DELIMITER + _DELIMITERS:
        top: list[Line] = []
        with contextlib.suppress(UsageError):  # reported later, when the whole file is read
            top.extend(islice(_lines(text[: limits.CELL_CHARACTERS], delimiter, source), limits.HEADER_ROWS))
        if header := find_header(top, overrides):
            # Unsplit, `question,,` and `,question` look like the header `question` too.
            scores[delimiter] = (header.score, len(top[header.position].cells))
    return max(scores, key=scores.__getitem__, default=None)


def _guess_delimiter(text: str) -> str:
    """Guess the delimiter of a file with no known header. Commas that read as prose do not count."""
    match = re.search(r"\t|(?<=\?)[,;|]|[,;](?! |\d{3}\b)", text[:10_000])
    return match[0] if match else _NO_DELIMITER


def _lines(text: str, delimiter: str, source: str) -> Iterator[Line]:
    limits.check(text.count(delimiter) + text.count("\n"), limits.CELLS, "cells", source)
    raw_lines = (match[0] for match in _LINE.finditer(text))
    reader: Iterator[list[str]] = csv.reader(
        raw_lines, delimiter=delimiter, skipinitialspace=True, strict=True
    )
    if delimiter == "\t" and '"' in text and _has_a_row_on_each_line(text):
        reader = ([_unquoted(cell) for cell in line.split("\t")] for line in text.split("\n"))
    number = 0
    widths = [0, 0, 0]  # of the last three rows; a short last row with no line end means a truncated file
    try:
        for number, raw in enumerate(reader, 1):
            if any(cells := [cell.strip() for cell in raw]):
                widths = [*widths[1:], len(cells)]
                yield Line(number, cells)
    except csv.Error as error:
        where = f"{source}, row {number + 1}"
        if "field limit" in str(error):
            raise limits.exceeded(limits.CELL_CHARACTERS, "characters in a cell", where) from None
        if "end of data" in str(error):
            raise UsageError(
                f"{where} opens a quote that never closes; close it, or copy the file again if it is cut off."
            ) from None
        raise UsageError(
            f'{where} has text after a closing quote; quote the whole cell and double the quotes in it ("").'
        ) from None
    if not text.endswith("\n") and widths[0] in (0, widths[1]) and widths[1] > widths[2]:
        raise UsageError(
            f"{source}, row {number} stops before its last column; "
            "copy the file again if it was cut off, or finish the row."
        )


def _has_a_row_on_each_line(text: str) -> bool:
    """Return whether no quote protects a tab or a line break, as in a log of what people typed."""
    tabs = {line.count("\t") for line in text.split("\n") if line}
    return len(tabs) == 1 and tabs != {0}


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell.strip())) else cell


def _read_list(text: str, source: str, overrides: Mapping[str, str]) -> Table:
    limits.check(text.count("\n"), limits.RECORDS, "rows", source)
    _check_one_column(text, source)
    stripped = ((f"line {number}", raw.strip()) for number, raw in enumerate(text.split("\n"), 1))
    filled = [(place, line) for place, line in stripped if line.strip("#")]
    lines = [(place, line) for place, line in filled if not _COMMENT.match(line)]
    dropped = [(place, line) for place, line in filled if _COMMENT.match(line)]
    header = lines.pop(0)[1] if lines and role_of(lines[0][1], overrides) == "question" else "question"
    if lines and lines[0][1].endswith(":"):
        dropped.append(lines.pop(0))  # a title
    if all(_BULLET.match(line) for _, line in lines):
        lines = [(place, _BULLET.sub("", line, count=1)) for place, line in lines]
    table = from_records(source, ((place, {header: line}) for place, line in lines))
    notes = []
    if dropped:
        notes.append(
            f"{source} has {count(len(dropped), 'line')} dropped as a comment or a title, such as "
            f"{dropped[0][0]}, {shown(dropped[0][1])}; to keep every line, save it as .csv under the header "
            "`question`."
        )
    if len(lines) > 2 and all(_COUNTED.search(line) for _, line in lines[1:]):
        notes.append(
            f"In {source}, the number on each line is read as part of its question, as in "
            f"{shown(lines[1][1])}; if it is a count, save the file as .csv under the header `query,count`."
        )
    return replace(table, notes=tuple(notes))


def _check_one_column(text: str, source: str) -> None:
    for match in _SECOND_CELL.finditer(text):
        if match[0][:-1].strip():  # not mere indentation
            line = text.count("\n", 0, match.start()) + 1
            raise UsageError(
                f"{source}, line {line} looks like a row of a table; "
                "add a header row such as `question,answer`, or keep one question on each line."
            )
