"""Text layout for a terminal. Control characters, and any that the encoding lacks, are escaped here."""

import io
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import environ
from typing import Literal, Self

from rich.cells import cell_len

from searchbench.formatting import printable

BOLD, DIM, RED = "1", "2", "1;31"

_NARROWEST, _WIDEST_PROSE = 40, 120
_GAP = 2
_NO_BREAK = "\0"
"""Placeholder for a space at which a line must not break. Printable text never contains it."""


@dataclass(frozen=True)
class Column:
    header: str
    cells: Sequence[str]
    need: int = 0
    """On a narrow screen the column with the highest number is dropped first; 0 is never dropped."""
    left: bool = False


@dataclass(frozen=True, kw_only=True)
class Screen:
    width: int
    color: bool
    encoding: str

    @classmethod
    def of_stdout(cls) -> Self:
        width, color = shutil.get_terminal_size().columns, sys.stdout.isatty() and not environ.get("NO_COLOR")
        return cls(width=width, color=color, encoding=sys.stdout.encoding or "ascii")

    def say(self, words: str, *, style: str = "", lead: str = "") -> Iterator[str]:
        """Wrap a paragraph, with a hanging indent under `lead`."""
        return (self._paint(line, style) for line in self._wrap(printable(words, self.encoding), lead))

    def series(self, items: Sequence[str], *, lead: str) -> Iterator[str]:
        """Wrap a comma-separated list without breaking any item."""
        text = ", ".join(printable(item, self.encoding).replace(" ", _NO_BREAK) for item in items)
        return (line.replace(_NO_BREAK, " ") for line in self._wrap(text, lead, hang=2))

    def table(self, columns: Sequence[Column], styles: Sequence[str] = ()) -> Iterator[str]:
        """Lay out as many of the columns as fit, under a header of one or two lines."""
        shown = [(column, self._cells(column)) for column in columns]
        while sum(max(map(cell_len, cells)) + _GAP for _, cells in shown) - _GAP > self.width:
            least = max(reversed(shown), key=lambda pair: pair[0].need)
            if not least[0].need:
                break
            shown.remove(least)
        rows = zip(*(cells for _, cells in shown), strict=True)
        lines = align(rows, ["left" if column.left else "right" for column, _ in shown])
        yield from (self._paint(line, DIM) for line in lines[:2] if line)
        yield from map(self._paint, lines[2:], styles or [""] * len(lines))

    def _wrap(self, words: str, lead: str, hang: int | None = None) -> list[str]:
        return textwrap.wrap(
            words,
            min(max(self.width, _NARROWEST), _WIDEST_PROSE),
            initial_indent=lead,
            subsequent_indent=" " * (hang or len(lead)),
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _cells(self, column: Column) -> list[str]:
        """Return two header lines and the cells. A header wider than its cells is split over both lines."""
        header, *cells = (printable(cell, self.encoding) for cell in (column.header, *column.cells))
        words = header.split()
        upper = len(words) // 2 if len(header) > max(map(cell_len, cells), default=0) else 0
        return [" ".join(words[:upper]), " ".join(words[upper:]), *cells]

    def _paint(self, line: str, style: str) -> str:
        return f"\x1b[{style}m{line}\x1b[0m" if self.color and style else line


def align(rows: Iterable[Iterable[str]], sides: Sequence[Literal["left", "right"]]) -> list[str]:
    """Return one line for each row, in aligned columns. Cells are plain text, and are never wrapped."""
    from rich.console import Console  # slow to import, and pytest loads this module at startup
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, _GAP))
    for side in sides:
        table.add_column(justify=side, no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(file=io.StringIO(), width=sys.maxsize, force_terminal=False)
    return ["".join(part.text for part in line).rstrip() for line in console.render_lines(table, pad=False)]
