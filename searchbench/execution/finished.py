"""A case that has ended, and the trial record that is made from it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError

from searchbench.agent.transcript import Transcript
from searchbench.benchmarks.diagnosis import diagnose
from searchbench.benchmarks.registry import benchmarks
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.errors import SearchbenchError
from searchbench.files import loads
from searchbench.importing import describe_error
from searchbench.judging.verdicts import JudgedItem
from searchbench.models.streams import summary
from searchbench.models.usage import read_usage
from searchbench.planning.case import Case
from searchbench.search.results import Answer, Hit
from searchbench.search.steps import Fetch, Search, Step
from searchbench.storage.manifest import Manifest
from searchbench.storage.trial_record import FORMAT, TrialRecord
from searchbench.transport.calls import Call, total
from searchbench.transport.owners import Owner, owner_of_error


@dataclass(kw_only=True)
class FinishedCase:
    manifest: Manifest
    case: Case
    question: Question
    transcript: Transcript[Any]
    score: Score
    searches: Sequence[Search] = ()
    fetches: Sequence[Fetch] = ()
    calls: Sequence[Call] = ()
    """The case's calls, without those for shared verdicts."""
    shared_verdicts: Mapping[str, float | None] = field(default_factory=dict)
    judged: Sequence[JudgedItem] = ()
    latency_ms: float
    agent: str | None = None
    """The command or the class that answered in place of the fixed agent."""
    fresh: bool = False
    """Whether its provider or model was called just now."""

    @property
    def failed(self) -> bool:
        return self.transcript.error is not None

    @property
    def error_owner(self) -> Owner | None:
        search_failed = not all(search.ok for search in self.searches)
        return owner_of_error(self.transcript.cause, a_search_failed=search_failed) if self.failed else None

    @property
    def steps(self) -> list[Step]:
        return [*self.searches, *self.fetches]

    @cached_property
    def record(self) -> TrialRecord:
        manifest, case, question, score = self.manifest, self.case, self.question, self.score
        dataset, row = manifest.dataset(case.dataset), manifest.rows[case.row]
        assert dataset is not None
        searches, fetches, failed = self.searches, self.fetches, self.failed
        diagnosis = diagnose(
            score.targets, searches, fetches, question=question.text, dataset=dataset.slug, failed=failed
        )
        evidence_recall = diagnosis.evidence_recall if row.kind == "search" else None
        models = sorted({call.model or manifest.agent.model for call in self._turns})
        uses_agent = manifest.mode(*case.board).uses_agent
        fields = {
            "schema_version": benchmarks()[case.benchmark].upstream_schema or FORMAT,
            "format": FORMAT,
            "fingerprint": manifest.fingerprint(case.dataset, case.mode, case.row),
            **({"protocol": manifest.protocol} if manifest.protocol > 2 else {}),
            "benchmark": case.benchmark,
            "dataset": {"slug": dataset.slug, "name": dataset.name, "content_sha256": dataset.receipt},
            "research_mode": case.mode,
            "vendor_key": row.key,
            "vendor": row.public().model_dump(mode="json"),
            "case": {
                "case_key": question.id,
                "question": question.text,
                **question.model_dump(mode="json", exclude={"id", "text"}),
            },
            "case_id": case.id,
            "trial_index": case.trial,
            "agent_config": manifest.agent_in_force.stable_dump() if uses_agent else None,
            **self._filters(),
            **({"own_agent": {"name": self.agent, "models": models}} if self.agent else {}),
            "judges": case.judges,
            "completed_at": recorded_at(self.calls, manifest),
            "failures": max(case.failures + (failed and self.fresh), int(failed)),
            "metrics": {**score.metrics, "evidence_recall": evidence_recall},
            **({"proven": score.proven} if score.proven else {}),
            **({} if score.ranked is None else {"ranked": score.ranked}),
            "ungraded": score.ungraded,
            "counts": score.counts,
            "misses": diagnosis.misses,
            "leaks": [] if row.is_control else diagnosis.leaks,
            "verdicts": score.verdicts,
            **({"shared_verdicts": self.shared_verdicts} if self.shared_verdicts else {}),
            **({"judged": self.judged} if self.judged else {}),
            "answer": _answer(self.transcript.answer),
            "parse_error": self.transcript.error if self.transcript.cause == "unparseable" else None,
            **score.details,
            "result": self._result(),
        }
        try:
            return TrialRecord.model_validate(fields)
        except ValidationError as error:
            raise SearchbenchError(
                f"The Score does not fit a trial file ({describe_error(error)}); correct its metrics or "
                "counts, or rename that key of its details, and run again, which repeats no call."
            ) from None

    @property
    def _turns(self) -> list[Call]:
        return [call for call in self.calls if call.role == "model"]

    def _filters(self) -> dict[str, Any]:
        filters, not_taken = self.manifest.filters, self.manifest.filters_not_taken.get(self.case.row, {})
        if not filters.given:
            return {}
        return {"search_filters": filters.model_dump(exclude_defaults=True), "filters_not_taken": not_taken}

    def _search(self, search: Search) -> dict[str, Any]:
        manifest, call = self.manifest, _call(search, hits=[_hit(hit) for hit in search.hits])
        when = {"ended_at": recorded_at(search.calls, manifest)} if manifest.filters.has_dates else {}
        return {"query": search.query, "turn_index": search.turn, **when, "call": call}

    def _result(self) -> dict[str, Any]:
        manifest, transcript, turns = self.manifest, self.transcript, self._turns
        mode, row = manifest.mode(*self.case.board), manifest.rows[self.case.row]
        unseen = manifest.uses_agent(mode, row) and not turns  # the agent has a client of its own
        model_usd = None if unseen else total([call.usd for call in turns])
        provider_usd = total([step.usd for step in self.steps])
        return {
            "status": "error" if self.failed else "ok",
            "error": transcript.error,
            "error_cause": (transcript.cause or "other") if self.failed else None,
            "final_response": transcript.text,
            "latency_ms": self.latency_ms,
            "model_turn_count": len(turns),
            **_tokens(turns, unknown=unseen),
            "model_cost_usd": model_usd,
            "provider_cost_usd": provider_usd,
            "cost_usd": total([model_usd, provider_usd]),
            "cost_is_estimate": any(step.usd_is_estimate for step in self.steps),
            "judge_cost_usd": total([call.usd for call in self.calls if call.role == "judge"]),
            "raw_model_response": [_reply(call) for call in turns],
            "searches": [self._search(search) for search in self.searches],
            "fetches": [
                {"url": f.url, "turn_index": f.turn, "call": _call(f, page=vars(f.page) if f.page else None)}
                for f in self.fetches
            ],
        }


