"""What to buy: the cheapest row that is as good as the best, or what would settle that."""

import math
import re
from collections.abc import Sequence

from searchbench.formatting import count, dollars, join_names, seconds
from searchbench.report import filtering
from searchbench.report.analysis.ranking import Ranking
from searchbench.report.model import Board, BoardRow, Recommendation
from searchbench.stats import DEFAULT_MARGIN, speed

_NOT_ALL_KNOWN = "though not every cost is known"


def cheapest(group: Sequence[BoardRow]) -> list[BoardRow]:
    """Return the rows with the lowest mean cost, or none if no cost is known or all are equal."""
    least = min(map(_usd, group))
    lowest = [row for row in group if _usd(row) == least]
    return [] if least == math.inf or len(lowest) == len(group) > 1 else lowest


def _usd(row: BoardRow) -> float:
    usd = row.bill.per_1000_without_errors
    return math.inf if usd is None or row.mean_cost.total is None else usd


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


def recommend(board: Board, ranking: Ranking, group: Sequence[BoardRow], run: str) -> Recommendation:
    """`group` holds the rows that may be the best, the leader first."""
    advice = _advice(board, ranking, group, run)
    first, *rest = advice.sentences
    named = [row for row in board.rows if row.rank and row.provider in re.findall(r"\w+", first)]
    if caveats := [f"{row.provider} {said}" for row in named if (said := caveat(board, row, advice.buy))]:
        first = f"{first.removesuffix('.')}; but {'; '.join(caveats)}."
    return advice.model_copy(update={"sentences": [first, *rest]})


def caveat(board: Board, row: BoardRow, buy: str | None) -> str | None:
    """Return what speaks against a row that the advice names, worded to follow its name."""
    clauses = [filtering.caveat(row)]
    if row.provider == buy:
        alone = (board.standing(buy, other.provider) for other in board.rows if other.kind == "no_search")
        if any(pair and pair.verdict != "better" for pair in alone):
            clauses.append("is not shown to be better than no search at all")
        for each in board.adjusted:
            if each.by == "frequency" and each.leader not in (None, buy) and buy not in each.tied:
                clauses.append(f"is worse than {each.leader} when questions count as often as they are asked")
    return ", and ".join(filter(None, clauses)) or None


def _advice(board: Board, ranking: Ranking, group: Sequence[BoardRow], run: str) -> Recommendation:
    leader, dropped = group[0], board.race.dropped if board.race else []
    if len(ranking.providers) < 2 and not any(drop.beaten_by for drop in dropped):
        return Recommendation(
            sentences=["One provider is no comparison, so none is recommended.", bill_sentence(board, leader)]
        )
    pytest = f"pytest --run {run}"
    if ranking.data.race_is_stale:
        advice = f"`{pytest} --plan` shows what deciding it again would take."
        return Recommendation(
            sentences=["Buy nothing on this race, which was decided on other scores.", advice]
        )
    if board.race and not ranking.is_raced and any(drop.beaten_by for drop in dropped):
        first = f"Buy nothing by {board.primary.label}, as the race dropped rows by {board.race.metric}."
        again = f"`{pytest} --rank-by {board.primary_metric} --plan` shows what racing by it would take."
        return Recommendation(sentences=[first, again])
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
    leader, race, least = group[0], ranking.data.race, min(map(_usd, group))
    lowest = [row for row in group if _usd(row) == least]
    # A row that is ruled out may still be within the margin.
    cheaper = sorted(
        (row for row in board.rows if row.provider in ranking.providers and _usd(row) < least), key=_usd
    )
    is_settled = ranking.is_raced and race and race.settled and ranking.margin >= race.margin
    for row in (*cheaper, *lowest):
        rivals, tests = (other.provider for other in group if other is not row), len(cheaper) + len(lowest)
        if is_settled or all(
            ranking.contest.is_as_good(row.provider, key, ranking.margin, tests) for key in rivals
        ):
            first = f"Buy {row.provider}{_reason(board, row, group)}."
            return Recommendation(sentences=[first, bill_sentence(board, row)], buy=row.provider)
    if leader in lowest:
        rival = group[1].provider
        costs = f", {_NOT_ALL_KNOWN}" if math.inf in map(_usd, group) else " and costs no more"
        first = f"It is not settled, but if you must choose, {leader.provider} leads{costs}."
    else:
        rival = lowest[0].provider
        first = f"It is not settled whether {rival}, which costs less, is as good as {leader.provider}."
        if _usd(leader) == math.inf:
            first = (
                f"It is not settled whether {rival} is as good as {leader.provider}, whose cost is unknown."
            )
    needed = ranking.questions_to_settle(leader.provider, rival, as_good_will_do=leader in lowest)
    return _unsettled(board, ranking, first, needed, pytest)


