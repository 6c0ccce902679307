"""What the page shows of one trial record. Long texts are cut; `searchbench show --full` has them whole."""

from collections.abc import Sequence
from typing import Any

from searchbench.benchmarks.definition import GradedHit
from searchbench.formatting import count
from searchbench.judging.verdicts import Verdict
from searchbench.report import wording
from searchbench.report.render.html.excerpts import CHARS, Excerpts
from searchbench.storage.trial_record import HitRecord, StepRecord, TrialRecord
from searchbench.text import normalize
from searchbench.text.addresses import same_page_key

_ANSWER_CHARS, _REASON_CHARS = 6000, 1000


def describe(trial: TrialRecord) -> dict[str, Any]:
    result, (answer, lists, cited, graded, is_code, identifiers) = trial.result, wording.view_of(trial)
    excerpts, of_hits = Excerpts(trial.question, identifiers), {hit.subject for hit in graded or ()}
    returned = [HitRecord.model_validate(source) for source in (trial.answer or {}).get("sources", ())]
    hits = [_graded(hit, trial.verdicts, excerpts) for hit in graded or ()] or _ranked(
        trial, returned, excerpts
    )
    sources = _sources(lists.pop("Sources", None), [*returned, *(HitRecord(url=url) for url in cited)])
    return {
        "error": _cut(wording.error(result.error_cause, result.error), _REASON_CHARS)
        if result.failed
        else "",
        "answer": _cut(answer, _ANSWER_CHARS),
        **({"isCode": True} if is_code else {}),
        "lists": lists,
        "misses": [(miss.name, wording.MISS_CAUSES[miss.cause]) for miss in trial.misses],
        "leaks": [(leak.url, wording.in_words(leak.kind)) for leak in trial.leaks],
        "verdicts": [_verdict(verdict) for verdict in trial.verdicts if verdict.subject not in of_hits],
        "hits": hits,
        "sources": [] if hits else sources,
        "steps": [] if hits else [_step(step, excerpts) for step in result.steps],
    }


def _sources(
    listed: Sequence[tuple[str, str]] | None, own: Sequence[HitRecord]
) -> list[tuple[str, str, str]]:
    """Return each source's URL, title and remark: from the benchmark's list, or else from the answer's."""
    if not listed:
        return [(hit.url or "", _cut(hit.title, CHARS), "") for hit in own]
    titles = {normalize.page(hit.url): hit.title for hit in reversed(own) if hit.url}
    return [(url, _cut(titles.get(normalize.page(url)), CHARS), remark) for url, remark in listed]


def _ranked(trial: TrialRecord, hits: Sequence[HitRecord], excerpts: Excerpts) -> list[dict[str, Any]]:
    """Return the hits of a search that was scored by rank, with the useful ones marked."""
    pages, ranked = set(map(same_page_key, trial.question.urls)), trial.ranked or ()
    if len(ranked) > len(hits):
        return []
    shown = []
    for hit, (page, worth) in zip(hits, ranked, strict=False):
        remark = ": ".join(["useful"] * (worth > 0) + ["a gold page"] * (page in pages))
        shown.append({**_hit(hit, excerpts, is_useful=worth > 0), "remark": remark, "useful": worth > 0})
    return shown


def _graded(hit: GradedHit, verdicts: Sequence[Verdict], excerpts: Excerpts) -> dict[str, Any]:
    return {
        **_hit(HitRecord(url=hit.url, title=hit.title, snippet=hit.text), excerpts),
        "grade": None if hit.grade is None else round(hit.grade, 1),
        "remark": hit.remark,
        "verdicts": [_verdict(verdict) for verdict in verdicts if verdict.subject == hit.subject],
    }


def _verdict(verdict: Verdict) -> dict[str, Any]:
    failed = verdict.value is None
    reply = f" (its reply: {verdict.raw})" if failed and verdict.raw else ""
    return {
        "judge": verdict.judge,
        "subject": verdict.subject,
        "about": _cut(verdict.about, CHARS),
        "label": "no verdict" if failed else (verdict.label or f"{verdict.value:g}").replace("_", " "),
        "reason": _cut(verdict.reason + reply, _REASON_CHARS),
        "failed": failed,
    }


def _step(step: StepRecord, excerpts: Excerpts) -> dict[str, Any]:
    call, hits = step.call, step.call.hits or []
    got, failed = count(len(hits), "hit"), call.status != "ok"
    if step.query is None and call.page:
        hits = [HitRecord(url=step.url, title=call.page.title, snippet=call.page.text)]
        got = f"fetched {count(len(call.page.text or ''), 'character')}"
    return {
        "asked": _cut(step.query or step.url, _REASON_CHARS),
        "got": _cut(f"failed: {wording.error(call.error_cause, call.error)}", CHARS) if failed else got,
        "failed": failed,
        "hits": [] if failed else [_hit(hit, excerpts) for hit in hits],
    }


def _hit(hit: HitRecord, excerpts: Excerpts, *, is_useful: bool = False) -> dict[str, Any]:
    title, text = (excerpts.of(words, is_useful=is_useful) for words in (hit.title, hit.snippet))
    return {"url": hit.url or "", "title": title, "text": text}


def _cut(text: str | None, most: int) -> str:
    return f"{text[:most]}…" if text and len(text) > most else text or ""
