"""The little that a report keeps of each trial file. A run's files can be gigabytes, so none is held."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from sys import intern
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveInt

from searchbench.benchmarks.definition import Mode
from searchbench.stats.estimates import ROUNDING
from searchbench.transport.calls import total

FORMAT = "searchbench-record-v1"


class Steps(NamedTuple):
    """A case's searches, or its fetches."""

    made: int
    failed: int
    empty: int
    seconds: tuple[float, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseSummary:
    """One finished case."""

    dataset: str
    mode: str
    row: str
    question: str
    """Its id."""
    trial: int
    case_id: str | None
    """As pytest shows it; None in another tool's file."""
    path: str
    """Of its trial file, with forward slashes, from the folder that was read."""
    error_cause: str | None
    """None unless the case is in error."""
    retried_errors: int
    ungraded: bool
    unjudged: bool
    """It is ungraded because no judge has seen it, and not because a verdict was unreadable."""
    metrics: Mapping[str, float | None]
    seconds: float | None
    own_agent: str | None
    """The command or the class that answered in place of the fixed agent."""
    models: tuple[str, ...]
    """Those that the user's own agent called."""
    turns: int | None
    input_tokens: int | None
    output_tokens: int | None
    model_usd: float | None
    provider_usd: float | None
    judge_usd: float | None
    cost_is_estimate: bool
    searches: Steps
    fetches: Steps
    counts: tuple[tuple[str, int], ...]
    misses: tuple[str, ...]
    """The cause of each."""
    leaks: tuple[tuple[str, str], ...]
    """URL and kind."""
    not_in_gold: tuple[tuple[str, str | None], ...]
    """Name and domain."""
    verdicts: tuple[tuple[str, str, float], ...]
    """Judge, subject and value, of those that could be read."""

    @property
    def cell(self) -> tuple[str, int]:
        return self.question, self.trial

    @property
    def usd(self) -> float | None:
        return total([self.model_usd, self.provider_usd])

    @classmethod
    def of(cls, document: Any, mode: Mode, path: str) -> Self:
        """Raises ValueError unless the document is a whole trial file with scores on the mode's scales."""
        file = _File.model_validate(document)
        result, failed = file.result, file.result.status != "ok"
        # An answer engine that replies without sources has not come back empty.
        answered = file.vendor.get("kind") == "answer" and bool(result.final_response)
        return cls(
            dataset=intern(file.dataset.slug),
            mode=intern(file.research_mode),
            row=intern(file.vendor_key),
            question=intern(file.case.case_key),
            trial=file.trial_index,
            case_id=file.case_id,
            path=path,
            error_cause=(result.error_cause or "other") if failed else None,
            retried_errors=max(file.failures - failed, 0),
            ungraded=file.ungraded,
            unjudged=file.ungraded and not file.verdicts,
            metrics=_on_scale(file.metrics, mode),
            seconds=None if result.latency_ms is None else result.latency_ms / 1000,
            own_agent=file.own_agent.name if file.own_agent else None,
            models=tuple(file.own_agent.models) if file.own_agent else (),
            turns=result.model_turn_count,
            input_tokens=result.input_tokens,
            output_tokens=result.output_tokens,
            model_usd=result.model_cost_usd,
            provider_usd=result.provider_cost_usd,
            judge_usd=result.judge_cost_usd,
            cost_is_estimate=result.cost_is_estimate,
            searches=_steps(result.searches, answered=answered),
            fetches=_steps(result.fetches),
            counts=tuple((intern(name), count) for name, count in file.counts.items()),
            misses=tuple(intern(miss.cause) for miss in file.misses),
            leaks=tuple((leak.url, intern(leak.kind)) for leak in file.leaks),
            not_in_gold=tuple((intern(c.name), c.domain and intern(c.domain)) for c in file.not_in_gold),
            verdicts=tuple(
                (intern(v.judge), intern(v.subject), v.value) for v in file.verdicts if v.value is not None
            ),
        )

    def line(self) -> dict[str, Any]:
        """Its line of records.jsonl. It holds no question, answer or reply, so it is safe to share."""
        return {
            "format": FORMAT,
            "dataset": self.dataset,
            "mode": self.mode,
            "provider": self.row,
            "question": self.question,
            "trial": self.trial,
            "case_id": self.case_id,
            "error_cause": self.error_cause,
            "ungraded": self.ungraded,
            "metrics": self.metrics,
            "seconds": self.seconds,
            "turns": self.turns,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "model_cost_usd": self.model_usd,
            "provider_cost_usd": self.provider_usd,
            "cost_usd": self.usd,
            "judge_cost_usd": self.judge_usd,
            "cost_is_estimate": self.cost_is_estimate,
            "searches": self.searches.made,
            "failed_searches": self.searches.failed,
            "empty_searches": self.searches.empty,
            "fetches": self.fetches.made,
            "failed_fetches": self.fetches.failed,
            "misses": dict(sorted(Counter(self.misses).items())),
            "leaks": len(self.leaks),
            "counts": dict(self.counts),
            "trial_file": self.path,
        }


def _on_scale(values: Mapping[str, float | None], mode: Mode) -> dict[str, float | None]:
    for metric in mode.metrics:
        value = values.get(metric.name)
        if value is not None and metric.high is not None:
            slack = ROUNDING * (metric.high - metric.low)
            if not metric.low - slack <= value <= metric.high + slack:
                raise ValueError(f"{metric.name} is off its scale")
    return {intern(name): value for name, value in values.items()}


class _Part(BaseModel):
    """The parts of a trial file that a report reads."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class _Call(_Part):
    status: str
    hits: list[Any] | None = None
    page: Any = None
    latency_ms: NonNegativeFloat | None = None


class _Step(_Part):
    call: _Call


class _Result(_Part):
    status: str
    error_cause: str | None = None
    final_response: Any = None
    latency_ms: NonNegativeFloat | None = None
    model_turn_count: NonNegativeInt | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    model_cost_usd: NonNegativeFloat | None = None
    provider_cost_usd: NonNegativeFloat | None = None
    judge_cost_usd: NonNegativeFloat | None = None
    cost_is_estimate: bool = False
    searches: list[_Step] = []
    fetches: list[_Step] = []


class _Dataset(_Part):
    slug: str


class _Case(_Part):
    case_key: str


class _Miss(_Part):
    cause: str


class _Leak(_Part):
    url: str
    kind: str


class _Company(_Part):
    name: str
    domain: str | None = None


class _Verdict(_Part):
    judge: str
    subject: str
    value: float | None


class _OwnAgent(_Part):
    name: str
    models: list[str]


class _File(_Part):
    dataset: _Dataset
    research_mode: str
    vendor_key: str
    vendor: dict[str, Any] = {}
    case: _Case
    case_id: str | None = None
    trial_index: PositiveInt
    own_agent: _OwnAgent | None = None
    failures: NonNegativeInt = 0
    metrics: dict[str, float | None]
    ungraded: bool = False
    counts: dict[str, int] = {}
    misses: list[_Miss] = []
    leaks: list[_Leak] = []
    not_in_gold: list[_Company] = []
    verdicts: list[_Verdict] = []
    result: _Result


def _steps(steps: Sequence[_Step], *, answered: bool = False) -> Steps:
    calls = [step.call for step in steps]
    return Steps(
        made=len(calls),
        failed=sum(call.status != "ok" for call in calls),
        empty=sum(call.status == "ok" and not (call.hits or call.page or answered) for call in calls),
        seconds=tuple(call.latency_ms / 1000 for call in calls if call.latency_ms is not None),
    )
