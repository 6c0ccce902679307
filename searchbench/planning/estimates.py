"""Estimate the cost and duration of the selected cases, from the run's recordings where it has some."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import fmean

from searchbench import demo
from searchbench.benchmarks.definition import Mode
from searchbench.judging.cross_encoder import is_local
from searchbench.judging.panel import ASKS, MAX_OUTPUT_TOKENS
from searchbench.planning.builder import SessionBuilder
from searchbench.planning.case import Case
from searchbench.planning.sharing import Sharing
from searchbench.search.adapter import PAGE_CHARS, SNIPPET_CHARS
from searchbench.search.filters import DEFAULT_HITS
from searchbench.search.row import Row
from searchbench.storage.index import IndexEntry
from searchbench.storage.manifest import Manifest
from searchbench.transport.budget.cap import Forecast
from searchbench.transport.budget.prices import FREE, Usage

# Assumptions for a run that has no recordings yet.
_AGENT_SECONDS = 60.0
_CALL_SECONDS = {"search": 3.0, "answer": 15.0}
_JUDGE_SECONDS = 5.0
_LOCAL_VERDICT_SECONDS = 0.06
_SLOWEST = 3
_PROMPT_TOKENS = 1_000
_ANSWER_USAGE = Usage(input=15_000, output=1_000)
_CHARS_PER_TOKEN = 3
_HIT_CHARS = SNIPPET_CHARS + 400
"""The size of a hit, with its URL and title."""

_Entries = Sequence[IndexEntry]


@dataclass(frozen=True)
class Amount:
    """Dollars and seconds: expected, and with every budget used up."""

    usd: float = 0.0
    worst_usd: float = 0.0
    seconds: float = 0.0
    worst_seconds: float = 0.0
    model_usd: float = 0.0
    """The agent's model's part of `usd`."""

    def __mul__(self, cases: int) -> "Amount":
        return Amount(*(value * cases for value in vars(self).values()))

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass
class RowPlan:
    row: Row
    recorded: int = 0
    to_run: int = 0
    to_judge: int = 0
    amount: Amount = Amount()
    """The row's cost and time, without the judges."""
    calls: float = 0.0
    """The expected number of calls to the row's vendor."""
    from_recordings: bool = False

    @property
    def unpriced(self) -> bool:
        """Whether the provider's price is unknown, and therefore missing from `amount`."""
        row = self.row
        return self.to_run > 0 and row.search_usd is None and row.max_usd is None and row.model is None


@dataclass
class Plan:
    concurrency: int
    vendor_concurrency: int | None = None
    rows: dict[str, RowPlan] = field(default_factory=dict)
    judges: Amount = Amount()
    local_seconds: float = 0.0
    """The time of the judges that run in this process, one verdict after another."""
    saved_usd: float | None = None
    """What sharing verdicts is expected to save, or None if no case to be judged shares them."""
    boards: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))
    """Expected dollars by dataset and mode, judges included."""
    case_seconds: list[float] = field(default_factory=list)
    forecasts: list[Forecast] = field(default_factory=list)

    @property
    def total(self) -> Amount:
        """The total cost, and the wall-clock time given the concurrency and each vendor's rate limit."""
        whole = sum((plan.amount for plan in self.rows.values()), self.judges)
        paced: dict[str, float] = defaultdict(float)
        for plan in self.rows.values():
            one_call = _CALL_SECONDS.get(plan.row.kind or "", 0) / (self.vendor_concurrency or math.inf)
            interval = 1 / (plan.row.requests_per_second or math.inf)
            paced[plan.row.provider] += plan.calls * max(one_call, interval)
        longest = max(self.case_seconds, default=0.0)
        seconds = max(whole.seconds / self.concurrency, longest, self.local_seconds, *paced.values())
        slower = whole.worst_seconds / (whole.seconds or 1)
        worst_seconds = max(whole.worst_seconds / self.concurrency, slower * longest, seconds)
        return replace(whole, seconds=seconds, worst_seconds=worst_seconds)