def recorded_at(calls: Sequence[Call], manifest: Manifest) -> str:
    """Return when the case's own last call ended. Judging comes later, and does not count."""
    ends = [call.exchange.ended_at for call in calls if call.role not in ("judge", "page")]
    return max(filter(None, ends), default=manifest.created_at)


def _answer(answer: object) -> dict[str, Any] | None:
    if isinstance(answer, Answer):
        citations = [asdict(citation) for citation in answer.citations]
        return {**vars(answer), "sources": [_hit(hit) for hit in answer.sources], "citations": citations}
    return answer.model_dump(mode="json") if isinstance(answer, BaseModel) else None


def _tokens(turns: Sequence[Call], *, unknown: bool) -> dict[str, int | None]:
    replies = [call.exchange.reply for call in turns if call.fault is None]
    usages = [read_usage(summary(reply)) for reply in replies if reply]
    known = [usage for usage in usages if usage]
    unknown = unknown or len(known) < len(usages)
    return {
        f"{side}_tokens": None if unknown else sum(getattr(usage, side) for usage in known)
        for side in ("input", "output")
    }


def _hit(hit: Hit) -> dict[str, Any]:
    metadata = {**hit.metadata, "date": hit.date} if hit.date else dict(hit.metadata)
    id_ = {"id": hit.id} if hit.id else {}
    return {"url": hit.url, **id_, "title": hit.title, "snippet": hit.snippet, "metadata": metadata}


def _call(step: Step, **content: Any) -> dict[str, Any]:
    last = step.calls[-1] if step.calls else None
    return {
        "status": "ok" if step.ok else "error",
        "error": step.error,
        "error_cause": step.cause,
        **content,
        "cost_usd": step.usd,
        "latency_ms": step.latency_ms,
        "request": last and {"method": last.exchange.method, "url": last.exchange.url, "body": _body(last)},
        "response": last and _reply(last),
        "attempts": [vars(attempt) for call in step.calls for attempt in call.exchange.attempts],
    }


def _body(call: Call) -> Any:
    try:
        return loads(call.exchange.body)
    except ValueError:
        return call.exchange.body.decode(errors="replace") or None


def _reply(call: Call) -> Any:
    reply = call.exchange.reply
    return reply and (reply.text if reply.json is None else reply.json)
