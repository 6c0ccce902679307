"""A run in brief: summary.md, and the sentences that it shares with the terminal's overview."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from searchbench.errors import UsageError
from searchbench.formatting import UNKNOWN, count, join_names, seconds
from searchbench.report import filtering, wording
from searchbench.report.analysis.verdict import overview
from searchbench.report.analysis.verdict.notes import demo_notes
from searchbench.report.model import Board, BoardRow, Leaderboard
from searchbench.report.render.markdown import bullets, escape, prose, table_lines

FILE = "summary.md"

_MOST_LINES, _MOST_SENTENCES, _MOST_REASONS = 10, 8, 3
_JOB_SUMMARY = "GITHUB_STEP_SUMMARY"


def render(leaderboard: Leaderboard, *, status: str = "", details: Sequence[str] = ()) -> str:
    """Return summary.md. `status` says whether a session passed, and `details` why."""
    blocks = [f"## searchbench: {escape(leaderboard.run)}", status and f"**{prose(status)}**"]
    blocks.append(bullets(_at_most(details)))
    boards = leaderboard.boards
    if len(boards) == 1:
        blocks += _one_board(boards[0])
        dropped = [f"{row.provider} {row.lacks}." for row in boards[0].rows if "dropped" in row.flags]
        warnings = [*_warnings(boards[0]), *dropped]
    else:
        header = ["Board", "Questions", "Verdict", "Row", "Score", "Per 1,000 questions"]
        if len(boards) > _MOST_LINES:  # so that no invalid or partial board is cut before a sound one
            boards = sorted(boards, key=lambda board: overview.line(board).state is None)
        blocks += _table(header, [_cells(board) for board in boards], "more board")
        warnings = [f"{board.title}: {said}" for board in boards if (said := " ".join(cautions(board)))]
    blocks.append(bullets([*_at_most(warnings), *run_notes(leaderboard, brief=True)]))
    return "\n\n".join(filter(None, blocks)) + "\n"


def add_to_job_summary(text: str) -> None:
    """Append Markdown to the summary of the GitHub Actions job, if this process is in one."""
    if not (path := os.environ.get(_JOB_SUMMARY)):
        return
    try:
        with Path(path).open("ab") as file:
            file.write(f"\n{text}".encode())
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}); check {_JOB_SUMMARY}.") from None


def score(board: Board, row: BoardRow) -> str:
    return f"{board.primary.label} {wording.score(row.metrics[board.primary_metric].mean, board.primary)}"


def cautions(board: Board) -> Iterator[str]:
    """Yield what a reader must know who sees only the board's line of the overview."""
    conclusion, advice = board.conclusion, board.conclusion.recommendation
    if conclusion.leader is None:
        yield " ".join(conclusion.sentences)
    else:
        if advice and not advice.buy and _verdict_omits_advice(board, advice.questions_needed):
            yield advice.sentences[0]
        yield from _unranked(board)
        if board.controls.status == "unchecked":
            yield "No control has a score, so the board is unchecked."
    yield from _warnings(board)


def run_notes(leaderboard: Leaderboard, *, brief: bool) -> list[str]:
    """Return the notes on whole datasets and on the run, each once."""
    demo = dict.fromkeys(note for board in leaderboard.boards for note in demo_notes(board))
    filters = dict.fromkeys(note for b in leaderboard.boards for note in filtering.stated(b.filters) if brief)
    return [*_notices(leaderboard.boards, brief), *demo, *filters, *leaderboard.notes]


def _verdict_omits_advice(board: Board, questions_needed: int | None) -> bool:
    """Return whether nothing is recommended for a reason other than a tie, or too few rows or questions."""
    alone = (
        board.standing(board.conclusion.leader or "", r.provider) for r in board.rows if r.kind == "no_search"
    )
    if any(pair and pair.verdict != "better" for pair in alone):
        return True
    is_open = board.partial or (board.conclusion.tied and questions_needed)
    return len(board.rankings.accurate) > 1 and not is_open


def _one_board(board: Board) -> Iterator[str]:
    def cells(row: BoardRow) -> list[str]:
        estimate = row.metrics[metric.name]
        figures = wording.score(estimate.mean, metric), wording.span(estimate.ci95, metric)
        return [row.provider, *figures, seconds(row.first_seconds.median), _cost(row)]

    metric = board.primary
    yield prose(f"{board.title} ({board.coverage}): {_verdict(overview.line(board))}.")
    yield prose(" ".join(board.conclusion.sentences))
    header = ["Row", metric.label, "95% interval", "Time", "Per 1,000 questions"]
    yield from _table(header, [cells(row) for row in board.rows if row.rank], "more row")


def _cost(row: BoardRow) -> str:
    return wording.cost(row.bill.per_1000.total, row.cost_is_estimate)


def _cells(board: Board) -> list[str]:
    line, figures = overview.line(board), [UNKNOWN] * 3
    if row := line.row:
        figures = [row.provider, score(board, row), _cost(row)]
    return [board.title, f"{board.questions:,}", _verdict(line), *figures]


def _verdict(line: overview.BoardLine) -> str:
    return f"[{line.state.upper()}] {line.verdict}" if line.state else line.verdict


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], noun: str) -> Iterator[str]:
    if rows:
        yield "\n".join(table_lines(header, rows[:_MOST_LINES]))
    if len(rows) > _MOST_LINES:
        yield f"The report has {count(len(rows) - _MOST_LINES, noun)}."


def _at_most(sentences: Sequence[str]) -> Sequence[str]:
    more = len(sentences) - _MOST_SENTENCES
    return [*sentences[:_MOST_SENTENCES], f"And {more:,} more."] if more > 1 else sentences


def _unranked(board: Board) -> Iterator[str]:
    rows = [row for row in board.rows if row.lacks and "dropped" not in row.flags]
    if rows:
        yield f"Not ranked: {join_names([f'{row.provider} ({row.lacks})' for row in rows], _MOST_REASONS)}."


def _warnings(board: Board) -> Iterator[str]:
    searches = {row.provider: row.searches for row in board.measured if row.searches.failed}
    if failed := [f"{each.failed:,} of {each.made:,} for {key}" for key, each in searches.items()]:
        yield f"Searches failed: {join_names(failed, _MOST_REASONS)}."
    if errors := [f"{row.errors:,} for {row.provider}" for row in board.measured if row.errors]:
        yield f"Cases in error, scored as wrong: {join_names(errors, _MOST_REASONS)}."
    yield from (note for note in board.notes if note.startswith("Warning"))


def _notices(boards: Sequence[Board], brief: bool) -> Iterator[str]:
    """Yield the datasets' notices, joining those that differ only in the advice after the last semicolon."""
    alike = defaultdict(list)
    for board in {board.dataset: board for board in boards}.values():
        if board.notice:
            alike[board.notice.rsplit("; ", 1)[0]].append(board)
    for opening, group in alike.items():
        slugs = [board.dataset for board in group]
        about = "" if all(board.dataset in slugs for board in boards) else f"{join_names(slugs)}: "
        if len({board.notice for board in group}) == 1:
            yield f"{about}{group[0].notice}"
        else:
            rests = ((board.benchmark, (board.notice or "")[len(opening) + 2 :]) for board in group)
            advice = dict.fromkeys(f"For {benchmark}, {rest}" for benchmark, rest in rests if rest)
            yield " ".join([f"{about}{opening}.", *(() if brief else advice)])
