"""Scatter plots of score against cost or time, with their Pareto frontier."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from searchbench.formatting import join_names
from searchbench.report.model import Board, BoardRow
from searchbench.report.render.charts.chart import Chart
from searchbench.report.render.charts.labels import Box, LabelPlacer
from searchbench.report.render.charts.svg import Axis, Canvas, Point, clip, measure
from searchbench.stats import Interval

_LOG_RATIO = 5
"""Above this ratio of highest to lowest price, a linear axis would crowd the cheap rows together."""


@dataclass(frozen=True)
class Spot:
    row: str
    price: float
    """The cost in dollars or the time in seconds."""
    score: float
    interval: Interval | None = None


def cost(board: Board) -> Chart | None:
    def label(tick: float) -> str:
        return f"${tick:,.2f}" if tick and round(tick, 2) == round(tick, 10) else f"${_plain(tick)}"

    return _chart(board, "cost", "Cost of 1,000 questions", lambda row: row.bill.per_1000.total, label)


def time(board: Board) -> Chart | None:
    def label(tick: float) -> str:
        return f"{_plain(tick * 1000)} ms" if 0 < tick < 0.1 else f"{_plain(tick)} s"

    return _chart(board, "time", "Median time of a first trial", lambda row: row.first_seconds.median, label)


def frontier(spots: Sequence[Spot]) -> list[Spot]:
    """Return the Pareto frontier of low price and high score, cheapest first."""

    def beats(a: Spot, b: Spot) -> bool:
        return a.price <= b.price and a.score >= b.score and (a.price, a.score) != (b.price, b.score)

    best = [spot for spot in spots if not any(beats(other, spot) for other in spots)]
    return sorted(best, key=lambda spot: spot.price)


def _chart(
    board: Board,
    name: str,
    axis: str,
    figure: Callable[[BoardRow], float | None],
    label: Callable[[float], str],
) -> Chart | None:
    spots, unknown = [], []
    for row in board.rows:
        estimate, price = row.metrics[board.primary_metric], figure(row)
        if row.rank and "baseline" not in row.flags and estimate.mean is not None:
            if price is None:
                unknown.append(row.provider)
            else:
                spots.append(Spot(row.provider, price, estimate.mean, estimate.ci95))
    if len({spot.price for spot in spots}) < 2:
        return None
    caption = (
        "Up and to the left is better. Filled points on the dashed line are the frontier: no provider's mean "
        "beats them on both counts. Upright lines are 95% intervals."
    )
    if unknown:
        caption += f" Left out, as their {name} is unknown: {join_names(unknown)}."
    draw = partial(_draw, board, spots, axis, label)
    return Chart(name=name, title=f"{board.primary.label} against {name}", caption=caption, draw=draw)


def _draw(
    board: Board, spots: Sequence[Spot], title: str, label: Callable[[float], str], width: float
) -> Canvas:
    """Draw the plot at the lowest height at which every label fits."""
    for height in count(max(180, 22 * len(spots)), 80):
        canvas = Canvas(width, height + 44)
        frame = Box(40, 0, width - 2, height)
        x, y = _axes(board, spots, frame)
        for tick in y.ticks(6):
            canvas.line([(frame.left, y(tick)), (frame.right, y(tick))], "grid")
            canvas.text(frame.left - 6, y(tick), f"{tick:g}", "quiet end")
        canvas.line([(frame.left, height), (frame.right, height)], "rule")
        for tick in x.ticks(int(width / 85) + 1):
            canvas.line([(x(tick), height), (x(tick), height + 4)], "rule")
            text = label(tick)
            canvas.text(min(x(tick), width - measure(text) / 2), height + 14, text, "quiet middle")
        canvas.text(frame.right, height + 34, f"{title} (log scale)" if x.log else title, "quiet end")
        if _plot(canvas, frame, spots, x, y) or height > 80 * len(spots) + 400:
            break
    return canvas


def _axes(board: Board, spots: Sequence[Spot], frame: Box) -> tuple[Axis, Axis]:
    least, most = min(spot.price for spot in spots), max(spot.price for spot in spots)
    log = 0 < least < most / _LOG_RATIO
    left, right = (least / 1.4, most * 1.4) if log else (0, most * 1.12)
    scores = [score for spot in spots for score in (spot.score, *(spot.interval or ()))]
    metric = board.primary
    assert metric.high is not None
    slack = (metric.high - metric.low) / 40
    low, high = max(min(scores) - slack, metric.low), min(max(scores) + slack, metric.high)
    x = Axis(left, right, frame.left + 8, frame.right - 4, log)
    return x, Axis(low, high, frame.bottom - 10, frame.top + 8)


def _plot(canvas: Canvas, frame: Box, spots: Sequence[Spot], x: Axis, y: Axis) -> bool:
    """Draw the points and their labels. Return whether every label fits."""
    best = frontier(spots)
    points = {spot: (x(spot.price), y(spot.score)) for spot in (*best, *spots)}
    steps: list[Point] = []
    for across, up in (points[spot] for spot in best):
        steps += [(across, steps[-1][1]), (across, up)] if steps else [(across, up)]
    for spot, (across, _) in points.items():
        if spot.interval:
            canvas.line([(across, y(end)) for end in spot.interval], "faint")
    canvas.line(steps, "frontier")
    placer, all_fit = LabelPlacer(frame, list(points.values()), steps), True
    for spot, point in points.items():
        name = clip(spot.row, (frame.right - frame.left) * 0.48)
        if box := placer.place(point, measure(name)):
            _label(canvas, point, box, name, "halo strong" if spot in best else "halo")
        else:
            all_fit = False
    for spot, point in reversed(points.items()):
        canvas.mark(*point, "lead" if spot in best else "open")
    return all_fit


def _label(canvas: Canvas, point: Point, box: Box, name: str, style: str) -> None:
    if math.dist(point, box.nearest(point)) > 10:
        canvas.line([point, box.nearest(point)], "pointer")
    # The width is a generous guess, so the text is set against the side that faces its point.
    middle = (box.top + box.bottom) / 2
    if box.left >= point[0]:
        canvas.text(box.left, middle, name, style)
    elif box.right <= point[0]:
        canvas.text(box.right, middle, name, f"{style} end")
    else:
        canvas.text((box.left + box.right) / 2, middle, name, f"{style} middle")


def _plain(value: float) -> str:
    return f"{value:,.10f}".rstrip("0").rstrip(".")
