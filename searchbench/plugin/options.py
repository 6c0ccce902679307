"""The command-line flags."""

import argparse
import math
from collections.abc import Callable

import pytest

from searchbench.agent.outside.command import DEFAULT_TIMEOUT
from searchbench.agent.prompts import PROMPTS
from searchbench.benchmarks.registry import benchmarks
from searchbench.config.options import DEFAULT_CAP, DEFAULT_CONCURRENCY, RunOptions
from searchbench.datasets.columns.roles import parse_columns
from searchbench.errors import UsageError
from searchbench.plugin.expressions import read_selectors
from searchbench.transport.rate_limits import OUTAGE_WAIT

_AGENT = (
    "model",
    "reasoning_effort",
    "max_turns",
    "max_searches",
    "max_fetches",
    "max_output_tokens",
    "protocol",
)


def _at_least(least: int, kind: Callable[[str], float] = int) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text.removeprefix("$"))
        if not least <= value < math.inf:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return value

    return number


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("searchbench", "searchbench: compare web search APIs")

    def add(flag: str, metavar: str, help: str, type: Callable[[str], object] = str) -> None:
        group.addoption(flag, metavar=metavar, type=type, help=help)

    def add_many(flag: str, metavar: str, help: str) -> None:
        group.addoption(flag, metavar=metavar, action="append", default=[], help=f"{help} Repeatable.")

    def add_switch(flag: str, help: str) -> None:
        group.addoption(flag, action="store_true", help=help)

    add("--run", "NAME", "Names cassettes/NAME and reports/NAME. Default: main, or demo while main is empty.")
    add_many(
        "--dataset", "[BENCHMARK:]PATH", "A file of questions, or hf:owner/name[:config[:split]]. Use `=`."
    )
    add_many("--column", "ROLE=HEADER", "Say which column of a dataset holds what.")
    add("--sheet", "NAME", "The sheet of a workbook to read.")
    add_many("--vendors", "ROW,ROW", "Exactly these rows.")
    add_many("--question", "ID", "Exactly this question.")
    add("--query-offset", "N", "Skip the first N questions of each dataset.", _at_least(0))
    add("--query-limit", "N", "At most N questions of each dataset.", _at_least(1))
    add("--trials", "N", "Trials of each question. Default: 3 for companies, else 1.", _at_least(1))

    add("--model", "NAME", "The agent's model: OpenAI's, PREFIX:NAME, or one in [tool.searchbench.models].")
    add("--reasoning-effort", "LEVEL", "Default: medium. `off` for a model that does not reason.")
    add("--max-turns", "N", "The agent's turns. Default: 8.", _at_least(2))
    add("--max-searches", "N", "The agent's searches. Default: 14.", _at_least(1))
    add("--max-fetches", "N", "The agent's fetches. Default: 14.", _at_least(0))
    add(
        "--max-output-tokens",
        "N",
        "The agent's output in one turn, thinking included. Default: 6000.",
        _at_least(1),
    )
    group.addoption(
        "--protocol",
        type=int,
        choices=PROMPTS,
        help="The version of the agent's prompts, to match a baseline.",
    )
    add("--agent", "COMMAND", "Run your own agent for each case, with the question on standard input.")
    add(
        "--agent-timeout",
        "SECONDS",
        f"For one case of --agent. Default: {DEFAULT_TIMEOUT:g}.",
        _at_least(1, float),
    )
    add_many("--judge", "MODEL", "A judge, named as --model is. A plain name with a / goes to Requesty.")
    add_switch("--no-judge", "Record now and grade later.")
    add_switch("--no-controls", "Leave out the two controls; the board is marked unchecked.")

    add_switch("--plan", "Show the cases, dollars and time that --execute would take, and send nothing.")
    add_switch("--execute", "Make the calls that are not recorded yet. Without it nothing is sent.")
    add_switch("--confirm-paid", "Allow calls that cost money.")
    add(
        "--max-spend",
        "USD",
        f"The cap on all that the run has spent. Default: {DEFAULT_CAP:g}.",
        _at_least(0, float),
    )
    add(
        "--outage-wait",
        "SECONDS",
        f"How long a call waits for the network or a model. Default: {OUTAGE_WAIT:g}.",
        _at_least(0, float),
    )
    add_switch("--retry-errors", "Run again the cases with an error, or a failed search, fetch or page.")
    add_switch("--rerecord", "Replace the selected recordings.")
    add(
        "--concurrency",
        "N",
        f"Live cases in flight in each process. Default: {DEFAULT_CONCURRENCY}.",
        _at_least(1),
    )
    add("--vendor-concurrency", "N", "Calls in flight to any one vendor.", _at_least(1))
    add_many("--allow-host", "HOST", "Let the local fetcher read this private host.")

    add("--margin", "X", "Rows this close are equivalent. Default: 5%% of the scale.", _at_least(0, float))
    add("--baseline", "RUN", "Fail if a row is really worse than in that run.")
    add_many("--min", "METRIC=VALUE", "Fail if a row's mean is lower.")


def read_options(config: pytest.Config) -> RunOptions:
    option = config.option
    for needy in ("rerecord", "retry_errors"):
        if getattr(option, needy) and not (option.execute or option.plan):
            raise UsageError(
                f"--{needy.replace('_', '-')} makes live calls; add --execute, or --plan to see them."
            )
    if option.judge and option.no_judge:
        raise UsageError("--judge and --no-judge contradict each other; drop one.")
    if option.execute and getattr(option, "dist", None) == "each":
        raise UsageError("--dist each would pay for every case once on each worker; drop it.")
    return RunOptions(
        run=option.run,
        datasets=option.dataset,
        columns=parse_columns(option.column, benchmarks().values()),
        sheet=option.sheet,
        vendors=[key for keys in option.vendors for key in keys.replace(",", " ").lower().split()],
        questions=option.question,
        query_offset=option.query_offset or 0,
        query_limit=option.query_limit,
        trials=option.trials,
        selectors=read_selectors(config),
        gated=bool(option.min or option.baseline),
        agent={name: value for name in _AGENT if (value := getattr(option, name)) is not None},
        agent_command=option.agent,
        agent_timeout=option.agent_timeout or DEFAULT_TIMEOUT,
        judges=option.judge,
        no_judge=option.no_judge,
        no_controls=option.no_controls,
        plan=option.plan,
        execute=option.execute and not option.plan,
        confirm_paid=option.confirm_paid,
        max_spend=option.max_spend,
        outage_wait=option.outage_wait,
        retry_errors=option.retry_errors,
        rerecord=option.rerecord,
        concurrency=option.concurrency or DEFAULT_CONCURRENCY,
        workers=len(getattr(option, "tx", None) or ()) or option.searchbench_workers or 1,
        vendor_concurrency=option.vendor_concurrency,
        allow_hosts=option.allow_host,
    )
