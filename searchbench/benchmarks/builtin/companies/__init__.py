"""companies: find the whole set of companies that meet several conditions."""

from collections.abc import Mapping, Sequence
from typing import Any

from searchbench.agent.answers import CompanySet, FoundCompany
from searchbench.benchmarks.builtin.companies.gold_errors import find_gold_errors
from searchbench.benchmarks.builtin.companies.identity import Identity
from searchbench.benchmarks.definition import Benchmark, CaseView, Metric, Mode
from searchbench.benchmarks.score import Score, Target
from searchbench.datasets.model import Company, with_domain
from searchbench.files import dumps
from searchbench.search.results import Answer
from searchbench.text import normalize


def score_companies(answer: CompanySet | None, gold: Sequence[Company]) -> Score:
    """Score a set of companies against the gold. A failed case scores as an empty answer."""
    predictions = answer.companies if answer else []
    known = [Identity.of(company.name, company.domain) for company in gold]
    matched, extra = _group(predictions, gold, known)
    returned = [*matched.values(), *extra]
    precision = len(matched) / len(returned) if returned else 0.0
    recall = len(matched) / len(gold) if gold else 0.0
    cited = sum(any(map(_has_citation, group)) for group in returned)
    return Score(
        metrics={
            "f1": 2 * precision * recall / (precision + recall) if matched else 0.0,
            "precision": precision,
            "recall": recall,
            "exact_set_accuracy": float(answer is not None and len(matched) == len(gold) and not extra),
            "citation_rate": cited / len(returned) if returned else None,
        },
        targets=[
            Target(
                name=company.name,
                found=index in matched,
                phrases=sorted({company.name, *company.aliases, *_names(company)}),
                domain=known[index].domain or None,
            )
            for index, company in enumerate(gold)
        ],
        details={
            "parsed_companies": [prediction.model_dump() for prediction in predictions],
            "not_in_gold": [{"name": group[0].name, "domain": group[0].domain} for group in extra],
        },
    )


def _names(company: Company) -> set[str]:
    return {normalize.company_name(name) for name in (company.name, *company.aliases)} - {""}


def _match(given: str, identity: Identity, gold: Sequence[Company], known: Sequence[Identity]) -> int | None:
    """Return the index of the matching gold company: by site first, then by name or alias."""
    name = normalize.company_name(given)
    evidence = [
        (
            identity.shares_site(own),
            given == company.name and bool(name),
            bool(name) and name == normalize.company_name(company.name),
            name in _names(company),
        )
        for company, own in zip(gold, known, strict=True)
    ]
    best = max(range(len(gold)), key=evidence.__getitem__, default=None)
    return best if best is not None and any(evidence[best]) else None


def _group(
    predictions: Sequence[FoundCompany], gold: Sequence[Company], known: Sequence[Identity]
) -> tuple[dict[int, list[FoundCompany]], list[list[FoundCompany]]]:
    """Return the predictions of each gold company that was found, by its index, and of each other company."""
    identities = [Identity.of(prediction.name, prediction.domain) for prediction in predictions]
    keys = [
        _match(p.name, identity, gold, known) for p, identity in zip(predictions, identities, strict=True)
    ]
    members = {key: [known[key]] for key in sorted(key for key in keys if key is not None)}
    for key, identity in zip(keys, identities, strict=True):
        if key is not None:
            members[key].append(identity)

    def precedence(n: int) -> tuple[object, ...]:
        # The best identified go first, so that a bare name joins one company and never links two.
        own = identities[n]
        return not own.domain, not own.profile, -len(own.form), own.site, own.name, sorted(own.form)

    for n in sorted((n for n, key in enumerate(keys) if key is None), key=precedence):
        own = identities[n]
        same = [key for key, group in members.items() if any(map(own.shares_site, group))] or [
            key
            for key, group in members.items()
            if any(map(own.shares_name, group)) and not any(map(own.contradicts, group))
        ]
        keys[n] = joined = same[0] if same else len(gold) + n
        members.setdefault(joined, []).append(own)
    groups: dict[int, list[FoundCompany]] = {}
    for key, prediction in zip(keys, predictions, strict=True):
        groups.setdefault(key or 0, []).append(prediction)
    extra = [groups.pop(key) for key in list(groups) if key >= len(gold)]
    return groups, extra


def _has_citation(prediction: FoundCompany) -> bool:
    return any(prediction.cited_urls or []) or any(evidence.url for evidence in prediction.evidence or [])


def _as_reply(gold: Sequence[Company]) -> Answer:
    companies = [{"name": company.name, "domain": company.domain} for company in gold]
    return Answer(text=dumps({"companies": companies}).decode())


def _view(answer: Mapping[str, Any], details: Mapping[str, Any]) -> CaseView:
    found = details.get("parsed_companies") or []
    wrong = {with_domain(extra["name"], extra.get("domain")) for extra in details.get("not_in_gold", [])}
    names = [with_domain(company["name"], company.get("domain")) for company in found]
    return CaseView(
        answer="" if answer or found else None,
        lists={"Companies": [(name, "not in the gold" if name in wrong else "") for name in names]},
        cited_urls=[url for company in found for url in company.get("cited_urls") or []],
    )


def _score_upstream(trial: Mapping[str, Any]) -> Score:
    failed = trial["result"]["status"] != "ok" or trial.get("parse_error")
    answer = None if failed else CompanySet(companies=trial.get("parsed_companies") or [])
    gold = [{"entity_key": "", **c, "aliases": c.get("aliases") or ()} for c in trial["case"]["gold"]]
    return score_companies(answer, [Company.model_validate(company) for company in gold])


def _mode(name: str, *, tokens: tuple[int, int], fetches: int) -> Mode:
    return Mode(
        name=name,
        metrics=[
            Metric(
                "f1",
                "F1",
                meaning="a balance of how many of the right companies were found and how few wrong ones",
            ),
            Metric("precision", "Precision", meaning="the share of the returned companies that are right"),
            Metric("recall", "Recall", meaning="the share of the right companies that were returned"),
            Metric(
                "exact_set_accuracy",
                "Exact set",
                meaning="the share of answers with every right company and no other",
            ),
            Metric(
                "citation_rate", "Cited", meaning="the share of the returned companies that have a source"
            ),
            Metric(
                "evidence_recall",
                "Evidence recall",
                meaning="the share of the right companies that search showed to the agent",
            ),
        ],
        rows=["search", "no_search"],
        uses_agent=True,
        tools=["search", "fetch"] if fetches else ["search"],
        oracle=lambda question: _as_reply(question.gold),
        null=lambda question: _as_reply(()),
        view=_view,
        review=find_gold_errors,
        agent_tokens=tokens,
        searches=13,
        fetches=fetches,
    )


BENCHMARK = Benchmark(
    name="companies",
    summary="find every company that meets several conditions",
    modes=[
        _mode("search_only", tokens=(100_000, 4_000), fetches=0),
        _mode("search_and_fetch", tokens=(120_000, 4_000), fetches=6),
    ],
    gold="company_sets",
    default_for=["company_sets"],
    trials=3,
    upstream_schema="multi-turn-company-search-run-v1",
    score_upstream=_score_upstream,
)
