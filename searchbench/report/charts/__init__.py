"""A board's charts, as plain SVG.

They are drawn by hand because every run writes them: importing a plotting library takes longer than
replaying the demo's board. Colours are left to a style sheet, so one drawing serves light and dark, and
shape or lightness always repeats what a hue says, so it survives a grey printer.
"""

from searchbench.report.charts import categories, misses, quality, tradeoff, trend
from searchbench.report.charts.chart import NARROW, WIDE, Chart, style
from searchbench.report.model import Board

__all__ = ["NARROW", "WIDE", "Chart", "charts", "style"]

_KINDS = (quality.chart, tradeoff.cost, tradeoff.time, categories.chart, misses.chart, trend.chart)


def charts(board: Board) -> list[Chart]:
    """Those that have something to say."""
    return [chart for kind in _KINDS if (chart := kind(board))]
