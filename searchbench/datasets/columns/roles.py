"""The roles that columns can have, and the headers that stand for each."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from searchbench.datasets.schema import DatasetSchema
from searchbench.datasets.table import Table, header_key, shown
from searchbench.errors import UsageError


@dataclass(frozen=True)
class Role:
    names: str
    """Headers that mean this role. Two of them in one file are refused, since either could be meant."""
    hints: str = ""
    """Headers that may mean it, used only when the file has none of `names`."""
    several: bool = False
    """Whether numbered columns, such as `answer_1` and `answer_2`, are all read."""


ROLES = {
    "question": Role(
        "question questions query queries problem question_text query_text search_query user_query "
        "user_question frage pregunta pergunta domanda vraag вопрос 问题 質問 질문",
        hints="prompt prompts input text q task search",
    ),
    "id": Role(
        "id question_id query_id case_key case_id example_id qid", hints="uid uuid key original_index"
    ),
    "answer": Role(
        "answer answers expected_answer expected_answers correct_answer right_answer gold_answer "
        "gold_answers golden_answer golden_answers true_answer short_answer final_answer ground_truth "
        "ground_truth_answer expected expected_output expected_result expected_response "
        "antwort réponse respuesta resposta risposta antwoord ответ 答案 回答 정답",
        hints="target solution truth ideal a",
        several=True,
    ),
    "alias": Role(
        "alias aliases answer_aliases other_answers alternative_answers alternate_answers "
        "accepted_answers acceptable_answers also_known_as aka",
        several=True,
    ),
    "answer_type": Role("answer_type answer_is_set"),
    "url": Role(
        "url urls gold_url gold_urls expected_url expected_urls answer_url target_url ground_truth_url",
        hints="source_url source_urls link links source sources wiki_links",
        several=True,
    ),
    "gold": Role("gold gold_set gold_companies expected_companies companies"),
    "company": Role("company company_name gold_company expected_company gold_name", hints="name entity"),
    "domain": Role("domain company_domain gold_domain", hints="website company_website homepage site"),
    "constraints": Role("constraints constraint", several=True),
    "reference": Role("reference reference_answer ideal_answer"),
    "category": Role("category", hints="categories topic problem_category problem_topic question_type"),
    "difficulty": Role("difficulty"),
    "frequency": Role(
        "frequency freq count cnt searches search_count query_count num_searches number_of_searches "
        "total_searches total_unique_searches occurrences times_asked",
        hints="impressions event_count search_volume volume avg_monthly_searches n",
    ),
}
_LOG_QUERIES = (
    "top_queries search_queries search_term search_terms search_phrase search_keyword search_text "
    "query_string keyword keywords term"
)
"""What analytics tools call the query. Other files use these words too, so they come after every hint."""
_BY_NAME = {header_key(name): role for role, known in ROLES.items() for name in known.names.split()}
_BY_HINT = {header_key(name): role for role, known in ROLES.items() for name in known.hints.split()}
_LOG_QUERY_KEYS = set(map(header_key, _LOG_QUERIES.split()))


def parse_columns(flags: Iterable[str], schemas: Iterable[DatasetSchema]) -> dict[str, str]:
    """Return the headers of `--column ROLE=HEADER` by role. An empty one says that no column has the role."""
    own = [column.name for schema in schemas for column in schema.columns]
    roles = {role.lower(): role for role in (*ROLES, *own)}
    columns: dict[str, str] = {}
    for flag in flags:
        role, equals, header = (part.strip() for part in flag.partition("="))
        if not equals or role.lower() not in roles:
            known = ", ".join(roles)
            raise UsageError(f"--column {shown(flag)} must be ROLE=HEADER, with a role of {known}.")
        if columns.setdefault(roles[role.lower()], header) != header:
            raise UsageError(f"--column gives the role {role} twice; keep one.")
    return columns


def role_of(header: str, overrides: Mapping[str, str]) -> str | None:
    """Return the role that a header suggests, whatever the other headers are."""
    key = header_key(header)
    for role, wanted in overrides.items():
        if wanted and (wanted == header or (key and header_key(wanted) == key)):
            return role
    found = _role(header, _BY_NAME) or _role(header, _BY_HINT)
    return None if found == "frequency" else found  # a count must not sway how other files are read


def is_count(header: str) -> bool:
    return "frequency" in (_role(header, _BY_NAME), _role(header, _BY_HINT))


def is_log_query(header: str) -> bool:
    return header_key(header) in _LOG_QUERY_KEYS


def misspelt_role(header: str) -> str | None:
    """Return the role whose name the header nearly is, as `anwser` is."""
    names = [name for name, role in _BY_NAME.items() if role not in ("question", "id", "frequency")]
    close = difflib.get_close_matches(header_key(header), names, n=1, cutoff=0.82)
    return _BY_NAME[close[0]] if close and not role_of(header, {}) else None


def _role(header: str, known: Mapping[str, str]) -> str | None:
    key = header_key(header)
    if key in known:
        return known[key]
    role = known.get(key.rstrip("0123456789"))
    return role if role and ROLES[role].several else None


class Columns:
    """The columns of one table by role. A clash matters only once a benchmark asks for that role."""

    def __init__(self, table: Table, overrides: Mapping[str, str], reserved: Collection[int] = ()) -> None:
        """`reserved` are the benchmark's own columns, in whose headers no hint is looked for."""
        self.table = table
        self._named = {
            role: [find_column(table, role, header)] if header else []
            for role, header in overrides.items()
            if role in ROLES
        }
        self.flagged = {column for columns in self._named.values() for column in columns}
        """The columns to which a flag gave a role."""
        self._hinted: dict[str, list[int]] = {}
        for column, header in enumerate(table.headers):
            hint = None if column in reserved else _role(header, _BY_HINT)
            for role, found in ((_role(header, _BY_NAME), self._named), (hint, self._hinted)):
                if role and role not in overrides and column not in self.flagged:
                    found.setdefault(role, []).append(column)
        if not self.has("question") and "question" not in overrides:
            self._hinted["question"] = [c for c, header in enumerate(table.headers) if is_log_query(header)]

    def has(self, role: str) -> bool:
        return bool(self.candidates(role))

    def is_named(self, role: str) -> bool:
        """Return whether a header or a flag gives the role outright, and not by a hint."""
        return bool(self._named.get(role))

    def candidates(self, role: str) -> list[int]:
        return self._named.get(role) or self._hinted.get(role, [])

    def choose(self, role: str) -> list[int]:
        columns, source = self.candidates(role), self.table.source
        if role == "category" and not self.is_named(role):
            return columns[:1]  # it only groups the scores, so any will do
        keys = [header_key(self.table.headers[column]) for column in columns]
        if len(set(keys)) < len(keys) or len({re.sub(r"s?\d*$", "", key) for key in keys}) > 1:
            headers = " or ".join(shown(self.table.headers[column]) for column in columns[:5])
            raise UsageError(
                f"{source}: the {role} could be in the column {headers}; "
                f"choose with --column {role}=HEADER, or rename one."
            )
        if len(columns) > 1 and not ROLES[role].several:
            raise UsageError(f"{source} has several {role} columns; choose with --column {role}=HEADER.")
        return columns


def find_column(table: Table, role: str, wanted: str) -> int:
    """Return the position of the one column with this header, or raise UsageError."""
    headers = list(enumerate(table.headers))
    found = [column for column, header in headers if header == wanted] or [
        column for column, header in headers if header and header_key(header) == header_key(wanted)
    ]
    if len(found) != 1:
        raise UsageError(
            f"{table.source} has {len(found) or 'no'} columns named {shown(wanted)}; "
            f"--column {role}= takes one of {quoted_headers(table.headers)}."
        )
    return found[0]


def quoted_headers(headers: Iterable[str]) -> str:
    names = [shown(header) for header in headers if header]
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
