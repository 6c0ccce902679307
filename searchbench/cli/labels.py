"""`searchbench labels`: have people check a run's judges."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from searchbench.config.suite import Suite
from searchbench.errors import UsageError
from searchbench.files import write_whole
from searchbench.formatting import count, join_names
from searchbench.judging.rubric import Rubric
from searchbench.report.building import write_report
from searchbench.report.labelling import sample, sheet
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.run import load_boards
from searchbench.report.render import terminal
from searchbench.report.render.screen import Screen
from searchbench.storage.labels import read_labels, write_labels
from searchbench.storage.run import Run


def labels(
    name: Annotated[str | None, typer.Argument(metavar="[RUN]", help="The run. By default, main.")] = None,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a sheet to fill in, as .csv or .xlsx.")
    ] = None,
    read: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Store the labels of a filled sheet.")
    ] = None,
    questions: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="The sample of each board. By default, about 100 more lines."),
    ] = None,
) -> None:
    """Write a random, blind sample of what was judged as a sheet, or read it back with people's labels."""
    if (write is None) == (read is None):
        raise UsageError("Give --write FILE for a sheet to fill in, or --read FILE once it is filled in.")
    run = Suite.around(Path.cwd()).run_to_read(name)
    manifest = run.read_manifest()
    with run.locked():
        loaded = [data for data in load_boards(run, manifest) if data.mode.judged]
        if not any(data.judges for data in loaded):
            raise UsageError(f"No judge has graded the run {run.name}, so there is nothing to label.")
        if write and (problem := next(filter(None, map(_unlabellable, loaded)), None)):
            raise UsageError(f"{problem}, then replay with `pytest --run {run.name}`.")
        if any(data.skipped or data.unreplayed > 0 or _lacks_items(data) for data in loaded):
            raise UsageError(
                f"The report of {run.name} is out of date; replay it with `pytest --run {run.name}`."
            )
        rubrics = sample.rubrics_by_item(loaded)
        if write:
            _write(run, loaded, rubrics, write, questions)
        elif read:
            _read(run, rubrics, read)


def _unlabellable(data: BoardData) -> str | None:
    """Return why some of a board's verdicts cannot go on a sheet, and the fix."""
    mode, listed = data.mode.name, {rubric.name for rubric in data.mode.rubrics}
    for record in data.measured_records():
        if len({verdict[:2] for verdict in record.verdicts}) < len(record.verdicts):
            return f"A case of {mode} has two verdicts on one subject; give each `grade` its own `subject`"
        if unlisted := {item.rubric for item in record.items} - listed:
            return f"The mode {mode} grades by the rubric {min(unlisted)}; add that to its `rubrics`"
    return None


def _lacks_items(data: BoardData) -> bool:
    """Return whether an earlier release wrote the trial files, which lack what the judges saw."""
    records = data.measured_records()
    return any(record.verdicts for record in records) and not any(record.items for record in records)


def _write(
    run: Run, loaded: Sequence[BoardData], rubrics: Mapping[str, Rubric], path: Path, questions: int | None
) -> None:
    if (suffix := path.suffix.lower()) not in sheet.SUFFIXES:
        raise UsageError(f"--write {path} must end in {' or '.join(sheet.SUFFIXES)}.")
    if path.exists():
        raise UsageError(f"{path} exists, and may hold people's work; name another file.")
    drawn = (item for data in loaded for item in sample.unlabelled(data, run.reports, questions))
    if not (items := {item.key: item for item in drawn if item.key in rubrics}):
        raise UsageError(
            "Nothing in the sample is left to label" + ("; raise --questions." if questions else ".")
        )
    write_whole(path, sheet.render(items.values(), rubrics, suffix))
    typer.echo(
        f"Wrote {count(len(items), 'item')} to {path}. Fill in `label` from the top down, leaving none out, "
        f"then run `searchbench labels {run.name} --read {path}`."
    )
    if any(data.dataset.private for data in loaded):
        typer.echo("The sheet holds a private dataset's text; do not publish it.")


def _read(run: Run, rubrics: Mapping[str, Rubric], path: Path) -> None:
    given, blank, gone = sheet.read(path, rubrics)
    if gone and not given:
        raise UsageError(f"{path} labels no item of the run {run.name}; name the run it was written for.")
    if not given:
        raise UsageError(f"{path} has no label yet; fill in its column `label`, and save it.")
    stored = read_labels(run.labels_file)
    write_labels(run.labels_file, stored | given)
    screen = Screen.of_stdout()
    typer.echo(
        terminal.render(write_report(run), width=screen.width, color=screen.color, encoding=screen.encoding)
    )
    changed = sum(stored.get(key, choice) != choice for key, choice in given.items())
    facts = [f"Stored {count(len(given), 'label')} in cassettes/{run.name}/{run.labels_file.name}."]
    facts += [f"That changes {count(changed, 'earlier label')}."] if changed else []
    facts += [f"Left blank: {count(blank, 'line')}."] if blank else []
    if gone:
        facts.append(
            f"Left out, as the run lacks the item: {count(len(gone), 'label')} ({join_names(gone, 3)})."
        )
    typer.echo("\n" + " ".join(facts))
