"""The order of a board's rows, their win rates and their paired comparisons."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import permutations
from math import fsum, inf

from searchbench import stats
from searchbench.report.analysis import scores
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import BoardRow, Comparison, MetricInfo, Rankings
from searchbench.stats import DEFAULT_MARGIN
from searchbench.stats.best import Contest
from searchbench.stats.estimates import ScoreMatrix, estimate_difference
from searchbench.stats.looks import Looks
from searchbench.stats.planning import questions_to_settle
from searchbench.transport.calls import total

_DIGITS = 9
"""Means that agree to this many digits are equal. Further digits depend on the order of summation."""


@dataclass(frozen=True)
class Ranking:
    data: BoardData
    records: Mapping[str, Sequence[CaseSummary]]
    """The cases of each row that competes."""
    questions: Sequence[str]
    margin: float
    """The margin of equivalence, as a share of the scale."""
    looks: Looks
    is_raced: bool = False
    families: int = 1
    """The number of rankings that share the error rate."""

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Ranks by row, best first, by the primary metric and then the second. Each needs a mean."""
        merits = {key: merit for key in sorted(self.records) if (merit := self._sort_key(key))[0] > -inf}
        ranks = {key: 1 + sum(other > merit for other in merits.values()) for key, merit in merits.items()}
        return dict(sorted(ranks.items(), key=lambda item: item[1]))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Every pair. One whose verdict rests on unchecked evidence or uneven labels is undecided."""
        compare = partial(stats.compare_rows, scale=self.data.scale, margin=self.margin, looks=self.looks)
        found = compare(self._scores)
        for why, other in self._other_scorings.items():
            found = [
                a if a.verdict in (b.verdict, "undecided") else replace(a, verdict="undecided", withheld=why)
                for a, b in zip(found, compare(other), strict=True)
            ]
        return [Comparison(**asdict(pair), usd_needed=self._usd_needed(pair)) for pair in found]

    @cached_property
    def contest(self) -> Contest:
        scorings = (self._scores, *self._other_scorings.values())
        rows, *others = ({key: each[key] for key in self.providers} for each in scorings)
        return Contest(rows, self.data.scale, self.looks, others=others, families=self.families)

    @cached_property
    def providers(self) -> list[str]:
        """The ranked rows other than `no_search`, best first."""
        return [key for key in self.ranks if self.data.rows[key].kind != "no_search"]

    @property
    def leader(self) -> str | None:
        return next(iter(self.providers), None)

    @property
    def tied(self) -> list[str]:
        """The other providers that may be the best. In a race, only its own looks rule a row out."""
        return [key for key in self.providers[1:] if self.is_raced or key not in self.contest.beaten_by]

    @cached_property
    def lifted(self) -> dict[str, str]:
        """The rows that are above another only through evidence that could not be checked, with a phrase."""
        means = {key: stats.mean(self._scores[key]) or 0 for key in self._proven}
        floors = {key: stats.mean(self._proven[key]) or 0 for key in self._proven}
        lifts, within = {key: means[key] - floors[key] for key in means}, DEFAULT_MARGIN * self._width
        return {
            a: f"scores {floors[a]:.3g} on what could be checked, below {b}"
            for b, a in permutations(means, 2)
            if means[a] > means[b] and floors[a] < floors[b] and lifts[a] - lifts[b] > within
        }

    def questions_to_settle(self, a: str, b: str, *, as_good_will_do: bool = False) -> int | None:
        """Return the total questions that would likely show `a` to be better than `b`, or both as good."""
        ours, theirs = (ScoreMatrix.of(self._scores[key], self.data.scale) for key in (a, b))
        difference, pairs = (
            estimate_difference(ours, theirs, self.data.scale),
            max(len(self.providers) - 1, 2) / 2,
        )
        within = self.margin * self._width
        if (estimate := difference.estimate) is None:
            return None
        if as_good_will_do:  # which is to be better with a head start of the margin
            difference = replace(difference, estimate=replace(estimate, mean=estimate.mean + within))
        return questions_to_settle(difference, self.looks, pairs, within)

    def usd_per_question(self, keys: Iterable[str]) -> float | None:
        """Return what one more question costs for these rows, judges included."""
        spent = total([self._spent[key] for key in keys])
        return None if spent is None else spent / len(self.questions)

    def leader_is(self, verdict: stats.ComparisonVerdict) -> set[str]:
        """Return the lower rows against which the leader has this verdict."""
        return {pair.b for pair in self.comparisons if pair.a == self.leader and pair.verdict == verdict}

    def win_rates(self) -> dict[str, float]:
        """Return each row's share of wins, over the questions on which every ranked row has a score."""
        wins: dict[str, list[float]] = defaultdict(list)
        for values in zip(*map(scores.each, self._scores.values()), strict=True):
            known = [round(value, _DIGITS) for value in values if value is not None]
            if len(known) == len(values) > 1:
                best = max(known)
                for key, value in zip(self.ranks, known, strict=True):
                    wins[key].append((value == best) / known.count(best))
        return {key: fsum(shares) / len(shares) for key, shares in wins.items()}

    @cached_property
    def _scores(self) -> dict[str, stats.Scores]:
        return {key: self._of(scores.completed(self.records[key]), self.data.primary) for key in self.ranks}

    @cached_property
    def _proven(self) -> dict[str, stats.Scores]:
        """The scores with what could not be checked counted as wrong. Empty if everything was checked."""
        if not any(record.ungraded or record.proven for key in self.ranks for record in self.records[key]):
            return {}
        primary = self.data.primary
        return {key: self._of(scores.proven(self.records[key], primary), primary) for key in self.ranks}

    @cached_property
    def has_uneven_labels(self) -> bool:
        """Whether a question is labelled in part, so that people's strictness may count against some rows."""
        records = [record for key in self.ranks for record in self.records[key]]
        labelled = {record.question for record in records if record.labels}
        return any(r.question in labelled and len(r.labels) < len({i.key for i in r.items}) for r in records)

    @cached_property
    def _other_scorings(self) -> dict[str, dict[str, stats.Scores]]:
        """The other ways to score the rows, in which a verdict must hold too."""
        found = {"unchecked evidence": self._proven} if self._proven else {}
        if self.has_uneven_labels:
            judged = {key: scores.by_judges(self.records[key]) for key in self.ranks}
            found["uneven labels"] = {key: self._of(each, self.data.primary) for key, each in judged.items()}
        return found

    @property
    def _width(self) -> float:
        return self.data.scale[1] - self.data.scale[0]

    def _of(self, records: Sequence[CaseSummary], metric: MetricInfo) -> stats.Scores:
        return scores.scores(records, metric, self.questions)

    def _sort_key(self, key: str) -> list[float]:
        records = scores.completed(self.records[key])
        means = [stats.mean(self._of(records, metric)) for metric in self.data.metrics[:2]]
        return [-inf if mean is None else round(mean, _DIGITS) for mean in means]

    @cached_property
    def _spent(self) -> dict[str, float | None]:
        return {
            key: total([usd for record in records for usd in (record.usd, record.judge_usd)])
            for key, records in self.records.items()
        }

    def _usd_needed(self, pair: stats.Comparison) -> float | None:
        if pair.questions_needed is None or (usd := self.usd_per_question([pair.a, pair.b])) is None:
            return None
        return round(usd * (pair.questions_needed - pair.questions), 6)


def rankings(rows: Sequence[BoardRow]) -> Rankings:
    # Not searching is nearly always fastest and cheapest, and is not a provider.
    providers = [row for row in rows if row.rank and row.kind != "no_search"]

    def by(figure: Callable[[BoardRow], float | None], rows: Sequence[BoardRow]) -> list[str]:
        known = {row.provider: value for row in rows if (value := figure(row)) is not None}
        return sorted(known, key=known.__getitem__)

    by_total = sorted(providers, key=lambda row: inf if row.usd_per_score is None else row.usd_per_score)
    by_model = any(row.model_usd_per_score for row in providers)
    return Rankings(
        accurate=[row.provider for row in rows if row.rank],
        fastest=by(lambda row: row.seconds_per_score, providers),
        cheapest=by(lambda row: row.model_usd_per_score if by_model else row.usd_per_score, by_total),
        cheapest_by="model_usd_per_score" if by_model else "usd_per_score",
    )
