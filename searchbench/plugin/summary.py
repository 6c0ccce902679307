"""What the plugin says before and after the tests."""

import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

import pytest

from searchbench.config.suite import DEMO_RUN
from searchbench.execution.session import Sitting
from searchbench.planning.builder import Proposal
from searchbench.planning.consent import dollars
from searchbench.plugin.exit_status import Tally, Verdict
from searchbench.report.render import plan
from searchbench.report.render.terminal import render
from searchbench.report.wording import count

_NAMED_ROWS = 6
_NAMED_FAILURES = 3
_NAMED_REASONS = 20


def header(proposal: Proposal) -> list[str]:
    flags, run, manifest = proposal.flags, proposal.run, proposal.job.manifest
    if proposal.only_checks:
        return ["searchbench: checking adapters live; no run is written"]
    doing = "planning" if flags.plan else "recording" if flags.execute else "replaying"
    why = " (the run main is empty)" if run.name == DEMO_RUN and not flags.run else ""
    agent = manifest.agent
    using = f"the agent `{agent.command}`" if agent.command else f"the model {agent.model}"
    lines = [f"searchbench: {doing} the run {run.name}{why}, with {using}"]
    if proposal.checks_live:
        lines.append("  and checking adapters live, outside the run but under its cap")
    for dataset in proposal.datasets:
        ordinal, count = manifest.datasets.index(dataset) + 1, len(dataset.questions)
        lines.append(f"  d{ordinal}: {dataset.slug}, {count:,} questions for {dataset.benchmark}")
        if dataset.notice and flags.live:
            lines.append(f"      {dataset.notice}")
    return [_printable(line) for line in lines]


def write(terminal: pytest.TerminalReporter, sitting: Sitting, verdict: Verdict | None) -> None:
    """`verdict` is None for a plan."""
    terminal.write_sep("=", f"searchbench: {'plan' if verdict is None else sitting.proposal.run.name}")
    if verdict and verdict.leaderboard:
        writer = terminal.config.get_terminal_writer()
        encoding = sys.stdout.encoding or "utf-8"
        terminal.write_line(
            render(verdict.leaderboard, width=writer.fullwidth, color=writer.hasmarkup, encoding=encoding)
        )
    if verdict is None and sitting.selected:
        lines = [*plan.table(sitting), *_absent(sitting), *plan.advice(sitting)]
    else:
        lines = [*_absent(sitting), *(_outcome(sitting, verdict) if verdict else ())]
    for line in lines:
        terminal.write_line(_printable(line))
    if verdict:
        reasons = verdict.tally.unfinished.most_common()
        for reason, cases in reasons[:_NAMED_REASONS]:
            terminal.write_line(_printable(f"Unfinished, {count(cases, 'case')}: {reason}."), yellow=True)
        if others := sum(cases for _, cases in reasons[_NAMED_REASONS:]):
            terminal.write_line(
                f"Unfinished, {count(others, 'more case')}; -rs gives the reasons.", yellow=True
            )
        for error, cases in verdict.tally.judge_errors.most_common(_NAMED_FAILURES):
            fix = "the answers are kept, and --retry-errors asks it again"
            terminal.write_line(_printable(f"{error} on {count(cases, 'case')}; {fix}."), red=True)
        if verdict.gates_held:
            terminal.write_line(f"Every selected row passes {verdict.gates_held}.", green=True)
        for failure in verdict.failures:
            terminal.write_line(_printable(failure), red=True)


def _absent(sitting: Sitting) -> Iterator[str]:
    """Rows with no key or no recording take one line, and not thousands of skips."""
    proposal, flags = sitting.proposal, sitting.proposal.flags
    present = {case.row for case in (*proposal.job.cases, *(proposal.job.contract if flags.live else ()))}
    absent = [key for key in proposal.suite.catalog.rows if key not in present]
    if flags.vendors or not absent or (flags.naming.only_contract and not flags.live):
        return
    if mentioned := [key for key in absent if flags.naming.mentions(proposal.suite.catalog.rows[key])]:
        absent = mentioned
    elif sitting.selected and (
        flags.naming.terms or (proposal.stored.boards and not flags.datasets and flags.live)
    ):
        return  # rows were chosen, now or when the run began
    if not flags.live:
        yield f"Not recorded in this run: {_some(absent)}; --plan prices them and --execute records them."
    elif variables := list(dict.fromkeys(name for key in absent for name in proposal.lacking.get(key, ()))):
        yield f"Left out for want of a key: the rows that need {_some(variables)}; set those in .env."


