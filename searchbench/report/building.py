"""A whole report: its boards, and the files that it is written to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from searchbench.errors import SearchbenchError, UsageError
from searchbench.files import dumps, write_whole
from searchbench.report import markdown
from searchbench.report.board import build_board
from searchbench.report.model import Board, Leaderboard
from searchbench.report.records import Record
from searchbench.report.sheet import Sheet, read_sheets
from searchbench.report.text import count, listed
from searchbench.report.trends import date_in, with_trends
from searchbench.runs.run import Run

FILES = ("leaderboard.json", "leaderboard.schema.json", "leaderboard.md", "records.jsonl")


class Incomplete(SearchbenchError):
    """A strict report was refused, because a row is not finished."""


@dataclass(frozen=True)
class Report:
    leaderboard: Leaderboard
    sheets: Sequence[Sheet]
    """One for each board, in the same order: its questions, and a record of each current case by row."""
    source: Path
    """The folder from which each record's `path` leads to its trial file."""

    def records(self) -> Iterator[Record]:
        return (record for sheet in self.sheets for record in sheet.all_records())


def write_report(run: Run, *, margin: float | None = None, strict: bool = False) -> Leaderboard:
    """Build the run's report from its trial files, and write it to `run.reports`. The caller holds the lock.

    `margin` is in the primary metric's units. With `strict`, an unfinished row raises `Incomplete`.
    """
    return write(read_run(run, margin=margin), run.reports, strict=strict)


def read_run(run: Run, *, margin: float | None = None) -> Report:
    manifest = run.read_manifest()
    sheets = list(read_sheets(run, manifest))
    leaderboard = Leaderboard(
        run=run.name,
        date=date_in(run.name) or manifest.created_at[:10],
        notes=list(_unread(sheets, run.name)),
        boards=build_boards(sheets, run=run.name, margin=margin),
    )
    return Report(with_trends(leaderboard, run), sheets, run.reports)


def build_boards(sheets: Sequence[Sheet], *, run: str, margin: float | None) -> list[Board]:
    boards, seen = [], Counter[str]()
    for sheet in sheets:
        board = build_board(sheet, run=run, margin=margin)
        seen[board.id] += 1
        repeat = seen[board.id]
        boards.append(board.model_copy(update={"id": f"{board.id}--{repeat}"}) if repeat > 1 else board)
    return boards


def write(report: Report, folder: Path, *, strict: bool = False) -> Leaderboard:
    leaderboard = report.leaderboard
    if strict:
        refuse_incomplete(leaderboard)
    contents = (
        dumps(leaderboard.model_dump(mode="json"), pretty=True),
        dumps(schema(), pretty=True),
        markdown.render(leaderboard).encode(),
        b"".join(dumps(record.line()) + b"\n" for record in report.records()),
    )
    try:
        for name, content in zip(FILES, contents, strict=True):
            write_whole(folder / name, content)
    except OSError as error:
        raise UsageError(f"{folder} cannot be written ({error.strerror}); mend that and run again.") from None
    return leaderboard


def schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | Leaderboard.model_json_schema(mode="serialization")


def _unread(sheets: Sequence[Sheet], run: str) -> Iterator[str]:
    replay = f"`pytest --run {run}` makes them again"
    if damaged := [path for sheet in sheets for path in sheet.damaged]:
        files = count(len(damaged), "trial file")
        yield f"Not read, being damaged: {files} ({listed(damaged, 3)}); {replay}."
    if stale := sum(sheet.stale for sheet in sheets):
        yield f"Not read, being from other gold, judges or prices: {count(stale, 'trial file')}; {replay}."


def refuse_incomplete(leaderboard: Leaderboard) -> None:
    for board in leaderboard.boards:
        for row in board.rows:
            if "incomplete" in row.flags:
                raise Incomplete(
                    f"{row.provider} has {row.cases_finished} of {count(row.cases_expected, 'case')} on "
                    f"{board.title}, which --strict refuses; finish the run, or leave --strict out."
                )
