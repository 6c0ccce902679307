"""`searchbench dataset generate`: have a model write questions, for a price that is shown first."""

import math
import shlex
from pathlib import Path
from typing import Annotated

import typer

from searchbench import formatting
from searchbench.config.options import DEFAULT_CAP, RunOptions
from searchbench.config.suite import Suite
from searchbench.errors import SearchbenchError, UsageError
from searchbench.formatting import dollars
from searchbench.generation.memory import FromMemory, writable_benchmarks
from searchbench.generation.pages.checks import Drop
from searchbench.generation.pages.sources import parse_since
from searchbench.generation.pages.writing import BENCHMARKS, FromPages
from searchbench.generation.writing import CostEstimate, Generation
from searchbench.models.defaults import defaults


def generate(
    file: Annotated[Path, typer.Argument(metavar="FILE.json", help="The dataset to write.")],
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            help="Ask about the pages of a feed, a sitemap, a list of URLs or a folder; repeatable.",
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Only pages this recent: 24h, 7d or 2027-01-04.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Let --from read this private host; repeatable.")
    ] = None,
    count: Annotated[
        int,
        typer.Option(min=1, max=10_000, metavar="N", help="How many questions, if there are pages enough."),
    ] = 80,
    benchmark: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default answers, or with --from lookup.")
    ] = None,
    topic: Annotated[str | None, typer.Option(metavar="TEXT", help="What to ask about.")] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Named as for --judge. By default, as for the agent.")
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Show the cost, and send nothing.")] = False,
    execute: Annotated[bool, typer.Option("--execute", help="Make the calls that are not recorded.")] = False,
    confirm_paid: Annotated[bool, typer.Option("--confirm-paid", help="Allow calls that cost.")] = False,
    max_spend: Annotated[
        float | None,
        typer.Option(metavar="USD", help=f"The cap for this file, over all attempts (${DEFAULT_CAP:g})."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Have a model write questions. Run it again to resume: no finished call is paid for twice."""
    if plan == execute:
        raise UsageError("Give either --plan, to see the cost, or --execute, to write the questions.")
    if max_spend is not None and not 0 <= max_spend < math.inf:
        raise UsageError(f"--max-spend {max_spend:g} is not an amount; give dollars, such as 5.")
    options = RunOptions(plan=plan, execute=execute, confirm_paid=confirm_paid, max_spend=max_spend)
    suite = Suite.around(Path.cwd())
    benchmark = benchmark or (BENCHMARKS if sources else writable_benchmarks())[0]
    model = model or defaults(suite.environment).agent
    common = (suite, options, file, benchmark, count, model, topic, overwrite)
    generation: Generation
    if sources:
        generation = FromPages(
            *common, sources, None if since is None else parse_since(since), allow_host or []
        )
    elif since or allow_host:
        raise UsageError("--since and --allow-host are about the pages of --from; add that, or drop them.")
    else:
        generation = FromMemory(*common)
    estimate = generation.estimate()
    _say(
        f"{'Up to ' if sources else ''}{formatting.count(count, 'question')} for {benchmark}, by {model}: "
        f"{formatting.count(estimate.recorded, 'call')} recorded, {estimate.to_make:,} to make."
    )
    spent = generation.spend_log().spent
    _say(
        f"Expected {dollars(estimate.usd)}, worst case {dollars(estimate.worst_usd)}. "
        f"The cap is {dollars(options.cap)}{f', of which {dollars(spent)} is spent' if spent else ''}."
    )
    if plan:
        if isinstance(generation, FromPages):
            _describe_sources(generation)
        _advise(generation, estimate)
        return
    generation.check_live(estimate)
    with suite.environment.connecting():
        written = generation.execute()
    if isinstance(generation, FromPages):
        _describe_sources(generation)
        _describe_pages(generation, written)
    _say(
        f"Wrote {formatting.count(written, 'model-labelled question')} to {file}, with "
        f"{formatting.count(generation.calls_made, 'new call')}; "
        f"{dollars(generation.spend_log().spent)} has been spent on it in total."
    )
    _say(f"Read them before use: searchbench dataset check {shlex.quote(str(file))} --rows {written}")
    if written < count and (reason := generation.why_short()):
        raise SearchbenchError(f"That is short of {count:,}, as {reason}.")


def _describe_sources(generation: FromPages) -> None:
    selection = generation.selection
    if selection.is_whole:
        left_out = ", ".join(f"{number:,} {why}" for why, number in selection.left_out.most_common())
        pages = formatting.count(len(selection.entries), "page")
        _say(f"--from gives {pages}{left_out and f' (left out: {left_out})'}.")
    else:
        _say("A plan downloads no source, so it supposes that there are pages enough.")
    for note in selection.notes:
        _say(note)
    if when := generation.recorded_at:
        _say(f"The source is as it was on {when:%Y-%m-%d at %H:%M} UTC; for newer pages, name a new file.")


def _describe_pages(generation: FromPages, written: int) -> None:
    dropped = generation.dropped
    tried = formatting.count(len(generation.candidates), "page")
    _say(f"Of {tried} tried, {written:,} gave a question{'. The others:' if dropped else '.'}")
    for cause, number in dropped.most_common():
        typer.echo(f"{number:>6,}  {cause}")
    if Drop.NO_REPLY in dropped:
        _say("To try the pages with no reply again, add --overwrite; nothing is paid for twice.")


def _advise(generation: Generation, estimate: CostEstimate) -> None:
    options = generation.options
    paid = bool(estimate.to_make) and not generation.price.free
    if estimate.to_make and (variable := generation.missing_key()):
        _say(f"{generation.model} needs {variable}, which is not set.")
    if paid and generation.spend_log().spent + estimate.usd > options.cap:
        outcome = "be refused" if options.max_spend is None else "stop at the cap"
        _say(f"That is over the cap, so it would {outcome}: raise --max-spend, or lower --count.")
    _say(f"Nothing was sent. To run it, replace --plan with --execute{' --confirm-paid' if paid else ''}.")


def _say(words: str) -> None:
    typer.echo(formatting.printable(words))
