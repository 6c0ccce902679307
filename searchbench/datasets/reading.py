"""Reading the dataset that `--dataset` names."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from searchbench.datasets import hub
from searchbench.datasets.columns import cells
from searchbench.datasets.columns.layout import Layout, choose_layout, infer_schema
from searchbench.datasets.columns.metadata import fitting_schemas, own_columns, schema_by_columns
from searchbench.datasets.columns.paths import with_paths
from searchbench.datasets.columns.roles import Columns
from searchbench.datasets.columns.unread import unread_notes
from searchbench.datasets.known_sets import KnownSet, prepared, recognise
from searchbench.datasets.model import Dataset, Question
from searchbench.datasets.queries import read_queries
from searchbench.datasets.questions import is_log, read_questions
from searchbench.datasets.readers.sources import read_qrels, read_table, unzipped_name
from searchbench.datasets.receipts import freeze_document, receipt_of
from searchbench.datasets.schema import Content, DatasetSchema, default_schema
from searchbench.datasets.table import Table, join, shown
from searchbench.errors import UsageError
from searchbench.files import decode
from searchbench.formatting import count


@dataclass(frozen=True)
class Reading:
    """A dataset, with the table and the columns from which it was read."""

    dataset: Dataset
    table: Table
    layout: Layout
    path: Path | None
    """None for a dataset from the Hub."""
    notes: Sequence[str] = ()
    """Whole sentences on what was merged, dropped or not read, to be shown before anything is paid for."""


def read_dataset(
    spec: str,
    schemas: Mapping[str, DatasetSchema],
    columns: Mapping[str, str],
    sheet: str | None,
    *,
    qrels: str | None = None,
    without_gold: Callable[[str, Content], DatasetSchema | None] | None = None,
    is_meant: Callable[[str, str], bool | None] = lambda slug, benchmark: None,
) -> Reading:
    """Read `[BENCHMARK:]PATH` or `[BENCHMARK:]hf:owner/name[:config[:split]]`, or raise UsageError.

    `schemas` are the known benchmarks, `columns` gives a role its header, and `sheet` names a workbook's.
    `qrels` is the path of the queries' judgments. `without_gold` gets the slug and the content of a file
    that names no benchmark and has no gold, and may choose its benchmark. `is_meant` gets the slug and a
    benchmark with `only_when_named`, and says whether the file is for it, or None to let the file decide.
    """
    reading = load_unverified(
        spec, schemas, columns, sheet, qrels=qrels, without_gold=without_gold, is_meant=is_meant
    )
    document = reading.table.document or {}
    # A company file with no hash is a draft. One with a wrong hash changed after it was frozen.
    if (stated := document.get("content_sha256")) and stated != freeze_document(document)["content_sha256"]:
        raise UsageError(
            f"{reading.table.source} does not match its content_sha256; restore it, or if you meant to "
            "change it, run `searchbench dataset freeze` on it."
        )
    return reading


def load_unverified(
    spec: str,
    schemas: Mapping[str, DatasetSchema],
    columns: Mapping[str, str],
    sheet: str | None,
    *,
    qrels: str | None = None,
    without_gold: Callable[[str, Content], DatasetSchema | None] | None = None,
    is_meant: Callable[[str, str], bool | None] = lambda slug, benchmark: None,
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
    benchmark = benchmark or _declared(table, "benchmark")
    if known_set.benchmark and (benchmark not in ("", known_set.benchmark) or "answer" in columns):
        known_set = KnownSet()
    table = with_paths(prepared(table, known_set), columns.values())
    name = cells.text(name)
    slug = _declared(table, "slug") or slug_of(name)
    if (benchmark := benchmark or known_set.benchmark) and benchmark not in schemas:
        raise UsageError(f"{source} declares the benchmark {shown(benchmark)}; use one of {names}.")
    schema = schemas.get(benchmark) or _implied_schema(table, known, columns, qrels, partial(is_meant, slug))
    if schema and qrels is not None and schema.gold != "judgments":
        raise UsageError(
            f"{source} is for {schema.name}, which does not use judgments; drop --qrels, "
            f"or put `{default_schema(known, 'queries').name}:` before the path."
        )
    headers = {**known_set.columns, **columns}
    own = own_columns(table, schema, headers if known_set.benchmark else columns) if schema else {}
    found = Columns(table, headers, own.values())
    notices = [_declared(table, "notice")]
    if not schema and known_set.partly_answered:
        answered = len(table.values(found.choose("answer")[0])) if found.has("answer") else 0
        if answered < len(table.rows):
            schema = default_schema(known, "references")
            notices.append(
                f"Only {answered} of {len(table.rows)} questions have an answer, "
                "so the set is judged, with those answers as references."
            )

    def for_questions(content: Content) -> DatasetSchema:
        chosen = without_gold(slug, content) if without_gold else None
        plain = default_schema(known, content)
        # The Hub's sets have their copies dropped instead.
        merges = (
            not chosen
            and content == "questions"
            and path
            and is_log(table, choose_layout(found, plain, {}, known))
        )
        return chosen or (default_schema(known, "queries") if merges else plain)

    if not schema:
        schema = infer_schema(found, known, for_questions)
        own = own_columns(table, schema, columns)

    layout = choose_layout(found, schema, own, known)
    if schema.gold == "judgments":
        grades = None if qrels is None else read_qrels(_expanded(qrels), qrels)
        questions, notes = read_queries(table, layout, grades)
    else:
        questions = read_questions(table, layout, drop_copies=path is None)
        notes = _repeat_notes(table, layout, questions)
    if not questions:
        raise _no_questions(table)
    if table.document and schema.gold == "company_sets" and not columns:
        receipt = freeze_document(table.document)["content_sha256"]
    else:
        receipt = receipt_of(schema.name, map(schema.scored_part, questions))
    dataset = Dataset(
        slug=slug,
        name=_declared(table, "name") or _declared(table, "slug") or name,
        benchmark=schema.name,
        receipt=receipt,
        questions=questions,
        notice=" ".join(filter(None, notices)) or None,
        private=known_set.private,
    )
    notes += unread_notes(table, layout, known_set.prepared_from)
    if not (benchmark or schema.columns):
        notes += [
            f"{source} feeds {schema.name}; if it is meant for {other.name}, "
            f"put `{other.name}:` before the path."
            for other in fitting_schemas(table, known, columns)
        ]
    return Reading(dataset, table, layout, path, (*table.notes, *notes))


def slug_of(name: str) -> str:
    """Return the slug of a dataset that declares none."""
    return re.sub(r"\W+", "-", name.lower()).strip("-") or "dataset"


def _implied_schema(
    table: Table,
    schemas: Collection[DatasetSchema],
    columns: Mapping[str, str],
    qrels: str | None,
    is_meant: Callable[[str], bool | None],
) -> DatasetSchema | None:
    """Return the benchmark that is settled before the standard columns are looked at."""
    if qrels is not None:
        return default_schema(schemas, "queries")
    if table.document:
        return default_schema(schemas, "company_sets")
    return schema_by_columns(table, schemas, columns, is_meant)


def _repeat_notes(table: Table, layout: Layout, questions: Sequence[Question]) -> list[str]:
    """Return a note on a file without gold that may be a log, whose own ids keep its repeats apart."""
    distinct = len({question.text.casefold() for question in questions})
    if layout.schema.gold or distinct == len(questions):
        return []
    return [
        f"In {table.source}, {len(questions):,} questions have {count(distinct, 'distinct text')}, and each "
        f"repeat is asked again; if it is a log, put `{layout.merged_by}:` before the path."
    ]


def _expanded(source: str) -> Path:
    # A shell leaves `~` alone after `=` or a benchmark's prefix.
    return Path(source).expanduser() if source.startswith("~/") else Path(source)


def _load(source: str, columns: Mapping[str, str], sheet: str | None) -> tuple[Table, str, Path | None]:
    """Return the table, a name for it, and its path unless it is from the Hub."""
    if source.startswith("hf:"):
        parts = [read_table(file, source, columns, sheet) for file in hub.download(source)]
        return join(source, parts), source.partition("/")[2], None
    path = _expanded(source)
    # The name finds the recordings, so it must be the same in any locale and on any file system.
    name = unicodedata.normalize("NFC", decode(os.fsencode(unzipped_name(path.absolute()).stem)))
    return read_table(path, source, columns, sheet), name, path


def _declared(table: Table, key: str) -> str:
    try:
        return cells.text(table.declared.get(key))
    except cells.BadCell:
        raise UsageError(f"{table.source}: dataset.{key} is not text; write it in quotes.") from None


def _no_questions(table: Table) -> UsageError:
    return UsageError(f"{table.source} has no questions; add some, or name another file.")
