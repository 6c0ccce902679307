"""leaderboard.md: every board in full, for a pull request, a wiki or a language model."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

from searchbench.report import text
from searchbench.report.model import Board, BoardRow, Leaderboard, MetricInfo

T = TypeVar("T")
Columns: TypeAlias = Mapping[str, Callable[[T], object]]

MOST_LISTED = 50
"""Of leaks and of possible gold errors; leaderboard.json has them all."""

MISS_CAUSES = {
    "never_retrieved": "Never retrieved",
    "cut_off": "Retrieved, but cut off",
    "not_returned": "Shown, not returned",
    "error": "Lost to an error",
}

# An underscore inside a word is plain. `://`, `www.` and `@` would become links, and `$` a formula.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d+(?=[.)] )|(?=[-+=]))")
_COMMAND = re.compile(r"\\`([\w ./=-]+)\\`")


def escape(words: str) -> str:
    """Text that no Markdown reader takes for a link, a tag, a table's edge or emphasis."""
    return _MARKUP.sub(r"\\\g<0>", text.visible(words))


def render(leaderboard: Leaderboard) -> str:
    blocks = [f"# searchbench: {escape(leaderboard.run)}", _bullets(leaderboard.notes)]
    for board in leaderboard.boards:
        blocks += _board(board)
    blocks.append(
        f"Unknown figures are shown as `{text.UNKNOWN}`. leaderboard.json holds them all unrounded."
    )
    return "\n\n".join(filter(None, blocks)) + "\n"


def _board(board: Board) -> Iterator[str]:
    yield f"## {escape(board.title)}"
    yield _prose(" ".join(board.conclusion.sentences))
    facts = [f"{board.dataset_name}: {board.coverage}.", f"Controls: {board.controls.status}."]
    if board.agent and "model" in board.agent:
        facts.append(f"Model: {board.agent['model']}.")
    if board.judges:
        facts.append(f"Judges: {', '.join(board.judges)}.")
    yield _bullets([" ".join(facts), *board.notes])
    yield _scores(board)
    sections = {
        "Fastest and cheapest": _rankings,
        "Comparisons": _comparisons,
        "Time": _time,
        "Cost": _cost,
        "Faults": _faults,
        "Misses": _misses,
        "Categories": _categories,
        "Judges' agreement": _agreement,
        "Leaks": _leaks,
        "Possible errors in the gold": _gold_errors,
        "Trend": _trend,
    }
    for heading, section in sections.items():
        if content := section(board):
            yield f"### {heading}\n\n{content}"


def _scores(board: Board) -> str:
    def mean(metric: MetricInfo, row: BoardRow) -> str:
        return text.score(row.metrics[metric.name].mean, metric)

    primary, *others = board.metrics
    columns: Columns[BoardRow] = {
        "Rank": lambda row: row.rank or "",
        "Row": lambda row: f"{row.provider} ({row.label})" if row.label else row.provider,
        primary.label: partial(mean, primary),
        "95% interval": lambda row: text.span(row.metrics[primary.name].ci95, primary),
        "SD of trials": lambda row: text.score(row.metrics[primary.name].sd, primary),
        **{metric.label: partial(mean, metric) for metric in others},
        "Wins": lambda row: text.percent(row.win_rate),
        "Cases": lambda row: row.cases,
        "Flags": lambda row: ", ".join([*row.flags, *filter(None, [row.lacks])]),
    }
    return _table(board.rows, columns)


def _rankings(board: Board) -> str:
    def place(ranking: Sequence[str], row: BoardRow) -> object:
        return ranking.index(row.provider) + 1 if row.provider in ranking else text.UNKNOWN

    columns: Columns[BoardRow] = {
        "Accurate": lambda row: row.rank,
        "Fastest": partial(place, board.rankings.fastest),
        "Time / score": lambda row: text.seconds(row.seconds_per_score),
        "Cheapest": partial(place, board.rankings.cheapest),
        "Model cost / score": lambda row: text.dollars(row.model_usd_per_score),
        "Total cost / score": lambda row: text.dollars(row.usd_per_score),
    }
    return _by_row([row for row in board.rows if row.rank], columns)


def _comparisons(board: Board) -> str:
    return _table(
        board.comparisons,
        {
            "A": lambda pair: pair.a,
            "B": lambda pair: pair.b,
            "A is": lambda pair: pair.verdict,
            "Difference": lambda pair: text.score(pair.difference, board.primary, sign=True),
            "95% interval": lambda pair: text.span(pair.ci95, board.primary, sign=True),
            "Adjusted p": lambda pair: text.p_value(pair.p_adjusted),
            "Questions": lambda pair: pair.questions,
            "Questions to settle": lambda pair: text.number(pair.questions_needed),
            "Cost to settle": lambda pair: text.dollars(pair.usd_needed),
        },
    )


