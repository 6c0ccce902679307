"""From what a case did to what the controller keeps of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from searchbench.agent.transcript import Transcript
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.execution import trial_file
from searchbench.fetcher import Cause
from searchbench.files import digest, dumps
from searchbench.judging.panel import first_failure
from searchbench.planning.case import Case
from searchbench.planning.repairs import severity
from searchbench.search.steps import Fetch, Search, Step
from searchbench.storage.index import IndexEntry
from searchbench.storage.manifest import Manifest
from searchbench.transport.calls import Call
from searchbench.transport.owners import VENDOR_FAULTS, Owner, owner_of_error
from searchbench.transport.redaction import redact

_NOT_THE_PAGES_FAULT = {*VENDOR_FAULTS, Cause.TIMEOUT, Cause.UNREACHABLE}


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """It rides on a test report, so it holds only types that xdist can carry."""

    recorded: IndexEntry
    trial_file: bytes | None
    """None if the case was worse than its earlier recording, which has been kept."""
    error: str | None
    """Why the case is in error, or why it was not kept."""
    owner: str | None
    """Who answers for its error."""
    fresh: bool
    """Its provider or model was called just now."""
    judged: bool
    """A judge was called just now."""
    judge_error: str | None
    fixture: str | None
    """The class that the `agent` fixture gave, if it is the user's own."""


@dataclass(kw_only=True)
class FinishedCase:
    manifest: Manifest
    case: Case
    question: Question
    transcript: Transcript[Any]
    score: Score
    searches: Sequence[Search]
    fetches: Sequence[Fetch]
    calls: Sequence[Call]
    latency_ms: float
    agent: str | None
    """The command or the class that answered in place of the fixed agent."""
    pages: Sequence[tuple[bool, int]]
    """For each cited page: whether it could be read, and how many times it was read again."""
    fresh: bool
    judged: bool

    @property
    def is_worse_than_before(self) -> bool:
        return self.case.old_severity is not None and severity(self._recorded) > self.case.old_severity

    def measure(self, cassettes: Mapping[str, str | None] | None, secrets: Collection[str]) -> Measurement:
        """`cassettes` has the digest of each that was sealed, and is None if they were dropped."""
        error, data = self.transcript.error, None
        if cassettes is None:
            failure = next((step.error for step in self._steps if not step.ok), None)
            why = error or first_failure(self.score.verdicts) or failure or "a verdict could not be read"
            error = f"the earlier recording is kept, because the new one has an error: {why}"
        else:
            data = redact(dumps({**self._document, "cassettes": cassettes}), secrets)
        return Measurement(
            recorded=self._recorded,
            trial_file=data,
            error=error,
            owner=self._owner and self._owner.value,
            fresh=self.fresh,
            judged=self.judged,
            judge_error=first_failure(self.score.verdicts),
            fixture=None if self.manifest.agent.command else self.agent,
        )

    @property
    def _steps(self) -> list[Step]:
        return [*self.searches, *self.fetches]

    @property
    def _owner(self) -> Owner | None:
        if self.transcript.error is None:
            return None
        return owner_of_error(self.transcript.cause, a_search_failed=not all(s.ok for s in self.searches))

    @cached_property
    def _document(self) -> dict[str, Any]:
        failed = self.transcript.error is not None
        return trial_file.build(
            manifest=self.manifest,
            case=self.case,
            question=self.question,
            transcript=self.transcript,
            score=self.score,
            searches=self.searches,
            fetches=self.fetches,
            calls=self.calls,
            agent=self.agent,
            latency_ms=self.latency_ms,
            failures=max(self.case.failures + (failed and self.fresh), int(failed)),
        )

    @cached_property
    def _recorded(self) -> IndexEntry:
        case, score, result = self.case, self.score, self._document["result"]
        mode = self.manifest.mode(case.dataset, case.mode)
        failed_calls = [call for step in self._steps if not step.ok for call in step.calls]
        if self._owner is Owner.MODEL:  # its last reply may be what the agent could not use
            failed_calls += [call for call in self.calls if call.role == "model"][-1:]
        return IndexEntry(
            dataset=case.dataset,
            mode=case.mode,
            row=case.row,
            question=case.question,
            trial=case.trial,
            inputs=self.manifest.inputs(mode, self.manifest.rows[case.row]),
            text=digest(self.question.text),
            gold=self.question.gold_digest(),
            failed=self.transcript.error is not None,
            failures=self._document["failures"],
            judges=case.judges,
            ungraded=score.ungraded or any(verdict.value is None for verdict in score.verdicts),
            usd=result["cost_usd"],
            model_usd=result["model_cost_usd"],
            judge_usd=result["judge_cost_usd"],
            seconds=round(self.latency_ms / 1000, 3),
            score=score.metrics.get(mode.primary.name),
            failed_calls=tuple(call.exchange.key for call in failed_calls),
            vendor_errors=sum(step.cause in _NOT_THE_PAGES_FAULT for step in self._steps),
            failed_pages=sum(not was_read for was_read, _ in self.pages),
            page_rereads=max((rereads for _, rereads in self.pages), default=0),
        )
