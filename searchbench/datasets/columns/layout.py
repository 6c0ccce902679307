"""Which benchmark a table feeds, and from which columns."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from searchbench.datasets.columns.roles import Columns, quoted_headers, role_of
from searchbench.datasets.schema import Content, DatasetSchema, default_schema
from searchbench.datasets.table import header_key, shown
from searchbench.errors import UsageError

_LIKE_GOLD = re.compile(
    r"answer|gold|truth|expect|correct|solution|reference|response|reply|result|output|label"
)
# A log has columns such as `results`, `response_ms` and `corrected_query` of its own.
_LIKE_GOLD_IN_A_LOG = re.compile(r"(?:answers?|gold|truth|solution)$|^expected")


@dataclass(frozen=True)
class Layout:
    schema: DatasetSchema
    columns: dict[str, list[int]]
    """Positions by role, for the standard roles that the benchmark reads and the table has."""
    own: dict[str, int]
    """Positions of the benchmark's own columns, by name."""
    unused: list[int]
    """Positions of the remaining columns that have a header."""
    urls_are_gold: bool
    """Whether a URL alone can be a question's gold. A column of sources cannot."""
    judged_by: str
    """The benchmark to suggest for questions that lack an answer."""
    merged_by: str
    """The benchmark to suggest for questions that repeat."""


def choose_layout(
    columns: Columns, schema: DatasetSchema, own: dict[str, int], schemas: Collection[DatasetSchema]
) -> Layout:
    _require(columns, "question", columns.choose("question"))
    # In a log, `uid` or `key` is a user's.
    has_id = schema.gold != "judgments" or columns.is_named("id")
    chosen = {"id": columns.choose("id") if has_id else [], "question": columns.choose("question")}
    if schema.gold == "judgments":
        chosen |= {"frequency": columns.choose("frequency"), "judgments": _frozen_judgments(columns)}
    elif schema.gold == "company_sets":
        chosen |= _company_columns(columns)
    elif schema.gold == "short_answers":
        chosen |= {"answer": _first(columns, "answer", "gold", "reference"), "url": _urls(columns)}
        chosen |= {role: columns.choose(role) for role in ("alias", "answer_type")}
        _require(columns, "answer", chosen["answer"] or chosen["url"])
    elif schema.gold == "references":
        chosen["reference"] = _first(columns, "reference", "answer")[:1]
    elif schema.gold == "pages":
        chosen["url"] = _urls(columns)
    chosen |= {role: columns.choose(role) for role in ("category", "difficulty")}
    used = {*own.values(), *(column for found in chosen.values() for column in found)}
    unused = [column for column, header in enumerate(columns.table.headers) if header and column not in used]
    urls_are_gold = columns.is_named("url") or not chosen.get("answer")
    chosen = {role: found for role, found in chosen.items() if found}
    judged, merged = default_schema(schemas, "references"), default_schema(schemas, "queries")
    return Layout(schema, chosen, own, unused, urls_are_gold, judged.name, merged.name)


def infer_schema(
    columns: Columns, schemas: Collection[DatasetSchema], for_questions: Callable[[Content], DatasetSchema]
) -> DatasetSchema:
    """Return the benchmark that the headers imply, or raise UsageError where two are as likely.

    `for_questions` chooses it for a table without gold.
    """

    def ambiguous(role: str, meanings: str, other: Content) -> UsageError:
        header = columns.table.headers[columns.candidates(role)[0]]
        one, two = default_schema(schemas, "company_sets"), default_schema(schemas, other)
        return UsageError(
            f"{columns.table.source}: the column {shown(header)} could hold {meanings}; "
            f"put `{one.name}:` or `{two.name}:` before the path."
        )

    _require(columns, "question", columns.choose("question"))
    if _holds_companies(columns):
        return default_schema(schemas, "company_sets")
    if columns.has("answer"):
        return default_schema(schemas, "short_answers")
    if columns.has("gold"):
        raise ambiguous("gold", "company names or short answers", "short_answers")
    if columns.has("reference") and not columns.is_named("url"):
        return default_schema(schemas, "references")
    without_gold: Content = "categories" if columns.has("category") else "questions"
    content: Content = "short_answers" if _urls(columns) else without_gold
    if columns.is_named("company"):
        raise ambiguous("company", "the gold or only a note", content)
    schema = for_questions(content) if content == without_gold else default_schema(schemas, content)
    _check_no_gold_is_lost(columns, schema)
    return schema


