"""The boards as CSV: one line for each row of each board. An unknown figure is an empty cell."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from searchbench.formatting import printable
from searchbench.report import filtering
from searchbench.report.model import Board, BoardRow, Leaderboard

_FORMULA = ("=", "+", "-", "@")


def render(leaderboard: Leaderboard) -> bytes:
    lines = [_line(leaderboard.run, board, row) for board in leaderboard.boards for row in board.rows]
    return to_csv(list(dict.fromkeys(name for line in lines for name in line)), lines)


def to_csv(headers: Sequence[str], lines: Iterable[Mapping[str, object]]) -> bytes:
    """Return a CSV file, with a byte-order mark, without which Excel misreads UTF-8."""
    out = io.StringIO()
    writer = csv.DictWriter(out, headers)
    writer.writeheader()
    writer.writerows({name: _escape(value) for name, value in line.items()} for line in lines)
    return out.getvalue().encode("utf-8-sig")


def _line(run: str, board: Board, row: BoardRow) -> dict[str, object]:
    primary = row.metrics[board.primary_metric]
    low, high = primary.ci95 or (None, None)
    return {
        "run": run,
        "benchmark": board.benchmark,
        "dataset": board.dataset,
        "mode": board.mode,
        "partial": board.partial,
        "controls": board.controls.status,
        "rank": row.rank,
        "provider": row.provider,
        "label": row.label,
        "flags": " ".join(row.flags),
        "cases": row.cases,
        "errors": row.errors,
        "ungraded": row.ungraded,
        "primary_metric": board.primary_metric,
        "mean": primary.mean,
        "ci95_low": low,
        "ci95_high": high,
        "sd": primary.sd,
        "win_rate": row.win_rate,
        "median_seconds": row.median_seconds,
        "p95_seconds": row.seconds.p95,
        "median_cost_usd": row.median_cost_usd,
        "median_model_cost_usd": row.median_cost.model,
        "median_provider_cost_usd": row.median_cost.provider,
        "first_trial_seconds": row.first_seconds.median,
        "first_trial_p95_seconds": row.first_seconds.p95,
        "usd_per_1000": row.bill.per_1000.total,
        "provider_usd_per_1000": row.bill.per_1000.provider,
        "model_usd_per_1000": row.bill.per_1000.model,
        "usd_per_right_answer": row.bill.per_right_answer,
        "usd_per_month": row.bill.per_month.total,
        "total_cost_usd": row.total_cost.total,
        "judge_cost_usd": row.total_cost.judges,
        "seconds_per_score": row.seconds_per_score,
        "model_usd_per_score": row.model_usd_per_score,
        "usd_per_score": row.usd_per_score,
        **_filters(board, row),
        **{name: estimate.mean for name, estimate in row.metrics.items()},
    }


def _filters(board: Board, row: BoardRow) -> dict[str, object]:
    if board.filters is None:
        return {}
    return {
        "filters": board.filters.model_dump_json(exclude_defaults=True),
        "filters_not_taken": " ".join(row.filters_not_taken),
        **{share.name: share.of(row) for share in filtering.columns(board)},
    }


def _escape(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    # Where the separator is a semicolon, a spreadsheet starts a new cell at each.
    parts = printable(value).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA) else part for part in parts)
