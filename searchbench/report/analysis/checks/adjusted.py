"""A board's verdict again: weighted by how often each question is asked, and corrected by people's labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, combinations
from typing import Literal, TypeAlias

from searchbench.formatting import count, join_names
from searchbench.report.analysis import scores
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import Adjusted, Comparison, Estimate, MetricInfo
from searchbench.report.wording import score, span
from searchbench.stats import Scale
from searchbench.stats.adjusted import FEWEST_LABELLED, corrected_mean, effective_size, weighted_mean
from searchbench.stats.comparisons import compare_differences
from searchbench.stats.estimates import ROUNDING, MeanEstimate, ScoreMatrix, estimate_difference
from searchbench.stats.intervals import interval_of

_Values: TypeAlias = Sequence[float | None]
_Estimator: TypeAlias = Callable[[Sequence[_Values], Scale], MeanEstimate | None]

_MOST_BLANK = 0.2
"""The share of a row's drawn questions that may lack a label. With more, the rest are no random sample."""


@dataclass(frozen=True)
class Adjustment:
    verdict: Adjusted
    metric: MetricInfo
    means: Mapping[str, Estimate]


def by_frequency(ranking: Ranking) -> Adjustment | None:
    frequency = {question.id: question.frequency for question in ranking.data.questions}
    weights = [frequency[id_] for id_ in ranking.questions]
    if len(set(weights)) < 2 or not ranking.providers:
        return None
    series = {key: [_each(ranking, ranking.records[key])] for key in ranking.providers}
    size = count(round(effective_size(weights)), "equal one")
    opening = f"Weighted by how often each is asked, the questions tell as much as {size}:"
    return _adjust(
        ranking, "frequency", opening, series, lambda s, scale: weighted_mean(s[0], weights, scale)
    )


def by_labels(ranking: Ranking, run: str) -> Adjustment | None:
    """Correct the judges' scores. The sample is the first of the drawn questions."""
    labelled = {
        record.question for records in ranking.records.values() for record in records if record.labels
    }
    if not labelled or not ranking.providers:
        return None
    ranked = set(ranking.questions)
    drawn = [question.id for question in ranking.data.drawn if question.id in ranked]
    sample = set(drawn[: _sample_size(ranking, drawn, labelled)])
    series = {key: _judged_and_labelled(ranking, key, sample) for key in ranking.providers}
    opening = f"Corrected by people's labels on a random {count(len(sample), 'question')},"
    fix = f"`searchbench labels {run} --write labels.csv` gives what to label next"
    if any(r.labels and r.judges_metrics is None for records in ranking.records.values() for r in records):
        fix = (
            f"the mode {ranking.data.mode.name} needs a `rescore`, as its scores are not its verdicts' values"
        )
        series = {key: [judged, [None] * len(judged)] for key, (judged, _) in series.items()}
    found = _adjust(ranking, "labels", opening, series, lambda s, scale: corrected_mean(s[0], s[1], scale))
    if lacking := [key for key in ranking.providers if key not in found.means]:
        sentence = (
            f"People's labels cannot correct the verdict yet, which takes at least {FEWEST_LABELLED} random "
            f"questions labelled in full for {join_names(lacking)}; {fix}."
        )
        return replace(
            found, verdict=found.verdict.model_copy(update={"leader": None, "tied": [], "sentence": sentence})
        )
    return found


def _sample_size(ranking: Ranking, drawn: Sequence[str], labelled: set[str]) -> int:
    """Return the place of the last labelled question above which few are blank, or else of the very last.

    Questions that are added later fall between the labelled ones, and leave only the top of the sample whole.
    """
    sizes = whole = [size for size, id_ in enumerate(drawn, 1) if id_ in labelled]
    for key in ranking.providers:
        judged, blank = _judged_and_blank(ranking.records[key])
        excess = [*accumulate((id_ in blank) - _MOST_BLANK * (id_ in judged) for id_ in drawn)]
        whole = [size for size in whole if excess[size - 1] < ROUNDING]
    return max(whole or sizes)


