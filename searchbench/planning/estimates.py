"""What the selected cases are expected to cost and take, from the run's recordings where it has some."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import fmean

from searchbench import demo
from searchbench.benchmarks.definition import Mode
from searchbench.judging.panel import ASKS, MAX_OUTPUT_TOKENS
from searchbench.planning.builder import SessionBuilder
from searchbench.planning.case import Case
from searchbench.search.adapter import PAGE_CHARS, SNIPPET_CHARS
from searchbench.search.row import Row
from searchbench.storage.index import IndexEntry
from searchbench.storage.manifest import Manifest
from searchbench.transport.budget.cap import Forecast
from searchbench.transport.budget.prices import FREE, Usage

# Until a run has recordings of its own:
_AGENT_SECONDS = 60.0
_CALL_SECONDS = {"search": 3.0, "answer": 15.0}
_JUDGE_SECONDS = 5.0
_SLOWEST = 3
_PROMPT_TOKENS = 1_000
_ANSWER_USAGE = Usage(input=15_000, output=1_000)
_CHARS_PER_TOKEN = 3
_HIT_CHARS = SNIPPET_CHARS + 400
"""With its URL and title."""


@dataclass(frozen=True)
class Amount:
    """Dollars and seconds: expected, and with every budget used up."""

    usd: float = 0.0
    worst_usd: float = 0.0
    seconds: float = 0.0
    worst_seconds: float = 0.0
    model_usd: float = 0.0
    """The agent's model's part of `usd`."""

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass
class RowPlan:
    row: Row
    recorded: int = 0
    to_run: int = 0
    to_judge: int = 0
    amount: Amount = Amount()
    """Without the judges."""
    calls: float = 0.0
    """To its vendor."""
    from_recordings: bool = False

    @property
    def unpriced(self) -> bool:
        """Then the amounts lack the provider's part."""
        row = self.row
        return self.to_run > 0 and row.search_usd is None and row.max_usd is None and row.model is None


@dataclass
class Plan:
    concurrency: int
    vendor_concurrency: int | None = None
    rows: dict[str, RowPlan] = field(default_factory=dict)
    judges: Amount = Amount()
    boards: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))
    """Expected dollars by dataset and mode, judges included."""
    case_seconds: list[float] = field(default_factory=list)
    forecasts: list[Forecast] = field(default_factory=list)

    @property
    def total(self) -> Amount:
        """Seconds are on the wall clock, given the cases in flight and each vendor's rate."""
        whole = sum((plan.amount for plan in self.rows.values()), self.judges)
        paced: dict[str, float] = defaultdict(float)
        for plan in self.rows.values():
            one_call = _CALL_SECONDS.get(plan.row.kind or "", 0) / (self.vendor_concurrency or math.inf)
            interval = 1 / (plan.row.requests_per_second or math.inf)
            paced[plan.row.provider] += plan.calls * max(one_call, interval)
        longest = max(self.case_seconds, default=0.0)
        seconds = max(whole.seconds / self.concurrency, longest, *paced.values())
        slower = whole.worst_seconds / (whole.seconds or 1)
        worst_seconds = max(whole.worst_seconds / self.concurrency, slower * longest, seconds)
        return replace(whole, seconds=seconds, worst_seconds=worst_seconds)


def make_plan(builder: SessionBuilder, selected: Sequence[Case], due: Callable[[Case], bool]) -> Plan:
    """`due` says whether a case that may record really has calls left to make."""
    spec, options = builder.spec, builder.options
    plan = Plan(options.concurrency * options.workers, options.vendor_concurrency)
    history = _History(builder.index.cases.values())
    known: dict[tuple[str, str, str], tuple[Amount, Amount, float]] = {}
    rounds = groupby(selected, key=lambda case: (case.dataset, case.question, case.trial))
    for number, (_, cases) in enumerate(rounds):
        for case in cases:
            row, kind = spec.row(case), (case.dataset, case.mode, case.row)
            if kind not in known:
                worst = builder.suite.catalog.provider(row).worst_usd(
                    row, spec.manifest.prices.get(row.model or "")
                )
                known[kind] = _estimate(
                    spec.manifest, case, row.model_copy(update={"max_usd": worst}), history
                )
            own, judge, calls = known[kind]
            running = case.recording and due(case)
            judging = case.judging and (not case.recording or running)
            line = plan.rows.setdefault(row.key, RowPlan(row))
            line.recorded += not running
            line.to_run += running
            line.to_judge += judging and not _needs_no_judge(spec.manifest, case, row)
            line.from_recordings |= bool(history.of(*kind))
            if running:
                line.amount += own
                line.calls += calls
            if judging:
                plan.judges += judge
            if running or judging:
                usd = own.usd * running + judge.usd * judging
                plan.forecasts.append(Forecast(case.name, number, "/".join((*kind, str(running))), usd))
                plan.boards[case.dataset, case.mode] += usd
                plan.case_seconds.append(own.seconds * running + judge.seconds * judging)
    return plan


class _History:
    def __init__(self, cases: Iterable[IndexEntry]) -> None:
        self._cases: dict[tuple[str, ...], list[IndexEntry]] = defaultdict(list)
        for case in cases:
            if not case.failed and case.seconds:
                self._cases[case.dataset, case.mode].append(case)
                self._cases[case.dataset, case.mode, case.row].append(case)

    def of(self, *kind: str) -> list[IndexEntry]:
        return self._cases.get(kind, [])


def _mean(values: Iterable[float | None], otherwise: float) -> float:
    known = [value for value in values if value is not None]
    return fmean(known) if known else otherwise


