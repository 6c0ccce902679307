"""Public question sets whose files need more than their headers say. Each is known by its columns."""

import base64
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

from searchbench.datasets.columns import cells
from searchbench.datasets.table import Table, TableRow, from_records, header_key
from searchbench.errors import UsageError

Record = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class KnownSet:
    headers: frozenset[str] = frozenset()
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header of each role that would otherwise be ambiguous."""
    prepare: Callable[[Record], Record] | None = None
    prepared_from: tuple[str, ...] = ()
    """The headers of the columns that `prepare` reads into others."""
    partly_answered: bool = False
    """Whether some rows lack gold by design, so that the set is judged with its gold as references."""
    private: bool = False
    benchmark: str = ""
    """The benchmark that it feeds, where its columns do not say. For any other it is an ordinary file."""


def _decrypt(record: Record) -> Record:
    key = hashlib.sha256(cells.text(record.get("canary")).encode()).digest()

    def plain(value: Any) -> str:
        data = base64.b64decode(cells.text(value), validate=True)
        return bytes(a ^ b for a, b in zip(data, cycle(key))).decode()

    return record | {name: plain(record.get(name)) for name in ("problem", "answer")}


def _spread_metadata(record: Record) -> Record:
    metadata = record.get("metadata")
    metadata = cells.literal(cells.text(metadata)) if isinstance(metadata, str) else metadata
    if not isinstance(metadata, dict):
        return record
    return {"topic": metadata.get("topic"), "sources": metadata.get("urls")} | record


def _homepage_as_answer(record: Record) -> Record:
    return record | {"expected_answer": record.get("expected_answer") or record.get("gold_company_homepage")}


def _ticket_as_question(record: Record) -> Record:
    # Each ticket ends by asking for citations, which we do not score, and which would fill a query.
    ticket = cells.text(record.get("ticket")).partition(" Cite the https URL ")[0]
    urls = [url for name in ("source_url", "docs") for url in cells.urls(record.get(name))]
    return {"question": ticket, "urls": urls, "category": record.get("vendor")} | record


_BROWSECOMP = KnownSet(headers=frozenset({"problem", "answer", "canary"}), prepare=_decrypt, private=True)
_SETS = (
    # Company files, which may carry any other keys
    KnownSet(
        headers=frozenset({"case_key", "question", "gold"}),
        columns={"id": "case_key", "question": "question", "gold": "gold"},
    ),
    # SimpleQA
    KnownSet(
        headers=frozenset({"metadata", "problem", "answer"}),
        prepare=_spread_metadata,
        prepared_from=("metadata",),
    ),
    # Exa's company search
    KnownSet(
        headers=frozenset({"query_id", "text", "bucket", "track"}),
        columns={"category": "bucket"},
        prepare=_homepage_as_answer,
        prepared_from=("gold_company_homepage",),
        partly_answered=True,
    ),
    # OpenBenchmarks' company news
    KnownSet(
        headers=frozenset({"recipe", "question", "ground_truth", "expected_answer"}),
        columns={"answer": "expected_answer", "gold": ""},
    ),
    # OpenBenchmarks' coding tasks
    KnownSet(
        headers=frozenset({"task_id", "ticket", "starter_code", "gold_code", "required"}),
        columns={"id": "task_id", "starter": "starter_code"},
        prepare=_ticket_as_question,
        prepared_from=("ticket", "prompt", "source_url", "docs", "vendor"),
        benchmark="coding",
    ),
)


def recognise(table: Table) -> KnownSet:
    """Return the public set that the table is, or a default that changes nothing."""
    keys = {header_key(header): column for column, header in enumerate(table.headers)}
    if "canary" in keys and any("browsecomp" in str(value).lower() for value in table.values(keys["canary"])):
        # A copy that someone has decrypted is no less private.
        encrypted = "problem" in keys and not any(" " in str(v) for v in table.values(keys["problem"]))
        return _BROWSECOMP if encrypted else KnownSet(private=True)
    return next((known for known in _SETS if set(map(header_key, known.headers)) <= set(keys)), KnownSet())


def prepared(table: Table, known_set: KnownSet) -> Table:
    if (prepare := known_set.prepare) is None:
        return table
    spelling = {header_key(header): header for header in known_set.headers}
    headers = [spelling.get(header_key(header), header) for header in table.headers]
    if len(set(filter(None, headers))) < len(list(filter(None, headers))):
        raise UsageError(f"{table.source} has two columns with the same name; rename one.")

    def record(row: TableRow) -> Record:
        try:
            return prepare({headers[column]: value for column, value in row.cells.items()})
        except ValueError:
            raise UsageError(f"{table.source}, {row.place} is damaged; download the file again.") from None

    result = from_records(table.source, ((row.place, record(row)) for row in table.rows))
    return replace(table, headers=result.headers, rows=result.rows)
