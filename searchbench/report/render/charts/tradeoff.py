"""Scatter plots of score against cost or time, with their Pareto frontier."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from searchbench.formatting import dollars, join_names, seconds
from searchbench.report.model import Board, BoardRow
from searchbench.report.render.charts.chart import WIDE, Chart
from searchbench.report.render.charts.labels import Box, LabelPlacer, spread
from searchbench.report.render.charts.svg import LINE, Axis, Canvas, Point, clip, measure
from searchbench.stats import Interval

_LOG_RATIO = 5
"""Above this ratio of highest to lowest price, a linear axis would crowd the cheap rows together."""
_MOST_MOVED = 12
"""A point that is further from its place would be misread, unless a key gives its figure."""


@dataclass(frozen=True)
class Spot:
    row: str
    price: float
    """The cost in dollars or the time in seconds."""
    score: float
    interval: Interval | None = None
    may_be_best: bool = False


def cost(board: Board) -> Chart | None:
    def label(tick: float) -> str:
        return f"${tick:,.2f}" if tick and round(tick, 2) == round(tick, 10) else f"${_plain(tick)}"

    return _chart(
        board, "cost", "Cost of 1,000 questions", lambda row: row.bill.per_1000.total, label, dollars
    )


def time(board: Board) -> Chart | None:
    def label(tick: float) -> str:
        return f"{_plain(tick * 1000)} ms" if 0 < tick < 0.1 else f"{_plain(tick)} s"

    return _chart(
        board, "time", "Median time of a first trial", lambda row: row.first_seconds.median, label, seconds
    )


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
    written: Callable[[float], str],
) -> Chart | None:
    spots, unknown, contenders = [], [], (board.conclusion.leader, *board.conclusion.tied)
    for row in board.rows:
        estimate, price = row.metrics[board.primary_metric], figure(row)
        if row.rank and "baseline" not in row.flags and estimate.mean is not None:
            if price is None:
                unknown.append(row.provider)
            else:
                spots.append(
                    Spot(row.provider, price, estimate.mean, estimate.ci95, row.provider in contenders)
                )
    if len({spot.price for spot in spots}) < 2:
        return None
    caption = (
        "Up and to the left is better. A filled point may be the best. The dashed line joins the rows in "
        "bold, which no provider's mean beats on both counts. Upright lines are 95% intervals; a point that "
        "would hide another is moved sideways from its line."
    )
    if unknown:
        caption += f" Left out, as their {name} is unknown: {join_names(unknown)}."
    draw = partial(_draw, board, spots, axis, label, written)
    return Chart(name=name, title=f"{board.primary.label} against {name}", caption=caption, draw=draw)


def _draw(
    board: Board,
    spots: Sequence[Spot],
    title: str,
    label: Callable[[float], str],
    written: Callable[[float], str],
    width: float,
) -> Canvas:
    """Draw the plot with a name by each point or, if they are too crowded, a number in each and a key."""
    lowest, best = max(180, 22 * len(spots)), frontier(spots)
    spots = sorted(spots, key=lambda spot: (spot not in best, spot.price))
    for height, is_named in ((lowest, True), (lowest + 100, True), (lowest, False)):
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
        steps = _lines(canvas, spots, best, x, y)
        exact = [(x(spot.price), y(spot.score)) for spot in spots]
        moved = spread(exact, frame, 11 if is_named else 19)
        points = dict(zip(spots, moved, strict=True))
        if not is_named:
            _numbered(canvas, points, best, written)
        elif max(map(math.dist, exact, moved)) <= _MOST_MOVED and _named(
            canvas, LabelPlacer(frame, moved, steps), points, best
        ):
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


def _lines(canvas: Canvas, spots: Sequence[Spot], best: Sequence[Spot], x: Axis, y: Axis) -> list[Point]:
    """Draw the intervals and the frontier, and return the frontier's corners."""
    for spot in spots:
        if spot.interval:
            canvas.line([(x(spot.price), y(end)) for end in spot.interval], "faint")
    steps: list[Point] = []
    for across, up in ((x(spot.price), y(spot.score)) for spot in best):
        steps += [(across, steps[-1][1]), (across, up)] if steps else [(across, up)]
    canvas.line(steps, "frontier")
    return steps


def _named(canvas: Canvas, placer: LabelPlacer, points: Mapping[Spot, Point], best: Sequence[Spot]) -> bool:
    """Draw the points and their names, the most crowded first. Return whether every name fits."""

    def neighbours(spot: Spot) -> int:
        return sum(math.dist(points[spot], other) < 30 for other in points.values())

    for spot in sorted(points, key=neighbours, reverse=True):
        name = clip(spot.row, canvas.width * 0.42)
        if not (box := placer.place(points[spot], measure(name))):
            return False
        with canvas.group(spot.row):
            _label(canvas, points[spot], box, name, "halo strong" if spot in best else "halo")
            canvas.mark(*points[spot], "lead" if spot.may_be_best else "open")
    return True


def _numbered(
    canvas: Canvas, points: Mapping[Spot, Point], best: Sequence[Spot], written: Callable[[float], str]
) -> None:
    columns = 2 if canvas.width >= WIDE else 1
    top, lines, column = canvas.height + LINE, math.ceil(len(points) / columns), canvas.width / columns
    for index, spot in enumerate(sorted(points, key=lambda spot: -spot.score)):
        with canvas.group(spot.row):
            canvas.mark(*points[spot], "lead" if spot.may_be_best else "open", size=8)
            canvas.text(*points[spot], str(index + 1), "small middle" + " reverse" * spot.may_be_best)
        left, y, price = column * (index // lines), top + LINE * (index % lines), written(spot.price)
        canvas.text(left + 16, y, str(index + 1), "quiet end")
        canvas.text(
            left + 22, y, clip(spot.row, column - 34 - measure(price)), "strong" if spot in best else ""
        )
        canvas.text(left + column - 10, y, price, "quiet end")
    canvas.height = top + LINE * lines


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
