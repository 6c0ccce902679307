"""The sheet of items to label, as CSV or a workbook: writing it, and reading it back filled in."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from searchbench.datasets.readers.sources import read_table
from searchbench.datasets.table import Table, header_key, shown
from searchbench.errors import UsageError
from searchbench.formatting import join_names, printable
from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import JudgedItem
from searchbench.report.render.spreadsheet import to_csv

SUFFIXES = (".csv", ".xlsx")
_ITEM, _LABEL, _CHOICES, _TASK = "item", "label", "choices", "instructions"
_PREFIX = "i-"
"""Keeps a spreadsheet from reading a key such as `12e5` as a number."""
_KEY = re.compile("[0-9a-f]{16}")
_CELL_CHARS = 32_000


class Filled(NamedTuple):
    labels: dict[str, str]
    """People's choices, by the key of the item."""
    blank: int
    gone: list[str]
    """The places of the labels whose items the run lacks, as after it is recorded again."""


def render(items: Iterable[JudgedItem], rubrics: Mapping[str, Rubric], suffix: str) -> bytes:
    """Return a sheet with what the judges saw and were told, and nothing of the row or of their verdicts."""
    lines = [_line(item, rubrics[item.key]) for item in items]
    headers = sorted(dict.fromkeys(name for line in lines for name in line), key=lambda name: name == _TASK)
    return _workbook(headers, lines) if suffix == ".xlsx" else to_csv(headers, lines)


def read(path: Path, rubrics: Mapping[str, Rubric]) -> Filled:
    """Read a filled sheet, and refuse any mistake."""
    try:
        # The readers find the header row by the column that they are told holds the questions.
        table = read_table(path, str(path), {"question": _ITEM}, None)
    except UsageError as error:
        if "give --sheet" in str(error):
            raise UsageError(f"{path} has several sheets that could hold the labels; keep one.") from None
        if "no question column" not in str(error):
            raise
        table = Table(source=str(path), headers=[], rows=[])
    headers = list(map(header_key, table.headers))
    if headers.count(_ITEM) != 1 or headers.count(_LABEL) != 1:
        raise UsageError(f"{path} needs one column `{_ITEM}` and one `{_LABEL}`, as --write makes them.")
    labels: dict[str, str] = {}
    blank, gone = 0, []
    for row in table.rows:
        item, given = (str(row.cells.get(headers.index(name), "")).strip() for name in (_ITEM, _LABEL))
        key, where = item.lower().removeprefix(_PREFIX), f"{table.source}, {row.place}"
        if not given:
            blank += bool(item)
            continue
        if key not in rubrics:
            if not _KEY.fullmatch(key):
                raise UsageError(f"{where} labels the item {shown(item)}; restore what --write put there.")
            gone.append(row.place)
            continue
        choices = [*rubrics[key].verdicts]
        if (choice := _choice(given, choices)) is None:
            allowed = join_names(choices, len(choices)).replace(" and ", " or ")
            raise UsageError(f"{where} has the label {shown(given)}; write {allowed}, or leave it blank.")
        if labels.setdefault(key, choice) != choice:
            raise UsageError(f"{where} gives {item} another label than a line above does; keep one of them.")
    return Filled(labels, blank, gone)


def _choice(label: str, choices: Sequence[str]) -> str | None:
    """Return the choice that a label spells, or else the only one that it resembles."""
    if label.lower() in choices:
        return label.lower()
    alike = [choice for choice in choices if _plain(choice) == _plain(label)]
    return alike[0] if len(alike) == 1 else None


def _plain(label: str) -> str:
    """Return a label without what a person or a spreadsheet adds: capitals, spaces, a `.0` or a full stop."""
    return re.sub(r"(?<=\w)[\s_-]+|[.,]0*$|^'", "", label.casefold())


def _line(item: JudgedItem, rubric: Rubric) -> dict[str, str]:
    own = {_ITEM: _PREFIX + item.key, _LABEL: "", _CHOICES: " / ".join(rubric.verdicts)}
    last = f" Give only `{[*rubric.fields][-1]}`." if len(rubric.fields) > 1 else ""
    material = {
        f"the {name}" if header_key(name) in (*own, _TASK) else name: _text(value)[:_CELL_CHARS]
        for name, value in item.material.items()
    }
    return own | material | {_TASK: rubric.task + last}


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return " | ".join(filter(None, map(_text, value.values())))
    if isinstance(value, list):
        numbered = any(isinstance(each, dict) for each in value)
        return "\n".join(
            f"[{n}] {_text(each)}" if numbered else f"• {_text(each)}" for n, each in enumerate(value, 1)
        )
    return "" if value is None else str(value)


def _workbook(headers: Sequence[str], lines: Sequence[Mapping[str, str]]) -> bytes:
    import openpyxl
    from openpyxl.styles import Alignment

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "D2"
    for column, name in enumerate(headers, 1):
        texts = [name, *(line.get(name, "") for line in lines)]
        for row, text in enumerate(texts, 1):
            cell = sheet.cell(row, column, "\n".join(map(printable, text.splitlines())))
            cell.data_type = "s"  # or text that begins with `=` would be a formula
            cell.alignment = Alignment(wrap_text=True, vertical="top")
        sheet.column_dimensions[cell.column_letter].width = min(max(map(len, texts)) + 8, 80)
    book.save(out := io.BytesIO())
    return out.getvalue()