def _reason(board: Board, row: BoardRow, group: Sequence[BoardRow]) -> str:
    is_unknown = math.inf in map(_usd, group)
    if row not in group:
        why = _NOT_ALL_KNOWN if is_unknown else "and costs less"
        reason = f": it is not the best, but it is within {board.margin:g} of it, {why}"
    elif any(each.by == "labels" and each.tied for each in board.adjusted) and len(group) == 1:
        reason = " on the judge's word, which people's labels do not confirm yet"
    elif len(group) == 1:
        reason = ", which is the best"
    else:
        equals = sum(_usd(other) == _usd(row) for other in group)
        why = "and none that may be the best costs less" if equals > 1 else "and the cheapest that is"
        why = _NOT_ALL_KNOWN if is_unknown else why
        reason = f": it is as good as the best, within {board.margin:g}, {why}"
    unranked = [
        r.provider for r in board.rows if r.lacks and "dropped" not in r.flags and r.kind != "no_search"
    ]
    return reason + (f", unless {join_names(unranked, 3)}, not ranked, would do better" if unranked else "")


def _unsettled(board: Board, ranking: Ranking, first: str, needed: int | None, pytest: str) -> Recommendation:
    if board.partial or (board.race and not board.race.ended):
        second = f"Finish the run first; `{pytest} --plan` shows what is left."
        return Recommendation(sentences=[first, second])
    if lost := sum(row.ungraded for row in board.rows if row.rank):
        retry = f"`{pytest} --retry-errors --execute --confirm-paid`"
        return Recommendation(
            sentences=[first, f"First have the judge grade {count(lost, 'case')} again, with {retry}."]
        )
    if needed is None:
        return Recommendation(sentences=[first, "More questions, or a wider --margin, may settle it."])
    more, has = needed - board.questions, board.questions_in_dataset - board.questions_unscorable
    has_ended = bool(board.race and board.race.settled)  # it would take no further question
    usd = None if has_ended else ranking.usd_per_question(ranking.records)
    amount = f"About {count(more, 'more question')}{f', for {dollars(usd * more)},' if usd else ''}"
    flags = f"{_choices(board, ranking)} --sample {needed}{' --no-race' if has_ended else ''} --plan".strip()
    how = f"see `{pytest} {flags}`"
    if needed > has:
        how = f"the dataset has only {has:,}, so add to it, then see `{pytest} --dataset=FILE {flags}`"
    return Recommendation(
        sentences=[first, f"{amount} would likely settle it; {how}."], questions_needed=needed
    )


def _choices(board: Board, ranking: Ranking) -> str:
    """Return the flags that select this board and ask the same of it. Only a race remembers them."""
    data, flags = ranking.data, ranking.data.selector
    if not data.race and data.primary.name != data.mode.primary.name:
        flags += f" --rank-by {data.primary.name}"
    if not data.race and ranking.margin != DEFAULT_MARGIN:
        flags += f" --margin {board.margin:g}"
    return flags


def bill_sentence(board: Board, row: BoardRow) -> str:
    bill, times = row.bill, row.first_seconds
    cost = "is free" if bill.per_1000.total == 0 else f"costs {price(row)}"
    if bill.per_1000.model and bill.per_1000.provider is not None:
        vendor, model = dollars(bill.per_1000.provider), dollars(bill.per_1000.model)
        cost += f" ({vendor} to the vendor and {model} to the model)"
    if bill.per_month.total:
        cost += f", or {dollars(bill.per_month.total)} a month for {board.volume:,}"
    takes = "" if times.median is None else f", and takes {seconds(times.median)} (p95 {seconds(times.p95)})"
    return f"It {cost}{takes}."
