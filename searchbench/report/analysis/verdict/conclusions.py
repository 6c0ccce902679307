"""The sentences with which a board opens."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from searchbench.formatting import count, dollars, join_names, percent, seconds
from searchbench.report import wording
from searchbench.report.analysis.eligibility import Eligibility
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.analysis.verdict import recommendation
from searchbench.report.load.board_data import BoardData
from searchbench.report.model import Board, BoardRow, Conclusion
from searchbench.report.wording import score, span
from searchbench.stats.estimates import ROUNDING

_MOST_REASONS, _MOST_CONTENDERS = 3, 8
_MOST_FAILED = 0.1
_UNCHECKED = "No control has a score, so the board is unchecked."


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
        waiting = sum(row.ungraded for row in board.rows if "control" not in row.flags)
        sentence = (
            f"No answer is graded by a judge, and nothing is ranked without the verdicts on "
            f"{count(waiting, 'case')}; grade them with `{command}`."
        )
        return Conclusion(sentences=[sentence], state=[sentence])
    if board.invalid:
        problem = f"This board is invalid: {board.controls.problem}."
        state = [problem, "Its scores cannot be trusted, so nothing is ranked."]
        return Conclusion(sentences=state, state=state)
    rows, gaps = {row.provider: row for row in board.rows}, list(_gaps(board, ranking.data))
    if ranking.leader is None:
        state = ["No provider can be ranked.", *gaps]
        return Conclusion(sentences=state, state=state)
    if all_failed := _all_at_the_bottom(board, rows[ranking.leader]):
        state = [all_failed, *gaps, *_caveats(board)]
        return Conclusion(sentences=state, state=state)
    group, state = [rows[key] for key in (ranking.leader, *ranking.tied)], [*gaps, *_caveats(board)]
    cheapest, fastest = recommendation.cheapest(group), recommendation.fastest(ranking, group)
    advice = recommendation.recommend(board, ranking, group, run)
    return Conclusion(
        sentences=[
            *state,
            *_headline(board, ranking, group),
            *_choice(group, cheapest, fastest),
            *(each.sentence for each in board.adjusted),
            *(advice.sentences if advice else ()),
            *_two_rows(board),
            *([_UNCHECKED] if board.controls.status == "unchecked" and not gaps else ()),
        ],
        state=state,
        leader=ranking.leader,
        tied=ranking.tied,
        cheapest=cheapest[0].provider if cheapest else None,
        fastest=fastest.provider if fastest else None,
        recommendation=advice,
    )


def grading_command(run: str, judges: Sequence[str]) -> str:
    flags = " ".join(f"--judge {judge}" for judge in judges or ["MODEL"])
    return f"pytest --run {run} {flags} --execute --confirm-paid"


def _headline(board: Board, ranking: Ranking, group: Sequence[BoardRow]) -> Iterator[str]:
    """Yield the rows that may be the best, and how the leader stands against them."""
    leader, metric = group[0], board.primary
    estimate = leader.metrics[metric.name]
    figure = f"{metric.label} {score(estimate.mean, metric)}"
    if estimate.ci95:
        figure += f" (95% interval {span(estimate.ci95, metric)})"
    dropped = (
        [drop.row for drop in board.race.dropped if drop.beaten_by] if board.race and ranking.is_raced else []
    )
    behind = [key for key in ranking.providers[1:] if key not in ranking.tied] + dropped
    # The second metric may order two rows of the same mean, but that is no lead.
    level = any(
        abs((row.metrics[metric.name].mean or 0) - (estimate.mean or 0)) < ROUNDING for row in group[1:]
    )
    verb = "shares the lead" if level else "leads" if leader.rank == 1 else "leads the providers"
    sentence = f"{leader.provider} {verb} with {figure}"
    if ranking.tied:
        out = f"; {join_names(behind, 3)} {'is' if len(behind) == 1 else 'are'} ruled out" if behind else ""
        yield f"{join_names([row.provider for row in group], _MOST_CONTENDERS)} may each be the best{out}."
        sentence += "".join(f" and {clause}" for clause in _standings(board, leader.provider, ranking.tied))
    elif behind:
        unranked = any(row.lacks and row.provider not in dropped for row in board.rows)
        rest = "every other ranked provider" if unranked else "every other provider"
        sentence += f" and is better than {rest if len(behind) > 2 else join_names(behind)}"
    else:
        sentence = f"{leader.provider} is the only provider ranked, with {figure}"
    for row in board.rows:
        pair = board.standing(leader.provider, row.provider) if row.kind == "no_search" else None
        if pair and pair.verdict != "better":
            beaten = pair.verdict == "worse"
            sentence += f", but it is {'worse' if beaten else 'not shown to be better'} than no search at all"
    yield f"{sentence}."


def _standings(board: Board, leader: str, tied: Sequence[str]) -> Iterator[str]:
    keys = defaultdict(list)
    for key in tied:
        if pair := board.standing(leader, key):
            keys[pair.verdict].append(key)
    # Where rows have different questions ungraded, the higher mean can lose on those that both have.
    if keys["worse"]:
        yield f"is worse than {join_names(keys['worse'])} on the questions graded for both"
    if keys["equivalent"]:
        yield f"is equivalent to {join_names(keys['equivalent'])} (within {board.margin:g})"


def _choice(group: Sequence[BoardRow], cheapest: list[BoardRow], fastest: BoardRow | None) -> Iterator[str]:
    """Yield a sentence on which of the rows that may be the best is cheapest, and which is fastest."""
    picks = []
    if cheapest:
        known = "" if all(row.mean_cost.total is not None for row in group) else " of those with a known cost"
        names, verb = join_names([row.provider for row in cheapest], 3), "are" if cheapest[1:] else "is"
        # Failures are free, so the table can show a lower price for another row.
        price, billed = recommendation.price(cheapest[0]), cheapest[0].bill.per_1000.total
        bills = {row.provider: usd for row in group if (usd := row.bill.per_1000.total) is not None}
        if billed != min(bills.values()) or any(bills[row.provider] != billed for row in cheapest):
            usd = cheapest[0].bill.per_1000_without_errors
            price = f"{wording.cost(usd, cheapest[0].cost_is_estimate)} per 1,000 questions without an error"
        picks.append(f"{names} {verb} cheapest{known} ({price})")
    if fastest:
        who = "" if cheapest == [fastest] else f"{fastest.provider} is "
        picks.append(f"{who}fastest ({seconds(fastest.first_seconds.median)})")
    if picks and len(group) > 1:
        yield f"Of the {'two' if len(group) == 2 else len(group)}, {' and '.join(picks)}."


def _all_at_the_bottom(board: Board, leader: BoardRow) -> str | None:
    metric = board.primary
    if (leader.metrics[metric.name].mean or 0) > metric.low + ROUNDING:
        return None
    return (
        f"Every ranked provider has the lowest possible {metric.label}, {metric.low:g}, so none leads; "
        "read a few cases, as the gold or the settings may be wrong."
    )


def _caveats(board: Board) -> Iterator[str]:
    yield from (each.sentence for each in board.rechecks if each.without == "errors" and not each.holds)
    if unlucky := [drop.row for drop in board.race.dropped if drop.by_errors] if board.race else []:
        yield f"Errors decided this: they make most of the gap by which {join_names(unlucky)} lost."
    failing = [
        row for row in board.rows if row.rank and row.searches.failed > _MOST_FAILED * row.searches.made
    ]
    if shares := [
        f"{percent(row.searches.failed / row.searches.made)} of {row.provider}'s" for row in failing
    ]:
        yield f"Warning: {join_names(shares)} searches failed, which also distorts cost and time."


def _two_rows(board: Board) -> Iterator[str]:
    for pair in board.combinations:
        if pair.beats_every_row:
            ours, theirs = (score(value, board.primary) for value in (pair.score.mean, pair.best_score))
            price = (
                "an unknown amount"
                if pair.usd_per_1000 is None
                else f"{dollars(pair.usd_per_1000)} per 1,000"
            )
            yield (
                f"Two rows do better than one: {wording.combination(pair)} scores {ours} against "
                f"{pair.best_row}'s {theirs} on {count(pair.questions, 'question')} that did not choose it, "
                f"for {price} and {seconds(pair.seconds.median)}."
            )


def _gaps(board: Board, data: BoardData) -> Iterator[str]:
    """Yield what the board lacks, and why."""
    clauses = []
    if board.partial and board.questions:
        asked = count(board.questions_asked, "question")
        clauses.append(
            f"the board is partial, ranked on the {board.questions} of {asked} that all ranked rows have"
        )
    reasons = defaultdict(list)
    for row in board.rows:
        if row.lacks and "dropped" not in row.flags:
            reasons[row.lacks].append(row.provider)
    groups = list(reasons.items())
    if len(groups) > _MOST_REASONS:
        rest = [key for _, keys in groups[_MOST_REASONS - 1 :] for key in keys]
        groups[_MOST_REASONS - 1 :] = [("has its reason in leaderboard.md", rest)]
    for lacks, keys in groups:
        verb, each = ("is", "it") if len(keys) == 1 else ("are", "each")
        clauses.append(f"{join_names(keys)} {verb} not ranked ({each} {lacks})")
    if clauses and board.controls.status == "unchecked":
        clauses.append(_UNCHECKED[:-1].lower())
    if clauses:
        yield f"The results are incomplete: {'; '.join(clauses)}."
    unfinished = (row.provider for row in board.rows if "incomplete" in row.flags)
    for reason in list(dict.fromkeys(filter(None, map(data.stops.get, unfinished))))[:_MOST_REASONS]:
        yield f"Unfinished: {reason.rstrip('.')}."
    for row in [row for row in board.rows if "suspect" in row.flags and row.lacks][:_MOST_REASONS]:
        if causes := sorted(row.errors_by_cause, key=lambda cause: -row.errors_by_cause[cause]):
            yield f"The commonest error of {row.provider}: {wording.in_words(causes[0])}."
