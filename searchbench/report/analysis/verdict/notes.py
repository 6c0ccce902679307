"""A board's notes: what else a reader of its figures must know."""

from collections.abc import Iterator

from searchbench import demo
from searchbench.formatting import count, join_names, percent
from searchbench.report import filtering
from searchbench.report.analysis.checks.judges import own_judges
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.analysis.verdict.conclusions import grading_command
from searchbench.report.load.board_data import BoardData
from searchbench.report.model import Board

CATEGORY_NOTE = "In the category"


def notes(board: Board, ranking: Ranking, run: str) -> Iterator[str]:
    data, retry = ranking.data, f"`pytest --run {run} --retry-errors --execute --confirm-paid`"
    if board.notice:
        yield board.notice
    yield from demo_notes(board)
    if local := [judge for judge in board.judges if judge in data.local_judges]:
        yield f"The judge {join_names(local)} is a cross-encoder, which knows nothing of dates or truth."
    yield from filtering.notes(board, scores_hits=data.mode.score_ranked is not None)
    yield from _race(board, data)
    yield from _own_agent(data)
    if len({record.is_first_release for record in data.measured_records()}) > 1:
        yield rescoring_warning("part of this board", run)
    searches = {row.provider: row.searches for row in board.rows}
    if failed := [f"{s.failed:,} of {s.made:,} for {key}" for key, s in searches.items() if s.failed]:
        yield f"Searches that failed count against their row: {join_names(failed)}; {retry} makes them again."
    yield from data.review.notes
    if left_out := data.mode.left_out(data.dataset.questions):
        yield f"The mode {left_out}"
    for judge in board.judges:
        if own := [key for key, row in data.rows.items() if judge in own_judges(data, row)]:
            yield f"The judge {judge} grades its own answers in {join_names(own)}, and may favour them."
    if board.graded and (ungraded := sum(row.ungraded for row in board.rows)):
        yield f"Left out of the means because a judge's verdict is missing: {count(ungraded, 'case')}."
    if board.graded and any(row.counts.get("ungraded_verdicts") for row in board.rows):
        yield f"A judge failed or could not be understood; {retry} asks it again."
    if board.comparisons and any(record.ungraded or record.proven for record in data.measured_records()):
        yield "A verdict is given only if it also holds with all that could not be checked counted as wrong."
    if board.graded and data.unjudged:
        yield f"`{grading_command(run, board.judges)}` grades the cases that no judge has seen."
    for kind, mean in (("oracle", board.controls.oracle), ("null", board.controls.null)):
        if board.controls.status == "passed" and mean is None and kind in data.mode.kinds:
            yield f"control_{kind} has no score, so only one control was checked."
    for pair in board.agreement:
        verdicts = count(pair.subjects, "verdict")
        exact = f"{pair.a} and {pair.b} agree exactly on {percent(pair.exact)} of {verdicts}"
        kappa = "" if pair.kappa is None else f" (kappa {pair.kappa:z.2f}, where chance gives 0)"
        yield f"{exact} on {pair.rubric}{kappa}." if pair.rubric else f"{exact}."
    if overruled := {key for record in data.all_records() if record.judges_metrics for key in record.labels}:
        yield f"People's labels take the place of the judges' grades on {count(len(overruled), 'item')}."
    if ranking.has_uneven_labels and board.comparisons:
        yield "Some questions are labelled in part, so a verdict must hold without the labels too."
    if board.leaks and not any(recheck.without == "leaked" for recheck in board.rechecks):
        leaked = {leak.question for leak in board.leaks}
        yield f"An answer leaked into a hit on {count(len(leaked), 'question')}."
    yield from (each.sentence for each in board.rechecks if each.without != "errors" or each.holds)
    for verdict in board.category_verdicts:
        if not verdict.tied and (board.conclusion.tied or verdict.leader != board.conclusion.leader):
            yield f"{CATEGORY_NOTE} {verdict.category}, {verdict.leader} is the best."
    if earlier := [f"{size:,}" for size, _ in data.looks.history if size < board.questions]:
        yield f"The board had a verdict at {join_names(earlier)} questions, so this one is stricter."


def _race(board: Board, data: BoardData) -> Iterator[str]:
    if (race := board.race) is None:
        return
    if race.ended:
        saved = percent(1 - race.cases / race.cases_of_grid)
        yield f"The race needed {race.cases:,} of {count(race.cases_of_grid, 'case')}, {saved} fewer."
    for row in board.rows:
        if "dropped" in row.flags:
            yield f"{row.provider} {row.lacks}."
    if race.dropped and race.metric != board.primary_metric:
        label = next((metric.label for metric in board.metrics if metric.name == race.metric), race.metric)
        yield f"The race dropped rows by {label}, and one of them may be the best by this metric."
    if data.race_is_stale:
        yield "The gold or the judges have changed since the race's decisions; --execute makes them again."


def rescoring_warning(what: str, run: str) -> str:
    return (
        f"Warning: {what} was scored by an earlier release, which matched answers differently; "
        f"`pytest --run {run}` scores it again for nothing."
    )


def demo_notes(board: Board) -> list[str]:
    """Return a note on each of the board's models that is not a language model."""
    names = [str((board.agent or {}).get("model")), *board.judges]
    return [demo.MODELS[name].note for name in names if name in demo.MODELS]


def _own_agent(data: BoardData) -> Iterator[str]:
    records = data.measured_records()
    told = [record.own_agent for record in records if record.own_agent or not record.is_first_release]
    names = sorted({f"`{agent.name}`" if agent else "the fixed agent" for agent in told})
    if len(names) > 1:
        yield f"Warning: different agents answered ({join_names(names)}); give each its own --run."
    elif any(record.own_agent for record in records):
        yield f"The agent is your own: {names[0]}."
    if data.agent and (unseen := sum(record.turns == 0 for record in records)):
        yield (
            f"Warning: the agent made no recorded model call in {count(unseen, 'case')}, so its cost is "
            "unknown and the cap did not count it; point its client at the gateway's variables."
        )
    searchers = [record for record in records if record.own_agent and data.rows[record.row].kind == "search"]
    if idle := sum(not record.searches.made and not record.error_cause for record in searchers):
        yield f"Warning: the agent made no search in {count(idle, 'case')}, so no provider was tested there."