def _outcome(sitting: Sitting, verdict: Verdict) -> Iterator[str]:
    proposal, flags, tally = sitting.proposal, sitting.proposal.flags, verdict.tally
    scored = any(case.scored for case in sitting.selected)
    if tally.checked and (flags.execute or not scored):
        adapters = "1 adapter was" if tally.checked == 1 else f"{tally.checked} adapters were"
        offline = "offline, on replies written from documentation or kept from your last live check"
        ending = "." if scored else "; nothing was scored."
        yield f"{adapters} checked {'live' if flags.execute else offline}{ending}"
    if flags.execute and sitting.selected:
        yield from _spending(sitting, verdict.tally)
    if tally.unmeasured:
        yield (
            f"{count(tally.unmeasured, 'case')} failed before there was a result. Nothing was deleted, "
            "so the report holds any earlier trial files of theirs."
        )
    if verdict.leaderboard:
        rows = [row for board in verdict.leaderboard.boards for row in board.rows]
        owed = any((row.cases_recorded or 0) < row.cases_expected for row in rows)
        if owed and not (flags.live or verdict.failures):
            yield "The run is not finished; --plan shows what is left, and --execute goes on with it."
        page = proposal.run.reports / "index.html"
        yield f"Report: {os.path.relpath(page) if page.is_relative_to(os.getcwd()) else page}"  # noqa: PTH109


def _spending(sitting: Sitting, tally: Tally) -> Iterator[str]:
    bill, calls, left = sitting.bill, sitting.coordinator.calls_made, len(sitting.selected) - tally.ended
    planned = any(case.live and not sitting.proposal.job.row(case).is_control for case in sitting.selected)
    if calls or planned or tally.unfinished or tally.unmeasured or left > 0:
        cap = dollars(sitting.proposal.flags.cap)
        yield f"Recorded {count(calls, 'call')}. The run has spent {dollars(bill.spent)} of its {cap} cap."
        if bill.unconfirmed:
            yield (
                f"Of that, {dollars(bill.unconfirmed)} is the worst case of calls that were cut off or gave "
                "no cost; the real bill may be lower."
            )
        yield from _uncounted(sitting)
    else:
        yield (
            "This made no call: the selected cases were all recorded. Use --rerecord to replace them, "
            f"or --run {datetime.now(UTC).date()} for a dated run beside this one."
        )
    if left > 0:
        yield f"Stopped with {count(left, 'case')} to go; the same command goes on from here."
    if errors := tally.errors.total():
        yield f"{count(errors, 'case')} ended in error; --retry-errors runs such cases again."
    if tally.with_failed_calls:
        cases = count(tally.with_failed_calls, "case")
        yield f"A search, fetch or page failed in {cases} with a result; --retry-errors repeats them."
    if tally.kept:
        yield (
            f"Kept the earlier recording of {count(len(tally.kept), 'case')}, as the new one had an error: "
            f"{_some(sorted(tally.kept))}."
        )


def _uncounted(sitting: Sitting) -> Iterator[str]:
    bill, job = sitting.bill, sitting.proposal.job
    for name, calls in sorted(bill.uncounted.items()):
        fix = "set its search_usd and fetch_usd" if name in job.manifest.rows else "give it a price"
        yield f"The cap did not count {count(calls, 'call')} of {name}, which gave no cost; {fix}."
    if bill.spent > sitting.proposal.flags.cap + 1e-9 and sitting.coordinator.calls_made:
        yield "That is over the cap, which can bound a call only by its list price and by earlier replies."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED_ROWS} more" if len(names) > _NAMED_ROWS else ""
    return ", ".join(names[:_NAMED_ROWS]) + more


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
