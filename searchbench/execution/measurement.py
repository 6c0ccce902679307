"""The result of a case as it is sent to the controller: its index entry and its trial file."""

from dataclasses import dataclass
from typing import Self

from searchbench.benchmarks.registry import benchmarks
from searchbench.execution.finished import FinishedCase
from searchbench.execution.judges import CaseJudges
from searchbench.fetcher import Cause
from searchbench.files import digest
from searchbench.judging.panel import first_failure
from searchbench.storage.index import IndexEntry
from searchbench.transport.calls import total
from searchbench.transport.owners import VENDOR_FAULTS, Owner

_NOT_THE_PAGES_FAULT = {*VENDOR_FAULTS, Cause.TIMEOUT, Cause.UNREACHABLE}


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """The result of one case. It travels on a test report, so it holds only types that xdist can carry."""

    entry: IndexEntry
    trial_file: bytes | None
    """None if the case was worse than its earlier recording, which has been kept."""
    error: str | None
    """Why the case is in error, or why it was not kept."""
    owner: str | None
    """Who is responsible for its error."""
    fresh: bool
    """Whether its provider or model was called just now."""
    judged: bool
    """Whether a judge was called just now."""
    judge_error: str | None
    fixture: str | None
    """The class that the `agent` fixture gave, if it is the user's own."""

    @classmethod
    def of(cls, case: FinishedCase, entry: IndexEntry, trial_file: bytes | None, *, judged: bool) -> Self:
        error, judge_error = case.transcript.error, first_failure(case.score.verdicts)
        if trial_file is None:
            failure = next((step.error for step in case.steps if not step.ok), "a verdict could not be read")
            why = error or judge_error or failure
            error = f"the earlier recording is kept, because the new one has an error: {why}"
        return cls(
            entry=entry,
            trial_file=trial_file,
            error=error,
            owner=case.error_owner.value if case.error_owner else None,
            fresh=case.fresh,
            judged=judged,
            judge_error=judge_error,
            fixture=None if case.manifest.agent.command else case.agent,
        )


def index_entry(finished: FinishedCase, judges: CaseJudges) -> IndexEntry:
    case, manifest, score, result = finished.case, finished.manifest, finished.score, finished.record.result
    mode = manifest.mode(*case.board)
    failed_calls = [call for step in finished.steps if not step.ok for call in step.calls]
    if finished.error_owner is Owner.MODEL:  # its last reply may be what the agent could not use
        failed_calls += [call for call in finished.calls if call.role == "model"][-1:]
    return IndexEntry(
        dataset=case.dataset,
        mode=case.mode,
        row=case.row,
        question=case.question,
        trial=case.trial,
        inputs=manifest.inputs(mode, manifest.rows[case.row]),
        text=digest(finished.question.text),
        gold=benchmarks()[case.benchmark].scored_part(finished.question).gold_digest(),
        rubrics=mode.rubrics_digest,
        failed=finished.failed,
        failures=finished.record.failures,
        judges=case.judges,
        ungraded=score.ungraded or any(verdict.value is None for verdict in score.verdicts),
        usd=result.cost_usd,
        model_usd=result.model_cost_usd,
        judge_usd=total([result.judge_cost_usd, *finished.shared_verdicts.values()]),
        seconds=round(finished.latency_ms / 1000, 3),
        score=finished.record.metrics.get(mode.primary.name),
        failed_calls=tuple(call.exchange.key for call in failed_calls),
        vendor_errors=sum(step.cause in _NOT_THE_PAGES_FAULT for step in finished.steps),
        failed_pages=judges.failed_pages,
        page_rereads=judges.retries,
        shared=tuple(digest(name, 6) for name in finished.shared_verdicts),
    )
