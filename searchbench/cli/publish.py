"""`searchbench publish`: add a finished run, under its date, to a dataset that others can load."""

from pathlib import Path
from typing import Annotated

import typer

from searchbench.config.suite import DEFAULT_RUN, Suite
from searchbench.errors import UsageError
from searchbench.formatting import count, printable
from searchbench.publish import Folder, Hub, add_release, prepare


def publish(
    name: Annotated[str, typer.Argument(metavar="[RUN]", help="The run, such as 2026-12-25.")] = DEFAULT_RUN,
    repo: Annotated[
        str | None, typer.Option(metavar="OWNER/NAME", help="A Hugging Face dataset. Needs HF_TOKEN.")
    ] = None,
    to: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder, in place of the Hub.")] = None,
    public: Annotated[
        bool, typer.Option("--public", help="If the dataset must be created, make it public.")
    ] = False,
    no_answers: Annotated[
        bool, typer.Option("--no-answers", help="Leave out the rows' answers and their sources.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite other results of that date.")] = False,
) -> None:
    """Publish a run's results, questions and boards. A partial, ungraded or invalid run is refused."""
    if (repo is None) == (to is None):
        raise UsageError("Give either --repo OWNER/NAME for the Hugging Face Hub, or --to DIR for a folder.")
    suite = Suite.around(Path.cwd())
    run, environment = suite.run(name), suite.environment
    if not run.exists:
        raise UsageError(f"There is no run called {name}; see cassettes/ for the runs' names.")
    destination = Folder(to) if to else Hub(repo or "", environment, public=public)
    with run.locked():
        release = prepare(run, answers=not no_answers, secrets=environment.secrets)
    dates = add_release(release, destination, replace=replace)
    lines = [
        f"Published the run {name} as {release.date} to {destination.name}, "
        f"which has {count(len(dates), 'date')}; the latest is {dates[-1]}."
    ]
    if isinstance(destination, Hub) and destination.created:
        visibility = "public" if public else "private until you change that there"
        lines.append(f"The dataset is new, and {visibility}.")
    for slug in dict.fromkeys(board.dataset for board in release.leaderboard.boards if board.private):
        lines.append(f"Only the scores of {slug} are there, as its authors forbid publishing its text.")
    if len({board.dataset for board in release.leaderboard.boards if not board.private}) > 1:
        lines.append("It has several datasets; to read one with --dataset, name the config questions-SLUG.")
    typer.echo("\n".join(map(printable, lines)))
