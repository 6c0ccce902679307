"""Scoring hits against people's judgments, with no judge."""

from collections.abc import Sequence

from searchbench.benchmarks.builtin.relevance import measures
from searchbench.benchmarks.builtin.relevance.measures import DEPTH
from searchbench.benchmarks.builtin.relevance.places import places_of, to_details, top_hits
from searchbench.benchmarks.definition import trec_name
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.search.results import Answer, Hit
from searchbench.search.steps import Search
from searchbench.text.addresses import same_page_key

RELEVANT = 1


def score_qrels(search: Search, question: Question) -> Score:
    """Score the hits by the question's judgments. A hit is found there by its id, or else by its URL."""
    judgments = question.judgments or {}
    by_page = {same_page_key(name): name for name in sorted(judgments, key=judgments.__getitem__)}

    def document(hit: Hit) -> str | None:
        id_ = str(hit.id or "")
        exact = next((name for name in (id_, trec_name(id_), hit.url) if name in judgments), None)
        return exact or (by_page.get(same_page_key(hit.url)) if hit.url else None)

    places = places_of(top_hits(search), document)
    for place in places:
        place.grade = judgments.get(place.document)
    judged = sum(place.grade is not None and not place.is_repeat for place in places)
    return Score(
        metrics={
            **metrics([place.gain for place in places], question),
            "judged_at_10": judged / len(places) if places else 0.0,
        },
        ranked=[(place.document, place.gain) for place in places if not place.is_repeat],
        counts={"repeated_hits": sum(place.is_repeat for place in places)},
        details=to_details(places),
    )


def metrics(gains: Sequence[float], question: Question) -> dict[str, float]:
    known = (question.judgments or {}).values()
    found, wanted = measures.relevant(gains, RELEVANT), measures.relevant(known, RELEVANT)
    return {
        "ndcg_at_10": measures.ndcg(gains, known),
        "precision_at_10": found / DEPTH,
        "recall_at_10": found / wanted if wanted else 0.0,
        "mrr": measures.reciprocal_rank(gains, RELEVANT),
    }


def best_list(question: Question) -> Answer | None:
    """Return the judged documents in their best order, or None if none of them is relevant."""
    judgments = question.judgments or {}
    best = sorted(judgments, key=lambda name: -judgments[name])[:DEPTH]
    hits = [Hit(id=name) for name in best if judgments[name] >= RELEVANT]
    return Answer(text="", sources=hits) if hits else None
