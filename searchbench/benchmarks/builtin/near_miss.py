"""Whether a wrong answer looks like one in the gold. It is for a person to review, and never scores."""

from collections.abc import Sequence
from difflib import get_close_matches

from searchbench.datasets.model import Company
from searchbench.text import normalize

_LEGAL_WORDS = {
    *("the", "and", "co", "company", "corp", "corporation", "group", "holding", "holdings", "inc"),
    *("incorporated", "limited", "llc", "lp", "ltd", "ab", "ag", "bv", "gmbh", "nv", "plc", "sa", "se"),
}
_ALIKE = 0.88
"""One wrong letter in a name of nine passes; `General Mills` for `General Motors` does not."""


def resembled(name: str, domain: str | None, gold: Sequence[Company]) -> Company | None:
    """The gold company with nearly this name, or with a domain above or below this one."""
    names = {_core(known): company for company in gold for known in (company.name, *company.aliases)}
    if _core(name) and (close := get_close_matches(_core(name), names, n=1, cutoff=_ALIKE)):
        return names[close[0]]
    host = normalize.domain(domain)
    for company in gold:
        known = normalize.domain(company.domain)
        if host and known and (host.endswith(f".{known}") or known.endswith(f".{host}")):
            return company
    return None


def _core(name: str) -> str:
    """Without spaces, or words such as `Inc` that say nothing about which company it is."""
    words = normalize.company_name(name.replace(".", "")).split()
    return "".join([word for word in words if word not in _LEGAL_WORDS] or words)
