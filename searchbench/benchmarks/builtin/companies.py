"""companies: find the whole set of companies that meet several conditions."""

from collections.abc import Mapping, Sequence
from typing import Any

from searchbench.agent.answers import CompanySet, FoundCompany
from searchbench.benchmarks.definition import Benchmark, Metric, Mode
from searchbench.benchmarks.score import Score, Target
from searchbench.datasets.model import Company, Question
from searchbench.files import dumps
from searchbench.search.results import Answer
from searchbench.search.row import Kind
from searchbench.text import normalize


def score_companies(answer: CompanySet | None, gold: Sequence[Company]) -> Score:
    """A failed case, with no answer, scores as an empty one."""
    predictions = answer.companies if answer else []
    matched: dict[int, list[FoundCompany]] = {}
    unmatched: list[FoundCompany] = []
    for prediction in predictions:
        index = _match(prediction, gold)
        (unmatched if index is None else matched.setdefault(index, [])).append(prediction)
    extra = _group(unmatched)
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
                domain=normalize.domain(company.domain) or None,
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


def _match(prediction: FoundCompany, gold: Sequence[Company]) -> int | None:
    """By domain, else by name or alias. Where gold companies share one, the other decides."""
    domain, name = normalize.domain(prediction.domain), normalize.company_name(prediction.name)
    evidence = [
        (
            bool(domain) and domain == normalize.domain(company.domain),
            prediction.name == company.name and bool(name),
            bool(name) and name == normalize.company_name(company.name),
            name in _names(company),
        )
        for company in gold
    ]
    best = max(range(len(gold)), key=evidence.__getitem__, default=None)
    return best if best is not None and any(evidence[best]) else None


def _group(predictions: Sequence[FoundCompany]) -> list[list[FoundCompany]]:
    """Predictions that share a domain or a name, directly or through another, are one company."""
    groups: list[tuple[set[str], list[FoundCompany]]] = []
    for prediction in predictions:
        keys = {normalize.domain(prediction.domain), normalize.company_name(prediction.name)} - {""}
        same = [group for group in groups if group[0] & keys]
        groups = [group for group in groups if not group[0] & keys]
        earlier = [member for _, members in same for member in members]
        groups.append((keys.union(*(group[0] for group in same)), [*earlier, prediction]))
    return [members for _, members in groups]


def _has_citation(prediction: FoundCompany) -> bool:
    return any(prediction.cited_urls or []) or any(evidence.url for evidence in prediction.evidence or [])


def _script(question: Question, kind: Kind) -> Answer:
    gold = question.gold if kind == "oracle" else ()
    companies = [{"name": company.name, "domain": company.domain} for company in gold]
    return Answer(text=dumps({"companies": companies}).decode())


def _score_upstream(trial: Mapping[str, Any]) -> Score:
    failed = trial["result"]["status"] != "ok" or trial.get("parse_error")
    answer = None if failed else CompanySet(companies=trial.get("parsed_companies") or [])
    gold = [
        {"entity_key": "", **company, "aliases": company.get("aliases") or ()}
        for company in trial["case"]["gold"]
    ]
    return score_companies(answer, [Company.model_validate(company) for company in gold])


def _mode(name: str, *, tokens: tuple[int, int], fetches: int) -> Mode:
    return Mode(
        name=name,
        metrics=[
            Metric("f1", "F1"),
            Metric("precision", "Precision"),
            Metric("recall", "Recall"),
            Metric("exact_set_accuracy", "Exact set"),
            Metric("citation_rate", "Cited"),
            Metric("evidence_recall", "Evidence recall"),
        ],
        kinds=["search", "no_search", "oracle", "null"],
        script=_script,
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
    trials=3,
    upstream_schema="multi-turn-company-search-run-v1",
    score_upstream=_score_upstream,
)
