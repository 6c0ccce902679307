"""Stamps, which tell without reading a file whether it has changed, and the caches that they guard."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from searchbench.files import digest, dumps, inside, loads, write_whole
from searchbench.storage.run import Run
from searchbench.transport.cassettes.file_format import SUFFIXES

_PACKAGE = Path(__file__).parents[1]


def stamp(path: Path | str) -> str:
    """Return a text that differs whenever the file does, and for any copy of it. It is empty for no file."""
    try:
        found = os.stat(path)  # noqa: PTH116 (it is called for each case, and a Path costs more than the call)
    except OSError:
        return ""
    return f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}:{found.st_ino}"


def stamp_all(paths: Iterable[Path | str]) -> str:
    return digest("\n".join(sorted(f"{path} {stamp(path)}" for path in paths)), 24)


def files_in(folder: Path | str) -> Iterator[str]:
    """Yield the files under a folder, but not hidden or compiled ones."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith((".", "__pycache__")):
                yield from files_in(entry.path) if entry.is_dir(follow_symlinks=False) else [entry.path]


def of_case(run: Run, trial_file: str, cassettes: Iterable[str]) -> str:
    """Return a stamp of a trial file and of its cassettes, each in the first form that it has."""
    forms = ((stamp(f"{run.cassettes}/{name}{suffix}") for suffix in SUFFIXES) for name in cassettes)
    return " ".join([stamp(f"{run.reports}/{trial_file}"), *(next(filter(None, each), "") for each in forms)])


def of_code(run: Run) -> str:
    """Return a stamp of searchbench and of the suite's own code and settings."""
    own = (path for name in ("benchmarks", "providers") for path in files_in(run.root / name))
    top = (path for pattern in ("*.py", "*.toml", "*.ini") for path in run.root.glob(pattern))
    return stamp_all([*files_in(_PACKAGE), *own, *top])


class Cache:
    """A JSON object beside a run's report, which holds while its key is the same. It is safe to lose."""

    def __init__(self, run: Run, name: str) -> None:
        self._path = inside(run.reports, f".cache/{name}.json")

    def read(self, key: str) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if (found := loads(self._path.read_bytes()))["key"] == key:
                return dict(found["entries"])
        return {}

    def write(self, key: str, entries: dict[str, Any]) -> None:
        with contextlib.suppress(OSError):
            write_whole(self._path, dumps({"key": key, "entries": entries}))
