"""How a run's filters, and what its rows made of them, are written in the plan and in every report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from searchbench.formatting import count, join_names, percent
from searchbench.report.model import Board, BoardRow
from searchbench.search.filters import DEFAULT_HITS, Filters, flag

_MOST_ROWS = 12


class Share(NamedTuple):
    """A column that a filter adds to a board."""

    name: str
    label: str
    meaning: str

    def of(self, row: BoardRow) -> float | None:
        value: float | None = getattr(row, self.name)
        return value


_OUTSIDE = Share(
    "outside_filter",
    "Outside filter",
    "the share of a row's hits that break a domain or date filter; none is dropped",
)
_UNDATED = Share("undated", "Undated", "the share of a row's hits with no readable date to check")


def columns(board: Board) -> list[Share]:
    filters = board.filters or Filters()
    return [_OUTSIDE, _UNDATED] if filters.has_dates else [_OUTSIDE] if filters.has_domains else []


def share(value: float | None) -> str:
    """Format a share so that only none reads as 0%, and only all as 100%."""
    text = percent(value)
    return text if value in (0, 1) else {"0%": "<1%", "100%": ">99%"}.get(text, text)


def stated(filters: Filters | None) -> list[str]:
    """Return a sentence that gives the filters, if there are any."""
    return [f"The run's filters: `{filters.as_flags(brief=True)}`."] if filters and filters.given else []


def rows_without(not_taken: Mapping[str, Mapping[str, str]], most: int) -> Iterator[tuple[str, str]]:
    """Yield each group of rows that lack the same filters, and those filters with their reasons."""
    groups = defaultdict(list)
    for key, reasons in not_taken.items():
        if reasons:
            groups[_with_reasons(reasons)].append(key)
    return ((join_names(keys, most), lacking) for lacking, keys in groups.items())


def notes(board: Board, *, scores_hits: bool) -> Iterator[str]:
    if board.filters is None:
        return
    yield from stated(board.filters)
    for rows, lacking in rows_without(
        {row.provider: row.filters_not_taken for row in board.rows}, _MOST_ROWS
    ):
        yield f"Warning: {rows} ran without {lacking}."
    leaky = sorted((row for row in board.rows if row.outside_filter), key=lambda r: -(r.outside_filter or 0))
    if shares := [f"{share(row.outside_filter)} of {row.provider}'s" for row in leaky]:
        yield f"Warning: {join_names(shares, _MOST_ROWS)} hits are outside the filters."
    if blind := [row.provider for row in board.rows if row.undated == 1]:
        yield f"Warning: no hit of {join_names(blind, _MOST_ROWS)} has a date to check the filter by."
    top_k = board.filters.top_k or DEFAULT_HITS
    if scores_hits and top_k < DEFAULT_HITS:
        yield f"A search had at most {count(top_k, 'hit')}, so a metric of more counts the rest as misses."
    elif scores_hits and top_k > DEFAULT_HITS:
        yield f"A search had up to {top_k:,} hits, of which built-in metrics read the first {DEFAULT_HITS}."


def caveat(row: BoardRow) -> str | None:
    """Return what a buyer must know of the row's filters, worded to follow its name."""
    clauses = []
    if row.filters_not_taken:
        flags = [f"`{flag(name)}`" for name in row.filters_not_taken]
        clauses.append(f"ran without {join_names(flags, len(flags))}")
    if row.outside_filter:
        clauses.append(f"had {share(row.outside_filter)} of its hits outside the filters")
    return ", and ".join(clauses) or None


def _with_reasons(reasons: Mapping[str, str]) -> str:
    flags = defaultdict(list)
    for name, reason in reasons.items():
        flags[reason.rstrip(".") or "not supported"].append(flag(name))
    return join_names([f"{', '.join(names)} ({reason})" for reason, names in flags.items()], len(flags))
