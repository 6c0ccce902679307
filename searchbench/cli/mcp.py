"""`searchbench mcp`: serve a suite's reports to an MCP client, on standard input and output."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from searchbench.environment import suite_root
from searchbench.errors import UsageError
from searchbench.report.serving import tools


def mcp(
    suite: Annotated[
        Path, typer.Option(metavar="DIR", help="The suite's folder.", show_default="the current one")
    ] = Path(),
) -> None:
    """Serve the reports to an agent, as a read-only MCP server on stdio."""
    folder = suite.expanduser().resolve()  # a client's settings pass through no shell
    root = folder if (folder / "reports").is_dir() else suite_root(folder)
    if not folder.is_dir() or not any((root / name).is_dir() for name in ("reports", "cassettes")):
        raise UsageError(f"{folder} has no reports/ or cassettes/; give a suite's full path with --suite.")
    server = tools.server(root)
    for line in filter(bytes.strip, sys.stdin.buffer):
        if body := asyncio.run(server.reply(line)).body:
            sys.stdout.buffer.write(body + b"\n")
            sys.stdout.buffer.flush()
