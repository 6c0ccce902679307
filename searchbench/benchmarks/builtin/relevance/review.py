"""What only a whole board of ranked lists shows: the pool, the overlap of rows, and the judge's controls."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import TypeAlias

from searchbench.benchmarks.builtin.relevance import judged, measures, qrels
from searchbench.benchmarks.builtin.relevance.measures import DEPTH
from searchbench.benchmarks.builtin.relevance.places import Place, from_details
from searchbench.benchmarks.review import BoardCase, BoardReview, DamagedCopy
from searchbench.formatting import join_names
from searchbench.text.addresses import same_page_key

_Lists: TypeAlias = Mapping[BoardCase, Sequence[Place]]
_Metrics: TypeAlias = dict[BoardCase, dict[str, float | None]]

_FEWEST_CONTROLS = 3
_HIGHEST_CONTROL, _HIGHEST_SHARE = 1.0, 0.8
"""For an unrelated question, hits must average under this grade, and under this share of their real one."""


def review_judged(cases: Sequence[BoardCase]) -> BoardReview:
    lists = _lists(cases)
    identity = _identity(lists)
    metrics, overlap = _compare_rows(lists, judged.RELEVANT, identity)
    pools: dict[str, dict[str, float]] = defaultdict(dict)
    for case, places in lists.items():
        pool = pools[case.question.id]
        for place in places:
            pool[identity(place)] = max(place.gain, pool.get(identity(place), 0))
    graded = {case: places for case, places in lists.items() if case.metrics["dcg"] is not None}
    for case, places in graded.items():
        metrics[case]["pooled_ndcg"] = measures.ndcg(_gains(places), pools[case.question.id].values())
    for case in lists.keys() - graded.keys():
        metrics[case]["unique_finds"] = None
    notes = []
    if bare := sorted({case.row.key for case in cases if case.counts.get("hits_without_text")}):
        notes.append(f"Hits with no title and no text score 0, and {join_names(bare)} returned some.")
    return BoardReview(metrics=metrics, overlap=overlap, controls=list(_controls(graded)), notes=notes)


def review_qrels(cases: Sequence[BoardCase]) -> BoardReview:
    lists = _lists(cases)
    page = _identity(lists)
    metrics, overlap = _compare_rows(
        lists, qrels.RELEVANT, lambda place: page(place) if place.grade is None else place.document
    )
    by_row: dict[str, list[Place]] = defaultdict(list)
    for case, places in lists.items():
        by_row[case.row.key] += places
    unmatched = [key for key, places in by_row.items() if places and all(p.grade is None for p in places)]
    notes = [
        f"The qrels may name documents otherwise than {key} does; a hit is matched by its `id`, which "
        "`fields.id` finds in an endpoint's reply, or else by its URL."
        for key in unmatched
    ]
    unranked = dict.fromkeys(unmatched, "has no hit that is in the qrels")
    return BoardReview(metrics=metrics, overlap=overlap, notes=notes, unranked=unranked)


def _lists(cases: Sequence[BoardCase]) -> _Lists:
    return {case: from_details(case.details) for case in cases if not case.row.is_control}


def _gains(places: Sequence[Place]) -> list[float]:
    return [place.gain for place in places]


def _compare_rows(
    lists: _Lists, relevant: float, identity: Callable[[Place], str]
) -> tuple[_Metrics, dict[str, dict[str, float]]]:
    """Return each case's overlap with the other rows and its unique finds, and each pair's overlap."""
    asked: dict[str, set[str]] = defaultdict(set)
    returned: dict[tuple[str, str], set[str]] = defaultdict(set)
    for case, places in lists.items():
        asked[case.question.id].add(case.row.key)
        for place in places:
            returned[case.question.id, identity(place)].add(case.row.key)
    metrics: _Metrics = {case: {} for case in lists}
    compared, shared = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for case, places in lists.items():
        row, question = case.row.key, case.question.id
        if not (others := asked[question] - {row}):
            continue
        firsts = [place for place in places if not place.is_repeat]
        also = [returned[question, identity(place)] & others for place in firsts]
        metrics[case] = {
            "overlap": fmean(map(bool, also)) if also else None,
            "unique_finds": sum(
                p.gain >= relevant and not rows for p, rows in zip(firsts, also, strict=True)
            ),
        }
        compared.update({(row, other): len(firsts) for other in others})
        shared.update((row, other) for rows in also for other in rows)
    overlap: dict[str, dict[str, float]] = defaultdict(dict)
    for (row, other), hits in sorted((+compared).items()):
        overlap[row][other] = shared[row, other] / hits
    return metrics, dict(overlap)


def _identity(lists: _Lists) -> Callable[[Place], str]:
    """Return what makes two rows' hits the same: the page, as two indexes may use one id differently."""
    pages = {p.id: same_page_key(p.url) for places in lists.values() for p in places if p.id and p.url}
    return lambda place: same_page_key(place.url) if place.url else pages.get(place.document, place.document)


def _controls(graded: _Lists) -> Iterator[DamagedCopy]:
    """Yield the damaged copies, unless too few hits were graded against an unrelated question."""
    pairs = [pair for case in graded for pair in case.details["control_grades"]]
    if len(pairs) < _FEWEST_CONTROLS:
        return
    by_row: dict[str, list[BoardCase]] = defaultdict(list)
    for case in graded:
        by_row[case.row.key].append(case)
    best = max(sorted(by_row), key=lambda key: fmean(case.metrics["dcg"] or 0 for case in by_row[key]))
    yield DamagedCopy(
        name="control_reversed",
        label=f"The hits of {best}, last first",
        metrics={case: judged.metrics(_gains(graded[case])[::-1]) for case in by_row[best]},
    )
    yield DamagedCopy(
        name="control_unrelated",
        label="Real hits, graded for an unrelated question",
        metrics={
            case: {"dcg": judged.metrics([fmean(unrelated for _, unrelated in own)] * DEPTH)["dcg"]}
            for case in graded
            if (own := case.details["control_grades"])
        },
        problem=_problem(pairs)
        if any(case.metrics["dcg"] for case in graded)
        else "the judge gave every hit 0",
    )


def _problem(pairs: Sequence[Sequence[float]]) -> str | None:
    """Say so if hits' grades for their own question and for an unrelated one are too alike."""
    real, unrelated = map(fmean, zip(*pairs, strict=True))
    # A few stray points prove nothing where the hits are of no use to either question.
    is_alike = unrelated >= _HIGHEST_SHARE * real and unrelated * len(pairs) >= judged.TOP_GRADE
    if not is_alike and unrelated < _HIGHEST_CONTROL:
        return None
    return (
        f"the judge gave {len(pairs):,} hits a mean grade of {real:.2f} for their own question, "
        f"and {unrelated:.2f} for an unrelated one"
    )
