"""Each row's score and its interval, on the whole scale, between the controls."""

from functools import partial

from searchbench.report import wording
from searchbench.report.model import Board, BoardRow
from searchbench.report.render.charts.chart import PITCH, Chart, name_rows
from searchbench.report.render.charts.svg import Axis, Canvas, Shape, measure


def chart(board: Board) -> Chart | None:
    if all(row.metrics[board.primary_metric].mean is None for row in board.rows):
        return None
    marks = {_mark(board, row) for row in board.rows}
    return Chart(
        name="quality",
        title=f"{board.primary.label}, with 95% intervals",
        caption=" ".join(meaning for mark, meaning in _MEANINGS.items() if mark in marks),
        draw=partial(_draw, board),
    )


_MEANINGS: dict[tuple[str, Shape], str] = {
    ("lead", "circle"): "Filled: may be the best.",
    ("open", "circle"): "Open: ruled out.",
    ("open", "square"): "Square: not ranked, dropped from a race, or no search at all.",
    ("open", "diamond"): "Diamond: a control, which checks the scoring.",
}


def _mark(board: Board, row: BoardRow) -> tuple[str, Shape]:
    if row.provider in (board.conclusion.leader, *board.conclusion.tied):
        return "lead", "circle"
    if "control" in row.flags:
        return "open", "diamond"
    return (
        "open",
        "circle" if row.rank and board.conclusion.leader and "baseline" not in row.flags else "square",
    )


def _draw(board: Board, width: float) -> Canvas:
    metric, bottom = board.primary, PITCH * len(board.rows)
    assert metric.high is not None
    canvas = Canvas(width, bottom + PITCH)
    left, middles = name_rows(canvas, board.rows, 0)
    x = Axis(metric.low, metric.high, left + 6, width - measure("unknown") - 6)
    for tick in x.ticks(5):
        canvas.line([(x(tick), 0), (x(tick), bottom)], "grid")
        canvas.text(x(tick), bottom + PITCH / 2, f"{tick:g}", "quiet middle")
    for row, y in zip(board.rows, middles, strict=True):
        estimate, (style, shape) = row.metrics[metric.name], _mark(board, row)
        if estimate.mean is None:
            canvas.text(width, y, "unknown", "quiet end")
            continue
        if estimate.ci95 and shape != "diamond":
            canvas.line([(x(end), y) for end in estimate.ci95], f"whisker {style}")
        canvas.mark(x(estimate.mean), y, style, shape)
        canvas.text(width, y, wording.score(estimate.mean, metric), "end" if row.rank else "quiet end")
    return canvas
