"""The command-line flags."""

import argparse
import math
from collections.abc import Callable, Generator
from dataclasses import fields, replace
from typing import Any

import pytest

from searchbench.agent.outside.command import DEFAULT_TIMEOUT
from searchbench.agent.prompts import PROMPTS
from searchbench.benchmarks.registry import benchmarks
from searchbench.config.filter_flags import parse_filters
from searchbench.config.options import DEFAULT_CAP, DEFAULT_CONCURRENCY, RunOptions
from searchbench.datasets.columns.roles import parse_columns
from searchbench.errors import UsageError
from searchbench.plugin.expressions import read_selectors
from searchbench.search.filters import DEFAULT_HITS
from searchbench.transport.rate_limits import OUTAGE_WAIT

_AGENT_LIMITS = ("max_turns", "max_searches", "max_fetches", "max_output_tokens")
_AGENT_SETTINGS = ("model", "reasoning_effort", *_AGENT_LIMITS, "protocol")
_FIRST_FLAGS = """
    --allow-host --baseline --column --concurrency --confirm-paid --dataset --execute --judge --margin
    --max-fetches --max-searches --max-spend --max-turns --min --model --no-controls --no-judge --plan
    --query-limit --query-offset --question --reasoning-effort --rerecord --retry-errors --run --sheet
    --trials --vendor-concurrency --vendors
"""
"""The flags of the first release. A suite may have had a flag of its own by any later name."""
_PREFIX = "searchbench_"


def _at_least(least: int, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text.removeprefix("$"))
        if not least <= value < math.inf:
            raise argparse.ArgumentTypeError(f"must be {least} or more")
        return value

    return number


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("searchbench", "searchbench: compare web search APIs")
    for flag, settings in flags().items():
        if flag in _FIRST_FLAGS.split():
            group.addoption(flag, **settings)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser) -> Generator[None]:
    """Add the later flags after the suite's own, which keep their names."""
    yield
    group = parser.getgroup("searchbench")
    for flag, settings in flags().items():
        if flag not in _FIRST_FLAGS.split():
            dest = _PREFIX + flag[2:].replace("-", "_")
            try:
                group.addoption(flag, dest=dest, **settings)
            except (argparse.ArgumentError, ValueError):
                group.addoption(f"--searchbench-{flag[2:]}", dest=dest, **settings)


def flag_values(config: pytest.Config) -> argparse.Namespace:
    """Return `config.option`, with our later flags under their plain names."""
    values = vars(config.option)
    later = {name.removeprefix(_PREFIX): value for name, value in values.items() if name.startswith(_PREFIX)}
    return argparse.Namespace(**(values | later))