def _judged_and_blank(records: Sequence[CaseSummary]) -> tuple[set[str], set[str]]:
    """Return the questions on which a judge graded something, and those on which an item lacks its label."""
    blank = {record.question for record in records if any(item.label is None for item in record.items)}
    return {record.question for record in records if record.items}, blank


def _judged_and_labelled(ranking: Ranking, key: str, sample: set[str]) -> list[_Values]:
    """Return a row's scores by the judges alone, and by people on the sample's fully labelled questions."""
    records = ranking.records[key]
    judged, blank = _judged_and_blank([record for record in records if record.question in sample])
    # A case that needed no judge, such as an exact answer, scores the same by people.
    usable = set() if len(blank) > _MOST_BLANK * len(judged) else sample - blank
    return [
        _each(ranking, scores.by_judges(records)),
        _each(ranking, [r for r in records if r.question in usable]),
    ]


def _each(ranking: Ranking, records: Sequence[CaseSummary]) -> _Values:
    return scores.each(scores.scores(records, ranking.data.primary, ranking.questions))


def _adjust(
    ranking: Ranking,
    by: Literal["frequency", "labels"],
    opening: str,
    series: Mapping[str, Sequence[_Values]],
    estimate: _Estimator,
) -> Adjustment:
    """Apply an estimator to each row's series of scores, and to the paired differences of each two rows."""
    primary, (low, high) = ranking.data.primary, ranking.data.scale
    found = {key: mean for key, values in series.items() if (mean := estimate(values, (low, high)))}
    order = sorted(found, key=lambda key: -found[key].mean)
    matrices = {key: ScoreMatrix.of(series[key][0]) for key in order}
    differences = []
    for a, b in combinations(order, 2):
        gaps = [list(map(_minus, ours, theirs)) for ours, theirs in zip(series[a], series[b], strict=True)]
        plain = estimate_difference(matrices[a], matrices[b], (low, high))
        gap = estimate(gaps, (low - high, high - low))
        untied = max(sum(abs(each or 0) > ROUNDING for each in side) for side in gaps)
        size = gap.size + (by == "labels") if gap else 0
        heights = found[a].mean - low, found[b].mean - low
        differences.append((a, b, replace(plain, untied=min(untied, size), estimate=gap, heights=heights)))
    pairs = [
        Comparison(**asdict(replace(pair, questions_needed=None)))
        for pair in compare_differences(differences, [ranking.margin] * len(differences), ranking.looks)
    ]
    means = {
        key: Estimate(
            mean=mean.mean, ci95=interval_of(mean), questions=sum(v is not None for v in series[key][-1])
        )
        for key, mean in found.items()
    }
    leader = next(iter(order), None)
    behind = [pair.b for pair in pairs if pair.a == leader and pair.verdict == "better"]
    tied = [key for key in order[1:] if key not in behind]
    sentence = f"{opening} too few are scored for a verdict."
    if leader:
        figure = f"{score(means[leader].mean, primary)} (95% interval {span(means[leader].ci95, primary)})"
        clauses = [
            f"{leader} {'leads with' if len(order) > 1 else 'has'} {primary.label} {figure}",
            *([f"is better than {join_names(behind, 3)}"] if behind else []),
            *([f"is not significantly different from {join_names(tied, 3)}"] if tied else []),
        ]
        sentence = f"{opening} {join_names(clauses)}."
    name, label = ("by_frequency", "By frequency") if by == "frequency" else ("corrected", "Corrected")
    how = (
        "weighted by how often each question is asked"
        if by == "frequency"
        else "corrected by people's labels"
    )
    meaning = f"{primary.label}, {how}"
    metric = MetricInfo(name=f"{primary.name}_{name}", label=label, low=low, high=high, meaning=meaning)
    verdict = Adjusted(
        by=by, metric=metric.name, comparisons=pairs, leader=leader, tied=tied, sentence=sentence
    )
    return Adjustment(verdict, metric, means)


def _minus(a: float | None, b: float | None) -> float | None:
    return None if a is None or b is None else a - b
