"""The report header, the terminal summary, and the session's result in summary.md."""

import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

import pytest

from searchbench.config.suite import DEFAULT_RUN
from searchbench.errors import UsageError
from searchbench.execution.session import RunSession
from searchbench.files import inside, write_whole
from searchbench.formatting import count, dollars, join_names, printable
from searchbench.planning.builder import SessionBuilder
from searchbench.plugin.exit_status import SessionResult, Tally
from searchbench.report.model import Leaderboard
from searchbench.report.render import plan, summary
from searchbench.report.render.terminal import render, without_sentences

_NAMED_ROWS = 7
_NAMED_FAILURES = 3
_NAMED_REASONS = 20


class NoDots:
    """Under `-qq`, prints nothing for a test that passes: a replay's dots would fill the screen."""

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("passed", "", "") if report.passed and report.when == "call" else None


def header(builder: SessionBuilder) -> list[str]:
    options, run, manifest = builder.options, builder.run, builder.spec.manifest
    if builder.checks.without_run:
        return ["searchbench: checking adapters live; no run is written"]
    doing = "planning" if options.plan else "recording" if options.execute else "replaying"
    why = "" if options.run or run.name == DEFAULT_RUN else f" (the run {DEFAULT_RUN} is empty)"
    agent = manifest.agent
    using = f"the agent `{agent.command}`" if agent.command else f"the model {agent.model}"
    lines = [f"searchbench: {doing} the run {run.name}{why}, with {using}"]
    if builder.checks.live:
        lines.append("  and checking adapters live, outside the run but under its cap")
    for dataset in builder.datasets:
        ordinal, size = manifest.datasets.index(dataset) + 1, len(dataset.questions)
        lines.append(f"  d{ordinal}: {dataset.slug}, {size:,} questions for {dataset.benchmark}")
        if dataset.notice and options.live:
            lines.append(f"      {dataset.notice}")
    return [_indented(line) for line in lines]


def write(terminal: pytest.TerminalReporter, session: RunSession, result: SessionResult | None) -> None:
    """Write the terminal summary. `result` is None for a plan."""
    terminal.write_sep("=", f"searchbench: {'plan' if result is None else session.builder.run.name}")
    if result and result.leaderboard:
        writer = terminal.config.get_terminal_writer()
        encoding = sys.stdout.encoding or "utf-8"
        verbose = terminal.config.get_verbosity() > 0
        boards = render(
            without_sentences(result.leaderboard, result.tally.unfinished),
            width=writer.fullwidth,
            color=writer.hasmarkup,
            encoding=encoding,
            verbose=verbose,
        )
        terminal.write_line(boards)
    if result is None and session.selected:
        lines = [*plan.table(session), *_absent(session), *plan.advice(session)]
    else:
        lines = [*_absent(session), *(_outcome(session, result) if result else ())]
    for line in lines:
        terminal.write_line(_indented(line))
    if result:
        for line, color in _status(result):
            terminal.write_line(_indented(line), **{color: True})


def save(run_session: RunSession, result: SessionResult, session: pytest.Session) -> None:
    """Write summary.md again with the session's result, and add it to GitHub's job summary."""
    if not (result.leaderboard or result.failures):
        return
    run, details = run_session.builder.run, reasons(result)
    if session.testsfailed:
        details.append(f"{count(session.testsfailed, 'test')} failed.")
    if session.exitstatus:
        status = "Stopped before the end." if session.exitstatus == pytest.ExitCode.INTERRUPTED else "Failed."
    else:
        status = "Passed." if result.passed_gates else ""
    text = summary.render(
        result.leaderboard or Leaderboard(run=run.name, boards=[]), status=status, details=details
    )
    try:
        if run.exists:
            write_whole(inside(run.reports, summary.FILE), text.encode())
        summary.add_to_job_summary(text)
    except (OSError, UsageError) as error:
        result.remarks.append(f"The summary was not saved: {error}")


def reasons(result: SessionResult) -> list[str]:
    """Return the lines that explain the exit status, those on failures first."""
    return [printable(line) for line, color in sorted(_status(result), key=lambda pair: pair[1] != "red")]


def _status(result: SessionResult) -> Iterator[tuple[str, str]]:
    """Yield the lines that explain the exit status, each with its color."""
    unfinished = result.tally.unfinished.most_common()
    for reason, cases in unfinished[:_NAMED_REASONS]:
        yield f"Unfinished, {count(cases, 'case')}: {reason}.", "yellow"
    if others := sum(cases for _, cases in unfinished[_NAMED_REASONS:]):
        yield f"Unfinished, {count(others, 'more case')}; -rs gives the reasons.", "yellow"
    for error, cases in result.tally.judge_errors.most_common(_NAMED_FAILURES):
        fix = "the answers are kept, and --retry-errors asks it again"
        yield f"{error} on {count(cases, 'case')}; {fix}.", "red"
    for remark in result.remarks:
        yield remark, "yellow"
    if result.passed_gates:
        yield f"Every selected row passes {result.passed_gates}.", "green"
    for failure in result.failures:
        yield failure, "red"


