"""The `searchbench` command, for everything except runs, which pytest makes."""

import io
import sys

import typer

from searchbench.cli import dataset, init, labels, mcp, providers, publish, report, show
from searchbench.errors import SearchbenchError, Unfinished, UsageError

app = typer.Typer(
    help="Compare web search APIs on your own questions. Runs are made and replayed with pytest.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can print local variables, and so keys
    rich_markup_mode=None,
)
app.command()(init.init)
app.command()(providers.providers)
app.add_typer(dataset.app, name="dataset")
app.command()(report.report)
app.command()(show.show)
app.command()(labels.labels)
app.command()(publish.publish)
app.command()(mcp.mcp)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except SearchbenchError as error:
        print(f"ERROR: {error}", file=sys.stderr)
        sys.exit(4 if isinstance(error, UsageError) else 2 if isinstance(error, Unfinished) else 1)
    except OSError as error:
        sys.exit(f"ERROR: {error.filename or 'A file'} cannot be used ({error.strerror or error}).")
