"""Two rows together, computed from their recorded hits: a merge of both lists, and a fallback."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Literal, TypeAlias

from searchbench.files import digest
from searchbench.report.analysis import scores
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.analysis.rows import cost, spread
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import Combination
from searchbench.stats import holdout, mean
from searchbench.transport.calls import total

Ranked: TypeAlias = Sequence[tuple[str, float]]

FEWEST_QUESTIONS = 20
FEWEST_HITS = 3
"""With fewer hits than this from the first row, a fallback asks the second."""
_MOST_MERGED = 8
"""Merges are tried among so many of the best rows."""
_DEPTH, _RRF_K = 10, 60


def fuse(first: Ranked, second: Ranked) -> Ranked:
    """Merge two lists by reciprocal rank fusion. A page in both keeps the snippet that was ranked higher."""
    votes: dict[str, float] = defaultdict(float)
    gains: dict[str, float] = {}
    places = [(rank, hit) for hits in (first, second) for rank, hit in enumerate(_once(hits), 1)]
    for rank, (page, gain) in sorted(places, key=lambda place: place[0]):
        votes[page] += 1 / (_RRF_K + rank)
        gains.setdefault(page, gain)
    return [(page, gains[page]) for page in sorted(votes, key=lambda page: -votes[page])[:_DEPTH]]


def _once(hits: Ranked) -> Ranked:
    firsts: dict[str, float] = {}
    for page, gain in hits:
        firsts.setdefault(page, gain)
    return list(firsts.items())


def combine(ranking: Ranking) -> list[Combination]:
    """Return the best merge and the best fallback, where the board's mode and cases allow them."""
    rows = {key: {record.cell: record for record in ranking.records[key]} for key in ranking.providers}
    cases = [record for each in rows.values() for record in each.values()]
    if len(rows) < 2 or len(ranking.questions) < FEWEST_QUESTIONS or any(r.ranked is None for r in cases):
        return []
    score_ranked, primary = ranking.data.mode.score_ranked, ranking.data.primary
    questions = {question.id: question for question in ranking.data.questions}
    if score_ranked is None or primary.name not in score_ranked(questions[cases[0].question], []):
        return []

    top_k = ranking.data.filters.top_k  # or a merge would win by having twice the hits

    def merged(a: CaseSummary, b: CaseSummary) -> CaseSummary:
        metrics = score_ranked(questions[a.question], fuse(a.ranked or (), b.ranked or ())[:top_k])
        return replace(_paying_for_both(a, b, max), metrics=metrics, ungraded=a.ungraded or b.ungraded)

    def records_of(
        pair: tuple[str, str], join: Callable[[CaseSummary, CaseSummary], CaseSummary]
    ) -> list[CaseSummary]:
        first, second = (rows[key] for key in pair)
        return [join(record, second[cell]) for cell, record in first.items() if cell in second]

    halves = _Halves(ranking)
    best = holdout.choose(halves.singles, halves.choosing)
    usd = {key: cost(ranking.records[key]).total for key in best}
    cheap_first = [
        (a, b) for a, b in permutations(best, 2) if (usd[a] or 0) <= (usd[b] or 0) or usd[b] is None
    ]
    merges = {pair: records_of(pair, merged) for pair in combinations(best[:_MOST_MERGED], 2)}
    fallbacks = {pair: records_of(pair, _fall_back) for pair in cheap_first}
    return [*halves.best_of("merge", merges), *halves.best_of("fallback", fallbacks)]


def _fall_back(first: CaseSummary, second: CaseSummary) -> CaseSummary:
    """Return the case of a fallback. Only the numbers of hits choose the list, never the gold."""
    hits = len(first.ranked or ())
    if hits >= FEWEST_HITS:
        return first
    used = second if len(second.ranked or ()) > hits else first
    return replace(_paying_for_both(first, second, sum), metrics=used.metrics, ungraded=used.ungraded)


def _paying_for_both(a: CaseSummary, b: CaseSummary, time: Callable[[list[float]], float]) -> CaseSummary:
    seconds = None if a.seconds is None or b.seconds is None else time([a.seconds, b.seconds])
    return replace(a, seconds=seconds, provider_usd=total([a.provider_usd, b.provider_usd]))


class _Halves:
    """The questions for choosing, and those for testing. A question keeps its half as the board grows."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self.choosing = [int(digest(f"half {id_}"), 16) % 2 == 0 for id_ in ranking.questions]
        self.singles = {key: self._each(ranking.records[key]) for key in ranking.providers}

    def best_of(
        self, kind: Literal["merge", "fallback"], candidates: Mapping[tuple[str, str], Sequence[CaseSummary]]
    ) -> Iterator[Combination]:
        ranking, choosing = self._ranking, self.choosing
        values = {pair: self._each(records) for pair, records in candidates.items()}
        held = {
            key: m
            for key, each in self.singles.items()
            if (m := mean(holdout.held_out(each, choosing))) is not None
        }
        tested = {id_ for id_, chooses in zip(ranking.questions, choosing, strict=True) if not chooses}
        for pair in holdout.choose(values, choosing)[:1] if held else ():
            records = [record for record in candidates[pair] if record.question in tested]
            best, usd = max(held, key=held.__getitem__), cost(records).total
            yield Combination(
                kind=kind,
                rows=list(pair),
                questions=len(tested),
                score=scores.estimate(records, ranking.data.primary),
                best_row=best,
                best_score=held[best],
                beats_every_row=holdout.beats_every_row(
                    values[pair], list(self.singles.values()), choosing, ranking.data.scale, ranking.looks
                ),
                usd_per_1000=usd and round(1000 * usd / len(records), 7),
                seconds=spread(record.seconds for record in records if record.trial == 1),
            )

    def _each(self, records: Sequence[CaseSummary]) -> Sequence[float | None]:
        return scores.each(scores.scores(records, self._ranking.data.primary, self._ranking.questions))