def _estimate(manifest: Manifest, case: Case, row: Row, history: _History) -> tuple[Amount, Amount, float]:
    """For one case: its own amount, its judges', and its calls to the vendor."""
    if not case.scored:
        return _direct(manifest, row, fetches=row.native_fetch), Amount(), 1 + row.native_fetch
    mode = manifest.mode(case.dataset, case.mode)
    board, own = history.of(case.dataset, case.mode), history.of(case.dataset, case.mode, case.row)
    if row.is_control:
        prior, calls = Amount(), 0
    elif not mode.uses_agent:
        fetches = mode.fetches if row.native_fetch else 0
        prior, calls = (
            _direct(manifest, row, searches=mode.searches, fetches=fetches),
            mode.searches + fetches,
        )
    else:
        prior, calls = _with_agent(manifest, mode, row, [old for old in board if old.row != "no_search"])
    if not row.paid and manifest.agent.model in demo.MODELS:  # no one is waited for
        prior = Amount()
    usd = _mean((old.usd for old in own), prior.usd)
    seconds = _mean((old.seconds for old in own), prior.seconds)
    slowest = max((old.seconds for old in own), default=prior.worst_seconds)
    highest = max((old.usd or 0 for old in own), default=0)  # a vendor may charge more than its list price
    model_usd = min(_mean((old.model_usd for old in own), prior.model_usd), usd)
    amount = Amount(usd, max(prior.worst_usd, highest, usd), seconds, slowest, model_usd)
    judging = Amount() if _needs_no_judge(manifest, case, row) else _judging(manifest, case, mode, board)
    return amount, judging, calls


def _needs_no_judge(manifest: Manifest, case: Case, row: Row) -> bool:
    return row.is_control and not manifest.mode(case.dataset, case.mode).judges_controls


def _direct(manifest: Manifest, row: Row, *, searches: int = 1, fetches: int) -> Amount:
    """Return the amount of calls that are made with no agent."""
    price = manifest.prices.get(row.model or "", FREE)
    if (usd := row.search_usd) is None:
        usd = price.cost(_ANSWER_USAGE) + (price.search_usd or 0) or row.max_usd or 0
    fetch_usd = fetches * (row.fetch_usd or 0)
    seconds = _CALL_SECONDS.get(row.kind or "", 0.0) * (searches + fetches)
    worst = searches * max(usd, row.max_usd or 0) + fetch_usd
    return Amount(searches * usd + fetch_usd, worst, seconds, _SLOWEST * seconds)


def _with_agent(manifest: Manifest, mode: Mode, row: Row, board: Sequence[IndexEntry]) -> tuple[Amount, int]:
    agent, price = manifest.agent, manifest.prices.get(manifest.agent.model, FREE)
    if row.kind == "no_search":
        usd = price.cost(Usage(input=_PROMPT_TOKENS, output=mode.agent_tokens[1]))
        worst = price.worst(_PROMPT_TOKENS, agent.max_output_tokens)
        return Amount(usd, worst, _AGENT_SECONDS / 3, _AGENT_SECONDS, model_usd=usd), 0
    most_searches = min(agent.max_searches, agent.searches_per_turn * (agent.max_turns - 1))
    fetch_budget = agent.max_fetches if "fetch" in mode.tools else 0
    most_fetches = min(fetch_budget, agent.fetches_per_turn * (agent.max_turns - 1))
    searches, fetches = min(mode.searches, most_searches), min(mode.fetches, most_fetches)
    share = max(searches, 1) / max(mode.searches, 1)
    tokens = Usage(input=round(mode.agent_tokens[0] * share), output=round(mode.agent_tokens[1] * share))
    fetch_usd = (row.fetch_usd or 0) * row.native_fetch
    model_usd = _mean((old.model_usd for old in board), price.cost(tokens))
    usd = model_usd + searches * (row.search_usd or 0) + fetches * fetch_usd
    worst = most_searches * max(row.search_usd or 0, row.max_usd or 0) + most_fetches * fetch_usd
    for turn in range(agent.max_turns):
        chars = min(turn * agent.searches_per_turn, most_searches) * agent.max_hits * _HIT_CHARS
        chars += min(turn * agent.fetches_per_turn, most_fetches) * PAGE_CHARS
        context = _PROMPT_TOKENS + turn * agent.max_output_tokens + chars // _CHARS_PER_TOKEN
        worst += price.worst(context, agent.max_output_tokens)
    seconds = _mean((old.seconds for old in board), _AGENT_SECONDS * share)
    return Amount(usd, worst, seconds, _SLOWEST * seconds, model_usd), searches + fetches * row.native_fetch


def _judging(manifest: Manifest, case: Case, mode: Mode, board: Sequence[IndexEntry]) -> Amount:
    judges = manifest.judges.get(case.benchmark, []) if mode.judged else []
    prices = [manifest.prices.get(judge, FREE) for judge in judges]
    expected, most = mode.judge_calls
    usage = Usage(input=mode.judge_tokens[0], output=mode.judge_tokens[1])
    prior = expected * sum(price.cost(usage) for price in prices)
    usd = _mean((old.judge_usd for old in board if set(old.judges) == set(judges)), prior)
    worst = ASKS * most * sum(price.worst(mode.judge_max_input_tokens, MAX_OUTPUT_TOKENS) for price in prices)
    seconds = _JUDGE_SECONDS * any(judge not in demo.MODELS for judge in judges)
    return Amount(usd, max(usd, worst), seconds, _SLOWEST * seconds)
