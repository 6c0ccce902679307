"""Which benchmark a table feeds, and from which columns."""

import re
from dataclasses import dataclass

from searchbench.datasets.columns.roles import Columns, quoted_headers, role_of
from searchbench.datasets.table import header_key, shown
from searchbench.errors import UsageError

BENCHMARKS = ("companies", "lookup", "answers", "citations")
_LIKE_GOLD = re.compile(
    r"answer|gold|truth|expect|correct|solution|reference|response|reply|result|output|label"
)


@dataclass(frozen=True)
class Layout:
    benchmark: str
    columns: dict[str, list[int]]
    """By role; only the roles that this benchmark reads and the table has."""
    urls_are_gold: bool = False
    """A URL alone can answer a question, where a mere source cannot."""


def choose_layout(columns: Columns, benchmark: str | None) -> Layout:
    _require(columns, "question", columns.choose("question"))
    benchmark = benchmark or _infer(columns)
    chosen = {role: columns.choose(role) for role in ("id", "question")}
    if benchmark == "companies":
        chosen |= _company_columns(columns)
    elif benchmark == "lookup":
        chosen |= {"answer": _first(columns, "answer", "gold", "reference"), "url": _urls(columns)}
        chosen |= {role: columns.choose(role) for role in ("alias", "answer_type")}
        _require(columns, "answer", chosen["answer"] or chosen["url"])
    elif benchmark == "answers":
        chosen["reference"] = _first(columns, "reference", "answer")[:1]
    chosen |= {role: columns.choose(role) for role in ("category", "difficulty")}
    urls_are_gold = columns.is_named("url") or not chosen.get("answer")
    return Layout(benchmark, {role: found for role, found in chosen.items() if found}, urls_are_gold)


def _first(columns: Columns, *roles: str) -> list[int]:
    """The columns of the first of these roles that the table has."""
    return next((columns.choose(role) for role in roles if columns.has(role)), [])


def _company_columns(columns: Columns) -> dict[str, list[int]]:
    """A whole gold set in each cell, or one company on each row with its domain and aliases beside it."""
    names = _first(columns, "gold", "company") or columns.choose("answer")
    _require(columns, "gold", names)
    chosen = {"constraints": columns.choose("constraints")}
    table = columns.table
    has_sets = any(_is_a_set(value) for column in names for value in table.values(column))
    if has_sets and any(
        "." in str(v) for column in columns.candidates("domain") for v in table.values(column)
    ):
        raise UsageError(
            f"{table.source} has cells of several companies beside a column of domains; write "
            "`Name|domain; Name|domain`, give each company a row, or add `--column domain=` to ignore it."
        )
    if has_sets or not (names == columns.candidates("company") or columns.has("domain")):
        return {"gold": names, **chosen}
    return {
        "company": names,
        "domain": _first(columns, "domain", "url"),
        "alias": columns.choose("alias"),
        **chosen,
    }


def _infer(columns: Columns) -> str:
    """The benchmark that the headers imply. Where two are as likely, the user must say."""
    if _holds_companies(columns):
        return "companies"
    if columns.has("answer"):
        return "lookup"
    if columns.has("gold"):
        raise _either(columns, "gold", "company names or short answers", "lookup")
    if columns.is_named("url"):
        benchmark = "lookup"
    elif columns.has("reference"):
        return "answers"
    else:
        benchmark = "lookup" if _urls(columns) else "answers" if columns.has("category") else "citations"
    if columns.is_named("company"):
        raise _either(columns, "company", "the gold or only a note", benchmark)
    _check_no_gold_is_lost(columns, benchmark)
    return benchmark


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


def _check_no_gold_is_lost(columns: Columns, benchmark: str) -> None:
    """Answers under a header that is not known would go unused, and the run would pay for judges instead."""
    table = columns.table
    for column, header in enumerate(table.headers):
        if role_of(header, {}) or columns.is_taken(column):
            continue
        values = table.values(column)
        if header and values and _LIKE_GOLD.search(header_key(header)):
            fix = f"the column {shown(header)} may hold the answers; if so add --column answer=HEADER"
        elif not header and column > columns.choose("question")[0] and 2 * len(values) > len(table.rows):
            fix = f"column {column + 1} has no header and may hold the answers; if so head it `answer`"
        else:
            continue
        raise UsageError(f"{table.source}: {fix}, and if not put `{benchmark}:` before the path.")


def _is_a_set(value: object) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and bool(re.search(r"[|;\n]|^\[", value)))


def _has_domains(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(entry, dict) or _has_domains(entry) for entry in value)
    return isinstance(value, str) and bool(re.search(r"\|\s?[\w:/-]++\.\w|^\[\s*\{", value))


def _urls(columns: Columns) -> list[int]:
    """A column such as `source` counts only if it mostly holds URLs."""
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


def _either(columns: Columns, role: str, meanings: str, other: str) -> UsageError:
    header = columns.table.headers[columns.candidates(role)[0]]
    return UsageError(
        f"{columns.table.source}: the column {shown(header)} could hold {meanings}; "
        f"put `companies:` or `{other}:` before the path."
    )
