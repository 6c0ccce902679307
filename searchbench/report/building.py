"""A whole report: its boards, and the files that it is written to."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from searchbench.benchmarks.definition import Mode
from searchbench.errors import SearchbenchError, UsageError
from searchbench.files import dumps, inside, write_whole
from searchbench.formatting import count, printable
from searchbench.report.analysis.board import ReportOptions, build_board
from searchbench.report.analysis.trends import date_in, with_trends
from searchbench.report.analysis.verdict.notes import CATEGORY_NOTE
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.cache import SummaryCache
from searchbench.report.load.folder import load_folder
from searchbench.report.load.run import load_boards, problem_notes, unread_notes
from searchbench.report.model import Board, Leaderboard
from searchbench.report.render import charts, html, markdown, openapi, summary
from searchbench.report.render.html import questions
from searchbench.storage.run import Run
from searchbench.storage.stamps import stamp

_USUAL = ReportOptions()
_SCHEMA_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_SIGNATURES = {"charts/*.svg": charts.SIGNATURE, "questions/*.js": questions.SIGNATURE}
"""Files that depend on which boards a run has, and the text with which each begins."""
_NO_RUN = (
    "This is a folder and not a run, so a `pytest --run` command works only in the suite that recorded "
    "these files, with the name of that run."
)


@dataclass(frozen=True)
class Report:
    leaderboard: Leaderboard
    loaded: list[BoardData]
    """The data of each board, in the same order."""
    source: Path
    """The folder to which each case's `path` is relative."""


def write_report(run: Run, options: ReportOptions = _USUAL, *, strict: bool = False) -> Leaderboard:
    """Build the run's report from its trial files, and write it to `run.reports`. The caller holds the lock.

    With `strict`, an unfinished row raises SearchbenchError.
    """
    return write(read_run(run, options), run.reports, strict=strict)


def read_run(run: Run, options: ReportOptions = _USUAL, cache: SummaryCache | None = None) -> Report:
    manifest = run.read_manifest()
    loaded = load_boards(run, manifest, rank_by=options.rank_by, cache=cache)
    date, notes = date_in(run.name) or manifest.created_at[:10], list(unread_notes(loaded, run.name))
    leaderboard = _leaderboard(loaded, run.name, date, notes, options)
    return Report(with_trends(leaderboard, run), loaded, run.reports)


def read_folder(folder: Path, options: ReportOptions = _USUAL) -> Report:
    loaded, notes = load_folder(folder, options.rank_by)
    leaderboard = _leaderboard(loaded, folder.resolve().name, None, notes, options)
    said = [text for board in leaderboard.boards for text in (*board.conclusion.sentences, *board.notes)]
    if any("pytest --run" in text for text in said) or any(map(unfinished_row, leaderboard.boards)):
        leaderboard = leaderboard.model_copy(update={"notes": [*notes, _NO_RUN]})
    return Report(leaderboard, loaded, folder)


def _leaderboard(
    loaded: Sequence[BoardData], run: str, date: str | None, notes: list[str], options: ReportOptions
) -> Leaderboard:
    check_rank_by(options.rank_by, [data.mode for data in loaded])
    boards, seen = [], Counter[str]()
    for data in loaded:
        board = build_board(data, run=run, options=options)
        seen[board.id] += 1
        repeat = seen[board.id]
        boards.append(board.model_copy(update={"id": f"{board.id}--{repeat}"}) if repeat > 1 else board)
    return Leaderboard(run=run, date=date, notes=notes, boards=boards)


def check_rank_by(name: str | None, modes: Sequence[Mode]) -> None:
    """Raise UsageError unless one of the modes can rank by this metric."""
    known = list(dict.fromkeys(metric for mode in modes for metric in mode.rankable))
    if name and known and name not in known:
        raise UsageError(
            f"--rank-by {printable(name)} can rank no board here; choose from {', '.join(known)}."
        )


