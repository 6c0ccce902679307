"""The boards in a terminal: the conclusion, a table that fits, and the three rankings."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from rich.cells import cell_len

from searchbench.report import text
from searchbench.report.model import Board, BoardRow, Leaderboard, MetricInfo

BOLD, DIM, RED = "1", "2", "1;31"

_NARROWEST, _WIDEST_PROSE = 40, 120
_GAP = "  "


@dataclass(frozen=True)
class Column:
    header: str
    cells: Sequence[str]
    need: int = 0
    """Where the screen is narrow, the column with the highest number goes first; 0 never does."""
    left: bool = False


@dataclass(frozen=True, kw_only=True)
class Screen:
    """All text passes through here, so that none of it can steer the terminal or fail to encode."""

    width: int
    color: bool
    encoding: str

    def say(self, words: str, *, style: str = "", lead: str = "") -> Iterator[str]:
        """A wrapped paragraph, hanging under `lead`."""
        lines = textwrap.wrap(
            text.visible(words, self.encoding),
            min(max(self.width, _NARROWEST), _WIDEST_PROSE),
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_long_words=False,
            break_on_hyphens=False,
        )
        return (self._paint(line, style) for line in lines)

    def table(self, columns: Sequence[Column], styles: Sequence[str] = ()) -> Iterator[str]:
        shown = [(column, self._padded(column)) for column in columns]
        while sum(cell_len(cells[0] + _GAP) for _, cells in shown) - len(_GAP) > self.width:
            least = max(reversed(shown), key=lambda each: each[0].need)
            if not least[0].need:
                break
            shown.remove(least)
        header, *lines = (_GAP.join(cells).rstrip() for cells in zip(*(c for _, c in shown), strict=True))
        yield self._paint(header, DIM)
        yield from map(self._paint, lines, styles or [""] * len(lines))

    def _padded(self, column: Column) -> list[str]:
        cells = [text.visible(cell, self.encoding) for cell in (column.header, *column.cells)]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        return [cell + gap if column.left else gap + cell for cell, gap in zip(cells, gaps, strict=True)]

    def _paint(self, line: str, style: str) -> str:
        return f"\x1b[{style}m{line}\x1b[0m" if self.color and style else line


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
        yield "Time and cost are medians for one case. Fastest and cheapest divide them by the score."
    if any(row.cost_is_estimate for board in boards for row in board.rows):
        yield "A cost with ~ rests on a list price."


def _board(screen: Screen, board: Board, shared: Sequence[str]) -> Iterator[str]:
    state = " [INVALID]" if board.invalid else " [partial]" if board.partial else ""
    yield from screen.say(f"{board.title}: {board.coverage}{state}", style=RED if board.invalid else BOLD)
    yield from screen.say(" ".join(board.conclusion.sentences))
    styles = [BOLD if r.provider == board.conclusion.leader else "" if r.rank else DIM for r in board.rows]
    yield from screen.table(_columns(board), styles)
    for name, entries in _rankings(board):
        yield from screen.say(entries, lead=f"{name + ':':<10}")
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

    primary, *others = board.metrics
    columns = [
        column("#", lambda row: str(row.rank or "")),
        column("Row", lambda row: row.provider, left=True),
        column(primary.label, partial(mean, primary)),
        column("95% interval", lambda row: text.span(row.metrics[primary.name].ci95, primary), 2),
        *(column(metric.label, partial(mean, metric), 5 + index) for index, metric in enumerate(others)),
        column("Wins", lambda row: text.percent(row.win_rate), 5 + len(others)),
        column("Time", lambda row: text.seconds(row.median_seconds), 3),
        column("Cost", lambda row: "~" * row.cost_is_estimate + text.dollars(row.median_cost_usd), 3),
    ]
    if any(row.errors for row in board.rows):
        columns.append(column("Errors", lambda row: str(row.errors), 1))
    if any(map(_flags, board.rows)):
        columns.append(column("Flags", _flags, 4, left=True))
    return columns


def _flags(row: BoardRow) -> str:
    """Without those that the row's name or its cost already shows."""
    return ",".join(flag for flag in row.flags if flag not in ("control", "baseline", "cost_is_estimate"))


def _rankings(board: Board) -> Iterator[tuple[str, str]]:
    rankings, rows = board.rankings, {row.provider: row for row in board.rows}
    if len(rankings.accurate) < 2:
        return

    def price(row: BoardRow) -> str:
        whole = text.dollars(row.usd_per_score)
        if rankings.cheapest_by == "usd_per_score":
            return whole
        return f"{text.dollars(row.model_usd_per_score)} model ({whole} total)"

    yield "Accurate", ", ".join(rankings.accurate)
    if rankings.fastest:
        yield "Fastest", ", ".join(f"{k} {text.seconds(rows[k].seconds_per_score)}" for k in rankings.fastest)
    if all(rows[key].median_cost_usd == 0 for key in rankings.accurate):
        yield "Cheapest", "every row is free"
    elif rankings.cheapest:
        yield "Cheapest", ", ".join(f"{key} {price(rows[key])}" for key in rankings.cheapest)
