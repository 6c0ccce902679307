"""A plan as text: what a run would do and cost, before anything is spent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from searchbench.execution.session import RunSession
from searchbench.formatting import count, dollars, join_names, printable
from searchbench.planning import consent
from searchbench.planning.case import Case
from searchbench.planning.estimates import RowPlan
from searchbench.report import filtering
from searchbench.report.render.screen import align
from searchbench.search.filters import DEFAULT_HITS
from searchbench.stats import Detectable, detectable_difference
from searchbench.stats.looks import Looks


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def table(session: RunSession) -> list[str]:
    """Return each row's cases and cost. A live session prints this before its first call."""
    plan, lacking, total = session.plan, session.builder.lacking, session.plan.total
    rows = [("row", "recorded", "to run", "expected", "worst case", "")]
    for key, line in plan.rows.items():
        usd, worst = dollars(line.amount.usd), dollars(line.amount.worst_usd)
        remark = _remark(line, lacking.get(key))
        rows.append((key, f"{line.recorded:,}", f"{line.to_run:,}", usd, worst, remark))
    if to_judge := sum(line.to_judge for line in plan.rows.values()):
        names = sorted({judge for case in session.selected if case.judging for judge in case.judges})
        remark = f"{join_names(names)}, on {count(to_judge, 'case')}"
        rows.append(("judges", "", "", dollars(plan.judges.usd), dollars(plan.judges.worst_usd), remark))
    recorded = sum(line.recorded for line in plan.rows.values())
    to_run = sum(line.to_run for line in plan.rows.values())
    rows.append(("total", f"{recorded:,}", f"{to_run:,}", dollars(total.usd), dollars(total.worst_usd), ""))
    notes = [*map(printable, session.builder.notes), ""] if session.builder.notes else []
    lines = align(rows, ["left", "right", "right", "right", "right", "left"])
    return [*notes, *lines, *map(printable, _filters(session)), *_totals(session)]


def advice(session: RunSession) -> Iterator[str]:
    """Yield the lines that `--plan` adds: what each board can detect, and what the run still needs."""
    yield from _boards(session)
    yield ""
    builder, options, plan = session.builder, session.builder.options, session.plan
    if not plan.forecasts:
        yield "All of it is recorded, and replays without --plan. --rerecord would replace it."
        return
    missing: dict[str, list[str]] = defaultdict(list)
    for model, variable in consent.missing_keys(session.models.values(), builder.suite.environment).items():
        missing[variable].append(model)
    for variable, models in missing.items():
        yield f"{variable} is needed for {join_names(models)}; set it in the environment or in .env."
    spent, expected = session.spend_log.spent, plan.total.usd
    if expected and spent + expected > options.cap:
        outcome = "be refused" if options.max_spend is None else "stop there, with a partial board"
        outcome = "stop there unless the race ends first" if session.races else outcome
        smaller = session.what_fits()
        yield (
            f"The expected cost passes the cap, so the run would {outcome}: "
            f"give --max-spend {consent.enough(spent, expected)}{smaller and f', or {smaller}'}."
        )
    if any(case.stands_for > 1 for case in session.selected):
        yield "To be quick, pytest collected only some of these cases, which stand for the rest."
    flags = "--execute --confirm-paid" if session.is_paid else "--execute"
    yield f"Nothing was sent. To run it, replace --plan with {flags}."


def _filters(session: RunSession) -> Iterator[str]:
    manifest, keys = session.manifest, dict.fromkeys(case.row for case in session.selected if case.scored)
    if not keys:
        return
    yield from filtering.stated(manifest.filters)
    not_taken = {key: manifest.filters_not_taken.get(key, {}) for key in keys}
    for rows, lacking in filtering.rows_without(not_taken, len(keys)):
        yield f"{rows} cannot take {lacking}."
    if any(not_taken.values()):
        yield "A row runs without a filter that it cannot take; --vendors chooses the rows."
    if (manifest.filters.top_k or 0) > DEFAULT_HITS and session.is_paid:
        yield f"The costs include known charges for over {DEFAULT_HITS} hits; a vendor may have others."


