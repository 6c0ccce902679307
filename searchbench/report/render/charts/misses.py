"""What each row missed, by cause."""

from collections.abc import Sequence
from functools import partial

from searchbench.report.model import Board, BoardRow
from searchbench.report.render.charts.chart import PITCH, Chart, name_rows
from searchbench.report.render.charts.svg import LINE, Axis, Canvas, measure
from searchbench.report.wording import MISS_CAUSES


def chart(board: Board) -> Chart | None:
    rows = board.measured
    if not any(row.misses for row in rows):
        return None
    caption = "Gold answers missed in the average case, so shorter is better."
    return Chart(name="misses", title="Misses by cause", caption=caption, draw=partial(_draw, rows))


def _draw(rows: Sequence[BoardRow], width: float) -> Canvas:
    canvas = Canvas(width, 0)
    top = _legend(canvas, [cause for cause in MISS_CAUSES if any(row.misses.get(cause) for row in rows)])
    canvas.height = top + PITCH * len(rows)
    left, middles = name_rows(canvas, rows, top)
    # Rows that are not ranked may have fewer cases, so totals would understate their misses.
    totals = [sum(row.misses.values()) / row.cases for row in rows]
    length = Axis(0, max(totals), 0, width - left - 44)
    for row, y, total in zip(rows, middles, totals, strict=True):
        x = left
        for cause in MISS_CAUSES:
            if part := length(row.misses.get(cause, 0) / row.cases):
                canvas.box(x, y - 7, part, 14, f"miss {cause}")
                x += part
        canvas.text(x + 6, y, f"{total:.2f}")
    return canvas


def _legend(canvas: Canvas, causes: Sequence[str]) -> float:
    """Draw the legend and return its lower edge."""
    x, y = 1.0, LINE / 2
    for cause in causes:
        width = measure(MISS_CAUSES[cause]) + 16
        if x + width > canvas.width:
            x, y = 1, y + LINE + 2
        canvas.mark(x + 5.5, y, f"miss {cause}", "square", 5.5)
        canvas.text(x + 16, y, MISS_CAUSES[cause], "quiet")
        x += width + 8
    return y + LINE
