"""A row's scores. The question is the unit, so its trials are averaged first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import Estimate, MetricInfo
from searchbench.stats import Composite, Scores, interval, mean, sample_sd


def completed(records: Sequence[CaseSummary]) -> Sequence[CaseSummary]:
    """Give each case that lost its verdict the mean of the row's judged cases, where some needed no judge.

    Exact answers are all right and errors all wrong, so leaving such a case out would give them its weight.
    """
    judged = [record for record in records if record.verdicts and not record.ungraded]
    lost = sum(record.ungraded for record in records)
    if not (lost and judged) or lost + len(judged) == len(records):
        return records
    known = {
        name: [v for r in judged if (v := r.metrics.get(name)) is not None] for name in judged[0].metrics
    }
    means = {name: fmean(values) if values else None for name, values in known.items()}
    return [replace(r, metrics=means, ungraded=False) if r.ungraded else r for r in records]


def proven(records: Sequence[CaseSummary], metric: MetricInfo) -> Sequence[CaseSummary]:
    """Return the cases with each lost verdict, and all unchecked evidence, counted as wrong."""
    worst = dict.fromkeys([metric.name, *metric.weights], metric.low)
    return [
        replace(r, metrics={**r.metrics, **(worst if r.ungraded else r.proven)}, ungraded=False)
        if r.ungraded or r.proven
        else r
        for r in records
    ]


def by_judges(records: Sequence[CaseSummary]) -> Sequence[CaseSummary]:
    """Return the cases as the judges scored them, without people's labels."""
    return [replace(r, metrics=r.judges_metrics) if r.judges_metrics else r for r in records]


def scores(records: Sequence[CaseSummary], metric: MetricInfo, ids: Sequence[str] | None = None) -> Scores:
    """Return the row's score, or None, on each of these questions. By default they are all that it has."""
    if ids is None:  # sorted, so that a sum's last digits do not depend on the order of a dataset
        ids = sorted({record.question for record in records})
    if not metric.weights:
        return _by_question(records, metric.name, ids)
    parts = [_by_question(records, part, ids) for part in metric.weights]
    return Composite(parts, list(metric.weights.values()))


def each(values: Scores) -> Sequence[float | None]:
    """Return one number a question. For a composite, it is the weighted mean of the question's parts."""
    if not isinstance(values, Composite):
        return values
    known = [
        {index: value for index, value in enumerate(parts) if value is not None and values.weights[index]}
        for parts in zip(*values.parts, strict=True)
    ]
    return [fmean(k.values(), [values.weights[index] for index in k]) if k else None for k in known]


def estimate(records: Sequence[CaseSummary], metric: MetricInfo) -> Estimate:
    values = scores(completed(records), metric)
    return Estimate(
        mean=mean(values),
        sd=_trial_sd(records, metric),
        ci95=None if metric.high is None else interval(values, (metric.low, metric.high)),
        questions=sum(value is not None for value in each(values)),
    )


def _by_question(records: Iterable[CaseSummary], name: str, questions: Sequence[str]) -> list[float | None]:
    trials = defaultdict(list)
    for record in records:
        if not record.ungraded and (value := record.metrics.get(name)) is not None:
            trials[record.question].append(value)
    return [fmean(trials[question]) if question in trials else None for question in questions]


def _trial_sd(records: Iterable[CaseSummary], metric: MetricInfo) -> float | None:
    """Return the SD of the trials' means, on shared questions only, or difficulty would count as noise."""
    trials = defaultdict(list)
    for record in records:
        if not record.ungraded:
            trials[record.trial].append(record)
    if len(trials) < 2:
        return None
    shared = sorted(set.intersection(*({record.question for record in trial} for trial in trials.values())))
    means = [mean(scores(trial, metric, shared)) for trial in trials.values()]
    return sample_sd(value for value in means if value is not None)
