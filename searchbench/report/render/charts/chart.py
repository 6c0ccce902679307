"""A chart: a drawing that can be made at any width, and the words that go with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.resources import files

from searchbench.formatting import printable
from searchbench.report.model import Board, BoardRow
from searchbench.report.render.charts.svg import LINE, Canvas, clip, measure, wrap

WIDE, NARROW = 480, 340
"""A chart is laid out afresh for a phone, since shrinking it would shrink its text."""

PITCH = 22
"""From one row of a chart to the next."""

SIGNATURE = '<svg class="searchbench-chart"'
"""How every chart begins."""

_FILE_WIDTH, _MARGIN = 680, 20


@dataclass(frozen=True, kw_only=True)
class Chart:
    name: str
    title: str
    caption: str
    """How to read it, and what it leaves out."""
    draw: Callable[[float], Canvas]

    def path(self, board: Board) -> str:
        return f"charts/{board.id}--{self.name}.svg"

    def inline(self, width: float) -> str:
        """For a page that holds `style()`."""
        canvas = self.draw(width)
        return f"{self._opening(canvas)}>{''.join(canvas.parts)}</svg>"

    def file(self, context: Sequence[str]) -> str:
        """With its words and its style. It will be passed around alone, so `context` goes under it."""
        drawing, top = self.draw(_FILE_WIDTH), _MARGIN + 2 * LINE
        lines = [line for words in (self.caption, *context) for line in wrap(words, _FILE_WIDTH)]
        bottom = top + drawing.height + LINE
        data = Canvas(_FILE_WIDTH + 2 * _MARGIN, bottom + LINE * len(lines) + _MARGIN / 2)
        data.box(0, 0, data.width, data.height, "paper")
        data.text(_MARGIN, _MARGIN + LINE / 2, self.title, "title")
        data.parts += [f'<g transform="translate({_MARGIN} {top})">', *drawing.parts, "</g>"]
        for number, line in enumerate(lines):
            data.text(_MARGIN, bottom + LINE * number, line, "quiet")
        start = f'{self._opening(data)} xmlns="http://www.w3.org/2000/svg">'
        return f"{start}<style>{style()}</style>{''.join(data.parts)}</svg>\n"

    def _opening(self, canvas: Canvas) -> str:
        width, height = round(canvas.width), round(canvas.height)
        size = f'viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
        return f'{SIGNATURE} {size} role="img" aria-label="{escape(printable(self.title))}"'


@cache
def style() -> str:
    """The palette, which the page shares, and the classes that a drawing names."""
    return files(__package__).joinpath("charts.css").read_text(encoding="utf-8")


def name_rows(canvas: Canvas, rows: Sequence[BoardRow], top: float) -> tuple[float, list[float]]:
    """Write the rows' names down the left. Gives the edge of the room that is left, and each row's middle."""
    width = min(max(measure(row.provider) for row in rows), canvas.width * 0.42)
    middles = [top + PITCH * (number + 0.5) for number in range(len(rows))]
    for row, y in zip(rows, middles, strict=True):
        canvas.text(0, y, clip(row.provider, width), "" if row.rank else "quiet")
    return width + 10, middles
