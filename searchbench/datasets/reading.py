"""From what the user typed after `--dataset` to a dataset."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from searchbench.datasets import hub
from searchbench.datasets.columns import cells
from searchbench.datasets.columns.layout import BENCHMARKS, Layout, choose_layout
from searchbench.datasets.columns.roles import Columns
from searchbench.datasets.known_sets import prepared, recognise
from searchbench.datasets.model import Dataset
from searchbench.datasets.questions import read_questions
from searchbench.datasets.readers.sources import read_table
from searchbench.datasets.receipts import freeze_document, receipt_of
from searchbench.datasets.table import Table, join, shown
from searchbench.errors import UsageError
from searchbench.files import decode

NO_COLUMNS: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True)
class Reading:
    """A dataset, and how it was understood."""

    dataset: Dataset
    table: Table
    layout: Layout
    path: Path | None
    """None for a dataset from the Hub."""

    @property
    def chosen(self) -> dict[str, list[str]]:
        """The headers that were read, by role."""
        return {role: [self.table.headers[c] for c in found] for role, found in self.layout.columns.items()}

    @property
    def unused(self) -> list[str]:
        used = {column for found in self.layout.columns.values() for column in found}
        return [header for column, header in enumerate(self.table.headers) if header and column not in used]


def read_dataset(spec: str, columns: Mapping[str, str] = NO_COLUMNS, sheet: str | None = None) -> Dataset:
    """Read `[BENCHMARK:]PATH` or `[BENCHMARK:]hf:owner/name[:config[:split]]`, or raise `UsageError`.

    `columns` gives a role its header, and `sheet` names the sheet of a workbook.
    """
    reading = load_unverified(spec, columns, sheet)
    check_hash(reading.table)
    return reading.dataset


def check_hash(table: Table) -> None:
    """A file with no hash is a draft, and is read. One with a wrong hash changed after it was frozen."""
    stated = table.document and table.document.get("content_sha256")
    if table.document and stated and stated != freeze_document(table.document)["content_sha256"]:
        raise UsageError(
            f"{table.source} does not match its content_sha256; restore it, or if you meant to change it, "
            "run `searchbench dataset freeze` on it."
        )


def load_unverified(spec: str, columns: Mapping[str, str], sheet: str | None) -> Reading:
    """Read a dataset, whatever its hash says."""
    prefix, colon, rest = spec.partition(":")
    benchmark, source = (prefix, rest) if colon and prefix in BENCHMARKS else (None, spec)
    table, name, path = _load(source, columns, sheet)
    if not table.rows:
        raise _no_questions(table)

    known_set = recognise(table)
    table = prepared(table, known_set)
    found = Columns(table, {**known_set.columns, **columns})
    notices = [_declared(table, "notice")]
    benchmark = benchmark or _declared(table, "benchmark")
    if not benchmark and known_set.partly_answered:
        answered = len(table.values(found.choose("answer")[0])) if found.has("answer") else 0
        if answered < len(table.rows):
            benchmark = "answers"
            notices.append(
                f"Only {answered} of {len(table.rows)} questions have an answer, "
                "so the set is judged, with those answers as references."
            )
    if benchmark and benchmark not in BENCHMARKS:
        raise UsageError(
            f"{source} declares the benchmark {shown(benchmark)}; use one of {', '.join(BENCHMARKS)}."
        )

    layout = choose_layout(found, benchmark or None)
    questions = read_questions(table, layout, drop_copies=path is None)
    if not questions:
        raise _no_questions(table)
    if table.document and layout.benchmark == "companies" and not columns:
        receipt = freeze_document(table.document)["content_sha256"]
    else:
        receipt = receipt_of(layout.benchmark, questions)
    name = cells.text(name)
    slug = _declared(table, "slug") or slug_of(name)
    dataset = Dataset(
        slug=slug,
        name=_declared(table, "name") or _declared(table, "slug") or name,
        benchmark=layout.benchmark,
        receipt=receipt,
        questions=questions,
        notice=" ".join(filter(None, notices)) or None,
        private=known_set.private,
    )
    return Reading(dataset, table, layout, path)


def slug_of(name: str) -> str:
    """The slug of a dataset that declares none."""
    return re.sub(r"\W+", "-", name.lower()).strip("-") or "dataset"


def _load(source: str, columns: Mapping[str, str], sheet: str | None) -> tuple[Table, str, Path | None]:
    """The table, a name for it, and its path if it is the user's own."""
    try:
        if source.startswith("hf:"):
            parts = [read_table(file, source, columns, sheet) for file in hub.download(source)]
            return join(source, parts), source.partition("/")[2], None
        # A shell leaves `~` alone after `=` or `lookup:`.
        path = Path(source).expanduser() if source.startswith("~/") else Path(source)
        return read_table(path, source, columns, sheet), _name_of(path), path
    except FileNotFoundError:
        raise UsageError(
            f"{source} does not exist; give a path or hf:owner/name, "
            f"with at most one of {', '.join(BENCHMARKS)} and a colon before it."
        ) from None
    except OSError as error:
        raise UsageError(f"{source} cannot be read ({error.strerror}); check its permissions.") from None


def _name_of(path: Path) -> str:
    """The same in any locale and on any file system, since the name finds the recordings."""
    return unicodedata.normalize("NFC", decode(os.fsencode(path.absolute().stem)))


def _declared(table: Table, key: str) -> str:
    try:
        return cells.text(table.declared.get(key))
    except cells.BadCell:
        raise UsageError(f"{table.source}: dataset.{key} is not text; write it in quotes.") from None


def _no_questions(table: Table) -> UsageError:
    return UsageError(f"{table.source} has no questions; add some, or name another file.")