def write(
    report: Report,
    folder: Path,
    *,
    strict: bool = False,
    texts: bool = True,
    known: dict[str, str] | None = None,
) -> Leaderboard:
    """Write the report's files. `known` says what each question's file was made from, and is updated.

    Without `texts`, no file has a question, a hit or an answer.
    """
    if strict:
        refuse_incomplete(report)
    # A private dataset's text stays beside its trial files, which hold it already.
    beside_trials = folder.resolve() == report.source.resolve()
    written, names = set(), []
    try:
        for name, content in _files(report, private=beside_trials, texts=texts):
            names.append(name)
            written.add(path := inside(folder, name))
            if isinstance(content, bytes):
                write_whole(path, content)
            elif known is None or not content.inputs:
                write_whole(path, content.make())
            elif known.get(name) != content.inputs + stamp(path):
                write_whole(path, content.make())
                known[name] = content.inputs + stamp(path)
        if beside_trials:
            names += [record.path for data in report.loaded for record in data.all_records()]
        path = inside(folder, openapi.FILE)
        if beside_trials or not path.exists() or openapi.is_ours(path.read_bytes()):
            write_whole(path, openapi.of_report(report.leaderboard.run, names))
        _remove_stale(folder, written)
    except OSError as error:
        raise UsageError(f"{folder} cannot be written ({error.strerror}); fix that and run again.") from None
    return report.leaderboard


def _files(report: Report, *, private: bool, texts: bool) -> Iterator[tuple[str, bytes | questions.Deferred]]:
    """Yield each file's path and content. Only questions/ and records.jsonl have a question's text."""

    def shows_texts(board: Board) -> bool:
        return texts and (private or not board.private)

    boards = [board if shows_texts(board) else without_texts(board) for board in report.leaderboard.boards]
    leaderboard = report.leaderboard.model_copy(update={"boards": boards})
    yield "leaderboard.json", dumps(leaderboard.model_dump(mode="json"), pretty=True)
    schema = {"$schema": _SCHEMA_DIALECT, **Leaderboard.model_json_schema(mode="serialization")}
    yield "leaderboard.schema.json", dumps(schema, pretty=True)
    yield "leaderboard.md", markdown.render(leaderboard).encode()
    yield "llms.txt", markdown.guide(leaderboard).encode()
    yield summary.FILE, summary.render(leaderboard).encode()
    yield "records.jsonl", b"".join(line for data in report.loaded for line in _records(data, texts))
    detailed = []
    for board, data in zip(leaderboard.boards, report.loaded, strict=True):
        yield from charts.files(board, leaderboard.run)
        if shows_texts(board):
            detailed.append(board.id)
            yield from questions.files(board, data, report.source)
    yield "index.html", html.render(leaderboard, detailed).encode()


def without_texts(board: Board) -> Board:
    """Return the board without hits and answers and, if its dataset is private, without any text of that."""
    update: dict[str, Any] = {"leaks": [], "gold_errors": []}  # a leak's URL can spell the answer
    if board.private:  # `--column` can make an id or a category of any text
        update |= {"categories": {}, "category_verdicts": []}
        update["notes"] = [note for note in board.notes if not note.startswith(CATEGORY_NOTE)]
        update["rechecks"] = [recheck.model_copy(update={"questions": []}) for recheck in board.rechecks]
        update["rows"] = [row.model_copy(update={"categories": {}}) for row in board.rows]
    return board.model_copy(update=update)


def _records(data: BoardData, texts: bool) -> Iterator[bytes]:
    shown = {each.id: each for each in data.questions} if texts and not data.dataset.private else {}
    lines = (record.line(shown.get(record.question)) for record in data.all_records())
    return (dumps(line.model_dump()) + b"\n" for line in lines)


def _remove_stale(folder: Path, written: Collection[Path]) -> None:
    """Remove an earlier report's files. With `--out` the user's may be there too, so check their content."""
    for pattern, signature in _SIGNATURES.items():
        for path in folder.glob(pattern):
            if path not in written and path.is_file():
                with inside(folder, path.relative_to(folder).as_posix()).open("rb") as file:
                    ours = file.read(len(signature)) == signature.encode()
                if ours:
                    path.unlink()


def refuse_incomplete(report: Report) -> None:
    """Raise SearchbenchError if a trial file does not match its cassettes, or a row is unfinished."""
    if note := next(problem_notes(report.loaded, report.leaderboard.run, ["replaced", "no_cassettes"]), None):
        raise SearchbenchError(f"--strict refuses this report. {note}")
    for board in report.leaderboard.boards:
        if board.race and board.race.stale:
            raise SearchbenchError(
                f"{board.title} was raced on other gold or judges; --execute decides it again."
            )
        if row := unfinished_row(board):
            raise SearchbenchError(f"{row} on {board.title}; finish the run, or leave --strict out.")


def unfinished_row(board: Board) -> str | None:
    """Return a clause on the board's first row that lacks cases, if there is one."""
    row = next((row for row in board.rows if "incomplete" in row.flags), None)
    return f"{row.provider} has {row.cases_finished} of {count(row.cases_expected, 'case')}" if row else None