def _first(columns: Columns, *roles: str) -> list[int]:
    """Return the columns of the first of these roles that the table has."""
    return next((columns.choose(role) for role in roles if columns.has(role)), [])


def _frozen_judgments(columns: Columns) -> list[int]:
    """Return the column in which `dataset freeze` keeps each question's grades, if there is one."""
    table = columns.table
    named = (column for column, header in enumerate(table.headers) if header == "judgments")
    return [column for column in named if any(isinstance(value, dict) for value in table.values(column))]


def _company_columns(columns: Columns) -> dict[str, list[int]]:
    """Return the columns of a whole gold set in each cell, or of one company on each row."""
    names = _first(columns, "gold", "company") or columns.choose("answer")
    _require(columns, "gold", names)
    chosen = {"constraints": columns.choose("constraints")}
    table = columns.table
    has_sets = any(_is_a_set(value) for column in names for value in table.values(column))
    domains = (value for column in columns.candidates("domain") for value in table.values(column))
    if has_sets and any("." in str(value) for value in domains):
        raise UsageError(
            f"{table.source} has cells of several companies beside a column of domains; write "
            "`Name|domain; Name|domain`, give each company a row, or add `--column domain=` to ignore it."
        )
    if has_sets or not (names == columns.candidates("company") or columns.has("domain")):
        return {"gold": names, **chosen}
    domain, alias = _first(columns, "domain", "url"), columns.choose("alias")
    return {"company": names, "domain": domain, "alias": alias, **chosen}


def _holds_companies(columns: Columns) -> bool:
    table = columns.table
    names = columns.candidates("gold") or columns.candidates("company")
    values = [value for column in names for value in table.values(column)]
    if any(map(_has_domains, values)):
        return True
    if not names or columns.has("answer"):
        return False
    if columns.has("domain"):
        return True
    if not (columns.has("gold") or columns.is_named("company")):
        return False
    [question] = columns.choose("question")
    asked = [str(row.cells.get(question) or "") for row in table.rows if row.cells.get(names[0])]
    return any(map(_is_a_set, values)) or "" in asked or len(set(asked)) < len(asked)


def _check_no_gold_is_lost(columns: Columns, schema: DatasetSchema) -> None:
    """Refuse what looks like answers under an unknown header: the run would pay for judges instead."""
    table = columns.table
    like_gold = _LIKE_GOLD_IN_A_LOG if schema.gold == "judgments" else _LIKE_GOLD
    for column, header in enumerate(table.headers):
        if role_of(header, {}) or column in columns.flagged:
            continue
        values = table.values(column)
        if header and values and like_gold.search(header_key(header)):
            fix = f"the column {shown(header)} may hold the answers; if so add --column answer=HEADER"
        elif not header and column > columns.choose("question")[0] and 2 * len(values) > len(table.rows):
            fix = f"column {column + 1} has no header and may hold the answers; if so name it `answer`"
        else:
            continue
        raise UsageError(f"{table.source}: {fix}, and if not put `{schema.name}:` before the path.")


def _is_a_set(value: object) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and bool(re.search(r"[|;\n]|^\[", value)))


def _has_domains(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(entry, dict) or _has_domains(entry) for entry in value)
    return isinstance(value, str) and bool(re.search(r"\|\s?[\w:/-]++\.\w|^\[\s*\{", value))


def _urls(columns: Columns) -> list[int]:
    """Return the columns of gold URLs. One such as `source` counts only if it mostly holds URLs."""
    if columns.is_named("url"):
        return columns.choose("url")

    def holds_urls(column: int) -> bool:
        values = columns.table.values(column)
        return 2 * sum(bool(re.search(r"https?://|www\.", str(value))) for value in values) > len(values)

    return [column for column in columns.candidates("url") if holds_urls(column)]


def _require(columns: Columns, role: str, found: list[int]) -> None:
    if not found:
        raise UsageError(
            f"{columns.table.source} has no {role} column among {quoted_headers(columns.table.headers)}; "
            f"name it with --column {role}=HEADER."
        )
