"""The terminal report: an overview or each board in full, and the changes since a baseline."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from searchbench.formatting import UNKNOWN, count, dollars, number, p_value, percent, seconds
from searchbench.report import filtering, wording
from searchbench.report.analysis.regression import Changes
from searchbench.report.analysis.verdict import overview
from searchbench.report.analysis.verdict.notes import demo_notes
from searchbench.report.model import Board, BoardRow, Leaderboard, MetricInfo
from searchbench.report.render import summary
from searchbench.report.render.screen import BOLD, DIM, RED, Column, Screen


def render(leaderboard: Leaderboard, *, width: int, color: bool, encoding: str, verbose: bool = False) -> str:
    """Return the report without a final line break. Several boards get an overview, unless `verbose`."""
    screen, boards = Screen(width=width, color=color, encoding=encoding), leaderboard.boards
    brief = len(boards) > 1 and not verbose
    blocks = [list((_overview if brief else _board)(screen, board)) for board in boards]
    hints = ["-v prints every board in full."] if brief else _legend(boards)
    closing = [*summary.run_notes(leaderboard, brief=brief), *hints]
    blocks.append([line for note in closing for line in screen.say(note, lead="* ")])
    return ("\n" if brief else "\n\n").join("\n".join(block) for block in blocks if block)


def render_changes(changes: Changes, baseline: str, screen: Screen) -> Iterator[str]:
    """Yield the lines that show how one board has changed since the baseline run."""
    metric, pairs = changes.metric, changes.compared
    yield from screen.say(f"{changes.title}: {metric.label} against the run {baseline}", style=BOLD)
    columns = [
        Column("Row", [pair.a for pair in pairs], left=True),
        Column("Verdict", [pair.verdict for pair in pairs], left=True),
        Column("Change", [wording.score(pair.difference, metric, sign=True) for pair in pairs]),
        Column("95% CI", [wording.span(pair.ci95, metric, sign=True) for pair in pairs], 1),
        Column("Adj. p", [p_value(pair.p_adjusted) for pair in pairs], 3),
        Column("Questions", [number(pair.questions) for pair in pairs], 2),
    ]
    if pairs:
        yield from screen.table(columns, [RED if pair.verdict == "worse" else "" for pair in pairs])
    for sentence in (*changes.uncompared, *changes.warnings):
        yield from screen.say(sentence, lead="* ")


def without_sentences(leaderboard: Leaderboard, parts: Collection[str]) -> Leaderboard:
    """Return the leaderboard without the sentences that hold any of `parts`, which the caller prints."""

    def shorten(board: Board) -> Board:
        kept = [text for text in board.conclusion.sentences if not any(part in text for part in parts)]
        return board.model_copy(
            update={"conclusion": board.conclusion.model_copy(update={"sentences": kept})}
        )

    return leaderboard.model_copy(update={"boards": list(map(shorten, leaderboard.boards))})


def _legend(boards: Sequence[Board]) -> Iterator[str]:
    if any(board.controls.status == "passed" for board in boards):
        yield "Controls have known scores: they check the scoring, and are not ranked."
    if boards:
        yield "Time is the median of first trials. Per 1,000 is the mean cost of 1,000 questions."
    if any(len(board.rankings.accurate) > 1 for board in boards):
        yield "Time and cost per score divide the median case's by the score, as a share of its scale."
    if any(row.win_rate is not None for board in boards for row in board.rows):
        yield "Wins is the share of questions with the top score, ties split, even at 0."
    for share in dict.fromkeys(share for board in boards for share in filtering.columns(board)):
        yield f"{share.label} is {share.meaning}."
    if any(row.cost_is_estimate for board in boards for row in board.rows):
        yield "A cost with ~ is an estimate."


def _heading(screen: Screen, board: Board) -> Iterator[str]:
    state = overview.line(board).state
    tag = f" [{state.upper() if board.invalid else state}]" if state else ""
    return screen.say(f"{board.title}: {board.coverage}{tag}", style=RED if board.invalid else BOLD)


def _overview(screen: Screen, board: Board) -> Iterator[str]:
    yield from _heading(screen, board)
    line = overview.line(board)
    if row := line.row:
        advice = board.conclusion.recommendation
        whose = "leader: " if board.conclusion.tied and not (advice and advice.buy) else ""
        figures = f"({whose}{summary.score(board, row)}, {_price(row)})"
        yield from screen.say(f"{line.verdict} {figures}", lead="  ")
    for sentence in summary.cautions(board):
        yield from screen.say(sentence, lead="  ! ")


def _price(row: BoardRow) -> str:
    if (usd := row.bill.per_1000.total) is None:
        return "cost unknown"
    monthly = f", {dollars(row.bill.per_month.total)} a month" if row.bill.per_month.total else ""
    return f"{wording.cost(usd, row.cost_is_estimate)} per 1,000 questions{monthly}" if usd else "free"


def _board(screen: Screen, board: Board) -> Iterator[str]:
    yield from _heading(screen, board)
    yield from screen.say(" ".join(board.conclusion.sentences))
    styles = [BOLD if r.provider == board.conclusion.leader else "" if r.rank else DIM for r in board.rows]
    yield from screen.table(_columns(board), styles)
    for name, entries in _rankings(board):
        yield from screen.series(entries, lead=f"{name}: ")
    for note in board.notes:
        if note not in (board.notice, *demo_notes(board)):
            yield from screen.say(note, lead="* ")
    if board.gold_errors:
        answers = count(len(board.gold_errors), "answer")
        yield from screen.say(f"The report lists {answers} scored as wrong that may be right.", lead="* ")


def _columns(board: Board) -> list[Column]:
    def column(header: str, cell: Callable[[BoardRow], str], need: int = 0, *, left: bool = False) -> Column:
        return Column(header, [cell(row) for row in board.rows], need, left)

    def mean(metric: MetricInfo, row: BoardRow) -> str:
        return wording.score(row.metrics[metric.name].mean, metric)

    def interval(row: BoardRow) -> str:
        ends = None if "control" in row.flags else row.metrics[primary.name].ci95
        return wording.span(ends, primary).replace(" to ", "-")

    primary, *others = board.metrics
    # The sentences and notes repeat the flags, so a narrow screen keeps three more metrics before them.
    needs = [4, 5, 6, *range(8, 8 + len(others))]
    columns = [
        column("#", lambda row: str(row.rank or "")),
        column("Row", lambda row: row.provider, left=True),
        column(primary.label, partial(mean, primary)),
        column("95% CI", interval, 2),
        *(column(m.label, partial(mean, m), need) for m, need in zip(others, needs, strict=False)),
        column("Wins", lambda row: percent(row.win_rate), needs[-1] + 2),
        column("Time", lambda row: seconds(row.first_seconds.median), 3),
        column("p95", lambda row: seconds(row.first_seconds.p95), 7),
        column("Per 1,000", lambda row: wording.cost(row.bill.per_1000.total, row.cost_is_estimate), 3),
        column("A month", lambda row: dollars(row.bill.per_month.total), 3),
    ]
    for share in filtering.columns(board):
        columns.append(Column(share.label, [filtering.share(share.of(row)) for row in board.rows]))
    if any(row.errors for row in board.rows):
        columns.append(column("Errors", lambda row: str(row.errors), 1))
    if any(map(_flags, board.rows)):
        columns.append(column("Flags", _flags, 7, left=True))
    return [each for each in columns if not each.need or set(each.cells) != {UNKNOWN}]


def _flags(row: BoardRow) -> str:
    """Return the row's flags, without those that its name or its cost already shows."""
    return ",".join(flag for flag in row.flags if flag not in ("control", "baseline", "cost_is_estimate"))


def _rankings(board: Board) -> Iterator[tuple[str, Sequence[str]]]:
    rankings, rows = board.rankings, {row.provider: row for row in board.rows}
    if len(rankings.accurate) < 2:
        return

    def price(row: BoardRow) -> str:
        whole = dollars(row.usd_per_score)
        if rankings.cheapest_by == "usd_per_score":
            return whole
        return f"{dollars(row.model_usd_per_score)} model ({whole} total)"

    scores = {rows[key].metrics[board.primary_metric].mean for key in rankings.accurate}
    if len(scores) > 1 and not (board.race and board.race.dropped):  # a dropped row may be the second best
        yield "Most accurate", [f"{rows[key].rank}. {key}" for key in rankings.accurate]
    fastest = [f"{key} {seconds(rows[key].seconds_per_score)}" for key in rankings.fastest]
    yield "Time per score", fastest
    if board.free:
        yield "Cost per score", ["all are free"]
    else:
        name = "Cost per score" if rankings.cheapest_by == "usd_per_score" else "Model cost per score"
        yield name, [f"{key} {price(rows[key])}" for key in rankings.cheapest]