def make_plan(builder: SessionBuilder, selected: Sequence[Case], *, done: Collection[str]) -> Plan:
    """Estimate the selected cases. `done` names those that an interrupted `--rerecord` finished."""
    spec, options = builder.spec, builder.options
    plan = Plan(options.concurrency * options.workers, options.vendor_concurrency)
    history: dict[tuple[str, str], list[IndexEntry]] = defaultdict(list)
    for entry in builder.index.cases.values():
        if not entry.failed and entry.seconds:
            history[entry.board].append(entry)
    known: dict[str, tuple[Amount, Amount, float]] = {}
    sharing: dict[tuple[str, str], Sharing] = {}
    rounds = groupby(selected, key=lambda case: (case.dataset, case.question, case.trial))
    for number, (_, cases) in enumerate(rounds):
        for case in cases:
            row, kind = spec.row(case), "/".join((*case.board, case.row))
            line = plan.rows.setdefault(row.key, RowPlan(row))
            if kind not in known:
                known[kind] = _estimate(spec.manifest, case, _priced(builder, case), history[case.board])
                line.from_recordings |= any(old.row == row.key for old in history[case.board])
            own, judge, calls = known[kind]
            running = case.recording and case.name not in done
            judging = case.judging and (not case.recording or running)
            amount = Amount()
            if running:
                line.to_run += case.stands_for
                line.amount += own * case.stands_for
                line.calls += calls * case.stands_for
                amount += own
            else:
                line.recorded += 1
            if judging:
                if spec.mode(case).shares_verdicts and case.board not in sharing:
                    sharing[case.board] = Sharing(history[case.board], case.judges)
                line.to_judge += 0 if _needs_no_judge(spec.manifest, case, row) else case.stands_for
                amount += _add_judging(plan, spec.manifest, case, judge, sharing.get(case.board))
            if running or judging:
                plan.forecasts.append(Forecast(case.name, number, f"{kind}/{running}", amount.usd))
                plan.boards[case.board] += amount.usd * case.stands_for
                plan.case_seconds.append(amount.seconds)
    return plan


def may_reach_cap(builder: SessionBuilder) -> bool:
    """Return whether the session's cases, even at some times their expected cost, could meet the cap."""
    total = make_plan(builder, [case for case in builder.spec.cases if case.live], done=()).total
    return min(total.worst_usd, 3 * total.usd) > builder.options.cap - builder.run.spend_log().spent


def _priced(builder: SessionBuilder, case: Case) -> Row:
    """Return the case's row with the list price and the worst price of one of its calls in this run."""
    manifest, row = builder.spec.manifest, builder.spec.row(case)
    provider = builder.suite.catalog.provider(row)
    takes_top_k = case.scored and "top_k" not in manifest.filters_not_taken.get(row.key, {})
    usd = provider.list_usd(row, (takes_top_k and manifest.filters.top_k) or DEFAULT_HITS)
    worst = provider.worst_usd(row, manifest.prices.get(row.model or ""))
    return row.model_copy(update={"search_usd": usd, "max_usd": worst})


def _add_judging(
    plan: Plan, manifest: Manifest, case: Case, whole: Amount, sharing: Sharing | None
) -> Amount:
    """Add a case's judging to the plan, less the verdicts that it shares, and return that amount."""
    new = sharing.new_share(case) if sharing else 1.0
    if sharing:
        plan.saved_usd = (plan.saved_usd or 0) + whole.usd * (1 - new) * case.stands_for
    amount = replace(whole, usd=whole.usd * new)
    plan.judges += amount * case.stands_for
    if local := sum(is_local(manifest.models.get(name)) for name in case.judges):
        verdicts = local * _expected_verdicts(manifest, case) * new * case.stands_for
        plan.local_seconds += verdicts * _LOCAL_VERDICT_SECONDS
    return amount


def _mean(values: Iterable[float | None], otherwise: float) -> float:
    known = [value for value in values if value is not None]
    return fmean(known) if known else otherwise


def _estimate(manifest: Manifest, case: Case, row: Row, board: _Entries) -> tuple[Amount, Amount, float]:
    """Return one case's own amount, its judges' amount, and its number of calls to the vendor."""
    if not case.scored:
        return _direct(manifest, row, fetches=row.native_fetch), Amount(), 1 + row.native_fetch
    mode = manifest.mode(*case.board)
    own = [old for old in board if old.row == case.row]
    if row.is_control:
        prior, calls = Amount(), 0
    elif not mode.uses_agent:
        fetches = mode.fetches if row.native_fetch else 0
        prior = _direct(manifest, row, searches=mode.searches, fetches=fetches)
        calls = mode.searches + fetches
    else:
        prior, calls = _with_agent(manifest, mode, row, [old for old in board if old.row != "no_search"])
    if not row.paid and manifest.agent.model in demo.MODELS:  # everything runs in this process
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
    return row.is_control and not manifest.mode(*case.board).judges_controls


