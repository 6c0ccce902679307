"""Questions of three or four conditions, with gold computed from the facts."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from scripts.demo_data.facts import Company
from searchbench.files import digest

_QUESTIONS = 24
_GOLD_SIZES = range(2, 11)
_MOST_USES = 5
"""Maximum questions about one sector, place or threshold, so that the questions differ."""


@dataclass(frozen=True)
class Condition:
    text: str
    """Completes "Which companies ..."."""
    holds: Callable[[Company], bool | None]
    """Tests a company, and returns None if its record lacks the fact."""


def cases(companies: Sequence[Company]) -> Iterator[dict[str, Any]]:
    uses: Counter[str] = Counter()
    seen: set[frozenset[str]] = set()
    options = [(conditions, _gold(conditions, companies)) for conditions in _options(companies)]
    options.sort(key=lambda option: (-len(option[1]), digest(_question(option[0]))))
    for conditions, gold in options:
        specific = [condition.text for condition in conditions[1:]]
        if any(uses[text] >= _MOST_USES for text in specific):
            continue
        slugs = frozenset(company.slug for company in gold)
        if len(gold) not in _GOLD_SIZES or any(len(slugs & old) > len(slugs) / 2 for old in seen):
            continue
        uses.update(specific)
        seen.add(slugs)
        yield {
            "case_key": f"companies-{len(seen):02}",
            "question": _question(conditions),
            "constraints": [condition.text for condition in conditions],
            "gold": [{"entity_key": c.slug, "name": c.name, "domain": c.domain, "aliases": []} for c in gold],
        }
        if len(seen) == _QUESTIONS:
            return


def _gold(conditions: Sequence[Condition], companies: Sequence[Company]) -> list[Company]:
    """Return the matching companies, or none if a missing fact could make the gold incomplete."""
    gold = []
    for company in companies:
        if all(condition.holds(company) is not False for condition in conditions):
            if not all(condition.holds(company) for condition in conditions):
                return []
            gold.append(company)
    return gold


def _question(conditions: Sequence[Condition]) -> str:
    index, *middle, last = (condition.text for condition in conditions)
    return f"Which {index.removeprefix('are in the ')} companies {', '.join(middle)} and {last}?"


def _options(companies: Sequence[Company]) -> Iterator[tuple[Condition, ...]]:
    ages = [*map(_founded_before, (1900, 1925, 1950, 1975)), *map(_founded_after, (1950, 1970, 1990, 2000))]
    sizes = [
        *map(_larger_than, (10_000, 25_000, 50_000, 100_000)),
        *map(_smaller_than, (10_000, 25_000, 50_000)),
    ]
    numbers = [*zip(ages), *zip(sizes), *itertools.product(ages, sizes)]
    groups = Counter(
        (index, sector, region)
        for company in companies
        for index in company.indices
        for sector, region in {
            (company.sector, company.region),
            (company.sector, None),
            (None, company.region),
        }
        if sector or region
    )
    for (index, sector, region), size in groups.items():
        if size > min(_GOLD_SIZES):
            named = [
                _member(index),
                *([_sector(sector)] if sector else []),
                *([_in(region)] if region else []),
            ]
            yield from ((*named, *rest) for rest in numbers if len(named) + len(rest) in (3, 4))


def _member(index: str) -> Condition:
    return Condition(f"are in the {index}", lambda c: index in c.indices)


def _sector(sector: str) -> Condition:
    return Condition(f"are in the {sector} sector", lambda c: c.sector == sector if c.sector else None)


def _in(region: str) -> Condition:
    text = f"are headquartered in {'the ' * region.startswith('United')}{region}"
    return Condition(text, lambda c: c.region == region if c.region else None)


def _founded_before(year: int) -> Condition:
    return Condition(f"were founded before {year}", lambda c: c.founded < year if c.founded else None)


def _founded_after(year: int) -> Condition:
    return Condition(f"were founded after {year}", lambda c: c.founded > year if c.founded else None)


def _larger_than(people: int) -> Condition:
    return Condition(
        f"have more than {people:,} employees", lambda c: c.employees.people > people if c.employees else None
    )


def _smaller_than(people: int) -> Condition:
    return Condition(
        f"have fewer than {people:,} employees",
        lambda c: c.employees.people < people if c.employees else None,
    )
