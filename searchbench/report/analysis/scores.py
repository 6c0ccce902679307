"""From a row's cases to its scores. The question is the unit: its trials are averaged first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from searchbench.report.load.summary import CaseSummary
from searchbench.report.model import Estimate, MetricInfo
from searchbench.stats import Composite, Scores, interval, mean, sample_sd


def scores(records: Sequence[CaseSummary], metric: MetricInfo, questions: Sequence[str]) -> Scores:
    """The row's score on each of the questions, None where it has none."""
    if not metric.weights:
        return _by_question(records, metric.name, questions)
    parts = [_by_question(records, part, questions) for part in metric.weights]
    return Composite(parts, list(metric.weights.values()))


def each(values: Scores) -> Sequence[float | None]:
    """One number a question. A composite's is the weighted mean of the parts that the question has."""
    if not isinstance(values, Composite):
        return values
    known = [
        {index: value for index, value in enumerate(parts) if value is not None and values.weights[index]}
        for parts in zip(*values.parts, strict=True)
    ]
    return [fmean(k.values(), [values.weights[index] for index in k]) if k else None for k in known]


def estimate(records: Sequence[CaseSummary], metric: MetricInfo) -> Estimate:
    questions = questions_of(records)
    values = scores(records, metric, questions)
    return Estimate(
        mean=mean(values),
        sd=_trial_sd(records, metric),
        ci95=None if metric.high is None else interval(values, (metric.low, metric.high)),
        questions=sum(value is not None for value in each(values)),
    )


def mean_of(records: Sequence[CaseSummary], metric: MetricInfo) -> float | None:
    return mean(scores(records, metric, questions_of(records)))


def questions_of(records: Iterable[CaseSummary]) -> list[str]:
    """Sorted, so that a sum's last digits do not depend on the order of a dataset."""
    return sorted({record.question for record in records})


def _by_question(records: Iterable[CaseSummary], name: str, questions: Sequence[str]) -> list[float | None]:
    trials = defaultdict(list)
    for record in records:
        if not record.ungraded and (value := record.metrics.get(name)) is not None:
            trials[record.question].append(value)
    return [fmean(trials[question]) if question in trials else None for question in questions]


def _trial_sd(records: Iterable[CaseSummary], metric: MetricInfo) -> float | None:
    """Over the questions that have every trial, or a hard question would pass for noise between trials."""
    trials = defaultdict(list)
    for record in records:
        if not record.ungraded:
            trials[record.trial].append(record)
    if len(trials) < 2:
        return None
    shared = sorted(set.intersection(*({record.question for record in trial} for trial in trials.values())))
    means = [mean(scores(trial, metric, shared)) for trial in trials.values()]
    return sample_sd(value for value in means if value is not None)
