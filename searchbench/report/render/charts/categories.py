"""Each row's score in each category, as a shaded table."""

from collections.abc import Sequence
from functools import partial

from searchbench.report.model import Board, BoardRow
from searchbench.report.render.charts.chart import PITCH, Chart, name_rows
from searchbench.report.render.charts.svg import LINE, Canvas, clip, measure

MOST = 8
"""Maximum categories, as many as fit on a phone."""

_SHADES = 6


def chart(board: Board) -> Chart | None:
    # A row that lacks cases has other questions than those that the columns count.
    whole = (row for row in board.measured if not row.lacks)
    rows = [row for row in whole if any(mean is not None for mean in row.categories.values())]
    if not rows or len(board.categories) < 2:
        return None
    names = sorted(sorted(board.categories, key=lambda name: -board.categories[name])[:MOST])
    caption = (
        "A stronger shade is a higher score, and ? is unknown. The number of questions is in brackets: "
        "a small category says little."
    )
    if len(board.categories) > MOST:
        caption += f" These are the {MOST} largest of {len(board.categories)}; leaderboard.md has them all."
    title = f"{board.primary.label} by category"
    return Chart(name="categories", title=title, caption=caption, draw=partial(_draw, board, rows, names))


def _draw(board: Board, rows: Sequence[BoardRow], names: Sequence[str], width: float) -> Canvas:
    metric = board.primary
    assert metric.high is not None
    scale, longest = metric.high - metric.low, min(max(map(measure, names)), 110)
    left, _ = name_rows(Canvas(width, 0), rows, 0)
    cell = (width - left) / len(names)
    upright = longest > cell - 4
    top = LINE + (longest + 6 if upright else LINE) + 2
    canvas = Canvas(width, top + PITCH * len(rows))
    _, middles = name_rows(canvas, rows, top)
    for column, name in enumerate(names):
        x = left + cell * (column + 0.5)
        lift, style = (4, "") if upright else (10, "middle")
        canvas.text(x, top - LINE - lift, clip(name, longest), style, upright=upright)
        canvas.text(x, top - 10, f"({board.categories[name]})", "quiet middle small")
        for row, y in zip(rows, middles, strict=True):
            if (mean := row.categories.get(name)) is None:
                canvas.text(x, y, "?", "quiet middle")
                continue
            shade = min(int((mean - metric.low) / scale * _SHADES), _SHADES - 1)
            canvas.box(x - cell / 2 + 0.5, y - PITCH / 2 + 0.5, cell - 1, PITCH - 1, f"shade{shade}")
            figure = f"{mean:.{2 if scale <= 1 else 1}f}"
            style = "middle small" if cell < 32 else "middle"
            canvas.text(x, y, figure, f"{style} reverse" if shade >= _SHADES - 2 else style)
    return canvas
