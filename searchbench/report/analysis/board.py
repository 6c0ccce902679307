"""From a sheet to a board."""

from collections import Counter
from collections.abc import Sequence

from searchbench.files import safe_name
from searchbench.report.analysis import conclusions, diagnostics
from searchbench.report.analysis.eligibility import draw_field
from searchbench.report.analysis.judges import agreement
from searchbench.report.analysis.ranking import Contest, rankings
from searchbench.report.analysis.rows import cost, summarise
from searchbench.report.load.board_data import Sheet
from searchbench.report.model import Board, BoardRow, Conclusion, Controls


def build_board(sheet: Sheet, *, run: str, margin: float | None) -> Board:
    field, dataset = draw_field(sheet), sheet.dataset
    rows = [summarise(sheet, entry, graded=field.graded) for entry in field.entries.values()]
    controls = _check_controls(sheet, rows)
    trusted = field.graded and controls.status != "invalid"
    competing = {key: entry.records for key, entry in field.entries.items() if trusted and entry.competes}
    contest = Contest(sheet, competing, field.questions, sheet.margin_share(margin))
    rows = _placed(rows, contest)
    measured = [record for record in sheet.all_records() if not sheet.rows[record.row].is_control]
    board = Board(
        id=safe_name(f"{dataset.slug}--{sheet.mode.name}").replace("+", "--"),
        benchmark=dataset.benchmark,
        summary=sheet.benchmark.summary,
        dataset=dataset.slug,
        dataset_name=dataset.name,
        receipt=dataset.receipt,
        private=dataset.private,
        notice=dataset.notice,
        mode=sheet.mode.name,
        agent=sheet.agent_used,
        judges=list(sheet.judges),
        primary_metric=sheet.primary.name,
        metrics=sheet.metrics,
        margin=round(contest.margin * (sheet.scale[1] - sheet.scale[0]), 10),
        partial=field.partial,
        graded=field.graded,
        controls=controls,
        questions=len(field.questions),
        questions_asked=len(sheet.questions),
        questions_in_dataset=len(dataset.questions),
        questions_unscorable=sum(not sheet.mode.scorable(question) for question in dataset.questions),
        trials=max((sheet.trials[question.id] for question in sheet.questions), default=0),
        coverage=conclusions.coverage(sheet, field),
        conclusion=Conclusion(sentences=[]),
        rows=rows,
        rankings=rankings(rows),
        comparisons=contest.comparisons,
        categories=Counter(
            sorted(q.category for q in sheet.questions if q.category and q.id in field.trials)
        ),
        agreement=agreement(measured),
        leaks=diagnostics.leaks(measured),
        rechecks=diagnostics.rechecks(contest),
        gold_errors=diagnostics.gold_errors(sheet, measured),
        total_cost=cost(sheet.all_records()),
    )
    # The words are made from the finished figures, so the two cannot disagree.
    words = {
        "conclusion": conclusions.conclude(board, contest, run),
        "notes": [*conclusions.notes(board, sheet, run)],
    }
    return board.model_copy(update=words)


def _check_controls(sheet: Sheet, rows: Sequence[BoardRow]) -> Controls:
    means = {row.kind: row.metrics[sheet.primary.name].mean for row in rows}
    oracle, null = means.get("oracle"), means.get("null")
    if oracle is None and null is None:
        return Controls(status="unchecked")
    problem = sheet.mode.check_controls(oracle, null)
    return Controls(status="invalid" if problem else "passed", problem=problem, oracle=oracle, null=null)


def _placed(rows: Sequence[BoardRow], contest: Contest) -> list[BoardRow]:
    """With ranks and win rates, in the order in which they are shown."""
    wins = contest.win_rates()

    def place(row: BoardRow) -> BoardRow:
        key = row.provider
        if key in contest.records and key not in contest.ranks:
            return row.model_copy(update={"lacks": f"has no {contest.sheet.primary.name}"})
        return row.model_copy(update={"rank": contest.ranks.get(key), "win_rate": wins.get(key)})

    return sorted(
        map(place, rows),
        key=lambda row: (row.rank is None, row.rank, row.kind == "null", row.kind == "oracle"),
    )
