"""A board's history, from the leaderboards of the dated runs beside its own."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from searchbench.errors import SearchbenchError
from searchbench.files import digest, dumps
from searchbench.formatting import join_names
from searchbench.report.model import Board, Leaderboard, MetricInfo, TrendPoint
from searchbench.storage.run import Run

TREND_NOTE = "The trend leaves out"

_DATE = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d")


def date_in(name: str) -> str | None:
    return found[0] if (found := _DATE.search(name)) else None


def question_set(receipt: str, ids: Iterable[str]) -> str:
    """Return a digest of some of a dataset's questions. A slice or a sample leaves the receipt as it is."""
    return digest(dumps([receipt, sorted(ids)]).decode(), 24)


def with_trends(leaderboard: Leaderboard, run: Run) -> Leaderboard:
    others = []
    for path in sorted(run.reports.parent.glob("*/leaderboard.json")):
        name = path.parent.name
        if name != run.name and date_in(name):
            with suppress(OSError, ValueError):  # another run's damaged file must not stop this report
                other = Leaderboard.model_validate_json(path.read_bytes())
                known = [_with_question_set(board, Run(run.root, name)) for board in other.boards]
                others.append(other.model_copy(update={"run": name, "date": date_in(name), "boards": known}))
    boards = [_with_trend(board, leaderboard, others) for board in leaderboard.boards]
    return leaderboard.model_copy(update={"boards": boards})


def _with_trend(board: Board, own: Leaderboard, others: Sequence[Leaderboard]) -> Board:
    alike = [other for other in others if all(each.filters == board.filters for each in other.boards)]
    trend, notes = _trend(board, own, alike), list(board.notes)
    if len(alike) < len(others):
        shown = {own.run, *(point.run for point in trend)}
        if unlike := [point.run for point in _trend(board, own, others) if point.run not in shown]:
            notes.append(f"{TREND_NOTE} {join_names(unlike)}, whose filters differ.")
    return board.model_copy(update={"trend": trend, "notes": notes})


def _with_question_set(board: Board, run: Run) -> Board:
    """Fill in the digest that an older release did not write, if the run's manifest tells the questions."""
    if board.question_set:
        return board
    with suppress(SearchbenchError):
        manifest = run.read_manifest()
        dataset, asked = manifest.dataset(board.dataset), manifest.board_spec(board.dataset, board.mode)
        if dataset and asked:
            mode = manifest.mode(board.dataset, board.mode)
            ids = [q.id for q in dataset.questions if q.id in asked.trials and mode.scorable(q)]
            if len(ids) == board.questions:
                return board.model_copy(update={"question_set": question_set(board.receipt, ids)})
    return board


def _trend(board: Board, own: Leaderboard, others: Sequence[Leaderboard]) -> list[TrendPoint]:
    if not board.rankings.accurate:
        return []
    slugs = {each.dataset for each in own.boards}
    points = [_point(own, board, board)]
    for other in others:
        like = [each for each in other.boards if each.rankings.accurate and _method(each) == _method(board)]
        like = [each for each in like if _measure(board.primary) in map(_measure, each.metrics)]
        # Weekly questions come under a new slug each time. A slug that this run has belongs to its own board.
        same = [each for each in like if each.dataset == board.dataset]
        if candidates := same or [each for each in like if each.dataset not in slugs]:
            points.append(_point(other, candidates[0], board))
    return sorted(points, key=lambda point: (point.date, point.run)) if len(points) > 1 else []


def _method(board: Board) -> tuple[object, ...]:
    return board.benchmark, board.mode, sorted(board.judges), board.agent


def _measure(metric: MetricInfo) -> tuple[object, ...]:
    """Return what makes scores comparable, without the wording, which differs between releases."""
    return metric.name, metric.low, metric.high, metric.weights


def _same_questions(theirs: Board, ours: Board) -> bool:
    if theirs.question_set:
        return theirs.question_set == ours.question_set
    is_whole = ours.questions == ours.questions_in_dataset - ours.questions_unscorable
    return is_whole and (theirs.receipt, theirs.questions) == (ours.receipt, ours.questions)


def _point(leaderboard: Leaderboard, theirs: Board, ours: Board) -> TrendPoint:
    name = ours.primary_metric
    return TrendPoint(
        run=leaderboard.run,
        date=leaderboard.date or "",
        same_questions=_same_questions(theirs, ours),
        rows={row.provider: row.metrics[name] for row in theirs.rows if row.rank and name in row.metrics},
    )
