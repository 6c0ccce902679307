"""The boards in a terminal: the conclusion, a table that fits, and the three rankings."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from searchbench.report import text
from searchbench.report.model import Board, BoardRow, Leaderboard, MetricInfo
from searchbench.report.screen import BOLD, DIM, RED, Column, Screen


def render(leaderboard: Leaderboard, *, width: int, color: bool, encoding: str) -> str:
    """Lines with no last line break. A note that several boards share is said once, at the end."""
    screen, boards = Screen(width=width, color=color, encoding=encoding), leaderboard.boards
    shared = _shared_notes(boards)
    blocks = [list(_board(screen, board, shared)) for board in boards]
    closing = [*shared, *_legend(boards), *leaderboard.notes]
    blocks.append([line for note in closing for line in screen.say(note, lead="* ")])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _shared_notes(boards: Sequence[Board]) -> list[str]:
    """A note with a count in it speaks of one board, even where another happens to have the same."""
    said = Counter(note for board in boards for note in board.notes)
    notices = {board.notice for board in boards}
    return [n for n, times in said.items() if times > 1 and (n in notices or "language model" in n)]


def _legend(boards: Sequence[Board]) -> Iterator[str]:
    if any(board.rankings.accurate for board in boards):
        yield "Time and cost are a case's median; the rankings divide them by the score."
    if any(row.cost_is_estimate for board in boards for row in board.rows):
        yield "A cost with ~ is an estimate."


def _board(screen: Screen, board: Board, shared: Sequence[str]) -> Iterator[str]:
    state = " [INVALID]" if board.invalid else " [partial]" if board.partial else ""
    yield from screen.say(f"{board.title}: {board.coverage}{state}", style=RED if board.invalid else BOLD)
    yield from screen.say(" ".join(board.conclusion.sentences))
    styles = [BOLD if r.provider == board.conclusion.leader else "" if r.rank else DIM for r in board.rows]
    yield from screen.table(_columns(board), styles)
    for name, entries in _rankings(board):
        yield from screen.series(entries, lead=f"{name + ':':<10}")
    for note in board.notes:
        if note not in shared:
            yield from screen.say(note, lead="* ")
    if board.gold_errors:
        errors = text.count(len(board.gold_errors), "possible error")
        yield from screen.say(f"leaderboard.md lists {errors} in the gold.", lead="* ")


def _columns(board: Board) -> list[Column]:
    def column(header: str, cell: Callable[[BoardRow], str], need: int = 0, *, left: bool = False) -> Column:
        return Column(header, [cell(row) for row in board.rows], need, left)

    def mean(metric: MetricInfo, row: BoardRow) -> str:
        return text.score(row.metrics[metric.name].mean, metric)

    def interval(row: BoardRow) -> str:
        ends = None if "control" in row.flags else row.metrics[primary.name].ci95
        return text.span(ends, primary).replace(" to ", "-")

    primary, *others = board.metrics
    # The sentences and notes already tell what the flags do, so three more metrics come before them.
    needs = [4, 5, 6, *range(8, 8 + len(others))]
    columns = [
        column("#", lambda row: str(row.rank or "")),
        column("Row", lambda row: row.provider, left=True),
        column(primary.label, partial(mean, primary)),
        column("95% CI", interval, 2),
        *(column(m.label, partial(mean, m), need) for m, need in zip(others, needs, strict=False)),
        column("Wins", lambda row: text.percent(row.win_rate), needs[-1] + 2),
        column("Time", lambda row: text.seconds(row.median_seconds), 3),
        column("Cost", lambda row: "~" * row.cost_is_estimate + text.dollars(row.median_cost_usd), 3),
    ]
    if any(row.errors for row in board.rows):
        columns.append(column("Errors", lambda row: str(row.errors), 1))
    if any(map(_flags, board.rows)):
        columns.append(column("Flags", _flags, 7, left=True))
    return [each for each in columns if not each.need or set(each.cells) != {text.UNKNOWN}]


def _flags(row: BoardRow) -> str:
    """Without those that the row's name or its cost already shows."""
    return ",".join(flag for flag in row.flags if flag not in ("control", "baseline", "cost_is_estimate"))


def _rankings(board: Board) -> Iterator[tuple[str, Sequence[str]]]:
    rankings, rows = board.rankings, {row.provider: row for row in board.rows}
    if len(rankings.accurate) < 2:
        return

    def price(row: BoardRow) -> str:
        whole = text.dollars(row.usd_per_score)
        if rankings.cheapest_by == "usd_per_score":
            return whole
        return f"{text.dollars(row.model_usd_per_score)} model ({whole} total)"

    yield "Accurate", rankings.accurate
    yield "Fastest", [f"{key} {text.seconds(rows[key].seconds_per_score)}" for key in rankings.fastest]
    free = all(rows[key].median_cost_usd == 0 for key in rankings.accurate)
    yield "Cheapest", ["all are free"] if free else [f"{key} {price(rows[key])}" for key in rankings.cheapest]
