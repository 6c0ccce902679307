"""The sentences of a board: its conclusion and its notes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from searchbench import demo
from searchbench.formatting import count, dollars, join_names, percent, seconds
from searchbench.report.analysis.eligibility import Eligibility
from searchbench.report.analysis.judges import own_judges
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.load.board_data import BoardData
from searchbench.report.model import Board, BoardRow, Comparison, Conclusion
from searchbench.report.wording import score, span
from searchbench.stats.estimates import ROUNDING

_MOST_REASONS = 3


def coverage(data: BoardData, eligibility: Eligibility) -> str:
    ranked, whole = len(eligibility.trials), len(data.dataset.questions)
    questions = count(whole, "question")
    parts = [questions if ranked == whole else f"{ranked:,} of the dataset's {questions}"]
    if trials := sorted(set(eligibility.trials.values())):
        most = count(trials[-1], "trial")
        parts.append(f"{trials[0]} to {most}" if len(trials) > 1 else most)
    return ", ".join(parts)


def conclude(board: Board, ranking: Ranking, run: str) -> Conclusion:
    if not board.graded:
        command = grading_command(run, board.judges) + ("" if ranking.data.unjudged else " --retry-errors")
        sentence = f"No answer is graded, so nothing is ranked; grade them with `{command}`."
        return Conclusion(sentences=[sentence])
    if board.invalid:
        problem = f"This board is invalid: {board.controls.problem}."
        return Conclusion(sentences=[problem, "Its scores cannot be trusted, so nothing is ranked."])
    rows = {row.provider: row for row in board.rows}
    if ranking.leader is None:
        return Conclusion(sentences=["No provider can be ranked.", *_unmeasured(board)])
    group = [rows[key] for key in (ranking.leader, *ranking.tied)]
    cheapest, fastest = _least(group, lambda r: r.median_cost_usd), _least(group, lambda r: r.median_seconds)
    lead, choice = _lead(board, ranking, group[0]), _choice(board, group, cheapest, fastest)
    return Conclusion(
        sentences=[lead, *choice, *(each.sentence for each in board.adjusted), *_unmeasured(board)],
        leader=ranking.leader,
        tied=ranking.tied,
        cheapest=cheapest.provider if cheapest else None,
        fastest=fastest.provider if fastest else None,
    )


def grading_command(run: str, judges: Sequence[str]) -> str:
    flags = " ".join(f"--judge {judge}" for judge in judges or ["MODEL"])
    return f"pytest --run {run} {flags} --execute --confirm-paid"


def _lead(board: Board, ranking: Ranking, leader: BoardRow) -> str:
    metric, estimate = board.primary, leader.metrics[board.primary_metric]
    figure = f"{metric.label} {score(estimate.mean, metric)}"
    if estimate.ci95:
        figure += f" (95% interval {span(estimate.ci95, metric)})"
    others = [row for row in board.rows if row.provider in ranking.providers[1:]]
    behind = [row.provider for row in others if row.provider not in ranking.tied]
    if not others:
        sentence = f"{leader.provider} is the only provider ranked, with {figure}"
    else:
        # The second metric may order two rows of the same mean, but that is no lead.
        best, means = estimate.mean, [row.metrics[metric.name].mean for row in others]
        level = best is not None and any(mean is not None and abs(mean - best) < ROUNDING for mean in means)
        verb = "shares the lead" if level else "leads" if leader.rank == 1 else "leads the providers"
        sentence = f"{leader.provider} {verb} with {figure}"
    if behind:
        rest = "every other ranked provider" if any(r.lacks for r in board.rows) else "every other provider"
        sentence += f" and is better than {rest if len(behind) == len(others) > 2 else join_names(behind, 3)}"
    for row in board.rows:
        pair = board.standing(leader.provider, row.provider) if row.kind == "no_search" else None
        if pair and pair.verdict != "better":
            beaten = pair.verdict == "worse"
            sentence += f", but it is {'worse' if beaten else 'not shown to be better'} than no search at all"
    return f"{sentence}."


def _choice(
    board: Board, group: Sequence[BoardRow], cheapest: BoardRow | None, fastest: BoardRow | None
) -> Iterator[str]:
    """Yield a sentence on the rows that are tied with the leader, and on their cost and speed."""
    leader, *tied = group
    if not tied:
        if leader.median_seconds is not None:
            yield f"Its median case takes {seconds(leader.median_seconds)} and costs {_price(leader)}."
        return
    pairs = defaultdict(list)
    for row in tied:
        if pair := board.standing(leader.provider, row.provider):
            pairs[pair.verdict].append(pair)
    names = {verdict: join_names([pair.b for pair in each]) for verdict, each in pairs.items()}
    clauses = []
    # Where rows have different questions ungraded, the higher mean can lose on those that both have.
    if "worse" in pairs:
        clauses.append(f"is worse than {names['worse']} on the questions graded for both")
    if "equivalent" in pairs:
        clauses.append(f"is equivalent to {names['equivalent']} (within {board.margin:g})")
    if "undecided" in pairs:
        settle = _settle(pairs["undecided"])
        clauses.append(f"is not significantly different from {names['undecided']}{settle}")
    picks = []
    if cheapest:
        known = "" if all(row.median_cost_usd is not None for row in group) else " of those with a known cost"
        picks.append(f"{cheapest.provider} is cheapest{known} ({_price(cheapest)} a case)")
    if fastest:
        who = "" if fastest is cheapest else f"{fastest.provider} is "
        picks.append(f"{who}fastest ({seconds(fastest.median_seconds)})")
    among = f"; of the {'two' if len(group) == 2 else len(group)}, " if picks else ""
    yield f"It {' and '.join(clauses)}{among}{' and '.join(picks)}."


def _price(row: BoardRow) -> str:
    usd = dollars(row.median_cost_usd)
    known = f"an estimated {usd}" if row.cost_is_estimate else usd
    return "an unknown amount" if row.median_cost_usd is None else known


def _settle(pairs: Sequence[Comparison]) -> str:
    nearest = pairs[0]
    if nearest.questions_needed is None:
        return ""
    more = count(nearest.questions_needed - nearest.questions, "more question")
    price = f", for {dollars(nearest.usd_needed)}," if nearest.usd_needed else ""
    against = f" against {nearest.b}" if len(pairs) > 1 else ""
    return f" (about {more}{price} would likely settle it{against})"


def _unmeasured(board: Board) -> Iterator[str]:
    clauses = []
    if board.partial and board.questions:
        asked = count(board.questions_asked, "question")
        clauses.append(f"the board is partial, ranked on the {board.questions} of {asked} that all rows have")
    reasons = defaultdict(list)
    for row in board.rows:
        if row.lacks:
            reasons[row.lacks].append(row.provider)
    groups = list(reasons.items())
    if len(groups) > _MOST_REASONS:
        rest = [key for _, keys in groups[_MOST_REASONS - 1 :] for key in keys]
        groups[_MOST_REASONS - 1 :] = [("has its reason in leaderboard.md", rest)]
    for lacks, keys in groups:
        verb, each = ("is", "it") if len(keys) == 1 else ("are", "each")
        clauses.append(f"{join_names(keys)} {verb} not ranked ({each} {lacks})")
    if board.controls.status == "unchecked":
        clauses.append("no control has a score, so the board is unchecked")
    if clauses:
        yield f"The results are incomplete: {'; '.join(clauses)}."


def _least(rows: Sequence[BoardRow], figure: Callable[[BoardRow], float | None]) -> BoardRow | None:
    """Return the row with the lowest figure, or None if none is known or all are equal."""
    known = [(value, row) for row in rows if (value := figure(row)) is not None]
    if not known or (len(known) == len(rows) > 1 and len({value for value, _ in known}) == 1):
        return None
    return min(known, key=lambda pair: pair[0])[1]


def notes(board: Board, data: BoardData, run: str) -> Iterator[str]:
    if board.notice:
        yield board.notice
    yield from demo_notes(board)
    if local := [judge for judge in board.judges if judge in data.local_judges]:
        yield f"The judge {join_names(local)} is a cross-encoder, which knows nothing of dates or truth."
    yield from _own_agent(data)
    searches = {row.provider: row.searches for row in board.rows}
    if failed := [f"{s.failed:,} of {s.made:,} for {key}" for key, s in searches.items() if s.failed]:
        retry = f"`pytest --run {run} --retry-errors --execute --confirm-paid`"
        yield f"Searches that failed count against their row: {join_names(failed)}; {retry} makes them again."
    yield from data.review.notes
    if left_out := data.mode.left_out(data.dataset.questions):
        yield f"The mode {left_out}"
    for judge in board.judges:
        if own := [key for key, row in data.rows.items() if judge in own_judges(data, row)]:
            yield f"The judge {judge} grades its own answers in {join_names(own)}, and may favour them."
    if board.graded and (ungraded := sum(row.ungraded for row in board.rows)):
        yield f"Left out of the means because a judge's verdict is missing: {count(ungraded, 'case')}."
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
    if board.leaks and not any(recheck.without == "leaked" for recheck in board.rechecks):
        leaked = {leak.question for leak in board.leaks}
        yield f"An answer leaked into a hit on {count(len(leaked), 'question')}."
    yield from (recheck.sentence for recheck in board.rechecks)


def demo_notes(board: Board) -> list[str]:
    """Return a note on each of the board's models that is not a language model."""
    names = [str((board.agent or {}).get("model")), *board.judges]
    return [demo.MODELS[name].note for name in names if name in demo.MODELS]


def _own_agent(data: BoardData) -> Iterator[str]:
    records = data.measured_records()
    names = sorted({f"`{r.own_agent.name}`" if r.own_agent else "the fixed agent" for r in records})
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
