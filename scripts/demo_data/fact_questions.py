"""Questions for lookup, answers and citations. Some use the pages' words and some do not, as people's do."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from scripts.demo_data.facts import Company
from scripts.demo_data.pages import url
from searchbench.files import digest

Entry = dict[str, str]


@dataclass(frozen=True)
class Lookup:
    question: str
    """A format string, in which `c` is the company."""
    page: str
    answer: Callable[[Company], object]
    """Returns the answer, or a falsy value if the facts do not have it."""


_LOOKUPS = [
    Lookup("In what year was {c.name} founded?", "history", lambda c: c.founded),
    Lookup("Who is the chief executive of {c.name}?", "history", lambda c: c.chief),
    Lookup("In which city is {c.name} headquartered?", "profile", lambda c: c.city),
    Lookup("How many employees does {c.name} have?", "figures", lambda c: _people(c)),
    Lookup("What net income did {c.name} report?", "figures", lambda c: c.net_income and c.net_income.amount),
    Lookup("Which company has the ticker {c.ticker}?", "profile", lambda c: _is_telling(c.ticker) and c.name),
    Lookup("Where are the headquarters of {c.name}?", "profile", lambda c: c.city),
    Lookup("Who runs {c.name}?", "history", lambda c: c.chief),
    Lookup("How many people does {c.name} employ?", "figures", lambda c: _people(c)),
    Lookup("What is the year of the founding of {c.name}?", "history", lambda c: c.founded),
    Lookup("Which company is led by {c.chief}?", "history", lambda c: c.chief and c.name),
    Lookup("What is the website of {c.name}?", "profile", lambda c: c.domain),
]


def lookup(companies: Sequence[Company]) -> Iterator[Entry]:
    tickers = Counter(company.ticker for company in companies)
    # Two exchanges may use one ticker, and words cannot find an answer of under four characters.
    pool = (c for c in _shuffled(companies, "lookup") if tickers[c.ticker] == 1 and len(c.name) > 3)
    for kind in _LOOKUPS * 2:
        company = next(filter(kind.answer, pool))
        yield {
            "question": kind.question.format(c=company),
            "answer": str(kind.answer(company)),
            "url": url(company, kind.page),
        }


def answers(companies: Sequence[Company]) -> Iterator[Entry]:
    pool = _well_known(companies, "answers")
    for _ in range(4):
        a, b, c, d, e, f = itertools.islice(pool, 6)
        older, newer = sorted((d, e), key=lambda company: company.founded or 0)
        for category, query, reference in [
            ("factual", f"Where is {a.name} headquartered?", f"{a.name} is headquartered in {a.place}."),
            ("entity", f"Who is the chief executive of {b.name}?", f"{b.chief} is its chief executive."),
            ("numeric", f"How many employees does {c.name} have?", f"{c.name} has {_people(c)} employees."),
            (
                "comparison",
                f"Which was founded first, {d.name} or {e.name}?",
                f"{older.name} was founded in {older.founded}, and {newer.name} in {newer.founded}.",
            ),
            (
                "multi-hop",
                f"Where is the company whose chief executive is {f.chief} headquartered?",
                f"{f.name} is headquartered in {f.place}.",
            ),
        ]:
            yield {"query": query, "category": category, "reference": reference}


def citations(companies: Sequence[Company]) -> Iterator[Entry]:
    pool = _well_known(companies, "citations")
    for difficulty, question in 4 * [
        ("easy", "Who is the chief executive of {a.name}?"),
        ("easy", "How many employees does {a.name} have?"),
        ("medium", "What were the latest revenue and net income of {a.name}?"),
        ("medium", "When was {a.name} founded, and where is it headquartered?"),
        ("hard", "Which has more employees, {a.name} or {b.name}?"),
    ]:
        yield {"question": question.format(a=next(pool), b=next(pool)), "difficulty": difficulty}


def _shuffled(companies: Sequence[Company], salt: str) -> list[Company]:
    """Order by hash, which unlike `random` is the same in every version of Python."""
    return sorted(companies, key=lambda company: digest(salt + company.slug))


def _well_known(companies: Sequence[Company], salt: str) -> Iterator[Company]:
    """Return the companies that have every fact that a question may ask for."""
    for c in _shuffled(companies, salt):
        if c.city and c.founded and c.chief and _people(c) and c.revenue and c.net_income:
            yield c


def _people(company: Company) -> str | None:
    staff = company.employees
    return f"{staff.people:,}" if staff and staff.people >= 1_000 else None


def _is_telling(ticker: str | None) -> bool:
    return len(ticker or "") >= 3
