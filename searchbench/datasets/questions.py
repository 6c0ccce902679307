"""Turning rows into questions. A row that cannot be scored as its author meant is refused."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from searchbench.datasets import limits
from searchbench.datasets.columns import cells
from searchbench.datasets.columns.answers import answers as nested_answers
from searchbench.datasets.columns.answers import assertions, holds_assertions
from searchbench.datasets.columns.layout import Layout
from searchbench.datasets.columns.metadata import read_metadata
from searchbench.datasets.model import Company, Question
from searchbench.datasets.table import Table, TableRow, header_key, shown
from searchbench.errors import UsageError
from searchbench.files import digest

T = TypeVar("T")
_NOTHING = {"", "na", "nan", "none", "null", "tbd", "unknown"}
_SET_ANSWER = {"setanswer", "set", "list", "true", "yes", "1"}


def question_id(text: str) -> str:
    """Return an id for a question that has none. The letter keeps a spreadsheet from seeing a number."""
    return "q" + digest(" ".join(text.split()))


@dataclass(frozen=True)
class RowReader:
    """One row, read by role."""

    table: Table
    layout: Layout
    row: TableRow

    def refuse(self, problem: str) -> UsageError:
        return UsageError(f"{self.table.source}, {self.row.place} {problem}.")

    def each(self, role: str, parse: Callable[[Any], T]) -> Iterator[T]:
        for column in self.layout.columns.get(role, ()):
            try:
                yield parse(self.row.cells.get(column))
            except cells.BadCell as error:
                raise self.refuse(f"under {shown(self.table.headers[column])} {error}") from None

    def text(self, role: str) -> str:
        return next(self.each(role, cells.text), "")

    def label(self, role: str) -> str | None:
        return ", ".join(self.all(role, cells.items)) or None

    def all(self, role: str, parse: Callable[[Any], list[T]]) -> list[T]:
        return [item for found in self.each(role, parse) for item in found]

    def aliases(self) -> list[str]:
        return self.all("alias", lambda value: cells.items(value, ";|\n"))

    def has_assertions(self, role: str) -> bool:
        return any(holds_assertions(self.table.headers[c]) for c in self.layout.columns.get(role, ()))


def is_log(table: Table, layout: Layout) -> bool:
    """Return whether questions repeat with no ids to tell them apart, which `read_questions` refuses."""
    readers = (RowReader(table, layout, row) for row in table.rows)
    rows = [(" ".join(text.split()), r.text("id")) for r in readers if (text := r.text("question"))]
    return len({text for text, _ in rows}) < len(rows) and len({key or text for text, key in rows}) < len(
        rows
    )


def read_questions(table: Table, layout: Layout, *, drop_copies: bool = False) -> tuple[Question, ...]:
    """Return the table's questions. `drop_copies` skips repeated rows, for a file that cannot be edited."""
    if layout.schema.gold != "company_sets":  # a row is a question, so there is no need to read them first
        size = len(table.values(layout.columns["question"][0]))
        limits.check(size, limits.QUESTIONS, "questions", table.source)
    questions: dict[str, Question] = {}
    places: dict[str, str] = {}
    gold: dict[str, dict[str, Company]] = {}
    for reader, question in _rows(table, layout):
        known = questions.setdefault(question.id, question)
        place = places.setdefault(question.id, reader.row.place)
        limits.check(len(questions), limits.QUESTIONS, "questions", table.source)
        if known is not question:
            if drop_copies and layout.schema.scored_part(known) == layout.schema.scored_part(question):
                continue
            if known.text != question.text or len(question.gold) != 1 or len(known.gold) != 1:
                if question.id == question_id(question.text):
                    raise reader.refuse(
                        f"repeats the question of {place}; delete one, give each an id, "
                        f"or put `{layout.merged_by}:` before the path if it is a log"
                    )
                raise reader.refuse(f"repeats the id {shown(question.id)} of {place}; give each its own")
        for company in question.gold:
            if gold.setdefault(question.id, {}).setdefault(company.entity_key, company) is not company:
                name = shown(company.name)
                raise reader.refuse(f"lists {name} twice for one question; delete or rename one")
    return tuple(
        question.model_copy(update={"gold": tuple(gold[key].values())}) if key in gold else question
        for key, question in questions.items()
    )


def _rows(table: Table, layout: Layout) -> Iterator[tuple[RowReader, Question]]:
    row_is_company = "company" in layout.columns
    grouped = row_is_company or (table.is_sheet and "gold" in layout.columns)
    readers = [RowReader(table, layout, row) for row in table.rows]
    firsts = _first_spellings(readers) if grouped else {}
    above: Question | None = None
    for reader in readers:
        text, own_id = reader.text("question"), reader.text("id")
        text, own_id = firsts.get(_loosely(text), (text, own_id))
        if not text and row_is_company and above and own_id in ("", above.id) and _has_content(reader):
            text, own_id = above.text, above.id  # a merged cell, or a question typed only once
        if text:
            above = _question(reader, own_id or question_id(text), text)
            yield reader, above
        elif _has_content(reader):
            raise reader.refuse("has no question; write one, or delete the row")