def _time(board: Board) -> str:
    columns: Columns[BoardRow] = {
        "Median": lambda row: text.seconds(row.seconds.median),
        "p90": lambda row: text.seconds(row.seconds.p90),
        "p95": lambda row: text.seconds(row.seconds.p95),
        "Mean": lambda row: text.seconds(row.seconds.mean),
        "Max": lambda row: text.seconds(row.seconds.max),
        "Median search": lambda row: text.seconds(row.searches.seconds.median),
        "Median fetch": lambda row: text.seconds(row.fetches.seconds.median),
        "Turns": lambda row: text.number(row.mean_turns, 1),
        "Tokens in": lambda row: text.number(row.mean_input_tokens),
        "Tokens out": lambda row: text.number(row.mean_output_tokens),
    }
    return _by_row(_measured(board), columns)


def _cost(board: Board) -> str:
    columns: Columns[BoardRow] = {
        "Median case": lambda row: text.dollars(row.median_cost.total) + " (estimate)" * row.cost_is_estimate,
        "Median model": lambda row: text.dollars(row.median_cost.model),
        "Median provider": lambda row: text.dollars(row.median_cost.provider),
        "All cases": lambda row: text.dollars(row.total_cost.total),
        "All model": lambda row: text.dollars(row.total_cost.model),
        "All provider": lambda row: text.dollars(row.total_cost.provider),
        "Judges": lambda row: text.dollars(row.total_cost.judges),
    }
    return _by_row([row for row in board.rows if row.cases], columns)


def _faults(board: Board) -> str:
    def tally(counts: Mapping[str, int]) -> str:
        return ", ".join(f"{name} {amount}" for name, amount in counts.items()) or "0"

    columns: Columns[BoardRow] = {
        "Cases in error": lambda row: tally(row.errors_by_cause),
        "Errors retried": lambda row: row.retried_errors,
        "Ungraded": lambda row: row.ungraded,
        "Searches": lambda row: row.searches.made,
        "Failed": lambda row: row.searches.failed,
        "Empty": lambda row: row.searches.empty,
        "Fetches": lambda row: row.fetches.made,
        "Failed fetches": lambda row: row.fetches.failed,
        "Other counts": lambda row: tally(row.counts),
    }
    return _by_row(_measured(board), columns)


def _misses(board: Board) -> str:
    def missed(cause: str, row: BoardRow) -> int:
        return row.misses.get(cause, 0)

    rows = _measured(board) if any(row.misses for row in _measured(board)) else []
    return _by_row(rows, {label: partial(missed, cause) for cause, label in MISS_CAUSES.items()})


def _categories(board: Board) -> str:
    def mean(category: str, row: BoardRow) -> str:
        return text.score(row.categories.get(category), board.primary)

    columns = {f"{name} ({size})": partial(mean, name) for name, size in board.categories.items()}
    return _by_row(_measured(board) if columns else [], columns)


def _agreement(board: Board) -> str:
    return _table(
        board.agreement,
        {
            "Judges": lambda pair: f"{pair.a} and {pair.b}",
            "Verdicts": lambda pair: pair.subjects,
            "The same": lambda pair: text.percent(pair.exact),
            "Mean difference": lambda pair: text.number(pair.mean_difference, 2),
            "Correlation": lambda pair: text.number(pair.correlation, 2),
        },
    )


def _leaks(board: Board) -> str:
    return _first(
        board.leaks,
        {
            "Question": lambda leak: leak.question,
            "URL": lambda leak: leak.url,
            "Kind": lambda leak: leak.kind,
            "Rows": lambda leak: text.listed(leak.rows),
        },
    )


def _gold_errors(board: Board) -> str:
    return _first(
        board.gold_errors,
        {
            "Question": lambda error: error.question,
            "Returned": lambda error: f"{error.name} ({error.domain})" if error.domain else error.name,
            "Why": lambda error: f"resembles {error.resembles}" if error.resembles else "several rows agree",
            "Rows": lambda error: text.listed(error.rows),
        },
    )


def _trend(board: Board) -> str:
    keys = board.rankings.accurate
    lines = [
        [point.run, "same" if point.same_questions else "other"]
        + [text.score(point.rows[key].mean if key in point.rows else None, board.primary) for key in keys]
        for point in board.trend
    ]
    return _grid(["Run", "Questions", *keys], lines)


def _measured(board: Board) -> list[BoardRow]:
    return [row for row in board.rows if row.cases and "control" not in row.flags]


def _by_row(rows: Sequence[BoardRow], columns: Columns[BoardRow]) -> str:
    return _table(rows, {"Row": lambda row: row.provider, **columns})


def _first(items: Sequence[T], columns: Columns[T]) -> str:
    rest = len(items) - MOST_LISTED
    return _table(items[:MOST_LISTED], columns) + f"\n\nleaderboard.json has {rest:,} more." * (rest > 0)


def _table(items: Sequence[T], columns: Columns[T]) -> str:
    return _grid(list(columns), [[str(cell(item)) for cell in columns.values()] for item in items])


def _grid(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, lines)]) if lines else ""


def _prose(words: str) -> str:
    """Escaped, but for commands and names in backticks, which can hold nothing but plain words."""
    return _LIST_MARK.sub(r"\1\\", _COMMAND.sub(r"`\1`", escape(words)))


def _bullets(notes: Iterable[str]) -> str:
    return "\n".join(f"- {_prose(note)}" for note in notes)
