"""A board's charts, as plain SVG.

They are drawn directly because every run writes them: importing a plotting library takes longer than
replaying the demo's board. Colours are left to a style sheet, so one drawing serves light and dark, and
shape or lightness always repeats what a hue says, so it survives a grey printer.
"""

from collections.abc import Iterator

from searchbench.report.model import Board
from searchbench.report.render.charts import categories, misses, quality, tradeoff, trend
from searchbench.report.render.charts.chart import NARROW, SIGNATURE, WIDE, Chart, style

__all__ = ["NARROW", "SIGNATURE", "WIDE", "Chart", "charts", "files", "style"]

_KINDS = (quality.chart, tradeoff.cost, tradeoff.time, categories.chart, misses.chart, trend.chart)


def charts(board: Board) -> list[Chart]:
    """Return the charts for which the board has data."""
    return [chart for kind in _KINDS if (chart := kind(board))]


def files(board: Board, run: str) -> Iterator[tuple[str, bytes]]:
    """Yield each chart's path and SVG file. A file may be shared alone, so it names its board and caveats."""
    context = [f"{board.title}: {board.coverage}, in the run {run}."]
    if board.invalid:
        context.append(f"This board is invalid: {board.controls.problem}.")
    if board.partial:
        context.append("This board is partial.")
    if board.notice:
        context.append(board.notice)
    for chart in charts(board):
        yield chart.path(board), chart.file(context).encode()
