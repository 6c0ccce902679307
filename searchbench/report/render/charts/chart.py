"""A chart: a drawing that can be made at any width, with its title and caption."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.resources import files

from searchbench.formatting import printable
from searchbench.report.model import Board, BoardRow
from searchbench.report.render.charts.svg import LINE, Canvas, clip, measure, wrap

WIDE, NARROW = 480, 340
"""Widths for a desktop and a phone. Each gets its own layout, since scaling would shrink the text."""

PITCH = 22
"""Vertical distance between the rows of a chart."""

SIGNATURE = '<svg class="searchbench-chart"'
"""The start of every chart's SVG, by which its files are recognized."""

_FILE_WIDTH, _MARGIN = 680, 20


@dataclass(frozen=True, kw_only=True)
class Chart:
    name: str
    title: str
    caption: str
    """How to read the chart, and what it leaves out."""
    draw: Callable[[float], Canvas]

    def path(self, board: Board) -> str:
        return f"charts/{board.id}--{self.name}.svg"

    def inline(self, width: float) -> str:
        """Return the SVG element for a page that already includes `style()`."""
        canvas = self.draw(width)
        return f"{self._opening(canvas)}>{''.join(canvas.parts)}</svg>"

    def file(self, context: Sequence[str]) -> str:
        """Return a standalone SVG file with the title, caption and style, and `context` below."""
        drawing, top = self.draw(_FILE_WIDTH), _MARGIN + 2 * LINE
        lines = [line for words in (self.caption, *context) for line in wrap(words, _FILE_WIDTH)]
        bottom = top + drawing.height + LINE
        page = Canvas(_FILE_WIDTH + 2 * _MARGIN, bottom + LINE * len(lines) + _MARGIN / 2)
        page.box(0, 0, page.width, page.height, "paper")
        page.text(_MARGIN, _MARGIN + LINE / 2, self.title, "title")
        page.parts += [f'<g transform="translate({_MARGIN} {top})">', *drawing.parts, "</g>"]
        for number, line in enumerate(lines):
            page.text(_MARGIN, bottom + LINE * number, line, "quiet")
        start = f'{self._opening(page)} xmlns="http://www.w3.org/2000/svg">'
        return f"{start}<style>{style()}</style>{''.join(page.parts)}</svg>\n"

    def _opening(self, canvas: Canvas) -> str:
        width, height = round(canvas.width), round(canvas.height)
        size = f'viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
        return f'{SIGNATURE} {size} role="img" aria-label="{escape(printable(self.title))}"'


@cache
def style() -> str:
    """Return the charts' CSS: the palette, which the page shares, and the drawings' classes."""
    return files(__package__).joinpath("charts.css").read_text(encoding="utf-8")


def name_rows(canvas: Canvas, rows: Sequence[BoardRow], top: float) -> tuple[float, list[float]]:
    """Draw the rows' names on the left. Return the x at which the plot starts, and each row's y."""
    width = min(max(measure(row.provider) for row in rows), canvas.width * 0.42)
    middles = [top + PITCH * (number + 0.5) for number in range(len(rows))]
    for row, y in zip(rows, middles, strict=True):
        canvas.text(0, y, clip(row.provider, width), "" if row.rank else "quiet")
    return width + 10, middles
