"""The index of a run's recorded cases, which distinguishes a lost cassette from a case that never ran."""

from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from searchbench.errors import UsageError
from searchbench.files import append_line, dumps, read_log, write_whole
from searchbench.storage.case_key import CaseKey

FORMAT = "searchbench-cases-v1"


@dataclass(frozen=True, kw_only=True)
class IndexEntry(CaseKey):
    inputs: str
    """A digest of the row's and the agent's settings."""
    text: str
    """A digest of the question's text."""
    failed: bool = False
    failures: int = 0
    """How many recordings of the case ended in error, this one included."""
    judges: tuple[str, ...] = ()
    """Every judge that has judged this recording."""
    gold: str = ""
    """A digest of the whole question, with the gold that the judges saw."""
    rubrics: str = ""
    """A digest of the judges' rubrics. Empty in a line that an earlier release wrote."""
    ungraded: bool = False
    usd: float | None = None
    """The cost of the provider and the agent's model, without the judges."""
    model_usd: float | None = None
    judge_usd: float | None = None
    seconds: float = 0.0
    score: float | None = None
    """The primary metric, from which a plan learns how much the scores vary."""
    failed_calls: tuple[str, ...] | None = None
    """The keys of the calls that a retry must make again. None in a line that an earlier release wrote."""
    vendor_errors: int = 0
    """Searches and fetches that failed because of the vendor or the server, not the page's content."""
    failed_pages: int = 0
    """Cited pages that could not be read."""
    page_rereads: int = 0
    """How many times the case's failed pages and shared verdicts were retried."""
    shared: tuple[str, ...] = ()
    """A short digest of each shared verdict that it used, from which a plan learns how many are new."""

    def has_rubrics(self, digest: str) -> bool:
        return self.rubrics in ("", digest)

    def line(self) -> bytes:
        """Serialize the entry. Fields added after the first release are omitted at their defaults."""
        return dumps({name: value for name, value in asdict(self).items() if _LATER.get(name, ...) != value})


_LATER = {
    "rubrics": "",
    "failed_calls": None,
    "vendor_errors": 0,
    "failed_pages": 0,
    "page_rereads": 0,
    "shared": (),
}
_ENTRY = TypeAdapter(IndexEntry)


class Index:
    """An append-only log of entries. The last line of each case wins."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._changed = False
        self.lost = not path.exists() and any(path.parent.glob("*/*/*/*-t*.json*"))
        """Whether the run has cassettes but no index file."""
        try:
            entries = [_ENTRY.validate_python(row) for row in read_log(path, FORMAT) if "format" not in row]
        except ValidationError:
            message = f"{path} is damaged; delete it, and --execute lists the cassettes again."
            raise UsageError(message) from None
        self.cases = {entry.name: entry for entry in entries}

    def add(self, entry: IndexEntry) -> None:
        if self.cases.get(entry.name) != entry:
            if not self._path.exists():
                self._write()
            append_line(self._path, entry.line())
            self.cases[entry.name] = entry
            self._changed = True

    def close(self) -> None:
        """Rewrite the file with one line per case, sorted, to keep the diffs of a committed run small."""
        if self._changed:
            self._write()

    def _write(self) -> None:
        lines = [dumps({"format": FORMAT}), *(self.cases[name].line() for name in sorted(self.cases))]
        write_whole(self._path, b"\n".join(lines) + b"\n", durable=True)
