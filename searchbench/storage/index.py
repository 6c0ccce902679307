"""Which cases a run has recorded. It is how a lost cassette is told from a case that never ran."""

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
    """Recordings of it that ended in error, this one included."""
    judges: tuple[str, ...] = ()
    """Every judge that has a recording of this one."""
    gold: str = ""
    """A digest of the whole question, with the gold that they judged against."""
    rubrics: str = ""
    """A digest of the rubrics that they judged by. It is empty in a line that an earlier release wrote."""
    ungraded: bool = False
    usd: float | None = None
    """The provider's and the model's part."""
    model_usd: float | None = None
    judge_usd: float | None = None
    seconds: float = 0.0
    score: float | None = None
    """The primary metric, from which a plan learns how much the scores vary."""
    failed_calls: tuple[str, ...] | None = None
    """The keys of the calls that a retry must make again. None in a line that an earlier release wrote."""
    vendor_errors: int = 0
    """Searches and fetches that failed through the vendor or the server, and not for what a page is."""
    failed_pages: int = 0
    """Cited pages that could not be read."""
    page_rereads: int = 0
    """How many times its failed pages and shared verdicts were retried."""

    def has_rubrics(self, digest: str) -> bool:
        return self.rubrics in ("", digest)

    def line(self) -> bytes:
        """Its line of the index. The later fields are left out while they say nothing."""
        return dumps({name: value for name, value in asdict(self).items() if _LATER.get(name, ...) != value})


_LATER = {"rubrics": "", "failed_calls": None, "vendor_errors": 0, "failed_pages": 0, "page_rereads": 0}
_ENTRY = TypeAdapter(IndexEntry)


class Index:
    """A log in which a case's last line counts."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._changed = False
        self.lost = not path.exists() and any(path.parent.glob("*/*/*/*-t*.json*"))
        """The run has cassettes, and no list of them."""
        self.cases: dict[str, IndexEntry] = {}
        for line in read_log(path, FORMAT):
            try:
                if "format" not in line:
                    recorded = _ENTRY.validate_python(line)
                    self.cases[recorded.name] = recorded
            except ValidationError:
                raise UsageError(
                    f"{path} is damaged; delete it, and --execute lists the cassettes again."
                ) from None

    def add(self, recorded: IndexEntry) -> None:
        if self.cases.get(recorded.name) != recorded:
            if not self._path.exists():
                self._write()
            append_line(self._path, recorded.line())
            self.cases[recorded.name] = recorded
            self._changed = True

    def close(self) -> None:
        """Leave one line a case, in order, so that a committed run changes little."""
        if self._changed:
            self._write()

    def _write(self) -> None:
        lines = [dumps({"format": FORMAT}), *(self.cases[name].line() for name in sorted(self.cases))]
        write_whole(self._path, b"\n".join(lines) + b"\n", durable=True)
