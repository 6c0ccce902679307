"""The order of a board's rows, their win rates and their paired comparisons."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from math import fsum, inf

from searchbench import stats
from searchbench.report.analysis import scores
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import BoardRow, Comparison, Rankings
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

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Ranks by row, best first, by the primary metric and then the second. Each needs a mean."""
        merits = {key: merit for key in sorted(self.records) if (merit := self._sort_key(key))[0] > -inf}
        ranks = {key: 1 + sum(other > merit for other in merits.values()) for key, merit in merits.items()}
        return dict(sorted(ranks.items(), key=lambda item: item[1]))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        found = stats.compare_rows(self._scores, self.data.scale, margin=self.margin)
        return [Comparison(**asdict(pair), usd_needed=self._usd_needed(pair)) for pair in found]

    @cached_property
    def providers(self) -> list[str]:
        """The ranked rows other than `no_search`, best first."""
        return [key for key in self.ranks if self.data.rows[key].kind != "no_search"]

    @property
    def leader(self) -> str | None:
        return next(iter(self.providers), None)

    @property
    def tied(self) -> list[str]:
        """The providers that the leader is not shown to be better than."""
        behind = self.leader_is("better")
        return [key for key in self.providers[1:] if key not in behind]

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
        return {k: scores.scores(self.records[k], self.data.primary, self.questions) for k in self.ranks}

    def _sort_key(self, key: str) -> list[float]:
        metrics = self.data.metrics[:2]
        means = [stats.mean(scores.scores(self.records[key], m, self.questions)) for m in metrics]
        return [-inf if mean is None else round(mean, _DIGITS) for mean in means]

    @cached_property
    def _spent(self) -> dict[str, float | None]:
        return {
            key: total([usd for record in records for usd in (record.usd, record.judge_usd)])
            for key, records in self.records.items()
        }

    def _usd_needed(self, pair: stats.Comparison) -> float | None:
        spent = total([self._spent[pair.a], self._spent[pair.b]])
        if pair.questions_needed is None or spent is None:
            return None
        return round(spent / len(self.questions) * (pair.questions_needed - pair.questions), 6)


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
