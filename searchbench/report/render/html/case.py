"""What the page shows of one trial record. Long texts are cut; `searchbench show --full` has them whole."""

from collections.abc import Sequence
from typing import Any

from searchbench.benchmarks.definition import GradedHit
from searchbench.formatting import count
from searchbench.judging.verdicts import Verdict
from searchbench.report.wording import MISS_CAUSES, view_of
from searchbench.storage.trial_record import HitRecord, StepRecord, TrialRecord

_ANSWER_CHARS, _REASON_CHARS, _SNIPPET_CHARS = 6000, 1000, 240


def describe(trial: TrialRecord) -> dict[str, Any]:
    result, (answer, lists, cited, hits) = trial.result, view_of(trial)
    sources = [*(trial.answer or {}).get("sources", ()), *({"url": url} for url in cited)]
    of_hits = {hit.subject for hit in hits or ()}
    return {
        "error": _cut(f"{result.error_cause}: {result.error}", _REASON_CHARS) if result.failed else "",
        "answer": _cut(answer, _ANSWER_CHARS),
        "lists": lists,
        "misses": [(miss.name, MISS_CAUSES[miss.cause]) for miss in trial.misses],
        "leaks": [(leak.url, leak.kind.replace("_", " ")) for leak in trial.leaks],
        "verdicts": [_verdict(verdict) for verdict in trial.verdicts if verdict.subject not in of_hits],
        "hits": [_graded(hit, trial.verdicts) for hit in hits or ()],
        "sources": [] if hits else [_hit(HitRecord.model_validate(source)) for source in sources],
        "steps": [] if hits else list(map(_step, result.steps)),
    }


def _graded(hit: GradedHit, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {
        "hit": (hit.url, _cut(hit.title, _SNIPPET_CHARS), _cut(hit.text, _SNIPPET_CHARS)),
        "grade": None if hit.grade is None else round(hit.grade, 1),
        "remark": hit.remark,
        "verdicts": [_verdict(verdict) for verdict in verdicts if verdict.subject == hit.subject],
    }


def _verdict(verdict: Verdict) -> dict[str, str]:
    return {
        "judge": verdict.judge,
        "subject": verdict.subject,
        "about": _cut(verdict.about, _SNIPPET_CHARS),
        "label": "unreadable" if verdict.value is None else verdict.label or f"{verdict.value:g}",
        "reason": _cut((verdict.value is None and verdict.raw) or verdict.reason, _REASON_CHARS),
    }


def _step(step: StepRecord) -> dict[str, Any]:
    call, hits = step.call, step.call.hits or []
    got, failed = count(len(hits), "hit"), call.status != "ok"
    if step.query is None and call.page:
        hits = [HitRecord(url=step.url, title=call.page.title, snippet=call.page.text)]
        got = f"fetched {count(len(call.page.text or ''), 'character')}"
    return {
        "asked": _cut(step.query or step.url, _REASON_CHARS),
        "got": _cut(f"failed: {call.error or call.status}", _SNIPPET_CHARS) if failed else got,
        "failed": failed,
        "hits": [] if failed else list(map(_hit, hits)),
    }


def _hit(hit: HitRecord) -> tuple[str, str, str]:
    return hit.url or "", _cut(hit.title, _SNIPPET_CHARS), _cut(hit.snippet, _SNIPPET_CHARS)


def _cut(text: str | None, most: int) -> str:
    return f"{text[:most]}…" if text and len(text) > most else text or ""
