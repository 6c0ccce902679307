"""The decision with which a board opens on the page, and the words that the page must explain."""

from collections.abc import Iterator
from dataclasses import dataclass

from searchbench.formatting import count, dollars, join_names, percent, seconds
from searchbench.report import filtering
from searchbench.report.analysis.verdict import overview, recommendation
from searchbench.report.analysis.verdict.notes import demo_notes
from searchbench.report.model import Board, BoardRow, Flag, Leaderboard, MetricInfo

_MOST_PRICES = 3
_CONTROLS = {"control_oracle": "gives the right answer", "control_null": "gives a wrong answer, or none"}
_FLAGS: dict[Flag, tuple[str, str]] = {
    "control": ("Control", "a made-up row with a known score, which checks the scoring"),
    "baseline": ("no_search", "the model alone, which any search should beat"),
    "incomplete": ("Incomplete", "the row has not finished its cases"),
    "suspect": ("Suspect", "over half of the row's searches failed or came back empty"),
    "ungraded": ("Ungraded", "some cases have no judge's verdict, and are left out of the means"),
    "self_judged": ("Self-judged", "graded by the model that wrote the row's answers"),
    "leaks": ("Leaks", "a hit held a question with its answer, or was a copy of the dataset"),
    "dropped": ("Dropped", "the row left the race, and has its figures from the questions before that"),
    "labelled": ("Labelled", "people's labels overrule some of the judges' verdicts"),
    "cost_is_estimate": ("~", "the cost is an estimate"),
}


@dataclass(frozen=True)
class Decision:
    headline: str
    """What to buy, or why not yet."""
    parts: dict[str, list[str]]
    """Sentences by heading."""


def decide(board: Board, run: str) -> Decision:
    conclusion, row = board.conclusion, overview.line(board).row
    advice = conclusion.recommendation.sentences if conclusion.recommendation else []
    evidence = [each for each in conclusion.sentences if each not in (*conclusion.state, *advice)]
    # The advice ends with either the next step or the bill, which has its own heading.
    bills = {recommendation.bill_sentence(board, each) for each in board.rows}
    steps = [each for each in advice[1:] if each not in bills]
    if not steps and any("incomplete" in row.flags and "dropped" not in row.flags for row in board.rows):
        steps = [f"`pytest --run {run} --plan` shows what is left to run."]
    parts = {
        "How sure": evidence,
        "The score": [f"{board.primary.label} is {meaning(board.primary)}."] if row else [],
        "The cost": list(_costs(board, row)) if row else [],
        "Next": steps,
        "Not measured": list(_unmeasured(board)) if row else [],
    }
    headline = advice[0] if advice else "This board recommends nothing."
    if advice and board.partial:
        headline = f"So far, {headline[0].lower()}{headline[1:]}"
    return Decision(headline, {heading: sentences for heading, sentences in parts.items() if sentences})


def shared_notes(leaderboard: Leaderboard) -> list[str]:
    """Return the notes that the overview needs. Of those that differ only after a semicolon, one will do."""
    notes = [note for board in leaderboard.boards for note in (board.notice, *demo_notes(board)) if note]
    notes += [note for board in leaderboard.boards for note in filtering.stated(board.filters)]
    firsts: dict[str, str] = {}
    for note in notes:
        firsts.setdefault(note.partition(";")[0], note)
    return [*firsts.values(), *leaderboard.notes]


def meaning(metric: MetricInfo) -> str:
    words = metric.meaning or "this benchmark's own measure"
    return words if metric.high is None else f"{words} ({metric.low:g} to {metric.high:g})"


def terms(board: Board) -> Iterator[tuple[str, str]]:
    """Yield each term of the board's table, other than its metrics, with what it means."""
    yield "95% interval", "where the score would likely lie with many more questions like these"
    yield "Time, p95", "half of the questions took at most the first, and 95% at most the second"
    yield "Per 1,000", "the mean cost of 1,000 questions" + (", the model's included" if board.agent else "")
    yield from ((share.label, share.meaning) for share in filtering.columns(board))
    yield "Row", "one provider with one choice of settings"
    yield "Case, trial", "a case is one row on one question, once; trials are its repeats"
    yield "Hit, gold", "a hit is one search result; the gold is a question's known answer"
    if board.agent:
        yield "Agent", "the model that searches and answers, which is the same for every row"
    if board.judges:
        yield "Judge", "what grades each answer or hit, without being told the row"
    flags = {flag for row in board.rows for flag in row.flags}
    yield from (term for flag, term in _FLAGS.items() if flag in flags)
    for row in board.rows:
        if "control" in row.flags and (words := _CONTROLS.get(row.provider, row.label)):
            yield row.provider, words


def _costs(board: Board, row: BoardRow) -> Iterator[str]:
    bill, times = row.bill.per_1000, row.first_seconds
    cost = "is free" if bill.total == 0 else f"costs {recommendation.price(row)}"
    if row.bill.per_month.total:
        cost += f", or {dollars(row.bill.per_month.total)} a month for {board.volume:,}"
    takes = "" if times.median is None else f", and typically takes {seconds(times.median)}"
    yield f"{row.provider} {cost}{takes}."
    if bill.total and bill.model:
        share = percent(bill.model / bill.total)
        yield f"The model is {share} of that price, and the vendor gets {dollars(bill.provider)}."
    contenders = (board.conclusion.leader, *board.conclusion.tied)
    others = [other for other in board.rows if other.provider in contenders and other is not row]
    known = sorted((usd, o.provider) for o in others if (usd := o.bill.per_1000.total) is not None)
    if known and not board.free:
        prices = join_names([f"{dollars(usd)} for {key}" for usd, key in known], _MOST_PRICES)
        yield f"For what else may be the best, 1,000 questions cost {prices}."


def _unmeasured(board: Board) -> Iterator[str]:
    left = board.questions_in_dataset - board.questions
    gaps = [f"the dataset's other {count(left, 'question')}" if left > 0 else "questions unlike these"]
    if unranked := [row.provider for row in board.rows if row.lacks and "dropped" not in row.flags]:
        gaps.append(f"how {join_names(unranked, 3)} would rank")
    if unknown := [row.provider for row in board.measured if row.bill.per_1000.total is None]:
        gaps.append(f"the cost of {join_names(unknown, 3)}")
    if board.agent and "model" in board.agent:
        gaps.append(f"models other than {board.agent['model']}")
    if board.judges and not any("labelled" in row.flags for row in board.rows):
        gaps.append("whether people agree with the judge")
    gaps += ["providers that are not in the table", "uptime, rate limits and negotiated prices"]
    words = "; ".join(gaps)
    yield f"{words[0].upper()}{words[1:]}."
