"""Reading the dataset that `--dataset` names."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from searchbench.datasets import hub
from searchbench.datasets.columns import cells
from searchbench.datasets.columns.layout import Layout, choose_layout, infer_schema
from searchbench.datasets.columns.metadata import own_columns, schema_by_columns
from searchbench.datasets.columns.roles import Columns
from searchbench.datasets.known_sets import prepared, recognise
from searchbench.datasets.model import Dataset
from searchbench.datasets.questions import read_questions
from searchbench.datasets.readers.sources import read_table
from searchbench.datasets.receipts import freeze_document, receipt_of
from searchbench.datasets.schema import DatasetSchema, default_schema
from searchbench.datasets.table import Table, join, shown
from searchbench.errors import UsageError
from searchbench.files import decode


@dataclass(frozen=True)
class Reading:
    """A dataset, with the table and the columns from which it was read."""

    dataset: Dataset
    table: Table
    layout: Layout
    path: Path | None
    """None for a dataset from the Hub."""


def read_dataset(
    spec: str, schemas: Mapping[str, DatasetSchema], columns: Mapping[str, str], sheet: str | None
) -> Reading:
    """Read `[BENCHMARK:]PATH` or `[BENCHMARK:]hf:owner/name[:config[:split]]`, or raise UsageError.

    `schemas` are the known benchmarks, `columns` gives a role its header, and `sheet` names a workbook's.
    """
    reading = load_unverified(spec, schemas, columns, sheet)
    document = reading.table.document or {}
    # A company file with no hash is a draft. One with a wrong hash changed after it was frozen.
    if (stated := document.get("content_sha256")) and stated != freeze_document(document)["content_sha256"]:
        raise UsageError(
            f"{reading.table.source} does not match its content_sha256; restore it, or if you meant to "
            "change it, run `searchbench dataset freeze` on it."
        )
    return reading


def load_unverified(
    spec: str, schemas: Mapping[str, DatasetSchema], columns: Mapping[str, str], sheet: str | None
) -> Reading:
    """Read a dataset without checking its hash."""
    prefix, colon, rest = spec.partition(":")
    benchmark, source = (prefix, rest) if colon and prefix in schemas else ("", spec)
    known, names = schemas.values(), ", ".join(schemas)
    try:
        table, name, path = _load(source, columns, sheet)
    except FileNotFoundError:
        raise UsageError(
            f"{source} does not exist; give a path or hf:owner/name, "
            f"with at most one of {names} and a colon before it."
        ) from None
    except OSError as error:
        raise UsageError(f"{source} cannot be read ({error.strerror}); check its permissions.") from None
    if not table.rows:
        raise _no_questions(table)

    known_set = recognise(table)
    table = prepared(table, known_set)
    if (benchmark := benchmark or _declared(table, "benchmark")) and benchmark not in schemas:
        raise UsageError(f"{source} declares the benchmark {shown(benchmark)}; use one of {names}.")
    schema = schemas.get(benchmark) or (
        default_schema(known, "company_sets") if table.document else schema_by_columns(table, known, columns)
    )
    own = own_columns(table, schema, columns) if schema else {}
    found = Columns(table, {**known_set.columns, **columns}, own.values())
    notices, judged = [_declared(table, "notice")], default_schema(known, "references")
    if not schema and known_set.partly_answered:
        answered = len(table.values(found.choose("answer")[0])) if found.has("answer") else 0
        if answered < len(table.rows):
            schema = judged
            notices.append(
                f"Only {answered} of {len(table.rows)} questions have an answer, "
                "so the set is judged, with those answers as references."
            )
    schema = schema or infer_schema(found, known)

    layout = choose_layout(found, schema, own, judged.name)
    questions = read_questions(table, layout, drop_copies=path is None)
    if not questions:
        raise _no_questions(table)
    if table.document and schema.gold == "company_sets" and not columns:
        receipt = freeze_document(table.document)["content_sha256"]
    else:
        receipt = receipt_of(schema.name, map(schema.scored_part, questions))
    name = cells.text(name)
    dataset = Dataset(
        slug=_declared(table, "slug") or slug_of(name),
        name=_declared(table, "name") or _declared(table, "slug") or name,
        benchmark=schema.name,
        receipt=receipt,
        questions=questions,
        notice=" ".join(filter(None, notices)) or None,
        private=known_set.private,
    )
    return Reading(dataset, table, layout, path)


def slug_of(name: str) -> str:
    """Return the slug of a dataset that declares none."""
    return re.sub(r"\W+", "-", name.lower()).strip("-") or "dataset"


def _load(source: str, columns: Mapping[str, str], sheet: str | None) -> tuple[Table, str, Path | None]:
    """Return the table, a name for it, and its path unless it is from the Hub."""
    if source.startswith("hf:"):
        parts = [read_table(file, source, columns, sheet) for file in hub.download(source)]
        return join(source, parts), source.partition("/")[2], None
    # A shell leaves `~` alone after `=` or a benchmark's prefix.
    path = Path(source).expanduser() if source.startswith("~/") else Path(source)
    # The name finds the recordings, so it must be the same in any locale and on any file system.
    name = unicodedata.normalize("NFC", decode(os.fsencode(path.absolute().stem)))
    return read_table(path, source, columns, sheet), name, path


def _declared(table: Table, key: str) -> str:
    try:
        return cells.text(table.declared.get(key))
    except cells.BadCell:
        raise UsageError(f"{table.source}: dataset.{key} is not text; write it in quotes.") from None


def _no_questions(table: Table) -> UsageError:
    return UsageError(f"{table.source} has no questions; add some, or name another file.")
