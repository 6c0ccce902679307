"""A run at a glance, with which the page, the terminal and summary.md all open."""

from dataclasses import dataclass

from searchbench.formatting import join_names
from searchbench.report.analysis.verdict import recommendation
from searchbench.report.model import Board, BoardRow


@dataclass(frozen=True)
class BoardLine:
    """One board in a line."""

    board: Board
    state: str | None
    """What a reader must know first, as a word or two, such as `invalid` or `partial`."""
    verdict: str
    """A phrase that says what to buy and how sure that is."""
    row: BoardRow | None
    """The row to buy, or else the leader, whose score and price go with the verdict."""


def line(board: Board) -> BoardLine:
    conclusion, advice = board.conclusion, board.conclusion.recommendation
    buy, contenders = advice and advice.buy, [*filter(None, [conclusion.leader]), *conclusion.tied]
    if buy:
        verdict = f"buy {buy}: {_standing(board, buy)}"
        if (row := board.row(buy)) and (caveat := recommendation.caveat(board, row, buy)):
            verdict += f", but it {caveat}"
    elif advice and advice.sentences[0].startswith(("Buy none", "Buy nothing")):
        verdict = "nothing is recommended"
    elif len(contenders) > 1:
        verdict = f"not settled between {join_names(contenders, 3)}"
    elif contenders and len(board.measured) == 1:
        verdict = f"only {contenders[0]} was run"
    elif contenders:
        has_rival = sum(bool(row.rank) for row in board.rows if row.kind != "no_search") > 1
        verdict = f"{contenders[0]} {'leads the providers' if has_rival else 'is the only provider ranked'}"
    else:
        verdict = "nothing is ranked"
    return BoardLine(board, _state(board), verdict, board.row(buy or conclusion.leader or ""))


def _standing(board: Board, buy: str) -> str:
    conclusion = board.conclusion
    if buy not in (conclusion.leader, *conclusion.tied):
        return f"within {board.margin:g} of the best"
    if conclusion.tied:
        return "as good as the best"
    is_unconfirmed = any(each.by == "labels" and each.tied for each in board.adjusted)
    return "the best on the judge's word" if is_unconfirmed else "the best"


def _state(board: Board) -> str | None:
    holds = next((each.holds for each in board.rechecks if each.without == "errors"), True)
    by_errors = holds is False
    states = {
        "invalid": board.invalid,
        "not graded": not board.graded,
        "partial": board.partial,
        "errors decided it": by_errors or (board.race and any(drop.by_errors for drop in board.race.dropped)),
        "errors may have decided it": holds is None,
        "a row is not ranked": any(row.lacks and "dropped" not in row.flags for row in board.rows),
    }
    return next((state for state, applies in states.items() if applies), None)