def flags() -> dict[str, dict[str, Any]]:
    """Return each flag with its settings for argparse."""
    found: dict[str, dict[str, Any]] = {}

    def declare(flag: str, **settings: Any) -> None:
        found[flag] = settings

    def add(flag: str, metavar: str, help: str) -> None:
        declare(flag, metavar=metavar, help=help)

    def add_many(flag: str, metavar: str, help: str) -> None:
        declare(flag, metavar=metavar, action="append", default=[], help=f"{help} Repeatable.")

    def add_switch(flag: str, help: str) -> None:
        declare(flag, action="store_true", help=help)

    def add_int(flag: str, help: str, least: int = 1) -> None:
        declare(flag, metavar="N", type=_at_least(least, int), help=help)

    def add_float(flag: str, metavar: str, help: str, least: int = 0) -> None:
        declare(flag, metavar=metavar, type=_at_least(least, float), help=help)

    add("--run", "NAME", "Names cassettes/NAME and reports/NAME. Default: main, or demo while main is empty.")
    add_many(
        "--dataset", "[BENCHMARK:]PATH", "A file of questions, or hf:owner/name[:config[:split]]. Use `=`."
    )
    add_many("--column", "ROLE=HEADER", "Say which column of a dataset holds what.")
    add("--sheet", "NAME", "The sheet of a workbook to read.")
    add("--qrels", "FILE", "People's judgments of the dataset's queries, in TREC's or BEIR's form. Use `=`.")
    add_many("--vendors", "ROW,ROW", "Exactly these rows.")
    add_many("--question", "ID", "Exactly this question.")
    add_int("--query-offset", "Skip the first N questions of each dataset.", least=0)
    add_int("--query-limit", "At most N questions of each dataset.")
    add_int("--sample", "A random N questions of each dataset. A larger N keeps them all.")
    add_switch("--race", "Stop asking a row once it is shown to be worse.")
    add_switch("--no-race", "End a race, and record what its rows lack.")
    add_int("--trials", "Trials of each question. Default: 3 for companies, else 1.")

    add_many("--include-domain", "DOMAIN,DOMAIN", "Search only these sites and their subdomains.")
    add_many("--exclude-domain", "DOMAIN,DOMAIN", "Search all but these sites and their subdomains.")
    add("--after", "YYYY-MM-DD", "Search for pages published on or after this day.")
    add("--before", "YYYY-MM-DD", "Search for pages published on or before this day.")
    add("--country", "CODE", "Search as from this country, such as DE.")
    add("--language", "CODE", "Search for pages in this language, such as de.")
    add_int("--top-k", f"The hits of each search. Default: {DEFAULT_HITS}.")

    add("--model", "NAME", "The agent's model: OpenAI's, PREFIX:NAME, or one in [tool.searchbench.models].")
    add("--reasoning-effort", "LEVEL", "Default: medium. `off` for a model that does not reason.")
    add_int("--max-turns", "The agent's turns. Default: 8.", least=2)
    add_int("--max-searches", "The agent's searches. Default: 14.")
    add_int("--max-fetches", "The agent's fetches. Default: 14.", least=0)
    add_int("--max-output-tokens", "The agent's output in one turn, thinking included. Default: 6000.")
    declare("--protocol", type=int, choices=PROMPTS, help="The prompt version, to match a baseline.")
    add("--agent", "COMMAND", "Run your own agent for each case, with the question on standard input.")
    add_float("--agent-timeout", "SECONDS", f"Time for --agent per case. Default: {DEFAULT_TIMEOUT:g}.", 1)
    add_many(
        "--judge", "MODEL", "A judge, named as --model is, or `local`. A plain name with / goes to Requesty."
    )
    add_switch("--no-judge", "Record now and grade later.")
    add_switch("--no-controls", "Leave out the two controls; the board is marked unchecked.")

    add_switch("--plan", "Show the cases, dollars and time that --execute would take, and send nothing.")
    add_switch("--execute", "Make the calls that are not recorded yet. Without it nothing is sent.")
    add_switch("--confirm-paid", "Allow calls that cost money.")
    add_float("--max-spend", "USD", f"The cap on all that the run has spent. Default: {DEFAULT_CAP:g}.")
    add_float("--outage-wait", "SECONDS", f"Longest wait for a network or model. Default: {OUTAGE_WAIT:g}.")
    add_switch("--retry-errors", "Run again the cases with an error, or a failed search, fetch or page.")
    add_switch("--rerecord", "Replace the selected recordings.")
    add_int("--concurrency", f"Concurrent live cases in each process. Default: {DEFAULT_CONCURRENCY}.")
    add_int("--vendor-concurrency", "Concurrent calls to any one vendor.")
    add_many("--allow-host", "HOST", "Let the local fetcher read this private host.")

    add_float("--margin", "X", "Rows this close are equivalent. Default: 5%% of the scale.")
    add("--rank-by", "METRIC", "Rank each board that has this metric by it.")
    add_int("--volume", "Give each row's bill for N questions a month.")
    add("--baseline", "RUN", "Fail if a row is really worse than in that run.")
    add_many("--min", "METRIC=VALUE", "Fail if a row's mean is lower.")
    return found


def read_options(config: pytest.Config) -> RunOptions:
    option = flag_values(config)
    if (option.rerecord or option.retry_errors) and not (option.execute or option.plan):
        flag = "--rerecord" if option.rerecord else "--retry-errors"
        raise UsageError(f"{flag} makes live calls; add --execute, or --plan to see them.")
    if option.race and option.no_race:
        raise UsageError("--race and --no-race contradict each other; drop one.")
    if option.qrels and len(option.dataset) != 1:
        raise UsageError("--qrels judges one file of queries; give exactly one --dataset with it.")
    if option.judge and option.no_judge:
        raise UsageError("--judge and --no-judge contradict each other; drop one.")
    if option.execute and getattr(option, "dist", None) == "each":
        raise UsageError("--dist each would pay for every case once on each worker; drop it.")
    given = {name: value for name, value in vars(option).items() if value is not None}
    # Most flags are copied to the field of the same name. The rest are renamed or parsed below.
    return replace(
        RunOptions(**{field.name: given[field.name] for field in fields(RunOptions) if field.name in given}),
        datasets=option.dataset,
        columns=parse_columns(option.column, benchmarks().values()),
        vendors=[key for keys in option.vendors for key in keys.replace(",", " ").lower().split()],
        questions=option.question,
        selectors=read_selectors(config),
        gated=bool(option.min or option.baseline),
        agent={name: given[name] for name in _AGENT_SETTINGS if name in given},
        filters=parse_filters(given),
        agent_command=option.agent,
        judges=option.judge,
        execute=option.execute and not option.plan,
        workers=len(given.get("tx", ())) or option.searchbench_workers or 1,
        allow_hosts=option.allow_host,
    )
