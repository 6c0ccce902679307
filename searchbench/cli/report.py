"""`searchbench report`: build a report again from its trial files, with no call and no replay."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from searchbench.config.suite import Suite
from searchbench.errors import UsageError
from searchbench.files import write_whole
from searchbench.formatting import printable
from searchbench.report.analysis import regression
from searchbench.report.analysis.board import ReportOptions
from searchbench.report.building import Report, read_folder, read_run, refuse_incomplete, write
from searchbench.report.load.run import no_trial_files
from searchbench.report.render import spreadsheet, summary, terminal
from searchbench.report.render import trec as trec_format
from searchbench.report.render.screen import Screen
from searchbench.storage.run import Run


def report(
    source: Annotated[
        str | None,
        typer.Argument(metavar="[RUN_OR_DIR]", help="A run, or any folder of trial files. By default, main."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="RUN", help="Compare each row with this run.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the boards as CSV.")] = None,
    trec: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write ranked lists as TREC's run and qrels files."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Refuse an incomplete row.")] = False,
    margin: Annotated[
        float | None,
        typer.Option(metavar="X", help="Rows this close, in the main metric's units, are equivalent."),
    ] = None,
    rank_by: Annotated[
        str | None, typer.Option(metavar="METRIC", help="Rank each board that has it by this.")
    ] = None,
    volume: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Give the bill for N questions a month.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the report's files here.")] = None,
    no_questions: Annotated[
        bool, typer.Option("--no-questions", help="Keep questions, hits and answers out of --out.")
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print every board in full.")] = False,
) -> None:
    """Build a report from trial files, offline, and print it."""
    suite, screen = Suite.around(Path.cwd()), Screen.of_stdout()
    place, options = _find(suite, source), ReportOptions(margin=margin, rank_by=rank_by, volume=volume)
    if csv and csv.suffix in (".json", ".jsonl"):
        raise UsageError(f"--csv {csv} could replace a trial file or a report; name a .csv file.")
    if no_questions and not out:
        raise UsageError("--no-questions makes a copy of the report to share; add --out DIR.")
    if isinstance(place, Run):
        out, baseline = out or place.reports, Run(place.root, against) if against else None
        built = _report_run(place, baseline, out, options, strict=strict, texts=not no_questions)
        changes = _changes(built, baseline, margin, screen) if baseline else []
    elif against:
        raise UsageError(f"--against compares two runs, and {place} has no manifest; name a run instead.")
    else:
        built, changes = _report_folder(place, out, options, strict=strict, texts=not no_questions), []
    leaderboard = built.leaderboard
    if csv:
        try:
            write_whole(csv, spreadsheet.render(leaderboard))
        except OSError as error:
            raise UsageError(f"--csv {csv} cannot be written ({error.strerror}); name another.") from None
    if trec:
        _write_trec(built, trec)
    boards = terminal.render(
        leaderboard, width=screen.width, color=screen.color, encoding=screen.encoding, verbose=verbose
    )
    where = f"Report: {_short(out / 'index.html')}" if out else "Add --out DIR to write the report's files."
    typer.echo("\n\n".join(filter(None, [boards, *changes, printable(where, screen.encoding)])))
    summary.add_to_job_summary(summary.render(leaderboard))
    if any(board.invalid for board in leaderboard.boards):
        raise typer.Exit(1)


def _write_trec(built: Report, folder: Path) -> None:
    if not (files := [file for data in built.loaded for file in trec_format.files(data, built.source)]):
        raise UsageError("--trec needs a board of graded hits, and this report has none; drop the flag.")
    # The user's own qrels may have the name that ours get, and they may have corrected ours.
    for name, content in files:
        if (path := folder / name).exists() and path.suffix != ".run" and path.read_bytes() != content:
            raise UsageError(f"--trec would replace {path}; delete it, or name another folder.")
    for name, content in files:
        write_whole(folder / name, content)


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _find(suite: Suite, source: str | None) -> Run | Path:
    """Return the run or folder to report on. A run wins over a folder of its name; `./NAME` is the folder."""
    if source is None:
        return suite.run_to_read(None)
    folder = Path(source)
    if folder.name == source and (_has_run(suite.root, source) or not folder.exists()):
        return suite.run(source)
    if not folder.is_dir():
        raise UsageError(f"{source} is neither a run nor a folder; name a run, or a folder of trial files.")
    return _run_at(folder.resolve()) or folder


def _run_at(folder: Path) -> Run | None:
    root, name = folder.parent.parent, folder.name
    return (
        Run(root, name) if folder.parent.name in ("reports", "cassettes") and _has_run(root, name) else None
    )


def _has_run(root: Path, name: str) -> bool:
    return (root / "cassettes" / name / "manifest.json").is_file()


def _report_run(
    run: Run, baseline: Run | None, out: Path, options: ReportOptions, *, strict: bool, texts: bool
) -> Report:
    if not run.exists:
        raise UsageError(f"There is no run or folder called {run.name}; see cassettes/ for the runs' names.")
    if baseline:
        regression.check_comparable(baseline, run.read_manifest())
    with run.locked():
        built = read_run(run, options)
        if not any(data.all_records() for data in built.loaded):
            raise no_trial_files(run.name)
        write(built, out, strict=strict, texts=texts)
    return built


def _changes(built: Report, baseline: Run, margin: float | None, screen: Screen) -> list[str]:
    if boards := regression.compare(built.loaded, baseline, margin=margin):
        return ["\n".join(terminal.render_changes(changes, baseline.name, screen)) for changes in boards]
    run = built.leaderboard.run
    raise UsageError(f"The run {baseline.name} has no row on a board of {run}; compare with another run.")


def _report_folder(
    folder: Path, out: Path | None, options: ReportOptions, *, strict: bool, texts: bool
) -> Report:
    if out and out.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"--out {out} is inside {folder}, whose files are never changed; name another.")
    built = _with_privacy(read_folder(folder, options), folder.resolve())
    if out:
        write(built, out, strict=strict, texts=texts)
    elif strict:
        refuse_incomplete(built)
    return built


def _with_privacy(built: Report, folder: Path) -> Report:
    """Mark the datasets that a run around or under the folder calls private. A trial file does not say."""
    places = [*folder.parents, *(path.parent for path in folder.rglob("trials"))]
    runs = filter(None, map(_run_at, places))
    slugs = {dataset.slug for run in runs for dataset in run.read_manifest().datasets if dataset.private}
    for data in built.loaded:
        data.dataset = data.dataset.model_copy(update={"private": data.dataset.slug in slugs})
    hidden = {"private": True, "gold_errors": []}
    boards = [b.model_copy(update=hidden) if b.dataset in slugs else b for b in built.leaderboard.boards]
    return replace(built, leaderboard=built.leaderboard.model_copy(update={"boards": boards}))
