"""A large run of made-up rows, with every kind of thing that a report can show. No figure in it is real."""

import random

from report.factory import Made, question, took

from searchbench.agent.answers import CompanySet
from searchbench.benchmarks.builtin.companies import score_companies
from searchbench.datasets.model import Company
from searchbench.search.results import Hit
from searchbench.search.steps import Search

CATEGORIES = ("funding", "geography", "headcount", "product", "regulation")
_FILLER = "It makes widgets for warehouses, and sells them in many countries. "


def synthetic(
    root, *, rows=19, questions=45, trials=3, modes=("search_only",), name="main", searches=2, hits=3
):
    asked = [
        question(
            n,
            text=f"Which companies make widget {n}, were founded after 2015 and raised over $20 million?",
            answers=(),
            reference=None,
            category=CATEGORIES[n % len(CATEGORIES)],
            gold=[Company(entity_key=f"{n}{x}", name=f"{x} {n}") for x in ("Acme", "Bolt", "Cog", "Dyne")],
        )
        for n in range(questions)
    ]
    for mode in modes:
        made = Made(root, asked, mode=mode, trials=trials, name=name)
        for number in range(rows):
            key = f"row_{chr(ord('a') + number)}" + ("", "_deep", "_search_advanced")[number % 3]
            traits, luck = random.Random(key), random.Random(f"{key} {mode} {name}")
            skill, seconds, usd = (
                traits.uniform(0.2, 0.7),
                traits.uniform(20, 120),
                10 ** traits.uniform(-1, 0),
            )
            made.row(key)
            for n, each in enumerate(asked):
                for trial in range(1, trials + 1):
                    found = [c.name for c in each.gold if luck.random() < skill + (n % 7 - 3) / 12]
                    seen = [*found, *(c.name for c in each.gold if luck.random() < 0.3), "Elsewhere"]
                    returned = [*found, *["Fulcrum"] * (luck.random() < 0.02)]
                    answer = CompanySet(companies=[{"name": name, "domain": None} for name in returned])
                    failed = luck.random() < 0.01
                    made.case(
                        key,
                        n,
                        score_companies(None if failed else answer, each.gold),
                        trial=trial,
                        cause="timeout" if failed else None,
                        searches=[_search(n, turn, seen, hits) for turn in range(searches)],
                        result=took(seconds * luck.uniform(0.7, 1.3), model=usd, provider=0.07),
                    )
    return made


def _search(number, turn, names, hits):
    found = [
        Hit(url=f"https://pages.example/{turn}/{n}", title=name, snippet=f"{name}. {_FILLER * 5}")
        for n in range(hits)
        for name in [names[(turn * hits + n) % len(names)]]
    ]
    return Search(query=f"widget {number} makers, page {turn + 1}", hits=found, retrieved=found)
