"""The `searchbench` command in this process, with the exit status that a shell would see."""

import sys

import pytest

from searchbench.cli import main
from support.world import Result


def searchbench(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["searchbench", *map(str, arguments)])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # typer replaces it
    with pytest.raises(SystemExit) as stop:
        main()
    return Result(stop.value.code, "".join(capsys.readouterr()))
