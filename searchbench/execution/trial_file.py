"""A trial file: all that one case did and scored. Every report is made from these."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel

from searchbench.agent.transcript import Transcript
from searchbench.benchmarks.diagnosis import diagnose
from searchbench.benchmarks.registry import benchmarks
from searchbench.benchmarks.score import Score
from searchbench.datasets.model import Question
from searchbench.files import loads
from searchbench.models.streams import summary
from searchbench.models.usage import read_usage
from searchbench.planning.case import Case
from searchbench.search.results import Answer, Hit
from searchbench.search.steps import Fetch, Search, Step
from searchbench.storage.manifest import Manifest
from searchbench.transport.calls import Call, total

FORMAT = "searchbench-trial-v1"


def build(
    *,
    manifest: Manifest,
    case: Case,
    question: Question,
    transcript: Transcript[Any],
    score: Score,
    searches: Sequence[Search],
    fetches: Sequence[Fetch],
    calls: Sequence[Call],
    latency_ms: float,
    failures: int = 0,
    agent: str | None = None,
) -> dict[str, Any]:
    dataset, row = manifest.dataset(case.dataset), manifest.rows[case.row]
    assert dataset is not None
    mode = manifest.mode(case.dataset, case.mode)
    failed = transcript.error is not None
    diagnosis = diagnose(
        score.targets, searches, fetches, question=question.text, dataset=dataset.slug, failed=failed
    )
    searched = row.kind == "search"
    turns = [call for call in calls if call.role == "model"]
    steps: list[Step] = [*searches, *fetches]
    model_usd, provider_usd = total([call.usd for call in turns]), total([step.usd for step in steps])
    if manifest.uses_agent(mode, row) and not turns:  # it has a client of its own, whose bill we cannot see
        model_usd = None
    models = sorted({call.model or manifest.agent.model for call in turns})
    return {
        "schema_version": benchmarks()[case.benchmark].upstream_schema or FORMAT,
        "format": FORMAT,
        "fingerprint": manifest.fingerprint(case.dataset, case.mode, case.row),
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
        "agent_config": manifest.agent.stable_dump() if mode.agent_tokens else None,
        **({"own_agent": {"name": agent, "models": models}} if agent else {}),
        "judges": list(case.judges),
        "completed_at": recorded_at(calls, manifest),
        "failures": failures,
        "metrics": {**score.metrics, "evidence_recall": diagnosis.evidence_recall if searched else None},
        "ungraded": score.ungraded,
        "counts": dict(score.counts),
        "misses": [asdict(miss) for miss in diagnosis.misses],
        "leaks": [] if row.is_control else [asdict(leak) for leak in diagnosis.leaks],
        "verdicts": [asdict(verdict) for verdict in score.verdicts],
        "answer": _answer(transcript.answer),
        "parse_error": transcript.error if transcript.cause == "unparseable" else None,
        **score.details,
        "result": {
            "status": "error" if failed else "ok",
            "error": transcript.error,
            "error_cause": (transcript.cause or "other") if failed else None,
            "final_response": transcript.text,
            "latency_ms": latency_ms,
            "model_turn_count": len(turns),
            **_tokens(turns, unknown=model_usd is None and not turns),
            "model_cost_usd": model_usd,
            "provider_cost_usd": provider_usd,
            "cost_usd": total([model_usd, provider_usd]),
            "cost_is_estimate": any(step.usd_is_estimate for step in steps),
            "judge_cost_usd": total([call.usd for call in calls if call.role == "judge"]),
            "raw_model_response": [_reply(call) for call in turns],
            "searches": [
                {"query": s.query, "turn_index": s.turn, "call": _call(s, hits=[_hit(hit) for hit in s.hits])}
                for s in searches
            ],
            "fetches": [
                {"url": f.url, "turn_index": f.turn, "call": _call(f, page=vars(f.page) if f.page else None)}
                for f in fetches
            ],
        },
    }


def recorded_at(calls: Sequence[Call], manifest: Manifest) -> str:
    """When the case's own last call ended; judging comes later and does not count."""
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
    return {"url": hit.url, "title": hit.title, "snippet": hit.snippet, "metadata": metadata}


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
