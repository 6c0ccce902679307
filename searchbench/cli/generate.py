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
from searchbench.generation.writing import CostEstimate, Generation, writable_benchmarks
from searchbench.models.defaults import defaults


def generate(
    file: Annotated[Path, typer.Argument(metavar="FILE.json", help="The dataset to write.")],
    count: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="How many questions.")] = 80,
    benchmark: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the one that is judged by references.")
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
    benchmark = benchmark or writable_benchmarks()[0]
    model = model or defaults(suite.environment).agent
    generation = Generation(suite, options, file, benchmark, count, model, topic, overwrite)
    estimate = generation.estimate()
    _say(
        f"{formatting.count(count, 'question')} for {benchmark}, by {model}: "
        f"{formatting.count(estimate.recorded, 'call')} recorded, {estimate.to_make:,} to make."
    )
    spent = generation.spend_log().spent
    _say(
        f"Expected {dollars(estimate.usd)}, worst case {dollars(estimate.worst_usd)}. "
        f"The cap is {dollars(options.cap)}{f', of which {dollars(spent)} is spent' if spent else ''}."
    )
    if plan:
        _advise(generation, estimate)
        return
    generation.check_live(estimate)
    with suite.environment.connecting():
        written = generation.execute()
    _say(
        f"Wrote {formatting.count(written, 'model-labelled question')} to {file}, with "
        f"{formatting.count(generation.coordinator.calls_made, 'new call')}; "
        f"{dollars(generation.spend_log().spent)} has been spent on it in total."
    )
    _say(f"Read them before use: searchbench dataset check {shlex.quote(str(file))} --rows {written}")
    if written < count:
        raise SearchbenchError(
            f"That is short of {count:,}, as {model} repeated itself or could not be read; "
            "widen --topic, or try another --model."
        )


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