def _totals(session: RunSession) -> Iterator[str]:
    plan, total, spent = session.plan, session.plan.total, session.spend_log.spent
    if not plan.forecasts:
        return
    if session.races:
        yield "That is with no further row dropped. A race stops paying for each row that falls behind."
    if total.model_usd:
        vendors = max(total.usd - total.model_usd - plan.judges.usd, 0)
        yield (
            f"Of the rows' expected cost, {dollars(total.model_usd)} goes to the agent's model, "
            f"{session.manifest.agent.model}, and {dollars(round(vendors, 9))} to the providers."
        )
    if plan.saved_usd is not None and (plan.judges.usd or plan.saved_usd):
        saving = f"should save {dollars(plan.saved_usd)}" if plan.saved_usd else "lowers this if rows agree"
        yield f"What several cases send to a judge is graded once, which {saving}."
    if total.model_usd and session.manifest.agent.command:
        yield "Until your agent has recordings, that is what the fixed agent would use on that model."
    if total.worst_usd or spent:
        so_far = f", of which {dollars(spent)} is spent" if spent else ""
        cap = session.builder.options.cap
        may_stop = spent + total.worst_usd > cap >= spent + total.usd
        beyond = " The worst case, with every budget used up, would stop there." if may_stop else ""
        yield f"The run's cap is {dollars(cap)}{so_far}.{beyond}"
    yield (
        f"It takes about {duration(total.seconds)}, at worst {duration(total.worst_seconds)}, "
        f"with up to {count(plan.concurrency, 'case')} at a time."
    )
    if session.resumed:
        yield "An earlier --rerecord was interrupted; this finishes it and repeats none of its calls."


def _remark(line: RowPlan, lacking: Sequence[str] | None) -> str:
    remarks = []
    if lacking and line.to_run:
        remarks.append(f"needs {join_names(lacking)}")
    if line.unpriced:
        remarks.append("its own price is unknown, so neither this nor the cap counts it: set search_usd")
    elif line.from_recordings and line.to_run:
        remarks.append("expected from its recordings")
    if line.row.is_control:
        remarks.append("checks the scoring")
    return "; ".join(remarks)


def _boards(session: RunSession) -> Iterator[str]:
    boards: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in session.selected:
        if case.scored and not session.builder.spec.row(case).is_control:
            boards[case.dataset, case.mode].append(case)
    if not boards:
        return
    rows = [("board", "questions", "trials", "expected", "can detect")]
    gaps = []
    for (slug, mode), cases in boards.items():
        weights = {case.question: case.stands_for for case in cases}
        questions, size = sorted(weights), sum(weights.values())
        trials, usd = max(case.trial for case in cases), dollars(session.plan.boards[slug, mode])
        gap, text = _detectable(session, slug, mode, questions, size)
        gaps.append(gap)
        rows.append((f"{slug}, {mode}", f"{size:,}", str(trials), usd, text))
    yield ""
    yield from align(rows, ["left", "right", "right", "right", "left"])
    for slug, mode in boards:
        dataset = session.manifest.dataset(slug)
        if dataset and (left_out := session.manifest.mode(slug, mode).left_out(dataset.questions)):
            yield f"On {slug}, {left_out}"
    if any(gaps):
        yield "A smaller gap between two rows may well stay undecided; more questions narrow it."
    if any(gap and gap.assumed for gap in gaps):
        yield "* Assumes that scores vary as much as right-or-wrong ones, until the run has recordings."
    if len(modes := list(dict.fromkeys(mode for _, mode in boards))) > 1:
        yield f"Each mode is a board of its own; `-m {modes[0]}` runs only that one."


def _detectable(
    session: RunSession, slug: str, mode: str, ids: list[str], size: int
) -> tuple[Detectable | None, str]:
    """Return the smallest difference that a board can detect on these questions, and its description."""
    metric, spec = session.manifest.mode(slug, mode).primary, session.manifest.board_spec(slug, mode)
    rows = [key for key in (spec.rows if spec else ()) if not session.manifest.rows[key].is_control]
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)
    for old in session.builder.index.cases.values():
        if (old.dataset, old.mode) == (slug, mode) and old.score is not None:
            scores[old.row, old.question].append(old.score)
    recorded = [[fmean(scores[row, id_]) if (row, id_) in scores else None for id_ in ids] for row in rows]
    scale, looks = (metric.low, metric.high or 1), Looks(tuple(spec.looks if spec else ()))
    gap = detectable_difference(size, len(rows), scale, recorded=recorded, looks=looks)
    if gap is None:
        return None, "nothing: it has one row" if len(rows) < 2 else "nothing: too few questions"
    digits = 2 if gap.difference >= 0.01 else 3
    return gap, f"a gap of {gap.difference:.{digits}f} in {metric.label}{' *' if gap.assumed else ''}"
