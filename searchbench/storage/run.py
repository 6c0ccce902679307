"""A run's two folders: `cassettes/NAME` for its recordings, and `reports/NAME`, which can be rebuilt."""

import contextlib
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from searchbench import protocol
from searchbench.benchmarks.registry import benchmarks
from searchbench.errors import UsageError
from searchbench.files import dumps, inside, loads, write_whole
from searchbench.formatting import printable
from searchbench.storage import manifest
from searchbench.storage.case_key import CONTRACT
from searchbench.storage.index import Index
from searchbench.storage.manifest import Manifest
from searchbench.storage.rerecord_log import RerecordLog
from searchbench.transport.budget.spend_log import SpendLog

_NAME = re.compile(r"\w[\w.+-]{0,63}")
_KEY = re.compile(r"\w{1,64}", re.ASCII)
_GITIGNORE = b"# The authors of a dataset here forbid publishing it.\n*\n"


class Run:
    def __init__(self, root: Path, name: str) -> None:
        if not _NAME.fullmatch(name) or name.lower() == CONTRACT:
            raise UsageError(
                f"{name!r} cannot name a run; use letters, digits, dots and dashes, and not `contract`."
            )
        self.root = root
        self.name = name
        self.cassettes = root / "cassettes" / name
        self.reports = root / "reports" / name
        self._manifest = self.cassettes / "manifest.json"

    @property
    def exists(self) -> bool:
        return self._manifest.is_file()

    def read_manifest(self) -> Manifest:
        path = self._manifest
        if not self.exists:
            raise UsageError(f"There is no run called {self.name} ({path} is missing); check --run.")
        try:
            document = {"protocol": 1} | loads(path.read_bytes())
            is_ours = document["schema_version"] == manifest.FORMAT
            if not is_ours or max(document["protocol"], document["agent"]["protocol"]) > protocol.LATEST:
                raise UsageError(f"{path} was written by a newer searchbench; upgrade to read it.")
            return _checked(Manifest.model_validate(document), self.name)
        except ValidationError as error:
            problem = ".".join(map(str, error.errors()[0]["loc"]))
        except (ValueError, LookupError, TypeError):
            problem = "it is not a whole manifest"
        raise UsageError(
            f"{path} is damaged ({problem}); restore it from a copy, and the cassettes will replay."
        )

    def write_manifest(self, content: Manifest) -> None:
        if any(dataset.private for dataset in content.datasets):
            for folder in (self.cassettes, self.reports):
                write_whole(folder / ".gitignore", _GITIGNORE)
        write_whole(self._manifest, dumps(content.model_dump(mode="json"), pretty=True), durable=True)

    def index(self) -> Index:
        return Index(inside(self.cassettes, "cases.jsonl"))

    @property
    def labels_file(self) -> Path:
        return inside(self.cassettes, "labels.json")

    @property
    def stops_file(self) -> Path:
        return inside(self.cassettes, "stops.json")

    def spend_log(self) -> SpendLog:
        return SpendLog(inside(self.cassettes, "spend.jsonl"))

    def rerecord_log(self) -> RerecordLog:
        return RerecordLog(inside(self.cassettes, "redo.journal"))

    def locked(self) -> contextlib.AbstractContextManager[None]:
        """Lock the run for writing. The operating system releases the lock if the process dies."""
        return exclusive(self.reports, f"the run {self.name}")


def is_recorded_as(root: Path, slug: str, benchmark: str) -> bool | None:
    """Return whether a run of the suite has this dataset as this benchmark's, or None if none has it."""
    recorded = set()
    for path in root.glob("cassettes/*/manifest.json"):
        with contextlib.suppress(UsageError, OSError):
            if dataset := Run(root, path.parent.name).read_manifest().dataset(slug):
                recorded.add(dataset.benchmark)
    return benchmark in recorded if recorded else None


@contextlib.contextmanager
def exclusive(folder: Path, what: str) -> Iterator[None]:
    lock = FileLock(inside(folder, ".lock"), thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another process is using {what}; wait for it to end.") from None
    except OSError as error:
        raise UsageError(f"{folder} cannot be written ({error.strerror}); fix that and run again.") from None
    try:
        yield
    finally:
        lock.release()


def _checked(content: Manifest, run: str) -> Manifest:
    """Return the manifest, or raise unless its parts refer to one another and to known benchmarks."""
    for dataset in content.datasets:
        benchmark = benchmarks().get(dataset.benchmark)
        unknown = {board.mode for board in content.boards_of(dataset.slug)}
        if benchmark is None or (unknown := unknown - {mode.name for mode in benchmark.modes}):
            needed = printable(" ".join([dataset.benchmark, *sorted(unknown)])[:100])
            raise UsageError(
                f"The run {run} needs the benchmark `{needed}`, which this suite lacks; "
                "add its file to benchmarks/, or upgrade searchbench."
            )
    date.fromisoformat(content.created_at[:10])
    for board in content.boards:
        if content.dataset(board.dataset) is None or not set(board.rows) <= set(content.rows):
            raise ValueError
    for key, row in content.rows.items():
        if key != row.key or row.kind is None or not (_KEY.fullmatch(key) and _KEY.fullmatch(row.provider)):
            raise ValueError
    return content
