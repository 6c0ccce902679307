"""Building a board from its data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from searchbench.files import safe_name
from searchbench.report.analysis import race
from searchbench.report.analysis.checks import adjusted, diagnostics
from searchbench.report.analysis.checks.judges import agreement
from searchbench.report.analysis.combinations import combine
from searchbench.report.analysis.eligibility import Eligibility, find_eligible
from searchbench.report.analysis.ranking import Ranking, rankings
from searchbench.report.analysis.rows import cost, summarise, summarise_copy
from searchbench.report.analysis.trends import question_set
from searchbench.report.analysis.verdict import conclusions
from searchbench.report.analysis.verdict.notes import notes
from searchbench.report.load.board_data import BoardData
from searchbench.report.model import Board, BoardRow, Conclusion, Controls, Estimate
from searchbench.stats.comparisons import threshold


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The choices that change a report, and no recording."""

    margin: float | None = None
    """In the primary metric's units."""
    rank_by: str | None = None
    volume: int | None = None


def build_board(data: BoardData, *, run: str, options: ReportOptions) -> Board:
    eligibility, dataset = find_eligible(data), data.dataset
    entries = eligibility.entries.values()
    rows = [summarise(data, entry, graded=eligibility.graded, volume=options.volume) for entry in entries]
    controls = _check_controls(data, rows)
    trusted = eligibility.graded and controls.status != "invalid"
    ranking = _ranking(data, eligibility, trusted=trusted, margin=options.margin)
    if lifted := ranking.lifted:
        ranking = replace(
            ranking, records={k: each for k, each in ranking.records.items() if k not in lifted}
        )
        rows = [row.model_copy(update={"lacks": lifted.get(row.provider, row.lacks)}) for row in rows]
    rows += [summarise_copy(data, copy) for copy in data.review.controls]
    adjustments = list(filter(None, [adjusted.by_labels(ranking, run), adjusted.by_frequency(ranking)]))
    rows = [_with_adjusted(row, adjustments) for row in _with_ranks(rows, ranking)]
    measured = data.measured_records()
    categories = [q.category for q in data.questions if q.category and q.id in eligibility.trials]
    board = Board(
        id=safe_name(f"{dataset.slug}--{data.mode.name}").replace("+", "--"),
        benchmark=dataset.benchmark,
        summary=data.benchmark.summary,
        dataset=dataset.slug,
        dataset_name=dataset.name,
        receipt=dataset.receipt,
        private=dataset.private,
        notice=dataset.notice,
        mode=data.mode.name,
        agent=data.agent_used,
        judges=list(data.judges),
        filters=data.filters if data.filters.given else None,
        primary_metric=data.primary.name,
        metrics=[*data.metrics[:2], *(each.metric for each in adjustments), *data.metrics[2:]],
        margin=round(ranking.margin * (data.scale[1] - data.scale[0]), 10),
        threshold=threshold(ranking.looks, len(ranking.comparisons)),
        volume=options.volume,
        race=race.result(data),
        partial=eligibility.partial,
        graded=eligibility.graded,
        controls=controls,
        questions=len(eligibility.trials),
        question_set=question_set(dataset.receipt, eligibility.trials),
        questions_asked=len(data.questions),
        questions_in_dataset=len(dataset.questions),
        questions_unscorable=sum(not data.mode.scorable(question) for question in dataset.questions),
        trials=max((data.trials[question.id] for question in data.questions), default=0),
        coverage=conclusions.coverage(data, eligibility),
        conclusion=Conclusion(sentences=[]),
        rows=rows,
        rankings=rankings(rows),
        comparisons=ranking.comparisons,
        categories=Counter(sorted(categories)),
        category_verdicts=diagnostics.by_category(ranking),
        combinations=combine(ranking),
        agreement=agreement(measured),
        adjusted=[each.verdict for each in adjustments],
        overlap={key: dict(shares) for key, shares in data.review.overlap.items()},
        leaks=diagnostics.leaks(measured),
        rechecks=diagnostics.rechecks(ranking),
        gold_errors=[] if dataset.private else list(data.review.gold_errors),
        total_cost=cost(data.all_records()),
    )
    # The sentences are made from the finished figures, so the two cannot disagree.
    board = board.model_copy(update={"conclusion": conclusions.conclude(board, ranking, run)})
    return board.model_copy(update={"notes": list(notes(board, ranking, run))})


def _ranking(data: BoardData, eligibility: Eligibility, *, trusted: bool, margin: float | None) -> Ranking:
    questions, competing = sorted(eligibility.trials), eligibility.competing if trusted else {}
    looks = data.looks.then(len(questions), partial=eligibility.partial)
    if data.race:
        looks = race.looks_up_to(data.race, data.race.looked)
    is_raced = data.race is not None and data.race.metric == data.primary.name and not data.race_is_stale
    return Ranking(data, competing, questions, data.margin_share(margin), looks, is_raced)


def _check_controls(data: BoardData, rows: Sequence[BoardRow]) -> Controls:
    means = {row.kind: row.metrics[data.mode.primary.name].mean for row in rows}
    oracle, null = means.get("oracle"), means.get("null")
    if oracle is None and null is None and not data.review.controls:
        return Controls(status="unchecked")
    problems = [data.mode.controls_problem(oracle, null), *(copy.problem for copy in data.review.controls)]
    problem = next(filter(None, problems), None)
    return Controls(status="invalid" if problem else "passed", problem=problem, oracle=oracle, null=null)


def _with_adjusted(row: BoardRow, adjustments: Sequence[adjusted.Adjustment]) -> BoardRow:
    means = {each.metric.name: each.means.get(row.provider, Estimate()) for each in adjustments}
    return row.model_copy(update={"metrics": row.metrics | means})


def _with_ranks(rows: Sequence[BoardRow], ranking: Ranking) -> list[BoardRow]:
    """Return the rows with their ranks and win rates, in the order in which they are shown."""
    wins, ranked = ranking.win_rates(), []
    for row in rows:
        rank, win_rate = ranking.ranks.get(row.provider), wins.get(row.provider)
        unscored = row.provider in ranking.records and rank is None
        lacks = f"has no {ranking.data.primary.name}" if unscored else row.lacks
        ranked.append(row.model_copy(update={"rank": rank, "win_rate": win_rate, "lacks": lacks}))
    return sorted(
        ranked,
        key=lambda r: (
            r.rank is None,
            r.rank,
            r.kind == "null",
            r.kind == "oracle",
            -r.cases * ("dropped" in r.flags),
        ),
    )
