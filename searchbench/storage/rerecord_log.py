"""Which cases `--rerecord` and `--retry-errors` have begun to replace, so that repeating them resumes."""

from collections.abc import Iterable
from pathlib import Path

from searchbench.files import append_line, dumps, read_log, write_whole

FORMAT = "searchbench-redo-v1"


class RerecordLog:
    """A log that exists only while a replacement is unfinished."""

    def __init__(self, path: Path) -> None:
        self.pending: set[str] = set()
        """Cases that were restarted and are not yet back in the index."""
        self.rerecorded: set[str] = set()
        """Every case of an unfinished `--rerecord`, pending or not."""
        self._path = path
        for line in read_log(path, FORMAT):
            match line:
                case {"owed": list(pending), "rerecorded": list(rerecorded)}:
                    self.pending, self.rerecorded = set(map(str, pending)), set(map(str, rerecorded))
                case {"done": str(name)}:
                    self.pending.discard(name)

    def resumed_by(self, selected: Iterable[str]) -> set[str]:
        """Return the cases not to restart. Selecting only finished cases starts a new `--rerecord`."""
        waiting = self.pending & self.rerecorded
        return self.rerecorded if not waiting or waiting.intersection(selected) else set()

    def begin(self, names: set[str], *, rerecord: bool) -> None:
        if names:
            self.pending |= names
            self.rerecorded |= names if rerecord else set()
            self._write()

    def done(self, name: str) -> None:
        if name in self.pending:
            append_line(self._path, dumps({"done": name}))
            self.pending.discard(name)

    def close(self) -> None:
        if not self.pending:
            self._path.unlink(missing_ok=True)
        elif self.rerecorded and not self.rerecorded & self.pending:
            self.rerecorded.clear()
            self._write()

    def _write(self) -> None:
        state = {"format": FORMAT, "owed": sorted(self.pending), "rerecorded": sorted(self.rerecorded)}
        write_whole(self._path, dumps(state), durable=True)
