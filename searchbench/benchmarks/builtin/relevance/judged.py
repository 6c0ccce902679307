"""Scoring hits with a judge. Its prompt and what it is shown are part of the protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from searchbench.benchmarks.builtin.relevance import measures
from searchbench.benchmarks.builtin.relevance.measures import DEPTH
from searchbench.benchmarks.builtin.relevance.places import (
    from_details,
    places_of,
    subject,
    to_details,
    top_hits,
)
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.files import digest
from searchbench.judging import cross_encoder
from searchbench.judging.panel import Judges, together
from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import PanelVerdict
from searchbench.search.plaintext import cut_at_word
from searchbench.search.results import Hit
from searchbench.search.steps import Search
from searchbench.text.addresses import same_page_key

TOP_GRADE, RELEVANT = 3, 2
_TITLE_CHARS, _TEXT_CHARS = 200, 600
"""All hits are cut to one length, so that a row gains nothing by returning more text."""

CONTROL_ONE_IN = 6
_UNRELATED = (
    "how often should the felt on a snooker table be brushed",
    "which glaze keeps a raku teapot from crazing",
    "when do alpacas lose their milk teeth",
    "how to replace the bellows of a concertina",
)

USEFULNESS = Rubric(
    name=cross_encoder.RUBRIC,
    task=(
        "Grade one search result for the person who typed the question. Go by its title and text alone, "
        "which may be cut short, and not by what the whole page might hold. The search was made on or soon "
        "after `date`. If the question only names a thing or a site, the person wants a page about it.\n"
        "3: it is about the question, and plainly gives what was wanted.\n"
        "2: it gives what was wanted, but in part, unclearly or among other matter.\n"
        "1: it is on the subject, but does not give what was wanted, or is out of date.\n"
        "0: it is on another subject."
    ),
    fields={"grade": {grade: float(grade) for grade in range(TOP_GRADE + 1)}},
)


async def score_relevance(search: Search, question: Question, judges: Judges) -> Score:
    """Have the judges grade each hit. A failed search, a repeat and a hit without text score 0."""
    hits = top_hits(search)
    places = places_of(hits)
    shown = {
        subject(rank): material
        for rank, (hit, place) in enumerate(zip(hits, places, strict=True), 1)
        if not place.is_repeat and (material := _material(hit, question, judges))
    }
    decoys = {name: decoy for name, real in shown.items() if (decoy := _decoy(real))}
    asked = shown | {f"control for {name}": decoy for name, decoy in decoys.items()}
    calls = (judges.grade(USEFULNESS, asked[name], subject=name, shared=True) for name in asked)
    panels = dict(zip(asked, await together(calls), strict=True))
    controls = [(panels[name].value, panels.pop(f"control for {name}").value) for name in decoys]
    repeats = sum(place.is_repeat for place in places)
    score = Score.judged(
        {},
        *panels.values(),
        counts={"repeated_hits": repeats, "hits_without_text": len(hits) - repeats - len(shown)},
        details={**to_details(places), "control_grades": [pair for pair in controls if None not in pair]},
    )
    return rescore(score, panels)


def rescore(score: Score, panels: Mapping[str, PanelVerdict]) -> Score:
    """Give each place its verdict's grade, and score the list."""
    places = from_details(score.details)
    for rank, place in enumerate(places, 1):
        place.grade = panels[subject(rank)].value if subject(rank) in panels else 0.0
    ungraded = any(place.grade is None for place in places)
    found = metrics([place.gain for place in places])
    return replace(
        score,
        metrics=dict.fromkeys(found) if ungraded else found,
        ungraded=ungraded,
        ranked=[(same_page_key(p.url) if p.url else p.document, p.gain) for p in places if not p.is_repeat],
        details={**score.details, **to_details(places)},
    )


def metrics(gains: Sequence[float]) -> dict[str, float | None]:
    """Return the metrics that depend on no other row, so that adding a row changes none of them."""
    return {
        "dcg": measures.ndcg(gains, [TOP_GRADE] * DEPTH),
        "precision": measures.relevant(gains, RELEVANT) / DEPTH,
    }


def _material(hit: Hit, question: Question, judges: Judges) -> dict[str, str] | None:
    title, text = cut_at_word(hit.title or "", _TITLE_CHARS), cut_at_word(hit.snippet or "", _TEXT_CHARS)
    material = {"date": judges.run_date, "question": question.text, "title": title, "text": text}
    return material if title or text else None


def _decoy(material: Mapping[str, str]) -> dict[str, str] | None:
    """Return the hit with an unrelated question, for the same share of any row's hits."""
    number = int(digest(" ".join(material[name] for name in ("question", "title", "text"))), 16)
    choice, remainder = divmod(number, CONTROL_ONE_IN)
    return None if remainder else {**material, "question": _UNRELATED[choice % len(_UNRELATED)]}
