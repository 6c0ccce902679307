"""JSON and JSON Lines: a list of records, an object that holds one, or a company file."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

from searchbench.datasets import limits
from searchbench.datasets.columns.roles import quoted_headers, role_of
from searchbench.datasets.table import Table, from_records, header_key, shown
from searchbench.errors import UsageError

COMPANY_SCHEMA = "company-research-dataset-v1"
SCHEMA = "searchbench-dataset-v1"
_SCHEMAS = (COMPANY_SCHEMA, SCHEMA)
_LISTS = ("cases", "questions", "queries", "data", "rows", "items", "examples", "records")
_SPACE = re.compile(r"(?:\s++|//.*+)*+")  # people put comments between values


class Written(float):
    """A number that prints as it was written, since the answer `1.50` or `1e5` is text to its author."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __str__(self) -> str:
        return self.text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {shown(key)} appears twice in one object")
    return record


# Not `files.loads`: that takes the last of a repeated key, and forgets how a number was written.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=Written, parse_constant=lambda _: None, strict=False
)


def parse_values(text: str, source: str) -> list[tuple[str, Any]]:
    """Return each JSON value in the text, with its place: one for a JSON file, many for JSON Lines."""
    # These marks bound the number of values, so this refuses before they take up memory.
    limits.check(sum(map(text.count, ",[{")), limits.CELLS, "cells", source)
    values = []
    line, counted, end = 1, 0, 0
    while (start := _skip_space(text, end)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        where = f"{source}, line {line}"
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or error.pos >= len(text.rstrip()):
                problem = f"is cut off at line {error.lineno}; copy or export it again"
            else:
                problem = f"is not valid JSON at line {error.lineno}, column {error.colno}; fix it there"
            raise UsageError(f"{source} {problem}.") from None
        except RecursionError:
            raise limits.exceeded(limits.NESTING, "levels of nesting", where) from None
        except ValueError as error:
            raise UsageError(f"{where}: {str(error).partition(';')[0]}; fix it.") from None
        _check_nesting(value, where)
        values.append((f"line {line}", value))
        limits.check(len(values), limits.RECORDS, "rows", source)
    return values


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _check_nesting(value: Any, where: str) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    raise limits.exceeded(limits.NESTING, "levels of nesting", where)


def read_json(text: str, source: str) -> Table:
    values = parse_values(text, source)
    whole = values[0][1] if len(values) == 1 else None
    if isinstance(whole, list):
        return _records(source, _items(whole))
    if isinstance(whole, dict):
        return read_document(whole, source)
    return _records(source, values)


def read_document(document: dict[str, Any], source: str) -> Table:
    version = document.get("schema_version")
    if re.match(r"(company-research|searchbench)-dataset-", str(version)) and version not in _SCHEMAS:
        raise UsageError(f"{source} has the unknown format {shown(version)}; upgrade searchbench.")
    table = _records(source, _records_in(document, source))
    declared = document.get("dataset")
    declared = declared if isinstance(declared, dict) else {}
    has_hash = version == COMPANY_SCHEMA or "content_sha256" in document or "case_key" in table.headers
    return replace(table, declared=declared, document=document if has_hash and "cases" in document else None)


def _records_in(document: dict[str, Any], source: str) -> Iterable[tuple[str, Any]]:
    """Return an object's records: from a list, a list for each column, a mapping by id, or itself."""
    if "cases" not in document and (by_column := _by_column(document, source)) is not None:
        return by_column
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    keys = ["cases"] if "cases" in lists else [key for key in lists if header_key(key) in _LISTS]
    asks = any(isinstance(value, str) and role_of(key, {}) == "question" for key, value in document.items())
    if asks and (not keys or "question" in document):
        return [("line 1", document)]
    keys = keys or [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(keys) > 1:
        raise UsageError(f"{source}: the questions could be under {quoted_headers(keys)}; keep one list.")
    if keys:
        return _items(lists[keys[0]])
    if all(isinstance(value, dict) for value in document.values()):
        return ((f"item {shown(key)}", {"id": key, **record}) for key, record in document.items())
    return [("line 1", document)]


def _by_column(document: dict[str, Any], source: str) -> Iterable[tuple[str, Any]] | None:
    """Return records from `{"question": [...], "answer": [...]}`, or pandas' form of that."""
    columns = {
        key: dict(enumerate(value, 1)) if isinstance(value, list) else value
        for key, value in document.items()
        if isinstance(value, list | dict) and key != "dataset"
    }
    questions = next((cells for key, cells in columns.items() if role_of(key, {}) == "question"), None)
    if not questions or not all(isinstance(cell, str | None) for cell in questions.values()):
        return None
    for key, cells in columns.items():
        if cells.keys() != questions.keys() and role_of(key, {}):
            raise UsageError(f"{source}: {shown(key)} does not have one entry for each question; fix it.")
    columns = {key: cells for key, cells in columns.items() if cells.keys() == questions.keys()}
    return ((f"item {index!r}", {key: cells[index] for key, cells in columns.items()}) for index in questions)


def _items(items: list[Any]) -> Iterator[tuple[str, Any]]:
    return ((f"item {number}", item) for number, item in enumerate(items, 1))


def _records(source: str, values: Iterable[tuple[str, Any]]) -> Table:
    def record(place: str, value: Any) -> dict[str, Any]:
        if isinstance(value, str):
            return {"question": value}
        if isinstance(value, dict):
            return value
        raise UsageError(f'{source}, {place} is not a question; write it as {{"question": "..."}}.')

    return from_records(source, ((place, record(place, value)) for place, value in values))
