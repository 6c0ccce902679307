"""From a sheet to a board."""

from collections import Counter
from collections.abc import Sequence

from searchbench.files import safe_name
from searchbench.report.analysis import conclusions, diagnostics
from searchbench.report.analysis.eligibility import find_eligible
from searchbench.report.analysis.judges import agreement
from searchbench.report.analysis.ranking import Ranking, rankings
from searchbench.report.analysis.rows import cost, summarise
from searchbench.report.load.board_data import BoardData
from searchbench.report.model import Board, BoardRow, Conclusion, Controls


def build_board(data: BoardData, *, run: str, margin: float | None) -> Board:
    eligibility, dataset = find_eligible(data), data.dataset
    rows = [summarise(data, entry, graded=eligibility.graded) for entry in eligibility.entries.values()]
    controls = _check_controls(data, rows)
    trusted = eligibility.graded and controls.status != "invalid"
    competing = {
        key: entry.records for key, entry in eligibility.entries.items() if trusted and entry.competes
    }
    ranking = Ranking(data, competing, eligibility.questions, data.margin_share(margin))
    rows = _placed(rows, ranking)
    measured = [record for record in data.all_records() if not data.rows[record.row].is_control]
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
        primary_metric=data.primary.name,
        metrics=data.metrics,
        margin=round(ranking.margin * (data.scale[1] - data.scale[0]), 10),
        partial=eligibility.partial,
        graded=eligibility.graded,
        controls=controls,
        questions=len(eligibility.questions),
        questions_asked=len(data.questions),
        questions_in_dataset=len(dataset.questions),
        questions_unscorable=sum(not data.mode.scorable(question) for question in dataset.questions),
        trials=max((data.trials[question.id] for question in data.questions), default=0),
        coverage=conclusions.coverage(data, eligibility),
        conclusion=Conclusion(sentences=[]),
        rows=rows,
        rankings=rankings(rows),
        comparisons=ranking.comparisons,
        categories=Counter(
            sorted(q.category for q in data.questions if q.category and q.id in eligibility.trials)
        ),
        agreement=agreement(measured),
        leaks=diagnostics.leaks(measured),
        rechecks=diagnostics.rechecks(ranking),
        gold_errors=[] if dataset.private else list(data.review.gold_errors),
        total_cost=cost(data.all_records()),
    )
    # The words are made from the finished figures, so the two cannot disagree.
    words = {
        "conclusion": conclusions.conclude(board, ranking, run),
        "notes": [*conclusions.notes(board, data, run)],
    }
    return board.model_copy(update=words)


def _check_controls(data: BoardData, rows: Sequence[BoardRow]) -> Controls:
    means = {row.kind: row.metrics[data.primary.name].mean for row in rows}
    oracle, null = means.get("oracle"), means.get("null")
    if oracle is None and null is None:
        return Controls(status="unchecked")
    problem = data.mode.controls_problem(oracle, null)
    return Controls(status="invalid" if problem else "passed", problem=problem, oracle=oracle, null=null)


def _placed(rows: Sequence[BoardRow], ranking: Ranking) -> list[BoardRow]:
    """With ranks and win rates, in the order in which they are shown."""
    wins = ranking.win_rates()

    def place(row: BoardRow) -> BoardRow:
        key = row.provider
        if key in ranking.records and key not in ranking.ranks:
            return row.model_copy(update={"lacks": f"has no {ranking.data.primary.name}"})
        return row.model_copy(update={"rank": ranking.ranks.get(key), "win_rate": wins.get(key)})

    return sorted(
        map(place, rows),
        key=lambda row: (row.rank is None, row.rank, row.kind == "null", row.kind == "oracle"),
    )
