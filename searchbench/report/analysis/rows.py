"""The figures of one row of a board."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import fsum
from statistics import fmean, median

from searchbench.benchmarks.review import DamagedCopy
from searchbench.report.analysis import scores
from searchbench.report.analysis.checks.judges import own_judges
from searchbench.report.analysis.eligibility import RowEntry, awaits_grades
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.obedience import Obedience
from searchbench.report.load.summary import CaseSummary, Steps
from searchbench.report.model import Bill, BoardRow, Calls, Cost, Estimate, Flag, Spread
from searchbench.stats import mean, percentile
from searchbench.stats.estimates import ROUNDING


def summarise(data: BoardData, entry: RowEntry, *, graded: bool, volume: int | None) -> BoardRow:
    """Return a row's figures, without its rank and win rate, which depend on the other rows."""
    row, records = entry.row, entry.records
    assert row.kind is not None
    scored = records if graded and not awaits_grades(records) else []
    metrics = {metric.name: scores.estimate(scored, metric) for metric in data.metrics}
    for metric in data.mode.metrics:
        values = (record.metrics.get(metric.name) for record in scored if not record.error_cause)
        if metric.needs_every_case and None in values:
            metrics[metric.name] = Estimate()
    primary = metrics[data.primary.name].mean
    share = 0 if primary is None else data.share(primary)
    time, median_cost = spread(record.seconds for record in records), cost(records, median)
    mean_cost, whole = cost(records, fmean), [record for record in records if not record.had_error]
    errors = _tally(record.error_cause for record in records if record.error_cause)
    shares = Obedience.total(record.obedience for record in records).shares()
    counts: Counter[str] = Counter()
    for record in records:
        counts.update(record.counts)

    def per_score(amount: float | None) -> float | None:
        return amount / share if amount is not None and share > ROUNDING else None

    return BoardRow(
        provider=row.key,
        label=row.label,
        kind=row.kind,
        flags=_flags(data, entry),
        lacks=entry.lacks,
        cases=len(records),
        cases_finished=entry.finished,
        cases_expected=entry.expected,
        cases_recorded=max(data.recorded[row.key], entry.finished),
        errors=sum(errors.values()),
        errors_by_cause=errors,
        retried_errors=sum(record.retried_errors for record in records),
        ungraded=sum(record.ungraded for record in records),
        metrics=metrics,
        categories=_categories(data, scored),
        median_seconds=time.median,
        seconds=time,
        first_seconds=spread(record.seconds for record in records if record.trial == 1),
        bill=Bill(
            per_1000=_times(mean_cost, 1000),
            per_1000_without_errors=_times(cost(whole or records, fmean), 1000).total,
            per_right_answer=per_score(mean_cost.total),
            per_month=_times(mean_cost, volume) if volume else Cost(),
        ),
        searches=_calls([record.searches for record in records]),
        fetches=_calls([record.fetches for record in records]),
        outside_filter=shares["outside_filter"],
        undated=shares["undated"],
        filters_not_taken=dict(data.filters_not_taken.get(row.key, {})),
        mean_turns=_if_all_known([record.turns for record in records], fmean),
        mean_input_tokens=_if_all_known([record.input_tokens for record in records], fmean),
        mean_output_tokens=_if_all_known([record.output_tokens for record in records], fmean),
        median_cost_usd=median_cost.total,
        median_cost=median_cost,
        mean_cost=mean_cost,
        total_cost=cost(records),
        cost_is_estimate=any(record.cost_is_estimate for record in records),
        seconds_per_score=per_score(time.median),
        model_usd_per_score=per_score(median_cost.model),
        usd_per_score=per_score(median_cost.total),
        misses=_tally(cause for record in records for cause in record.misses),
        leaked_cases=sum(bool(record.leaks) for record in records),
        counts=dict(sorted(counts.items())),
    )


def summarise_copy(data: BoardData, copy: DamagedCopy) -> BoardRow:
    """Return the row of a damaged copy, which has scores but made no call."""
    records = data.copies[copy.name]
    return BoardRow(
        provider=copy.name,
        label=copy.label,
        kind="null",
        flags=["control"],
        cases=0,
        cases_finished=0,
        cases_expected=0,
        metrics={metric.name: scores.estimate(records, metric) for metric in data.metrics},
    )


def cost(records: Sequence[CaseSummary], summary: Callable[[list[float]], float] = fsum) -> Cost:
    return Cost(
        model=_if_all_known([record.model_usd for record in records], summary),
        provider=_if_all_known([record.provider_usd for record in records], summary),
        total=_if_all_known([record.usd for record in records], summary),
        judges=_if_all_known([record.judge_usd for record in records], summary),
    )


def _times(mean: Cost, questions: int) -> Cost:
    parts = mean.model_dump(exclude={"judges"})
    return Cost(**{name: usd and round(usd * questions, 7) for name, usd in parts.items()})


def _if_all_known(values: Sequence[float | None], summary: Callable[[list[float]], float]) -> float | None:
    """Summarize the values, or return None if any is unknown: the known ones might be just the cheap ones."""
    known = [value for value in values if value is not None]
    return round(summary(known), 10) if known and len(known) == len(values) else None


def spread(values: Iterable[float | None]) -> Spread:
    known = [value for value in values if value is not None]
    if not known:
        return Spread()
    p90, p95 = percentile(known, 90), percentile(known, 95)
    return Spread(median=median(known), p90=p90, p95=p95, mean=fmean(known), max=max(known))


def _calls(steps: Sequence[Steps]) -> Calls:
    return Calls(
        made=sum(step.made for step in steps),
        failed=sum(step.failed for step in steps),
        empty=sum(step.empty for step in steps),
        seconds=spread(seconds for step in steps for seconds in step.seconds),
    )


def _tally(causes: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(causes).items()))


def _categories(data: BoardData, records: Sequence[CaseSummary]) -> dict[str, float | None]:
    category = {question.id: question.category for question in data.questions if question.category}
    groups = defaultdict(list)
    for record in scores.completed(records):
        if record.question in category:
            groups[category[record.question]].append(record)
    return {name: mean(scores.scores(groups[name], data.primary)) for name in sorted(groups)}


def _flags(data: BoardData, entry: RowEntry) -> list[Flag]:
    applies: dict[Flag, object] = {
        "control": entry.row.is_control,
        "baseline": entry.row.kind == "no_search",
        "incomplete": entry.finished < entry.expected,
        "suspect": entry.suspect,
        "ungraded": any(record.ungraded for record in entry.records),
        "self_judged": own_judges(data, entry.row),
        "leaks": any(record.leaks for record in entry.records),
        "cost_is_estimate": any(record.cost_is_estimate for record in entry.records),
        "dropped": entry.dropped,
        "labelled": any(record.judges_metrics for record in entry.records),
    }
    return [flag for flag, applicable in applies.items() if applicable]
