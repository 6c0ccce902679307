"""The cassettes of one run on disk.

A case in progress appends each finished call to a journal. When the case ends its calls are sealed into
the cassette, so an old recording stays until its replacement is whole.
"""

from pathlib import Path

from searchbench.errors import CassetteError
from searchbench.files import append_line, dumps, inside, write_whole
from searchbench.wire import cassette

RESTART = {"restart": True}
"""A journal that opens with this replaces the sealed cassette; any other extends it."""
_JOURNAL = ".journal"


class Store:
    """Names are relative paths without a suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._journals: dict[str, Path] = {}
        """Of the cases in progress. Checking a path takes longer than writing a call to it."""

    def read(self, name: str) -> tuple[str | None, bytes, bytes | None]:
        """The sealed cassette's suffix (None if there is none) and bytes, and the journal if there is one."""
        journal = self._read(name + _JOURNAL)
        for suffix in cassette.SUFFIXES:
            if (sealed := self._read(name + suffix)) is not None:
                return suffix, sealed, journal
        return None, b"", journal

    def has_cassette(self, name: str) -> bool:
        return any((self.root / (name + suffix)).is_file() for suffix in cassette.SUFFIXES)

    def in_progress(self, name: str) -> bool:
        return (self.root / (name + _JOURNAL)).is_file()

    def append(self, name: str, line: bytes) -> None:
        if name not in self._journals:
            self._journals[name] = inside(self.root, name + _JOURNAL)
        append_line(self._journals[name], line)

    def seal(self, name: str, data: bytes | None) -> None:
        """Replace the cassette; with None, the case made no call and needs none."""
        self._journals.pop(name, None)
        if data is not None:
            write_whole(inside(self.root, name + cassette.SUFFIXES[0]), data, durable=True)
        for suffix in (*cassette.SUFFIXES[data is not None :], _JOURNAL):
            inside(self.root, name + suffix).unlink(missing_ok=True)

    def restart(self, name: str, *, keep_good_calls: bool = False) -> None:
        """Begin a replacement. Where a call failed, the others need not be paid for again."""
        lines = [dumps(RESTART)]
        suffix, sealed, _ = self.read(name) if keep_good_calls else (None, b"", None)
        try:
            exchanges = cassette.decode(sealed, suffix) if suffix else []
        except ValueError:
            exchanges = []
        exchanges = [exchange for exchange in exchanges if exchange.url != cassette.AGENT_URL]
        good = [exchange for exchange in exchanges if exchange.attempts[-1].fault is None]
        # With no failed call the fault lay in a reply that looked fine, and keeping it would repeat it.
        if len(good) < len(exchanges):
            lines += [dumps(cassette.to_interaction(exchange)) for exchange in good]
        write_whole(inside(self.root, name + _JOURNAL), b"\n".join(lines))

    def sweep(self) -> None:
        """Remove the half-written files that a killed process left. Only for the holder of the run's lock."""
        for path in self.root.rglob(f".{'[0-9a-f]' * 12}.tmp"):
            path.unlink(missing_ok=True)

    def _read(self, relative: str) -> bytes | None:
        if not (self.root / relative).is_file():
            return None
        path = inside(self.root, relative)
        if path.stat().st_size > cassette.MAX_BYTES:
            raise CassetteError(f"{path} is larger than any recording can be; remove it and record it again.")
        return path.read_bytes()
