"""`searchbench report`: build a report again from its trial files, with no call and no replay."""

from pathlib import Path
from typing import Annotated

import typer

from searchbench.config.suite import Suite
from searchbench.errors import UsageError
from searchbench.files import write_whole
from searchbench.formatting import printable
from searchbench.report import regression
from searchbench.report.building import Incomplete, Report, read_folder, read_run, refuse_incomplete, write
from searchbench.report.render import spreadsheet, terminal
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
    strict: Annotated[bool, typer.Option("--strict", help="Refuse an incomplete row.")] = False,
    margin: Annotated[
        float | None,
        typer.Option(metavar="X", help="Rows this close, in the main metric's units, are equivalent."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the report's files here.")] = None,
) -> None:
    """Build a report from trial files, offline, and print it."""
    suite, screen = Suite.around(Path.cwd()), Screen.of_stdout()
    place = _find(suite, source)
    if csv and csv.suffix in (".json", ".jsonl"):
        raise UsageError(f"--csv {csv} could replace a trial file or a report; name a .csv file.")
    try:
        if isinstance(place, Run):
            out = out or place.reports
            built, changes = _of_run(place, against, out, strict=strict, margin=margin, screen=screen)
        else:
            built, changes = _of_folder(place, against, out, strict=strict, margin=margin), ""
    except Incomplete as refusal:
        typer.echo("\n".join(screen.say(str(refusal))), err=True)
        raise typer.Exit(1) from None
    leaderboard = built.leaderboard
    if csv:
        try:
            write_whole(csv, spreadsheet.render(leaderboard))
        except OSError as error:
            raise UsageError(
                f"--csv {csv} cannot be written ({error.strerror}); name another file."
            ) from None
    boards = terminal.render(leaderboard, width=screen.width, color=screen.color, encoding=screen.encoding)
    where = f"Report: {_short(out / 'index.html')}" if out else "Add --out DIR to write the report's files."
    typer.echo("\n\n".join(filter(None, [boards, changes, printable(where, screen.encoding)])))
    if any(board.invalid for board in leaderboard.boards):
        raise typer.Exit(1)


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _find(suite: Suite, source: str | None) -> Run | Path:
    """A run's name comes before a folder of that name; `./NAME` is always the folder."""
    if source is None:
        return suite.run_to_read(None)
    folder = Path(source)
    is_name = folder.name == source
    if is_name and ((suite.root / "cassettes" / source / "manifest.json").is_file() or not folder.exists()):
        return suite.run(source)
    if not folder.is_dir():
        raise UsageError(f"{source} is neither a run nor a folder; name a run, or a folder of trial files.")
    resolved = folder.resolve()
    root, name = resolved.parent.parent, resolved.name
    if (
        resolved.parent.name in ("reports", "cassettes")
        and (root / "cassettes" / name / "manifest.json").is_file()
    ):
        return Run(root, name)
    return folder


def _of_run(
    run: Run, against: str | None, out: Path, *, strict: bool, margin: float | None, screen: Screen
) -> tuple[Report, str]:
    if not run.exists:
        raise UsageError(f"There is no run or folder called {run.name}; see cassettes/ for the runs' names.")
    earlier = Run(run.root, against) if against else None
    if earlier:
        regression.check_comparable(earlier, run.read_manifest())
    with run.locked():
        built = read_run(run, margin=margin)
        if not any(built.records()):
            raise UsageError(
                f"The run {run.name} has no up-to-date trial file; replay it with `pytest --run {run.name}`."
            )
        write(built, out, strict=strict)
    if earlier is None:
        return built, ""
    changes = regression.compare(built.loaded, earlier, margin=margin)
    if not changes:
        raise UsageError(f"The run {against} has no row on a board of {run.name}; give --against another.")
    return built, regression.render(changes, earlier.name, screen)


def _of_folder(
    folder: Path, against: str | None, out: Path | None, *, strict: bool, margin: float | None
) -> Report:
    if against:
        raise UsageError(f"--against compares two runs, and {folder} has no manifest; name a run instead.")
    if out and out.resolve().is_relative_to(folder.resolve()):
        raise UsageError(
            f"--out {out} is inside {folder}, whose files are never changed; name another folder."
        )
    built = read_folder(folder, margin=margin)
    if out:
        write(built, out, strict=strict)
    elif strict:
        refuse_incomplete(built.leaderboard)
    return built
