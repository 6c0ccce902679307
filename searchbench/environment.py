"""Variables from the process and from `.env`, and a memory of which of them are secret."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from dotenv.parser import parse_stream

from searchbench.errors import UsageError
from searchbench.files import decode

PLACEHOLDER = "REDACTED"
"""Stands for a key in every recording, and is the key in replay."""

_WINDOWS_EXPORT = re.compile(r"^[ \t]*(set[ \t]+|\$env:)", re.IGNORECASE | re.MULTILINE)
_OURS = re.compile(r"\b\w{1,60}_(KEY|TOKEN|URL)\b", re.IGNORECASE)
_BLANK = re.compile(r"[^=]*=[ \t]+#")
_QUOTED = re.compile(r"[\"'“‘](.*)[\"'”’]")


class Environment:
    """Looks names up in upper or lower case. An empty value counts as unset."""

    def __init__(self, *sources: Mapping[str, str | None]) -> None:
        """Later sources win."""
        self._values = {
            name.upper(): bare
            for source in sources
            for name, value in source.items()
            if (bare := _bare(value or ""))
        }
        self.secrets: set[str] = set()
        # A user's adapter may read a key by itself, so anything named like one is hidden too.
        for name, value in self._values.items():
            if name.endswith(("_KEY", "_TOKEN", "_SECRET")) and len(value) >= 16:
                self.secrets.add(value)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / ".env"
        return cls(_read(path) if path.is_file() else {}, os.environ)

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
        if value is not None and not is_address(value):
            raise UsageError(f"{name} must start with http:// or https:// and a host.")
        return value

    def __repr__(self) -> str:
        return "<Environment>"


def suite_root(folder: Path) -> Path:
    """The suite that holds this folder, found as pytest finds it."""
    return next((place for place in (folder, *folder.parents) if (place / "pytest.ini").is_file()), folder)


def is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_host = parts.hostname and parts.port != 0 and not re.search(r"[\s{}<>]", parts.hostname)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(has_host) and text.isprintable()


def _read(path: Path) -> dict[str, str]:
    try:
        text = io.StringIO(decode(path.read_bytes()), newline=None).read()
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); mend its permissions.") from None
    bindings = list(parse_stream(io.StringIO(_WINDOWS_EXPORT.sub("", text))))
    for binding in bindings:
        # Other programs may keep lines of their own here, but a key that is skipped drops its rows.
        if binding.error and (name := _OURS.search(binding.original.string.partition("=")[0])):
            raise UsageError(f"The line for {name[0]} in {path} cannot be read; write it as {name[0]}=value.")
    # A blank copied from .env.example must not undo a key above it, nor pass for one with its comment.
    return {
        key: value
        for key, value, original, _ in bindings
        if key and value and not _BLANK.match(original.string)
    }


def _bare(value: str) -> str:
    """Without the quotes that cmd.exe and `docker --env-file` keep, or that a word processor curled."""
    quoted = _QUOTED.fullmatch(value.strip())
    return (quoted[1] if quoted else value).strip()
