"""What a report keeps of each trial file. A run's files can be gigabytes, so none stays in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from searchbench.benchmarks.definition import CaseView, Mode
from searchbench.benchmarks.diagnosis import Leak
from searchbench.benchmarks.score_check import scale_problem
from searchbench.datasets.model import Question
from searchbench.report.load.labelled import is_its_verdict, with_labels
from searchbench.report.load.obedience import Obedience
from searchbench.report.load.record_line import FORMAT, RecordLine
from searchbench.storage.trial_record import OwnAgentRecord, StepRecord, TrialRecord
from searchbench.transport.calls import total

_ANSWER_CHARS = 500


class Steps(NamedTuple):
    """A case's searches, or its fetches."""

    made: int
    failed: int
    empty: int
    seconds: tuple[float, ...]


class Item(NamedTuple):
    """One thing that the judges graded."""

    key: str
    subject: str
    rubric: str
    label: str | None
    """The choice that a person made for it."""


@dataclass(slots=True, kw_only=True)
class CaseSummary:
    """One finished case."""

    dataset: str
    mode: str
    row: str
    question: str
    """The question's id."""
    trial: int
    case_id: str | None
    """The id that pytest shows; None in another tool's file."""
    path: str
    """The trial file's path, with forward slashes, relative to the folder that was read."""
    error_cause: str | None
    retried_errors: int
    ungraded: bool
    unjudged: bool
    """Whether the case is ungraded because no judge has seen it, and not because a verdict was unreadable."""
    metrics: Mapping[str, float | None]
    seconds: float | None
    own_agent: OwnAgentRecord | None
    is_first_release: bool
    """Whether the first release wrote the file. It matched answers otherwise, and did not name the agent."""
    turns: int | None
    input_tokens: int | None
    output_tokens: int | None
    model_usd: float | None
    provider_usd: float | None
    judge_usd: float | None
    """The cost of its own verdicts, and its part of the shared ones."""
    shared_verdicts: Mapping[str, float | None]
    cost_is_estimate: bool
    searches: Steps
    fetches: Steps
    counts: Mapping[str, int]
    misses: Sequence[str]
    """The cause of each miss."""
    leaks: Sequence[Leak]
    details: Mapping[str, Any]
    """The score's details, if the mode reviews its boards."""
    verdicts: Sequence[tuple[str, str, float]]
    """The judge, subject and value of each verdict that could be read, and of each label."""
    proven: Mapping[str, float | None] = field(default_factory=dict)
    ranked: Sequence[tuple[str, float]] | None = None
    stamp: str = ""
    """A text that changes when the trial file does. It is empty where that is not known."""
    items: Sequence[Item] = ()
    judges_metrics: Mapping[str, float | None] | None = None
    """The metrics before people's labels changed them. None if it has no label, or its mode cannot use it."""
    answer: str | None = None
    """The answer as text, cut if it is long. None where the row only searched."""
    obedience: Obedience = field(default_factory=Obedience)
    is_filtered: bool = False
    """Whether the row sent a filter that can leave a search with no hits."""

    @property
    def labels(self) -> dict[str, str]:
        return {item.key: item.label for item in self.items if item.label is not None}

    @property
    def had_error(self) -> bool:
        return bool(self.error_cause or self.searches.failed)

    @property
    def cell(self) -> tuple[str, int]:
        return self.question, self.trial

    @property
    def usd(self) -> float | None:
        return total([self.model_usd, self.provider_usd])

    @classmethod
    def of(cls, trial: TrialRecord, mode: Mode, path: str, labels: Mapping[str, str] = {}) -> Self:
        """Summarize a trial record, or raise ValueError if its scores are not on the mode's scales."""
        if problem := scale_problem(trial.metrics, mode):
            raise ValueError(problem)
        as_judged, trial = trial, with_labels(trial, mode, labels)
        labelled = {verdict.subject: verdict.label for verdict in trial.verdicts[len(as_judged.verdicts) :]}
        is_overruled = labelled and (mode.rescore or is_its_verdict(as_judged, mode))
        result = trial.result
        # An answer engine that replies without sources has not come back empty.
        answered = (trial.vendor or {}).get("kind") == "answer" and bool(result.final_response)
        return cls(
            dataset=trial.dataset.slug,
            mode=trial.research_mode,
            row=trial.vendor_key,
            question=trial.case.case_key,
            trial=trial.trial_index,
            case_id=trial.case_id,
            path=path,
            error_cause=(result.error_cause or "other") if result.failed else None,
            retried_errors=max(trial.failures - result.failed, 0),
            ungraded=trial.ungraded,
            unjudged=trial.ungraded and not trial.verdicts,
            metrics=trial.metrics,
            seconds=None if result.latency_ms is None else result.latency_ms / 1000,
            own_agent=trial.own_agent,
            is_first_release=bool(trial.format) and trial.cassettes is None,
            turns=result.model_turn_count,
            input_tokens=result.input_tokens,
            output_tokens=result.output_tokens,
            model_usd=result.model_cost_usd,
            provider_usd=result.provider_cost_usd,
            judge_usd=result.judge_cost_usd,
            shared_verdicts=trial.shared_verdicts,
            cost_is_estimate=result.cost_is_estimate,
            searches=_steps(result.searches, answered=answered),
            fetches=_steps(result.fetches),
            counts=trial.counts,
            misses=[miss.cause for miss in trial.misses],
            leaks=trial.leaks,
            details=trial.details if mode.review else {},
            verdicts=[(v.judge, v.subject, v.value) for v in trial.verdicts if v.value is not None],
            proven=trial.proven,
            ranked=trial.ranked,
            items=[Item(i.key, i.subject, i.rubric, labelled.get(i.subject)) for i in trial.judged],
            judges_metrics=as_judged.metrics if is_overruled else None,
            answer=_answer(trial, mode),
            obedience=Obedience.of(trial),
            is_filtered=bool(trial.search_filters.without({"top_k", *trial.filters_not_taken}).given),
        )

    def line(self, question: Question | None = None) -> RecordLine:
        """Return its line of records.jsonl. Without `question`, that has no text of it or of the answer."""
        return RecordLine(
            format=FORMAT,
            dataset=self.dataset,
            mode=self.mode,
            provider=self.row,
            question=self.question,
            question_text=question.text if question else None,
            category=question.category if question else None,
            answer=self.answer if question else None,
            trial=self.trial,
            case_id=self.case_id,
            error_cause=self.error_cause,
            ungraded=self.ungraded,
            metrics=self.metrics,
            seconds=self.seconds,
            turns=self.turns,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            model_cost_usd=self.model_usd,
            provider_cost_usd=self.provider_usd,
            cost_usd=self.usd,
            judge_cost_usd=self.judge_usd,
            cost_is_estimate=self.cost_is_estimate,
            searches=self.searches.made,
            failed_searches=self.searches.failed,
            empty_searches=self.searches.empty,
            fetches=self.fetches.made,
            failed_fetches=self.fetches.failed,
            misses=dict(sorted(Counter(self.misses).items())),
            leaks=len(self.leaks),
            counts=self.counts,
            labels=len(self.labels),
            **self.obedience.shares(),
            trial_file=self.path,
        )


def _answer(trial: TrialRecord, mode: Mode) -> str | None:
    if not (reply := trial.result.final_response):
        return None
    parsed = trial.answer or {}
    try:
        view = mode.view(parsed, trial.details)
        items = [item if isinstance(item, str) else item[0] for each in view.lists.values() for item in each]
    except Exception:  # a bug in a user's view must not stop the report; the page names it
        view, items = CaseView(), []
    whole = parsed.get("answer", reply) if view.answer is None else view.answer or "; ".join(map(str, items))
    text = "" if whole is None else str(whole)
    return text if len(text) <= _ANSWER_CHARS else f"{text[: _ANSWER_CHARS - 1]}…"


def _steps(steps: Sequence[StepRecord], *, answered: bool = False) -> Steps:
    calls = [step.call for step in steps]
    return Steps(
        made=len(calls),
        failed=sum(call.status != "ok" for call in calls),
        empty=sum(call.status == "ok" and not (call.hits or call.page or answered) for call in calls),
        seconds=tuple(call.latency_ms / 1000 for call in calls if call.latency_ms is not None),
    )
