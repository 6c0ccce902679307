"""Relevance judgments: TREC's `qid 0 docid grade`, the same without the 0, and BEIR's table."""

import csv
import re
from collections.abc import Iterator

from searchbench.datasets.table import header_key, shown
from searchbench.errors import UsageError

Qrels = dict[str, dict[str, int]]
"""Grades by query id, then by document id."""

_HEADERS = (
    ("queryid", "qid", "questionid", "topicid", "topic", "query"),
    ("corpusid", "docid", "documentid", "docno", "pid", "document", "doc", "url"),
    ("relevance", "rel", "grade", "label", "score"),
)
_GRADE = re.compile(r"([+-]?[0-9]{1,9})(?:\.0*)?")
_RUN = "looks like a run file, which ranks hits; give --qrels the judgments, as `qid 0 docid grade`"
_SHORTEST_RANKING = 10
"""So many grades that count up from 1 are the ranks of MS MARCO's run format, `qid pid rank`."""


def parse_qrels(text: str, source: str) -> Qrels:
    qrels: Qrels = {}
    for number, query, document, written in _judgments(text, source):
        if (grade := parse_grade(written)) is None:
            raise _refuse(source, number, f"has the grade {shown(written)}; write a whole number")
        grades = qrels.setdefault(query, {})
        if (earlier := grades.setdefault(document, grade)) != grade:
            pair = f"the document {shown(document)} for the query {shown(query)}"
            raise _refuse(source, number, f"grades {pair} {grade}, and an earlier line {earlier}; keep one")
        if len(grades) == grade == _SHORTEST_RANKING and list(grades.values()) == [*range(1, grade + 1)]:
            raise _refuse(source, number, _RUN)
    if not qrels:
        raise UsageError(f"{source} has no judgments; write each on a line, as `qid 0 docid grade`.")
    return qrels


def parse_grade(written: str) -> int | None:
    """Return a grade, or None if the text is not one. TREC's negative grades, for spam, count as 0."""
    match = _GRADE.fullmatch(written)
    return max(int(match[1]), 0) if match else None


def _judgments(text: str, source: str) -> Iterator[tuple[int, str, str, str]]:
    """Yield each judgment's line number, query, document and grade."""
    width, positions, delimiter = 0, [0, -2, -1], ""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip("\t ,;") or line.startswith("# "):
            continue
        if not width and (header := _header(line)):
            delimiter, names, positions = header
            width = len(names)
            if "rank" in names:
                raise _refuse(source, number, _RUN)
            continue
        fields = _split(line, delimiter)
        if delimiter:  # a last column, such as a remark, may be blank
            fields += [""] * (width - len(fields))
        if len(fields) == 6 and not delimiter and fields[3].isdigit():
            raise _refuse(source, number, _RUN)
        width = width or (len(fields) if len(fields) in (3, 4) else 4)
        if len(fields) != width or not all(fields[position] for position in positions):
            wanted = "a query, a document and a grade" if delimiter or width == 3 else "`qid 0 docid grade`"
            raise _refuse(source, number, f"holds {shown(line)}; write {wanted}")
        query, document, grade = (fields[position] for position in positions)
        if grade.isdigit() or not _header(line):  # joined files repeat their header
            yield number, query, document, grade


def _header(line: str) -> tuple[str, list[str], list[int]] | None:
    """Return a header's delimiter, its names, and the positions of the query, document and grade."""
    for delimiter in ("\t", ",", ";", ""):
        names = [header_key(name) for name in _split(line, delimiter)]
        found = [[names.index(name) for name in known if name in names] for known in _HEADERS]
        if all(found):
            return delimiter, names, [positions[0] for positions in found]
    return None


def _split(line: str, delimiter: str) -> list[str]:
    if not delimiter:
        return line.split()
    # BEIR writes its tables as CSV, so an id with a quote in it is quoted.
    quoted = '"' in line and len(line) < csv.field_size_limit()
    fields = next(csv.reader([line], delimiter=delimiter)) if quoted else line.split(delimiter)
    while fields and not fields[-1].strip():
        fields.pop()
    return [field.strip() for field in fields]


def _refuse(source: str, number: int, problem: str) -> UsageError:
    return UsageError(f"{source}, line {number} {problem}.")