def _absent(session: RunSession) -> Iterator[str]:
    """Name the rows with no key or no recording in one line, instead of thousands of skips."""
    builder, options = session.builder, session.builder.options
    present = {case.row for case in (*builder.spec.cases, *(builder.spec.checks if options.live else ()))}
    offered = [
        row
        for row in builder.suite.catalog.rows.values()
        if not row.is_control and (not row.only_when_named or options.selectors.has_word(row.key))
    ]
    absent = [row.key for row in offered if row.key not in present]
    if options.vendors or not absent or (builder.checks.alone and not options.live):
        return
    if mentioned := [key for key in absent if options.selectors.mentions(builder.suite.catalog.rows[key])]:
        absent = mentioned
    elif session.selected and (
        options.selectors.terms or (builder.stored.boards and not options.datasets and options.live)
    ):
        return  # rows were chosen, now or when the run began
    if not options.live:
        rows = join_names(absent, _NAMED_ROWS)
        joins = mentioned or not builder.stored.boards
        fix = "--plan prices them and --execute records them" if joins else "--vendors adds them to a --plan"
        yield f"Not recorded in this run: {rows}; {fix}."
    elif variables := list(dict.fromkeys(name for key in absent for name in builder.lacking.get(key, ()))):
        yield f"Rows with a missing API key are left out; set {join_names(variables, _NAMED_ROWS)} in .env."


def _outcome(session: RunSession, result: SessionResult) -> Iterator[str]:
    builder, options, tally = session.builder, session.builder.options, result.tally
    scored = any(case.scored for case in session.selected)
    if tally.checked and (options.execute or not scored):
        yield builder.checks.summary(tally.checked, scored=scored)
    if options.execute and session.selected:
        yield from _spending(session, tally)
    if tally.unmeasured:
        yield (
            f"{count(tally.unmeasured, 'case')} failed before there was a result. Nothing was deleted, "
            "so the report holds any earlier trial files of theirs."
        )
    if result.leaderboard:
        rows = [row for board in result.leaderboard.boards for row in board.rows]
        incomplete = any((row.cases_recorded or 0) < row.cases_expected for row in rows)
        if incomplete and not (options.live or result.failures):
            yield "The run is not finished; --plan shows what is left, and --execute goes on with it."
        page = builder.run.reports / "index.html"
        yield f"Report: {os.path.relpath(page) if page.is_relative_to(os.getcwd()) else page}"  # noqa: PTH109


def _spending(session: RunSession, tally: Tally) -> Iterator[str]:
    spend_log, calls = session.spend_log, session.coordinator.calls_made
    left = len(session.selected) - tally.ended
    planned = any(case.live and not session.builder.spec.row(case).is_control for case in session.selected)
    if calls or planned or tally.unfinished or tally.unmeasured or left > 0:
        spent, cap = dollars(spend_log.spent), dollars(session.builder.options.cap)
        yield f"Recorded {count(calls, 'call')}. The run has spent {spent} of its {cap} cap."
        if spend_log.unconfirmed:
            yield (
                f"Of that, {dollars(spend_log.unconfirmed)} is the worst case of calls that were cut off "
                "or gave no cost; the real bill may be lower."
            )
        yield from _uncounted(session)
    else:
        yield (
            "This made no call: the selected cases were all recorded. Use --rerecord to replace them, "
            f"or --run {datetime.now(UTC).date()} for a dated run beside this one."
        )
    if tally.unchanged:
        yield f"{count(tally.unchanged, 'case')} passed before and had not changed; `pytest` replays them."
    if left > 0:
        yield f"Stopped with {count(left, 'case')} to go; the same command goes on from here."
    if tally.errors:
        yield f"{count(tally.errors, 'case')} ended in error; --retry-errors runs such cases again."
    if tally.with_failed_calls:
        cases = count(tally.with_failed_calls, "case")
        yield f"A search, fetch or page failed in {cases} with a result; --retry-errors repeats them."
    if tally.kept:
        yield (
            f"Kept the earlier recording of {count(len(tally.kept), 'case')}, as the new one had an error: "
            f"{join_names(sorted(tally.kept), _NAMED_ROWS)}."
        )


def _uncounted(session: RunSession) -> Iterator[str]:
    spend_log, spec = session.spend_log, session.builder.spec
    for name, calls in sorted(spend_log.uncounted.items()):
        if name in spec.manifest.rows and not spec.manifest.rows[name].paid:
            continue
        fix = "set its search_usd and fetch_usd" if name in spec.manifest.rows else "give it a price"
        yield f"The cap did not count {count(calls, 'call')} of {name}, which gave no cost; {fix}."
    if spend_log.spent > session.builder.options.cap + 1e-9 and session.coordinator.calls_made:
        yield "That is over the cap, which can bound a call only by its list price and by earlier replies."


def _indented(line: str) -> str:
    """Return a printable line that keeps its runs of spaces, which align it."""
    return " ".join(map(printable, line.split(" ")))
