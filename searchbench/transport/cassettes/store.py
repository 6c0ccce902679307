"""The cassettes of one run on disk.

A case in progress appends each finished call to a journal. When the case ends its calls are sealed into
the cassette, so an old recording stays until its replacement is whole.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from searchbench.errors import CassetteError
from searchbench.files import append_line, dumps, inside, write_whole
from searchbench.transport.calls import Exchange
from searchbench.transport.cassettes import file_format

RESTART = {"restart": True}
"""A journal that opens with this replaces the sealed cassette; any other extends it."""
UNANSWERED = "unanswered"
"""A journal's line with this field is no call. It notes an invocation in which a request got no reply."""
_JOURNAL = ".journal"


def digest_of(sealed: bytes) -> str:
    return hashlib.sha256(sealed).hexdigest()[:16]


class Store:
    """Reads and writes cassettes by name, which is a relative path without a suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, name: str) -> tuple[str | None, bytes, bytes | None]:
        """Return the sealed cassette's suffix (None if it is missing) and bytes, and any journal."""
        journal = self._read(name + _JOURNAL)
        for suffix in file_format.SUFFIXES:
            if (sealed := self._read(name + suffix)) is not None:
                return suffix, sealed, journal
        return None, b"", journal

    def has_cassette(self, name: str) -> bool:
        return any((self.root / (name + suffix)).is_file() for suffix in file_format.SUFFIXES)

    def in_progress(self, name: str) -> bool:
        return (self.root / (name + _JOURNAL)).is_file()

    def append(self, name: str, line: bytes) -> None:
        append_line(inside(self.root, name + _JOURNAL), line)

    def seal(self, name: str, data: bytes | None) -> None:
        """Replace the cassette and remove its journal. With None, remove both."""
        obsolete = [*file_format.SUFFIXES, _JOURNAL]
        if data is not None:
            write_whole(inside(self.root, name + obsolete.pop(0)), data, durable=True)
        for suffix in obsolete:
            inside(self.root, name + suffix).unlink(missing_ok=True)

    def restart(self, name: str, keep: Iterable[Exchange] = ()) -> None:
        """Begin a replacement, with the calls that need not be paid for again."""
        lines = [dumps(RESTART), *map(file_format.to_line, keep)]
        write_whole(inside(self.root, name + _JOURNAL), b"\n".join(lines))

    def abandon(self, name: str) -> None:
        """Remove the journal, and keep the sealed cassette."""
        inside(self.root, name + _JOURNAL).unlink(missing_ok=True)

    def exchanges(self, name: str) -> list[Exchange]:
        """Return the calls of a sealed cassette, or none if it is missing or damaged."""
        suffix, sealed, _ = self.read(name)
        try:
            return file_format.decode(sealed, suffix) if suffix else []
        except ValueError:
            return []

    def digest(self, name: str) -> str | None:
        suffix, sealed, _ = self.read(name)
        return digest_of(sealed) if suffix else None

    def sweep(self) -> None:
        """Remove half-written files that a killed process left. The caller must hold the run's lock."""
        for path in self.root.rglob(f".{'[0-9a-f]' * 12}.tmp"):
            path.unlink(missing_ok=True)

    def _read(self, relative: str) -> bytes | None:
        if not (self.root / relative).is_file():
            return None
        path = inside(self.root, relative)
        if path.stat().st_size > file_format.MAX_BYTES:
            raise CassetteError(f"{path} is larger than any recording can be; remove it and record it again.")
        return path.read_bytes()
