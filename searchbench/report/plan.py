"""A plan as text: the bill before it is run up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from searchbench.report.statistics import detectable_difference
from searchbench.runs import consent
from searchbench.runs.case import Case
from searchbench.runs.consent import dollars
from searchbench.runs.plan import RowPlan
from searchbench.runs.sitting import Sitting


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def table(sitting: Sitting) -> list[str]:
    """The rows, cases and dollars. A live session prints this before its first call."""
    plan, flags, lacking = sitting.plan, sitting.proposal.flags, sitting.proposal.lacking
    rows: list[tuple[str, ...]] = [("row", "recorded", "to run", "expected", "worst case", "")]
    for key, line in plan.rows.items():
        amounts = (dollars(line.amount.usd), dollars(line.amount.worst_usd))
        rows.append(
            (key, f"{line.recorded:,}", f"{line.to_run:,}", *amounts, _remark(line, lacking.get(key)))
        )
    if to_judge := sum(line.to_judge for line in plan.rows.values()):
        names = sorted({judge for case in sitting.selected if case.judging for judge in case.judges})
        rows.append(
            (
                "judges",
                "",
                f"{to_judge:,}",
                dollars(plan.judges.usd),
                dollars(plan.judges.worst_usd),
                ", ".join(names),
            )
        )
    total = plan.total
    counts = (
        sum(line.recorded for line in plan.rows.values()),
        sum(line.to_run for line in plan.rows.values()),
    )
    rows.append(
        ("total", *(f"{count:,}" for count in counts), dollars(total.usd), dollars(total.worst_usd), "")
    )
    widths = [max(len(row[column]) for row in rows) for column in range(5)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), remark]).rstrip()
        for name, *numbers, remark in rows
    ]
    spent = f", of which {dollars(sitting.bill.spent)} is spent" if sitting.bill.spent else ""
    lines.append(
        f"About {duration(total.seconds)}, at worst {duration(total.worst_seconds)}, with up to "
        f"{plan.concurrency} cases in flight. The run's cap is {dollars(flags.cap)}{spent}."
    )
    if sitting.resumes_rerecording:
        lines.append("An earlier --rerecord was interrupted; this finishes it and repeats none of its cases.")
    return lines


def advice(sitting: Sitting) -> Iterator[str]:
    """What `--plan` adds: what the run can detect, and what it still needs."""
    proposal, flags = sitting.proposal, sitting.proposal.flags
    boards: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in sitting.selected:
        if case.scored and not proposal.job.row(case).is_control:
            boards[case.dataset, case.mode].append(case)
    for cases in boards.values():
        yield _detectable(sitting, cases)
    for model, variable in consent.missing_keys(sitting.models.items(), proposal.suite.environment).items():
        yield f"{model} needs {variable}, which is not set."
    if sitting.bill.spent + sitting.plan.total.usd > flags.cap:
        fate = "be refused" if flags.max_spend is None else "stop at the cap with a partial board"
        yield f"That is over the cap, so it would {fate}: raise --max-spend, or lower --query-limit or --trials."
    yield (
        "Nothing was sent. To run it, replace --plan with --execute"
        + " --confirm-paid" * sitting.is_paid
        + "."
    )


def _remark(line: RowPlan, lacking: Sequence[str] | None) -> str:
    remarks = []
    if lacking and line.to_run:
        remarks.append(f"needs {' and '.join(lacking)}")
    if line.unpriced:
        remarks.append("its own price is unknown, and not counted: set search_usd")
    elif line.from_recordings and line.to_run:
        remarks.append("from its recordings")
    return "; ".join(remarks)


def _detectable(sitting: Sitting, cases: Sequence[Case]) -> str:
    slug, mode = cases[0].dataset, cases[0].mode
    metric = sitting.manifest.mode(slug, mode).primary
    questions = sorted({case.question for case in cases})
    scope = sitting.manifest.scope(slug, mode)
    rows = [key for key in (scope.rows if scope else ()) if not sitting.manifest.rows[key].is_control]
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)
    for old in sitting.proposal.index.cases.values():
        if (old.dataset, old.mode) == (slug, mode) and old.score is not None:
            scores[old.row, old.question].append(old.score)
    recorded = [
        [fmean(scores[row, id_]) if (row, id_) in scores else None for id_ in questions] for row in rows
    ]
    found = detectable_difference(
        len(questions), len(rows), (metric.low, metric.high or 1), recorded=recorded
    )
    board = f"{slug}, {mode}: {len(questions):,} questions"
    if found is None:
        return f"{board} and {len(rows)} row{'s' * (len(rows) != 1)} are too few to show a difference."
    basis = (
        "if scores vary as right-or-wrong ones usually do" if found.assumed else "judging by the recordings"
    )
    return f"{board} can likely show a difference of {found.difference:.2f} in {metric.label}, {basis}."
