"""A whole report: its boards, and the files that it is written to."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from searchbench.errors import SearchbenchError, UsageError
from searchbench.files import dumps, inside, write_whole
from searchbench.formatting import count
from searchbench.report.analysis.board import build_board
from searchbench.report.analysis.trends import date_in, with_trends
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.folder import load_folder
from searchbench.report.load.run import load_boards, mismatch_notes, unread_notes
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import Board, Leaderboard
from searchbench.report.render import charts, html, markdown
from searchbench.report.render.html import questions
from searchbench.storage.run import Run

_OURS = {"charts/*.svg": charts.SIGNATURE, "questions/*.js": questions.SIGNATURE}
"""Files that come and go with a run's boards, and how each of them begins."""


class Incomplete(SearchbenchError):
    """A strict report was refused, because a row is not finished."""


@dataclass(frozen=True)
class Report:
    leaderboard: Leaderboard
    loaded: list[BoardData]
    """One for each board, in the same order: its questions, and a record of each current case by row."""
    source: Path
    """The folder from which each record's `path` leads to its trial file."""

    def records(self) -> Iterator[CaseSummary]:
        return (record for data in self.loaded for record in data.all_records())


def write_report(run: Run, *, margin: float | None = None, strict: bool = False) -> Leaderboard:
    """Build the run's report from its trial files, and write it to `run.reports`. The caller holds the lock.

    `margin` is in the primary metric's units. With `strict`, an unfinished row raises `Incomplete`.
    """
    return write(read_run(run, margin=margin), run.reports, strict=strict)


def read_run(run: Run, *, margin: float | None = None) -> Report:
    manifest = run.read_manifest()
    loaded = load_boards(run, manifest)
    leaderboard = Leaderboard(
        run=run.name,
        date=date_in(run.name) or manifest.created_at[:10],
        notes=list(unread_notes(loaded, run.name)),
        boards=_build_boards(loaded, run=run.name, margin=margin),
    )
    return Report(with_trends(leaderboard, run), loaded, run.reports)


def read_folder(folder: Path, *, margin: float | None = None) -> Report:
    name, (loaded, notes) = folder.resolve().name, load_folder(folder)
    leaderboard = Leaderboard(run=name, notes=notes, boards=_build_boards(loaded, run=name, margin=margin))
    return Report(leaderboard, loaded, folder)


def _build_boards(loaded: Sequence[BoardData], *, run: str, margin: float | None) -> list[Board]:
    boards, seen = [], Counter[str]()
    for data in loaded:
        board = build_board(data, run=run, margin=margin)
        seen[board.id] += 1
        repeat = seen[board.id]
        boards.append(board.model_copy(update={"id": f"{board.id}--{repeat}"}) if repeat > 1 else board)
    return boards


def write(report: Report, folder: Path, *, strict: bool = False) -> Leaderboard:
    if strict:
        if unmatched := next(mismatch_notes(report.loaded, report.leaderboard.run), None):
            raise Incomplete(f"--strict refuses this report. {unmatched}")
        refuse_incomplete(report.leaderboard)
    # A private dataset's text stays beside its trial files, which hold it already.
    private = folder.resolve() == report.source.resolve()
    written = set()
    try:
        for name, content in _files(report, private=private):
            written.add(path := inside(folder, name))
            write_whole(path, content)
        _remove_stale(folder, written)
    except OSError as error:
        raise UsageError(f"{folder} cannot be written ({error.strerror}); mend that and run again.") from None
    return report.leaderboard


def _files(report: Report, *, private: bool) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content, made as it is asked for. Only questions/ holds a question's text."""
    leaderboard = report.leaderboard
    yield "leaderboard.json", dumps(leaderboard.model_dump(mode="json"), pretty=True)
    yield "leaderboard.schema.json", dumps(schema(), pretty=True)
    yield "leaderboard.md", markdown.render(leaderboard).encode()
    yield "llms.txt", markdown.guide(leaderboard).encode()
    yield "records.jsonl", b"".join(dumps(record.line()) + b"\n" for record in report.records())
    detailed = []
    for board, data in zip(leaderboard.boards, report.loaded, strict=True):
        yield from charts.files(board, leaderboard.run)
        if private or not board.private:
            detailed.append(board.id)
            yield from questions.files(board, data, report.source)
    yield "index.html", html.render(leaderboard, detailed).encode()


def _remove_stale(folder: Path, written: Collection[Path]) -> None:
    """With `--out` the folder may also hold the user's own files, so a name is not proof enough."""
    for pattern, signature in _OURS.items():
        for path in folder.glob(pattern):
            if path not in written and path.is_file():
                with inside(folder, path.relative_to(folder).as_posix()).open("rb") as file:
                    ours = file.read(len(signature)) == signature.encode()
                if ours:
                    path.unlink()


def schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | Leaderboard.model_json_schema(mode="serialization")


def refuse_incomplete(leaderboard: Leaderboard) -> None:
    for board in leaderboard.boards:
        for row in board.rows:
            if "incomplete" in row.flags:
                raise Incomplete(
                    f"{row.provider} has {row.cases_finished} of {count(row.cases_expected, 'case')} on "
                    f"{board.title}, which --strict refuses; finish the run, or leave --strict out."
                )
