"""What to buy: the cheapest row that is as good as the best, or what would settle that."""

from collections.abc import Sequence

from searchbench.formatting import count, dollars, seconds
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.model import Board, BoardRow, Recommendation
from searchbench.stats import speed


def cheapest(group: Sequence[BoardRow]) -> BoardRow | None:
    """Return the row with the lowest mean cost, or None if none is known or all are equal."""
    known = [(usd, row) for row in group if (usd := row.mean_cost.total) is not None]
    if not known or (len(known) == len(group) > 1 and len({usd for usd, _ in known}) == 1):
        return None
    return min(known, key=lambda pair: pair[0])[1]


def fastest(ranking: Ranking, group: Sequence[BoardRow]) -> BoardRow | None:
    """Return the row whose first trials are really the fastest. Failures, often quick, do not count."""
    times = {}
    for row in group:
        firsts = {
            r.question: r.seconds for r in ranking.records[row.provider] if r.trial == 1 and not r.had_error
        }
        times[row.provider] = [firsts.get(id_) for id_ in ranking.questions]
    key = speed.fastest(times, ranking.looks)
    return next((row for row in group if row.provider == key), None)


def price(row: BoardRow) -> str:
    if (usd := row.bill.per_1000.total) is None:
        return "an unknown amount"
    return f"{'an estimated ' if row.cost_is_estimate else ''}{dollars(usd)} per 1,000 questions"


def recommend(board: Board, ranking: Ranking, group: Sequence[BoardRow], run: str) -> Recommendation | None:
    """`group` holds the rows that may be the best, the leader first."""
    leader, dropped = group[0], board.race.dropped if board.race else []
    if len(ranking.providers) < 2 and not any(drop.beaten_by for drop in dropped):
        return Recommendation(
            sentences=["One provider is no comparison, so none is recommended.", _bill(board, leader)]
        )
    pytest = f"pytest --run {run}"
    if ranking.data.race_is_stale:
        advice = f"`{pytest} --plan` shows what deciding it again would take."
        return Recommendation(
            sentences=["Buy nothing on this race, which was decided on other scores.", advice]
        )
    if any(d.by_errors for d in dropped) or any(
        r.without == "errors" and not r.holds for r in board.rechecks
    ):
        retry = f"`{pytest} --retry-errors --execute --confirm-paid` shows whether they persist."
        return Recommendation(
            sentences=["Buy nothing on these figures until the errors are explained.", retry]
        )
    for corrected in (each for each in board.adjusted if each.by == "labels" and each.leader):
        if {corrected.leader, *corrected.tied}.isdisjoint(row.provider for row in group):
            advice = "Label more questions, or grade with another --judge."
            return Recommendation(
                sentences=["Buy nothing on this judge's word, as people's labels contradict it.", advice]
            )
    for alone in (row.provider for row in board.rows if row.kind == "no_search"):
        pair = board.standing(leader.provider, alone)
        if pair and pair.verdict in ("worse", "equivalent"):
            advice = "Try questions that the model cannot answer from memory."
            return Recommendation(
                sentences=["Buy none for these questions, as the model does as well alone.", advice]
            )
        if pair and pair.verdict == "undecided":
            first = "Whether any search is worth buying is not settled."
            return _unsettled(board, ranking, first, pair.questions_needed, pytest)
    return _among(board, ranking, group, pytest)


def _among(board: Board, ranking: Ranking, group: Sequence[BoardRow], pytest: str) -> Recommendation:
    leader = group[0]
    if len(group) == 1:
        doubts = any(each.by == "labels" and each.tied for each in board.adjusted)
        why = (
            "on the judge's word, though people's labels do not confirm it yet"
            if doubts
            else "as no other row is as good"
        )
        sentences = [f"Buy {leader.provider}, {why}.", _bill(board, leader)]
        return Recommendation(sentences=sentences, buy=leader.provider)
    keys, settled = (
        [row.provider for row in group],
        bool(ranking.is_raced and board.race and board.race.settled),
    )
    by_cost = sorted(group, key=lambda row: (row.mean_cost.total is None, row.mean_cost.total or 0))
    lowest = [row for row in by_cost if row.mean_cost.total == by_cost[0].mean_cost.total]
    for row in lowest:
        rivals = (key for key in keys if key != row.provider)
        if settled or all(
            ranking.contest.is_as_good(row.provider, key, ranking.margin, len(lowest)) for key in rivals
        ):
            if any(other.mean_cost.total is None for other in group):
                why = "though not every cost is known"
            else:
                why = (
                    "and none that may be the best costs less"
                    if len(lowest) > 1
                    else "and the cheapest that is"
                )
            first = f"Buy {row.provider}: it is as good as the best, within {board.margin:g}, {why}."
            return Recommendation(sentences=[first, _bill(board, row)], buy=row.provider)
    if leader in lowest:
        rival = group[1].provider
        first = f"It is not settled, but if you must choose, {leader.provider} leads and costs no more."
    else:
        rival = lowest[0].provider
        first = f"It is not settled whether {rival}, which costs less, is as good as {leader.provider}."
    needed = ranking.questions_to_settle(leader.provider, rival, as_good_will_do=leader in lowest)
    return _unsettled(board, ranking, first, needed, pytest)


def _unsettled(board: Board, ranking: Ranking, first: str, needed: int | None, pytest: str) -> Recommendation:
    if board.partial or (board.race and not board.race.ended):
        second = f"Finish the run first; `{pytest} --plan` shows what is left."
        return Recommendation(sentences=[first, second])
    if needed is None:
        return Recommendation(sentences=[first, "More questions, or a wider --margin, may settle it."])
    more, has = needed - board.questions, board.questions_in_dataset - board.questions_unscorable
    usd = ranking.usd_per_question(ranking.records)
    amount = f"About {count(more, 'more question')}{f', for {dollars(usd * more)},' if usd else ''}"
    flags = f"-m {board.mode} --sample {needed} --plan"
    how = f"see `{pytest} {flags}`"
    if needed > has:
        how = f"the dataset has only {has:,}, so add to it, then see `{pytest} --dataset=FILE {flags}`"
    return Recommendation(
        sentences=[first, f"{amount} would likely settle it; {how}."], questions_needed=needed
    )


def _bill(board: Board, row: BoardRow) -> str:
    bill, times = row.bill, row.first_seconds
    cost = "is free" if bill.per_1000.total == 0 else f"costs {price(row)}"
    if bill.per_1000.model and bill.per_1000.provider is not None:
        vendor, model = dollars(bill.per_1000.provider), dollars(bill.per_1000.model)
        cost += f" ({vendor} to the vendor and {model} to the model)"
    if bill.per_month.total:
        cost += f", or {dollars(bill.per_month.total)} a month for {board.volume:,}"
    takes = "" if times.median is None else f", and takes {seconds(times.median)} (p95 {seconds(times.p95)})"
    return f"It {cost}{takes}."
