"""Each row's score over the dated runs, in its own panel, since twenty lines in one are unreadable."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from searchbench.report import wording
from searchbench.report.model import Board, Estimate
from searchbench.report.render.charts.chart import Chart
from searchbench.report.render.charts.svg import Axis, Canvas, clip, measure

_HEIGHT, _LEFT, _GUTTER = 88, 32, 16


def chart(board: Board) -> Chart | None:
    runs = board.trend
    keys = [key for key in board.rankings.accurate if sum(key in run.rows for run in runs) > 1]
    if not keys:
        return None
    caption = (
        f"{len(runs)} runs in order, from {runs[0].date} to {runs[-1].date}, each row on the same scale, "
        "with 95% intervals. The figure is the latest."
    )
    if not all(run.same_questions for run in runs):
        caption += " Open points are runs on other questions, so a change may come from the questions."
    title = f"{board.primary.label} over time"
    return Chart(name="trend", title=title, caption=caption, draw=partial(_draw, board, keys))


def _draw(board: Board, keys: Sequence[str], width: float) -> Canvas:
    metric, columns = board.primary, min(int(max(width / 215, 2)), len(keys))
    assert metric.high is not None
    canvas = Canvas(width, _HEIGHT * math.ceil(len(keys) / columns))
    pitch = (width - _LEFT + _GUTTER) / columns
    series = {key: [run.rows.get(key, Estimate()) for run in board.trend] for key in keys}
    values = [v for row in series.values() for e in row for v in (e.mean, *(e.ci95 or ())) if v is not None]
    # The scale ends on tenths of the metric's, so that its two labels are round.
    tenth = (metric.high - metric.low) / 10
    least = min(math.floor((min(values) - metric.low) / tenth), 9)
    most = min(max(math.ceil((max(values) - metric.low) / tenth), least + 1), 10)
    low, high = metric.low + least * tenth, metric.low + most * tenth
    for number, (key, estimates) in enumerate(series.items()):
        left, top = _LEFT + pitch * (number % columns), _HEIGHT * (number // columns)
        right, y = left + pitch - _GUTTER, Axis(low, high, top + _HEIGHT - 18, top + 24)
        latest = wording.score(next(e.mean for e in reversed(estimates) if e.mean is not None), metric)
        canvas.text(left, top + 9, clip(key, right - left - measure(latest) - 2))
        canvas.text(right, top + 9, latest, "quiet end")
        for end in (low, high):
            canvas.line([(left, y(end)), (right, y(end))], "grid")
            if number % columns == 0:
                canvas.text(left - 6, y(end), f"{round(end, 6):g}", "quiet end small")
        _series(canvas, board, estimates, Axis(0, len(estimates) - 1, left + 5, right - 5), y)
    return canvas


def _series(canvas: Canvas, board: Board, estimates: Sequence[Estimate], x: Axis, y: Axis) -> None:
    points = {run: (x(run), y(e.mean)) for run, e in enumerate(estimates) if e.mean is not None}
    for run, estimate in enumerate(estimates):
        if estimate.ci95:
            canvas.line([(x(run), y(end)) for end in estimate.ci95], "rule")
    # The line breaks at a run that lacks the row.
    for known, runs in groupby(range(len(estimates)), key=points.__contains__):
        if known:
            canvas.line([points[run] for run in runs], "series")
    for run, point in points.items():
        canvas.mark(*point, "lead" if board.trend[run].same_questions else "open", size=2.5)
