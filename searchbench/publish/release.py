"""A release: the files that one run adds under its date."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from searchbench.errors import SearchbenchError, UsageError
from searchbench.files import dumps, safe_name
from searchbench.publish import lines
from searchbench.report.analysis.trends import TREND_NOTE
from searchbench.report.analysis.verdict.conclusions import grading_command
from searchbench.report.building import Report, read_run, unfinished_row, without_texts
from searchbench.report.load.board_data import BoardData
from searchbench.report.model import Board, Leaderboard
from searchbench.storage.run import Run
from searchbench.transport.redaction import redact


@dataclass(frozen=True)
class Release:
    date: str
    leaderboard: Leaderboard
    files: Mapping[str, bytes]
    """The content of each file, by path. The scoreboard comes first."""


def prepare(run: Run, *, answers: bool, secrets: Collection[str]) -> Release:
    """Build a run's release, if every board is finished, graded and valid. The caller holds the lock."""
    report = read_run(run)
    boards = report.leaderboard.boards
    for board, data in zip(boards, report.loaded, strict=True):
        if problem := _problem(board, data, run.name):
            raise SearchbenchError(f"Nothing was published, as {board.title} {problem}.")
    date = _date(report.leaderboard)
    if not (results := _jsonl(lines.results(report, date, answers=answers))):
        raise SearchbenchError(f"Nothing was published, as {run.name} has only controls; record a provider.")
    leaderboard = report.leaderboard.model_copy(update={"boards": [_public(board) for board in boards]})
    files = {
        f"scoreboards/{date}.json": dumps(leaderboard.model_dump(mode="json"), pretty=True),
        f"results/{date}.jsonl": results,
        **_questions(report, date),
    }
    return Release(date, leaderboard, {path: redact(data, secrets) for path, data in files.items()})


def _problem(board: Board, data: BoardData, run: str) -> str | None:
    if row := unfinished_row(board):
        return f"is partial: {row}; replay it with `pytest --run {run}`, or add --execute to finish it"
    if board.race and board.race.stale:
        return f"was raced on other gold or judges; decide it again with `pytest --run {run} --execute`"
    if board.invalid:
        return f"is invalid ({(board.controls.problem or '').rstrip('.')}); fix that and record it again"
    if not board.graded or data.unjudged:
        return f"has cases that no judge has seen; run `{grading_command(run, board.judges)}`"
    return None


def _date(leaderboard: Leaderboard) -> str:
    try:
        return datetime.date.fromisoformat(leaderboard.date or "").isoformat()
    except ValueError:
        raise UsageError(f"The run {leaderboard.run} has an invalid date in its name; rename it.") from None


def _public(board: Board) -> Board:
    """Return the board without its trend, which uses unpublished runs, or any text of a private dataset."""
    board = without_texts(board) if board.private else board
    notes = [note for note in board.notes if not note.startswith(TREND_NOTE)]
    return board.model_copy(update={"trend": [], "notes": notes})


def _questions(report: Report, date: str) -> dict[str, bytes]:
    """Return one file of all questions. Several datasets also get a file each, as `--dataset` reads one."""
    datasets = defaultdict[str, dict[str, Any]](dict)
    for data in report.loaded:
        for line in lines.questions(data, date):
            datasets[safe_name(data.dataset.slug).replace("+", "--")][line["id"]] = line
    files = {f"questions/{date}/{name}.jsonl": _jsonl(found.values()) for name, found in datasets.items()}
    whole = {f"questions/{date}.jsonl": b"".join(files.values())} if files else {}
    return whole | files if len(files) > 1 else whole


def _jsonl(records: Iterable[Mapping[str, Any]]) -> bytes:
    return b"".join(dumps(record) + b"\n" for record in records)
