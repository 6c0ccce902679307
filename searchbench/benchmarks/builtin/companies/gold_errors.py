"""Answers that scored as wrong and may be right. They are for a person to review, and change no score."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

from searchbench.benchmarks.builtin.companies.identity import LEGAL_FORMS, Identity
from searchbench.benchmarks.review import BoardCase, BoardReview, GoldError
from searchbench.datasets.model import Company
from searchbench.text import normalize

_LEGAL_WORDS = {*LEGAL_FORMS, "the", "and", "group", "holding", "holdings"}
_ALIKE = 0.88
"""One wrong letter in a name of nine passes; `General Mills` for `General Motors` does not."""


def find_gold_errors(cases: Sequence[BoardCase]) -> BoardReview:
    """List near misses first, and then the companies that several rows returned."""
    gold = {case.question.id: case.question.gold for case in cases}
    returned = defaultdict(set)
    for case in cases:
        for company in () if case.row.is_control else case.details.get("not_in_gold", ()):
            returned[case.question.id, company["name"], company.get("domain") or ""].add(case.row.key)
    # Spellings of one company are joined by domain, or else by name; the first in order stands for them.
    companies: dict[tuple[str, str], tuple[str, str, set[str]]] = {}
    for (question, name, domain), rows in sorted(returned.items()):
        key = (question, Identity.of(name, domain).site or normalize.company_name(name))
        companies.setdefault(key, (name, domain, set()))[2].update(rows)
    errors = [
        GoldError(
            question=question,
            name=name,
            domain=domain or None,
            kind="near_miss" if like else "several_rows",
            resembles=like.name if like else None,
            rows=sorted(rows),
        )
        for (question, _), (name, domain, rows) in companies.items()
        if (like := resembled(name, domain, gold[question])) or len(rows) > 1
    ]
    return BoardReview(gold_errors=sorted(errors, key=lambda error: (error.kind, -len(error.rows))))


def resembled(name: str, domain: str | None, gold: Sequence[Company]) -> Company | None:
    """Return the gold company with nearly this name, or with a domain above or below this one."""
    names = {_core(known): company for company in gold for known in (company.name, *company.aliases)}
    if _core(name) and (close := get_close_matches(_core(name), names, n=1, cutoff=_ALIKE)):
        return names[close[0]]
    host = Identity.of(name, domain).domain
    for company in gold:
        known = Identity.of(company.name, company.domain).domain
        if host and known and (host.endswith(f".{known}") or known.endswith(f".{host}")):
            return company
    return None


def _core(name: str) -> str:
    """Return a name without spaces, and without words such as `Inc` that identify no company."""
    words = normalize.company_name(name.replace(".", "")).split()
    return "".join([word for word in words if word not in _LEGAL_WORDS] or words)