def _direct(manifest: Manifest, row: Row, *, searches: int = 1, fetches: int) -> Amount:
    """Return the amount of calls that are made with no agent."""
    price = manifest.prices.get(row.model or "", FREE)
    if (usd := row.search_usd) is None:
        usd = price.cost(_ANSWER_USAGE) + (price.search_usd or 0) or row.max_usd or 0
    fetch_usd = fetches * (row.fetch_usd or 0)
    seconds = _CALL_SECONDS.get(row.kind or "", 0.0) * (searches + fetches)
    worst = searches * max(usd, row.max_usd or 0) + fetch_usd
    return Amount(searches * usd + fetch_usd, worst, seconds, _SLOWEST * seconds)


def _with_agent(manifest: Manifest, mode: Mode, row: Row, board: _Entries) -> tuple[Amount, int]:
    agent, price = manifest.agent_in_force, manifest.prices.get(manifest.agent.model, FREE)
    if row.kind == "no_search":
        usd = price.cost(Usage(input=_PROMPT_TOKENS, output=mode.agent_tokens[1]))
        worst = price.worst(_PROMPT_TOKENS, agent.max_output_tokens)
        return Amount(usd, worst, _AGENT_SECONDS / 3, _AGENT_SECONDS, model_usd=usd), 0
    most_searches = min(agent.max_searches, agent.searches_per_turn * (agent.max_turns - 1))
    fetch_budget = agent.max_fetches if "fetch" in mode.tools else 0
    most_fetches = min(fetch_budget, agent.fetches_per_turn * (agent.max_turns - 1))
    searches, fetches = min(mode.searches, most_searches), min(mode.fetches, most_fetches)
    share = max(searches, 1) / max(mode.searches, 1)
    read = share * max(agent.max_hits / DEFAULT_HITS, 1)
    tokens = Usage(input=round(mode.agent_tokens[0] * read), output=round(mode.agent_tokens[1] * share))
    fetch_usd = (row.fetch_usd or 0) if row.native_fetch else 0
    model_usd = _mean((old.model_usd for old in board), price.cost(tokens))
    usd = model_usd + searches * (row.search_usd or 0) + fetches * fetch_usd
    worst = most_searches * max(row.search_usd or 0, row.max_usd or 0) + most_fetches * fetch_usd
    for turn in range(agent.max_turns):
        chars = min(turn * agent.searches_per_turn, most_searches) * agent.max_hits * _HIT_CHARS
        chars += min(turn * agent.fetches_per_turn, most_fetches) * PAGE_CHARS
        context = _PROMPT_TOKENS + turn * agent.max_output_tokens + chars // _CHARS_PER_TOKEN
        worst += price.worst(context, agent.max_output_tokens)
    seconds = _mean((old.seconds for old in board), _AGENT_SECONDS * share)
    calls = searches + fetches if row.native_fetch else searches
    return Amount(usd, worst, seconds, _SLOWEST * seconds, model_usd), calls


def _judging(manifest: Manifest, case: Case, mode: Mode, board: _Entries) -> Amount:
    judges = manifest.judges.get(case.benchmark, []) if mode.judged else []
    prices = [manifest.prices.get(judge, FREE) for judge in judges]
    expected, most = _expected_verdicts(manifest, case), mode.judge_calls[1]
    usage = Usage(input=mode.judge_tokens[0], output=mode.judge_tokens[1])
    prior = expected * sum(price.cost(usage) for price in prices)
    usd = _mean((old.judge_usd for old in board if set(old.judges) == set(judges)), prior)
    worst = ASKS * most * sum(price.worst(mode.judge_max_input_tokens, MAX_OUTPUT_TOKENS) for price in prices)
    seconds = 0.0 if all(judge in demo.MODELS for judge in judges) else _JUDGE_SECONDS
    return Amount(usd, max(usd, worst), seconds, _SLOWEST * seconds)


def _expected_verdicts(manifest: Manifest, case: Case) -> float:
    """A mode that scores a ranked list has a verdict for each hit, and --top-k may make that list shorter."""
    mode = manifest.mode(*case.board)
    hits = min(manifest.filters.top_k or DEFAULT_HITS, DEFAULT_HITS) if mode.score_ranked else DEFAULT_HITS
    return mode.judge_calls[0] * hits / DEFAULT_HITS
