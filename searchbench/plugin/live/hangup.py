"""Go on when the terminal or the pipe that pytest writes to has gone."""

import os
from typing import Any, TextIO

import pytest


def outlive_terminal(config: pytest.Config) -> None:
    """Make the terminal writer discard output that cannot be written."""
    if config.pluginmanager.has_plugin("terminalreporter"):
        writer: Any = config.get_terminal_writer()
        if not isinstance(file := getattr(writer, "_file", None), _Output | None):
            writer._file = _Output(file)
            config.add_cleanup(writer.flush)


class _Output:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def write(self, text: str) -> int:
        try:
            return self._file.write(text)
        except OSError:
            self._discard()
            return len(text)

    def flush(self) -> None:
        try:
            self._file.flush()
        except OSError:
            self._discard()

    def _discard(self) -> None:
        """Empty the buffer, or Python would fail to flush it at exit and change the exit status."""
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, self._file.fileno())
        os.close(nowhere)
        self._file.flush()
