"""Reading a trial file that may be another harness's, which is then scored and filled in."""

from pathlib import Path
from typing import Any

from searchbench.benchmarks.definition import Benchmark
from searchbench.benchmarks.diagnosis import diagnose
from searchbench.benchmarks.registry import benchmarks
from searchbench.files import loads
from searchbench.search.results import Hit, Page
from searchbench.search.steps import Fetch, Search
from searchbench.storage.trial_record import FORMAT, StepRecord, TrialRecord
from searchbench.transport.calls import total

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What reading a JSON document of the wrong shape can raise."""


def read_any_trial(path: Path) -> TrialRecord | None:
    """Return a file's record, or None if it is not a trial file. A damaged one raises any of `MALFORMED`."""
    document = loads(path.read_bytes())
    if not isinstance(document, dict):
        return None
    if str(document.get("format")).startswith(FORMAT.rpartition("-")[0]):
        if document["format"] != FORMAT:
            raise ValueError("it was written by a newer searchbench")
        return TrialRecord.model_validate(document)
    for benchmark in benchmarks().values():
        if benchmark.upstream_schema and benchmark.upstream_schema == document.get("schema_version"):
            return _scored(document, benchmark)
    return None


def _scored(document: dict[str, Any], benchmark: Benchmark) -> TrialRecord:
    assert benchmark.score_upstream is not None
    score = benchmark.score_upstream(document)
    document["result"] = {name: value for name, value in document["result"].items() if value is not None}
    added = {"benchmark": benchmark.name, "metrics": score.metrics, **score.details}
    trial = TrialRecord.model_validate(document | added)
    result = trial.result
    result.error_cause = "unparseable" if trial.parse_error else "other" if result.failed else None
    result.status, result.error = "error" if result.error_cause else "ok", result.error or trial.parse_error
    result.provider_cost_usd = total([step.call.cost_usd for step in result.steps])
    result.judge_cost_usd = 0.0
    searches, fetches = list(map(_search, result.searches)), list(map(_fetch, result.fetches))
    text, slug = trial.case.question, trial.dataset.slug
    diagnosis = diagnose(score.targets, searches, fetches, question=text, dataset=slug, failed=result.failed)
    trial.metrics["evidence_recall"] = diagnosis.evidence_recall
    trial.misses, trial.leaks = list(diagnosis.misses), list(diagnosis.leaks)
    return trial


def _search(step: StepRecord) -> Search:
    hits = [Hit(url=hit.url or "", title=hit.title, snippet=hit.snippet) for hit in step.call.hits or ()]
    return Search(query=step.query or "", hits=hits, retrieved=hits)


def _fetch(step: StepRecord) -> Fetch:
    page = Page(title=step.call.page.title, text=step.call.page.text or "") if step.call.page else None
    return Fetch(url=step.url or "", page=page, retrieved=page)