def _has_content(reader: RowReader) -> bool:
    """Return whether a row is filled in. In a sheet, a number or a remark in the margin does not count."""
    columns = [column for role, found in reader.layout.columns.items() if role != "id" for column in found]
    if not reader.table.is_sheet:
        columns = list(reader.row.cells)
    return any(reader.row.cells.get(column) not in (None, "") for column in columns)


def _first_spellings(readers: list[RowReader]) -> dict[str, tuple[str, str]]:
    """Return the first text and id of each question that spans rows, where copies may be retyped."""
    firsts: dict[str, tuple[str, str]] = {}
    for reader in readers:
        text, own_id = reader.text("question"), reader.text("id")
        first_text, first_id = firsts.get(_loosely(text), (text, own_id))
        if first_id and own_id and first_id != own_id:
            raise reader.refuse(
                f"repeats the question {shown(first_id)} under the id {shown(own_id)}; "
                "give a question's rows one id, or add `--column id=` to ignore the ids"
            )
        if text:
            firsts[_loosely(text)] = (first_text, first_id or own_id)
    return firsts


def _loosely(text: str) -> str:
    return " ".join(text.casefold().rstrip("?. ").split()) or text


def _question(reader: RowReader, key: str, text: str) -> Question:
    layout = reader.layout
    answers, is_set = _answers(reader, "answer")
    urls = reader.all("url", cells.urls)
    if layout.schema.gold == "short_answers" and not (answers or (urls and layout.urls_are_gold)):
        wanted = "answer" if "answer" in layout.columns else "URL"
        judge = f"put `{layout.judged_by}:` before the path to judge it"
        raise reader.refuse(f"has no {wanted}; fill it in, delete the row, or {judge}")
    if layout.urls_are_gold and not urls:
        # Most likely the answer, pushed along by a stray separator.
        items = reader.all("url", cells.items)
        if bad := [item for item in items if "." not in item and header_key(item) not in _NOTHING]:
            raise reader.refuse(f"has {shown(bad[0])} where a URL belongs; fix it, or add `--column url=`")
    question = Question(
        id=key,
        text=text,
        gold=tuple(_gold(reader)) if layout.schema.gold == "company_sets" else (),
        constraints=tuple(reader.all("constraints", _constraints)),
        answers=tuple(dict.fromkeys(answers + reader.aliases())) if answers else (),
        answer_is_set=is_set,
        urls=tuple(dict.fromkeys(urls)),
        reference="; ".join(_answers(reader, "reference")[0]) or None,
        category=reader.label("category"),
        difficulty=reader.label("difficulty"),
        metadata=read_metadata(reader.table, reader.row, layout.schema, layout.own, layout.unused),
    )
    if layout.schema.validate:
        try:
            layout.schema.validate(question)
        except ValueError as error:
            raise reader.refuse(str(error)) from None
    return question


def _answers(reader: RowReader, role: str) -> tuple[list[str], bool]:
    """Return a row's answers, any one of which is right, and whether each lists items that are all needed."""
    is_set = header_key(reader.text("answer_type")) in _SET_ANSWER
    if reader.has_assertions(role):
        expected = reader.all(role, assertions)
        if len(expected) == 1 and not expected[0].needs_all:
            return expected[0].texts, is_set
        # promptfoo passes a test only if all of its assertions hold.
        if any(len(each.texts) > 1 and not each.needs_all for each in expected):
            raise reader.refuse("has an -any assertion beside another, which is no one answer; keep one")
        needed = list(dict.fromkeys(text for each in expected for text in each.texts))
        return [", ".join(needed)] if needed else [], is_set or len(needed) > 1
    found = [items for items in reader.each(role, nested_answers) if items]
    if (
        is_set
        and found
        and not header_key(reader.table.headers[reader.layout.columns[role][0]]).endswith("s")
    ):
        # A list under `answers` holds alternatives; under `answer` it is the set itself.
        return [", ".join(items) for items in found], True
    return [answer for items in found for answer in items], is_set


def _constraints(value: Any) -> list[str]:
    """Return the conditions in a cell. Some sets keep predicates as objects there, which are skipped."""
    if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict) for v in value)):
        return []
    return cells.items(value, ";|\n")


def _gold(reader: RowReader) -> list[Company]:
    domain, aliases = reader.text("domain"), reader.aliases()
    gold = reader.all("gold", cells.companies) + reader.all(
        "company", lambda name: [cells.company(name, domain, aliases)] if cells.text(name) else []
    )
    if not gold:
        raise reader.refuse("has no gold company; fill it in, or delete the row")
    return gold
