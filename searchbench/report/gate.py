"""`--min` and `--baseline`: the checks that fail a build. A check with nothing to test fails too."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from searchbench.errors import UsageError
from searchbench.formatting import count, join_names, printable
from searchbench.report import wording
from searchbench.report.analysis.board import ReportOptions
from searchbench.report.analysis.regression import check_comparable, compare
from searchbench.report.load.board_data import RowSet
from searchbench.report.load.run import load_boards
from searchbench.report.model import Board, BoardRow, Leaderboard, MetricInfo
from searchbench.stats.estimates import ROUNDING
from searchbench.storage.run import Run

__all__ = ["check", "check_comparable", "parse_minimums"]


def parse_minimums(options: Sequence[str]) -> dict[str, float]:
    """Parse each `METRIC=VALUE` of `--min`. A metric given twice must meet both values."""
    minimums: dict[str, float] = {}
    for option in options:
        name, _, number = (part.strip() for part in option.partition("="))
        try:
            value = float(number)
        except ValueError:
            value = math.nan
        if not name or not math.isfinite(value):
            raise UsageError(f"--min {option!r} is not METRIC=VALUE; write it like --min f1=0.4.")
        minimums[name] = max(value, minimums.get(name, value))
    return minimums


def check(
    leaderboard: Leaderboard,
    run: Run,
    *,
    selected: RowSet,
    minimums: Mapping[str, float],
    baseline: Run | None,
    options: ReportOptions,
    unrecorded: RowSet = (),
    remark: Callable[[str], object] = lambda sentence: None,
) -> list[str]:
    """Return a sentence for each failed check. A baseline that is not comparable raises UsageError.

    `selected` rows have a selected case that is recorded, and `unrecorded` rows one that is not. `remark`
    is given each sentence on how far a check's result can be trusted.
    """
    rows = [
        (board, row)
        for board in leaderboard.boards
        for row in board.rows
        if (board.dataset, board.mode, row.provider) in selected and "control" not in row.flags
    ]
    failures = [failure for name, least in minimums.items() for failure in _minimum(rows, name, least)]
    if unrecorded:
        failures += _unrecorded(run, unrecorded, selected, minimums, baseline)
    if baseline:
        failures += _against(run, baseline, selected, options, remark)
    return [printable(failure) for failure in dict.fromkeys(failures)]


def _unrecorded(
    run: Run, rows: RowSet, selected: RowSet, minimums: Mapping[str, float], baseline: Run | None
) -> Iterator[str]:
    """Yield failures for unrecorded cases, whose trial files may remain. A baseline accepts part of a row."""
    for data in load_boards(run, run.read_manifest(), rows):
        metrics = {metric.name for metric in data.metrics}
        for key, row in data.rows.items():
            has_some = (data.dataset.slug, data.mode.name, key) in selected
            cases = len(data.cells(row))
            if has_some and len(data.records[key]) < cases:
                continue  # the board shows that the row is incomplete
            flags = [f"--min {name}={least:g}" for name, least in minimums.items() if name in metrics]
            if baseline and not has_some:
                flags.append(f"--baseline {baseline.name}")
            for flag in flags:
                yield (
                    f"{flag} fails on {data.title}: {key} has {data.recorded[key]:,} of "
                    f"{count(cases, 'case')} recorded; record the rest with --execute."
                )


def _minimum(rows: Sequence[tuple[Board, BoardRow]], name: str, least: float) -> Iterator[str]:
    flag = f"--min {name}={least:g}"
    known = dict.fromkeys(metric.name for board, _ in rows for metric in board.metrics)
    if not rows:
        yield f"{flag} tested nothing, as only controls were selected."
    elif name not in known:
        yield f"{flag} names a metric that no selected board has; choose from {', '.join(known)}."
    for board, row in rows:
        for metric in board.metrics:
            if metric.name == name and (problem := _falls_short(board, row, metric, least)):
                yield f"{flag} fails on {board.title}: {problem}."


def _falls_short(board: Board, row: BoardRow, metric: MetricInfo, least: float) -> str | None:
    mean = row.metrics[metric.name].mean
    if board.invalid or board.partial or not board.graded:
        return f"the board is {'invalid' if board.invalid else 'partial' if board.partial else 'not graded'}"
    if row.lacks and "dropped" not in row.flags:
        return f"{row.provider} {row.lacks}"
    if mean is None:
        return f"{row.provider} has no {metric.name}"
    return f"{row.provider} has {mean:.6g}" if mean < least - ROUNDING else None


def _against(
    run: Run, baseline: Run, selected: RowSet, options: ReportOptions, remark: Callable[[str], object]
) -> Iterator[str]:
    flag = f"--baseline {baseline.name}"
    if baseline.reports.resolve() == run.reports.resolve():
        yield f"{flag} compared nothing, as it names this same run; name an earlier one."
        return
    manifest = run.read_manifest()
    check_comparable(baseline, manifest)
    loaded = load_boards(run, manifest, selected, rank_by=options.rank_by)
    boards = compare(loaded, baseline, margin=options.margin)
    if not boards:
        yield f"{flag} compared nothing, as it has no selected row on the same dataset and mode."
    elif untested := [data.title for data in loaded if data.title not in {each.title for each in boards}]:
        remark(f"{flag} did not test {join_names(untested)}, where that run has none of these rows.")
    for warning in dict.fromkeys(warning for board in boards for warning in board.warnings):
        remark(warning)
    for board in boards:
        yield from board.uncompared
        fewest = min((pair.questions for pair in board.compared), default=board.questions)
        if fewest < board.questions:
            rows = join_names([pair.a for pair in board.compared if pair.questions == fewest])
            share = f"{fewest:,} of the {board.questions:,} questions"
            remark(f"{flag} compared {rows} on only {share} of {board.title}.")
        for pair in board.compared:
            if pair.verdict == "worse":
                change = wording.score(pair.difference, board.metric, sign=True)
                interval = wording.span(pair.ci95, board.metric, sign=True)
                yield (
                    f"{pair.a} is worse than in {baseline.name} on {board.title}: {board.metric.label} "
                    f"changed by {change} (95% interval {interval}) over {pair.questions} questions."
                )
