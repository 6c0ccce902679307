"""Laying out text for a terminal. All of it passes through here, so none can steer one or fail to encode."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import environ
from typing import Self

from rich.cells import cell_len

from searchbench.formatting import printable

BOLD, DIM, RED = "1", "2", "1;31"

_NARROWEST, _WIDEST_PROSE = 40, 120
_GAP = "  "
_TIE = "\0"
"""Stands for a space at which a line must not break. No visible text holds it."""


@dataclass(frozen=True)
class Column:
    header: str
    cells: Sequence[str]
    need: int = 0
    """Where the screen is narrow, the column with the highest number goes first; 0 never does."""
    left: bool = False


@dataclass(frozen=True, kw_only=True)
class Screen:
    width: int
    color: bool
    encoding: str

    @classmethod
    def of_stdout(cls) -> Self:
        color = sys.stdout.isatty() and not environ.get("NO_COLOR")
        return cls(
            width=shutil.get_terminal_size().columns, color=color, encoding=sys.stdout.encoding or "ascii"
        )

    def say(self, words: str, *, style: str = "", lead: str = "") -> Iterator[str]:
        """A wrapped paragraph, hanging under `lead`."""
        return (self._paint(line, style) for line in self._wrap(printable(words, self.encoding), lead))

    def series(self, items: Sequence[str], *, lead: str) -> Iterator[str]:
        """Items between commas, each kept on one line."""
        tied = ", ".join(printable(item, self.encoding).replace(" ", _TIE) for item in items)
        return (line.replace(_TIE, " ") for line in self._wrap(tied, lead, hang=2))

    def table(self, columns: Sequence[Column], styles: Sequence[str] = ()) -> Iterator[str]:
        """As many of the columns as fit, under a header of one or two lines."""
        shown = [(column.need, self._padded(column)) for column in columns]
        while sum(cell_len(cells[0] + _GAP) for _, cells in shown) - len(_GAP) > self.width:
            least = max(reversed(shown), key=lambda each: each[0])
            if not least[0]:
                break
            shown.remove(least)
        lines = [_GAP.join(cells).rstrip() for cells in zip(*(cells for _, cells in shown), strict=True)]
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

    def _padded(self, column: Column) -> list[str]:
        header, *cells = (printable(cell, self.encoding) for cell in (column.header, *column.cells))
        words = header.split()
        upper = len(words) // 2 if len(header) > max(map(cell_len, cells), default=0) else 0
        cells = [" ".join(words[:upper]), " ".join(words[upper:]), *cells]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        return [cell + gap if column.left else gap + cell for cell, gap in zip(cells, gaps, strict=True)]

    def _paint(self, line: str, style: str) -> str:
        return f"\x1b[{style}m{line}\x1b[0m" if self.color and style else line
