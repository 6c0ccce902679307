"""A board's tables, as leaderboard.md and the page both show them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from searchbench.benchmarks.review import GoldError
from searchbench.datasets.model import with_domain
from searchbench.formatting import UNKNOWN, dollars, join_names, number, p_value, percent, seconds
from searchbench.report import filtering, wording
from searchbench.report.model import (
    Adjusted,
    Agreement,
    Board,
    BoardRow,
    CategoryVerdict,
    Combination,
    Comparison,
    Leak,
    MetricInfo,
)
from searchbench.stats import Interval

MOST_LISTED = 50
"""Maximum leaks or possible gold errors in a table. leaderboard.json has them all."""


class Cell(NamedTuple):
    text: str
    kind: Literal["words", "figure", "question"] = "words"
    value: float | None = None
    """The sort key of a figure, or None if it is unknown."""


@dataclass(frozen=True)
class DisplayTable:
    header: Sequence[str]
    lines: Sequence[Sequence[Cell]]
    more: int = 0
    """Number of lines that were left out."""

    def __bool__(self) -> bool:
        return bool(self.lines)

    def without_unknown_columns(self) -> "DisplayTable":
        kept = [any(cell.text != UNKNOWN for cell in column) for column in zip(*self.lines, strict=True)]
        lines = [list(compress(line, kept)) for line in self.lines]
        return DisplayTable(list(compress(self.header, kept)), lines)


T = TypeVar("T")
Columns: TypeAlias = Mapping[str, Callable[[T], Cell | str]]


def scores(board: Board) -> DisplayTable:
    primary, *others = board.metrics
    columns: Columns[BoardRow] = {
        "Rank": lambda row: Cell(str(row.rank or ""), "figure", row.rank),
        "Row": lambda row: f"{row.provider} ({row.label})" if row.label else row.provider,
        primary.label: partial(_mean, primary),
        "95% interval": lambda row: _span(row.metrics[primary.name].ci95, primary),
        "SD of trials": lambda row: _score(row.metrics[primary.name].sd, primary),
        **{metric.label: partial(_mean, metric) for metric in others},
        **{share.label: partial(_share, share) for share in filtering.columns(board)},
        "Wins": lambda row: _percent(row.win_rate),
        "Cases": lambda row: _number(row.cases),
        "Flags": lambda row: ", ".join([*map(wording.in_words, row.flags), *filter(None, [row.lacks])]),
    }
    return _table(board.rows, columns)


def rankings(board: Board) -> DisplayTable:
    def place(ranking: Sequence[str], row: BoardRow) -> Cell:
        return _number(ranking.index(row.provider) + 1 if row.provider in ranking else None)

    by_model = board.rankings.cheapest_by == "model_usd_per_score"
    columns: Columns[BoardRow] = {
        "By score": lambda row: _number(row.rank),
        "By time / score": partial(place, board.rankings.fastest),
        "Time / score": lambda row: _seconds(row.seconds_per_score),
        f"By {'model' if by_model else 'total'} cost / score": partial(
            place, [] if board.free else board.rankings.cheapest
        ),
        "Model cost / score": lambda row: _dollars(row.model_usd_per_score),
        "Total cost / score": lambda row: _dollars(row.usd_per_score),
    }
    return _by_row([row for row in board.rows if row.rank], columns).without_unknown_columns()


def comparisons(board: Board) -> DisplayTable:
    columns: Columns[Comparison] = {
        "A": lambda pair: pair.a,
        "B": lambda pair: pair.b,
        "A is": lambda pair: pair.verdict + (f" ({pair.withheld} could explain it)" if pair.withheld else ""),
        "Difference": lambda pair: _score(pair.difference, board.primary, sign=True),
        "95% interval": lambda pair: _span(pair.ci95, board.primary, sign=True),
        "Adjusted p": lambda pair: _figure(p_value, pair.p_adjusted),
        "Questions": lambda pair: _number(pair.questions),
        "Questions to settle": lambda pair: _number(pair.questions_needed),
        "Cost to settle": lambda pair: _dollars(pair.usd_needed),
    }
    return _table(board.comparisons, columns).without_unknown_columns()


def time(board: Board) -> DisplayTable:
    columns: Columns[BoardRow] = {
        "Median": lambda row: _seconds(row.first_seconds.median),
        "p90": lambda row: _seconds(row.first_seconds.p90),
        "p95": lambda row: _seconds(row.first_seconds.p95),
        "Mean": lambda row: _seconds(row.first_seconds.mean),
        "Max": lambda row: _seconds(row.first_seconds.max),
        **({"Median of all trials": lambda row: _seconds(row.seconds.median)} if board.trials > 1 else {}),
        "Median search": lambda row: _seconds(row.searches.seconds.median),
        "Median fetch": lambda row: _seconds(row.fetches.seconds.median),
        "Turns": lambda row: _number(row.mean_turns, 1),
        "Tokens in": lambda row: _number(row.mean_input_tokens),
        "Tokens out": lambda row: _number(row.mean_output_tokens),
    }
    return _by_row(board.measured, columns)


def bill(board: Board) -> DisplayTable:
    columns: Columns[BoardRow] = {
        "Per 1,000 questions": lambda row: _cost(row.bill.per_1000.total, row),
        "To the vendor": lambda row: _cost(row.bill.per_1000.provider, row),
        **({"To the model": lambda row: _dollars(row.bill.per_1000.model)} if board.agent else {}),
        "Per right answer": lambda row: _cost(row.bill.per_right_answer, row),
    }
    if board.volume:
        monthly = f"{board.volume:,} a month"
        columns = {
            **columns,
            monthly: lambda row: _cost(row.bill.per_month.total, row),
        }
    return _by_row([row for row in board.measured if not board.free], columns)


def combinations(board: Board) -> DisplayTable:
    columns: Columns[Combination] = {
        "Two rows": wording.combination,
        board.primary.label: lambda pair: _score(pair.score.mean, board.primary),
        "Best single row": lambda pair: f"{pair.best_row}, {wording.score(pair.best_score, board.primary)}",
        "Against it": lambda pair: "better" if pair.beats_every_row else "not shown to be better",
        "Per 1,000 questions": lambda pair: _dollars(pair.usd_per_1000),
        "Time": lambda pair: _seconds(pair.seconds.median),
        "p95": lambda pair: _seconds(pair.seconds.p95),
        "Questions": lambda pair: _number(pair.questions),
    }
    return _table(board.combinations, columns)


def category_verdicts(board: Board) -> DisplayTable:
    columns: Columns[CategoryVerdict] = {
        "Category": lambda verdict: verdict.category,
        "Questions": lambda verdict: _number(verdict.questions),
        "Verdict": lambda v: (
            f"{join_names([v.leader, *v.tied], 8)} {'may each be' if v.tied else 'is'} the best"
        ),
    }
    return _table(board.category_verdicts, columns)


def cost(board: Board) -> DisplayTable:
    def median(row: BoardRow) -> Cell:
        usd = row.median_cost.total
        return Cell(dollars(usd) + (" (estimate)" if row.cost_is_estimate else ""), "figure", usd)

    columns: Columns[BoardRow] = {
        "Median case": median,
        "Median model": lambda row: _dollars(row.median_cost.model),
        "Median provider": lambda row: _dollars(row.median_cost.provider),
        "All cases": lambda row: _dollars(row.total_cost.total),
        "All model": lambda row: _dollars(row.total_cost.model),
        "All provider": lambda row: _dollars(row.total_cost.provider),
        "Judges": lambda row: _dollars(row.total_cost.judges),
    }
    return _by_row([row for row in board.rows if row.cases], columns)


def faults(board: Board) -> DisplayTable:
    def tally(counts: Mapping[str, int]) -> Cell:
        words = ", ".join(f"{wording.in_words(name)} ({n:,})" for name, n in counts.items() if n)
        return Cell(words or "0", "figure", sum(counts.values()))

    columns: Columns[BoardRow] = {
        "Cases in error": lambda row: tally(row.errors_by_cause),
        "Errors retried": lambda row: _number(row.retried_errors),
        "Ungraded": lambda row: _number(row.ungraded),
        "Searches": lambda row: _number(row.searches.made),
        "Failed": lambda row: _number(row.searches.failed),
        "Empty": lambda row: _number(row.searches.empty),
        "Fetches": lambda row: _number(row.fetches.made),
        "Failed fetches": lambda row: _number(row.fetches.failed),
        "Other counts": lambda row: tally(row.counts),
    }
    return _by_row(board.measured, columns)


def misses(board: Board) -> DisplayTable:
    def missed(cause: str, row: BoardRow) -> Cell:
        return _number(row.misses.get(cause, 0))

    rows = board.measured if any(row.misses for row in board.measured) else []
    return _by_row(rows, {label: partial(missed, cause) for cause, label in wording.MISS_CAUSES.items()})


def categories(board: Board) -> DisplayTable:
    def mean(category: str, row: BoardRow) -> Cell:
        return _score(row.categories.get(category), board.primary)

    columns = {f"{name} ({size})": partial(mean, name) for name, size in board.categories.items()}
    return _by_row([row for row in board.measured if columns and not row.lacks], columns)


def agreement(board: Board) -> DisplayTable:
    columns: Columns[Agreement] = {
        "Judges": lambda pair: f"{pair.a} and {pair.b}" + (f", on {pair.rubric}" if pair.rubric else ""),
        "Verdicts": lambda pair: _number(pair.subjects),
        "The same": lambda pair: _percent(pair.exact),
        "Mean difference": lambda pair: _number(pair.mean_difference, 2),
        "Correlation": lambda pair: _number(pair.correlation, 2),
        "Kappa": lambda pair: _number(pair.kappa, 2),
    }
    return _table(board.agreement, columns)


def adjusted(board: Board) -> DisplayTable:
    def standing(verdict: Adjusted, row: BoardRow) -> str:
        verdicts = {
            pair.b: pair.reversed().verdict for pair in verdict.comparisons if pair.a == verdict.leader
        }
        return "leader" if row.provider == verdict.leader else verdicts.get(row.provider, UNKNOWN)

    def interval(metric: MetricInfo, row: BoardRow) -> Cell:
        return _span(row.metrics[metric.name].ci95, metric)

    columns: dict[str, Callable[[BoardRow], Cell | str]] = {
        board.primary.label: partial(_mean, board.primary)
    }
    for verdict in (verdict for verdict in board.adjusted if verdict.leader):
        metric = next(metric for metric in board.metrics if metric.name == verdict.metric)
        columns[metric.label] = partial(_mean, metric)
        columns[f"{metric.label}: 95% interval"] = partial(interval, metric)
        columns[f"{metric.label}: against the leader"] = partial(standing, verdict)
    return _by_row([row for row in board.rows if row.rank and len(columns) > 1], columns)


def overlap(board: Board) -> DisplayTable:
    def share(other: str, row: BoardRow) -> Cell:
        return _percent(board.overlap[row.provider].get(other))

    rows = [row for row in board.rows if row.provider in board.overlap]
    return _by_row(rows, {row.provider: partial(share, row.provider) for row in rows})


def leaks(board: Board) -> DisplayTable:
    columns: Columns[Leak] = {
        "Question": lambda leak: Cell(leak.question, "question"),
        "URL": lambda leak: leak.url,
        "Kind": lambda leak: wording.in_words(leak.kind),
        "Rows": lambda leak: join_names(leak.rows),
    }
    return _table(board.leaks, columns, MOST_LISTED)


def gold_errors(board: Board) -> DisplayTable:
    columns: Columns[GoldError] = {
        "Question": lambda error: Cell(error.question, "question"),
        "Returned": lambda error: with_domain(error.name, error.domain),
        "Why": lambda error: f"resembles {error.resembles}" if error.resembles else "several rows agree",
        "Rows": lambda error: join_names(error.rows),
    }
    return _table(board.gold_errors, columns, MOST_LISTED)


def trend(board: Board) -> DisplayTable:
    keys = board.rankings.accurate
    lines = [
        [Cell(point.run), Cell("same" if point.same_questions else "other")]
        + [_score(point.rows[key].mean if key in point.rows else None, board.primary) for key in keys]
        for point in board.trend
    ]
    return DisplayTable(["Run", "Questions", *keys], lines)


def _by_row(rows: Sequence[BoardRow], columns: Columns[BoardRow]) -> DisplayTable:
    return _table(rows, {"Row": lambda row: row.provider, **columns})


def _table(items: Sequence[T], columns: Columns[T], most: int | None = None) -> DisplayTable:
    lines = [[column(item) for column in columns.values()] for item in items[:most]]
    cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in line] for line in lines]
    return DisplayTable(list(columns), cells, len(items) - len(lines))


def _mean(metric: MetricInfo, row: BoardRow) -> Cell:
    return _score(row.metrics[metric.name].mean, metric)


def _share(share: filtering.Share, row: BoardRow) -> Cell:
    return _figure(filtering.share, share.of(row))


def _score(value: float | None, metric: MetricInfo, *, sign: bool = False) -> Cell:
    return Cell(wording.score(value, metric, sign=sign), "figure", value)


def _span(interval: Interval | None, metric: MetricInfo, *, sign: bool = False) -> Cell:
    return Cell(wording.span(interval, metric, sign=sign), "figure", interval[0] if interval else None)


def _cost(usd: float | None, row: BoardRow) -> Cell:
    return Cell(wording.cost(usd, row.cost_is_estimate), "figure", usd)


def _number(value: float | None, digits: int = 0) -> Cell:
    return Cell(number(value, digits), "figure", value)


def _figure(formatter: Callable[[float | None], str], value: float | None) -> Cell:
    return Cell(formatter(value), "figure", value)


_percent = partial(_figure, percent)
_seconds = partial(_figure, seconds)
_dollars = partial(_figure, dollars)
