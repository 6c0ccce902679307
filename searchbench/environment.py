"""Variables from the process and from `.env`, and a memory of which of them are secret."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from dotenv import dotenv_values

from searchbench.errors import UsageError
from searchbench.files import decode

PLACEHOLDER = "REDACTED"
"""Stands for a key in every recording, and is the key in replay."""


class Environment:
    """Looks names up in upper or lower case. An empty value counts as unset."""

    def __init__(self, *sources: Mapping[str, str | None]) -> None:
        """Later sources win."""
        self._values = {
            name.upper(): value.strip()
            for source in sources
            for name, value in source.items()
            if value and value.strip()
        }
        self.secrets: set[str] = set()
        # A user's adapter may read a key by itself, so anything named like one is hidden too.
        for name, value in self._values.items():
            if name.endswith(("_KEY", "_TOKEN", "_SECRET")) and len(value) >= 16:
                self.secrets.add(value)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / ".env"
        text = decode(path.read_bytes()) if path.is_file() else ""
        return cls(dotenv_values(stream=io.StringIO(text, newline=None), interpolate=False), os.environ)

    def get(self, name: str) -> str | None:
        return self._values.get(name.upper())

    def secret(self, name: str) -> str | None:
        """Like `get`, and the value is kept out of every file and message from now on."""
        value = self.get(name)
        if value is not None:
            self.secrets.add(value)
            if not (value.isascii() and value.isprintable()):
                raise UsageError(
                    f"{name} holds a character that no key has, such as a curly quote; paste it again."
                )
        return value

    def url(self, name: str) -> str | None:
        value = self.get(name)
        if value is not None and not value.lower().startswith(("http://", "https://")):
            raise UsageError(f"{name} must start with http:// or https://.")
        return value

    def __repr__(self) -> str:
        return "<Environment>"
