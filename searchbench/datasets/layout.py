"""Which benchmark a table feeds, and from which columns."""

import re
from dataclasses import dataclass

from searchbench.datasets.columns import Columns, listed
from searchbench.datasets.table import header_key, shown
from searchbench.errors import UsageError

BENCHMARKS = ("companies", "lookup", "answers", "citations")
_LIKE_GOLD = re.compile(r"answer|gold|truth|expect|correct|solution|reference|response|result|output|label")


@dataclass(frozen=True)
class Layout:
    benchmark: str
    columns: dict[str, list[int]]
    """By role; only the roles that this benchmark reads and the table has."""
    urls_are_gold: bool = False
    """A URL alone can answer a question, where a mere source cannot."""


def lay_out(columns: Columns, benchmark: str | None) -> Layout:
    table = columns.table
    if not columns.has("question"):
        raise UsageError(
            f"{table.source} has no question among {listed(table.headers)}; "
            "name it with --column question=HEADER."
        )
    chosen = {role: columns.choose(role) for role in ("id", "question")}
    benchmark = benchmark or _infer(columns)

    def first(*roles: str) -> list[int]:
        return next((columns.choose(role) for role in roles if columns.has(role)), [])

    if benchmark == "companies":
        if (
            columns.has("company")
            and not columns.has("gold")
            and (columns.is_named("company") or not columns.has("answer"))
        ):
            chosen["company"] = first("company")
        else:
            chosen["gold"] = first("gold", "answer")
        chosen |= {
            "domain": first("domain", "url") if "company" in chosen else first("domain"),
            "alias": first("alias"),
            "constraints": first("constraints"),
        }
        if "gold" in chosen and not _one_company_a_row(columns, chosen["gold"]):
            del chosen["domain"], chosen["alias"]
        _require(columns, benchmark, "gold", chosen.get("gold") or chosen.get("company"))
    elif benchmark == "lookup":
        chosen["answer"] = first("answer", "gold", "reference")
        chosen |= {"alias": first("alias"), "answer_type": first("answer_type"), "url": _urls(columns)}
        _require(columns, benchmark, "answer", chosen["answer"] or chosen["url"])
    elif benchmark == "answers":
        chosen["reference"] = first("reference", "answer")[:1]
    chosen |= {role: columns.choose(role) for role in ("category", "difficulty")}
    urls_are_gold = columns.is_named("url") or not chosen.get("answer")
    return Layout(benchmark, {role: found for role, found in chosen.items() if found}, urls_are_gold)


def _infer(columns: Columns) -> str:
    """The benchmark that the headers imply. Where two are as likely, the user must say."""
    table = columns.table
    gold = [value for column in columns.candidates("gold") for value in table.values(column)]
    if any(_is_a_set(value) for value in gold) and not columns.has("answer"):
        return "companies"
    if any(_has_domains(value) for value in gold):
        return "companies"
    if columns.has("answer"):
        return "lookup"
    if columns.has("gold") or columns.has("company"):
        if columns.has("domain") or _questions_repeat(columns):
            return "companies"
        if columns.has("gold"):
            raise _either(columns, "gold", "company names or short answers", "lookup")
        if columns.is_named("company") and not columns.has("reference"):
            raise _either(
                columns, "company", "the gold or only a note", "lookup" if _urls(columns) else "citations"
            )
    if columns.is_named("url"):
        return "lookup"
    if columns.has("reference"):
        return "answers"
    benchmark = "lookup" if _urls(columns) else "answers" if columns.has("category") else "citations"
    for column, header in enumerate(table.headers):
        if _LIKE_GOLD.search(header_key(header)) and table.values(column):
            raise UsageError(
                f"{table.source}: the column {shown(header)} may hold the answers; if so add "
                f"--column answer=HEADER, and if not put `{benchmark}:` before the path."
            )
    return benchmark


def _is_a_set(value: object) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and bool(re.search(r"[|;\n]|^\[", value)))


def _has_domains(value: object) -> bool:
    if isinstance(value, list):
        return any(isinstance(entry, dict) or _has_domains(entry) for entry in value)
    return isinstance(value, str) and bool(re.search(r"\|\s?[\w:/-]++\.\w|^\[\s*\{", value))


def _questions_repeat(columns: Columns) -> bool:
    questions = columns.table.values(columns.candidates("question")[0])
    return len(set(map(str, questions))) < len(columns.table.rows)


def _one_company_a_row(columns: Columns, gold: list[int]) -> bool:
    return not any(_is_a_set(value) for column in gold for value in columns.table.values(column))


def _urls(columns: Columns) -> list[int]:
    """A column such as `source` counts only if it mostly holds URLs."""
    if columns.is_named("url"):
        return columns.choose("url")

    def holds_urls(column: int) -> bool:
        values = columns.table.values(column)
        return 2 * sum(bool(re.search(r"https?://|www\.", str(value))) for value in values) > len(values)

    return [column for column in columns.candidates("url") if holds_urls(column)]


def _require(columns: Columns, benchmark: str, role: str, found: list[int] | None) -> None:
    if not found:
        raise UsageError(
            f"{columns.table.source} has no {role} column for {benchmark} among "
            f"{listed(columns.table.headers)}; name it with --column {role}=HEADER."
        )


def _either(columns: Columns, role: str, meanings: str, other: str) -> UsageError:
    header = columns.table.headers[columns.candidates(role)[0]]
    return UsageError(
        f"{columns.table.source}: the column {shown(header)} could hold {meanings}; "
        f"put `companies:` or `{other}:` before the path."
    )
