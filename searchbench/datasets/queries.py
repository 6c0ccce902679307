"""Turning rows into queries, whose hits are graded: the lines of a log, or the queries that qrels judge."""

import unicodedata
from collections import Counter
from typing import Any

from searchbench.datasets import limits
from searchbench.datasets.columns import cells
from searchbench.datasets.columns.layout import Layout
from searchbench.datasets.columns.metadata import read_metadata
from searchbench.datasets.model import Question
from searchbench.datasets.questions import RowReader, question_id
from searchbench.datasets.readers.qrels import Qrels, parse_grade
from searchbench.datasets.table import Table, header_key, shown
from searchbench.errors import UsageError
from searchbench.formatting import count

Queries = tuple[tuple[Question, ...], list[str]]
"""The questions, and notes on how the rows became them."""


_NO_QUERY = ("", "<empty search>", "(not set)", "(not provided)", "(other)")
"""What analytics tools write in place of a query."""


def query_key(text: str) -> str:
    """Return what two spellings of one query have in common."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_queries(table: Table, layout: Layout, qrels: Qrels | None) -> Queries:
    readers = [RowReader(table, layout, row) for row in table.rows]
    if qrels is None and "judgments" not in layout.columns:
        return _read_log(table, layout, readers)
    if qrels is None:
        found = ((reader, grades) for reader in readers for grades in reader.each("judgments", _grades))
        qrels = {_own_or_hashed_id(reader): grades for reader, grades in found if grades}
    elif "id" not in layout.columns:
        raise UsageError(
            f"{table.source} has no id column, by which the qrels name its queries; "
            "name it with --column id=HEADER."
        )
    return _read_judged(table, readers, qrels)


def _read_log(table: Table, layout: Layout, readers: list[RowReader]) -> Queries:
    """Merge repeats. A question is made from its first line alone, so later lines change only its count."""
    firsts: dict[str, tuple[RowReader, str]] = {}
    own_ids: set[tuple[str, str]] = set()
    frequencies: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    for reader in readers:
        if query_key(text := reader.text("question")) in _NO_QUERY:
            skipped["no query"] += 1
        elif not (frequency := _frequency(reader)):
            skipped["a count of 0"] += 1
        elif (reader is readers[0] or reader is readers[-1]) and _is_total(reader, text, readers):
            skipped["the total"] += 1
        else:
            firsts.setdefault(key := query_key(text), (reader, text))
            own_ids.add((reader.text("id"), key))
            frequencies[key] += frequency
    limits.check(len(firsts), limits.QUESTIONS, "questions", table.source)

    questions: dict[str, Question] = {}
    # A line's other columns, such as its user, are not the question's. A frozen file's metadata may be.
    kept = [
        column for column in layout.unused if table.headers[column] == "metadata" and layout.schema.columns
    ]
    ids_are_of_queries = len(own_ids) == len(firsts)  # else they number the log's lines, and differ each week
    for key, (reader, text) in firsts.items():
        own_id = reader.text("id") if ids_are_of_queries else ""
        own_id = own_id if own_id and own_id not in questions else question_id(key)
        question = _query(reader, own_id, text, kept, frequency=frequencies[key])
        if question.metadata:
            question = question.model_copy(update={"metadata": layout.schema.scored_part(question).metadata})
        questions[own_id] = question

    notes = []
    if (lines := len(readers) - skipped.total()) > len(questions):
        notes.append(
            f"In {table.source}, {lines:,} lines hold {count(len(questions), 'question')}: "
            "repeats that differ only in case, spacing or Unicode form are merged and counted."
        )
    for column in layout.columns.get("frequency", ()):
        notes.append(
            f"In {table.source}, the column {shown(table.headers[column])} counts "
            f"{count(frequencies.total(), 'search')}; if it counts something else, "
            "add `--column frequency=`."
        )
    notes += [
        f"In {table.source}, {count(n, 'line')} with {why} {_is(n)} skipped." for why, n in skipped.items()
    ]
    return tuple(questions.values()), notes


def _read_judged(table: Table, readers: list[RowReader], qrels: Qrels) -> Queries:
    kept: dict[str, RowReader] = {}
    queries = [(_own_or_hashed_id(reader), reader) for reader in readers if reader.text("question")]
    for key, reader in queries:
        if key in qrels and (first := kept.setdefault(key, reader)) is not reader:
            raise reader.refuse(f"repeats the id {shown(key)} of {first.row.place}; give each its own")
    if queries and qrels and not kept:
        raise UsageError(
            f"{table.source} has ids such as {shown(queries[0][0])} and the qrels such as "
            f"{shown(next(iter(qrels)))}, with none in common; give --qrels the judgments of these queries."
        )
    limits.check(len(kept), limits.QUESTIONS, "questions", table.source)

    notes = []
    if unjudged := len(readers) - len(kept):
        notes.append(
            f"In {table.source}, {count(unjudged, 'line')} with no judgment or no query "
            f"{_is(unjudged)} left out."
        )
    if missing := [key for key in qrels if key not in kept]:
        notes.append(
            f"The qrels judge {count(len(missing), 'id')} with no query in {table.source}, "
            f"such as {shown(missing[0])}."
        )
    questions = (
        _query(
            reader,
            key,
            reader.text("question"),
            reader.layout.unused,
            frequency=_frequency(reader) or 1,
            judgments=dict(sorted(qrels[key].items())),
        )
        for key, reader in kept.items()
    )
    return tuple(questions), notes


def _query(reader: RowReader, key: str, text: str, metadata_columns: list[int], **fields: Any) -> Question:
    layout = reader.layout
    return Question(
        id=key,
        text=text,
        category=reader.label("category"),
        difficulty=reader.label("difficulty"),
        metadata=read_metadata(reader.table, reader.row, layout.schema, layout.own, metadata_columns),
        **fields,
    )


def _own_or_hashed_id(reader: RowReader) -> str:
    return reader.text("id") or question_id(reader.text("question"))


def _frequency(reader: RowReader) -> int:
    """Return how many searches a row stands for. A frozen record leaves a count of 1 out."""
    columns = reader.layout.columns.get("frequency")
    if not columns or not (reader.table.is_sheet or columns[0] in reader.row.cells):
        return 1
    return next(reader.each("frequency", cells.count))


def _is_total(row: RowReader, text: str, readers: list[RowReader]) -> bool:
    """Return whether a row is the sum of the counts, which may include lines that are not shown."""
    if (
        header_key(text) not in ("total", "totals", "grandtotal", "sum")
        or "frequency" not in row.layout.columns
    ):
        return False
    others = (reader for reader in readers if reader is not row and reader.text("question"))
    return 0 < sum(map(_frequency, others)) <= _frequency(row)


def _grades(value: Any) -> dict[str, int]:
    grades = {}
    for document, written in (value if isinstance(value, dict) else {}).items():
        if (grade := parse_grade(str(written))) is None:
            raise cells.BadCell(f"has the grade {shown(written)}; write a whole number")
        grades[document] = grade
    return grades


def _is(amount: int) -> str:
    return "is" if amount == 1 else "are"
