"""Another tool's trial file, scored and filled in so that it reads as one of ours."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from searchbench.benchmarks.definition import Benchmark
from searchbench.benchmarks.diagnosis import diagnose
from searchbench.benchmarks.registry import benchmarks
from searchbench.execution import trial_file
from searchbench.search.results import Hit, Page
from searchbench.search.steps import Fetch, Search
from searchbench.transport.calls import total

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What reading a JSON document of the wrong shape can raise."""


def normalize_document(document: Any) -> dict[str, Any] | None:
    """None if it is no trial file at all. One of the wrong shape raises any of `MALFORMED`."""
    if not isinstance(document, dict):
        return None
    if str(document.get("format")).startswith(trial_file.FORMAT.rpartition("-")[0]):
        if document["format"] != trial_file.FORMAT:
            raise ValueError("it was written by a newer searchbench")
        return document
    for benchmark in benchmarks().values():
        if benchmark.upstream_schema and benchmark.upstream_schema == document.get("schema_version"):
            return _scored(document, benchmark)
    return None


def _scored(document: dict[str, Any], benchmark: Benchmark) -> dict[str, Any]:
    assert benchmark.score_upstream is not None
    score, result = benchmark.score_upstream(document), document["result"]
    searches, fetches = result.get("searches") or [], result.get("fetches") or []
    cause = "unparseable" if document.get("parse_error") else None if result["status"] == "ok" else "other"
    diagnosis = diagnose(
        score.targets,
        list(map(_search, searches)),
        list(map(_fetch, fetches)),
        question=document["case"]["question"],
        dataset=document["dataset"]["slug"],
        failed=cause is not None,
    )
    return {
        **document,
        **score.details,
        "benchmark": benchmark.name,
        "metrics": {**score.metrics, "evidence_recall": diagnosis.evidence_recall},
        "misses": [asdict(miss) for miss in diagnosis.misses],
        "leaks": [asdict(leak) for leak in diagnosis.leaks],
        "result": {
            **result,
            "status": "error" if cause else "ok",
            "error": result.get("error") or document.get("parse_error"),
            "error_cause": cause,
            "provider_cost_usd": total([step["call"].get("cost_usd") for step in (*searches, *fetches)]),
            "judge_cost_usd": 0.0,
            "searches": searches,
            "fetches": fetches,
        },
    }


def _search(step: Mapping[str, Any]) -> Search:
    hits = [
        Hit(url=hit.get("url") or "", title=hit.get("title"), snippet=hit.get("snippet"))
        for hit in step["call"].get("hits") or []
    ]
    return Search(query=step.get("query", ""), hits=hits, retrieved=hits)


def _fetch(step: Mapping[str, Any]) -> Fetch:
    found = step["call"].get("page")
    page = Page(title=found.get("title"), text=found.get("text") or "") if found else None
    return Fetch(url=step.get("url", ""), page=page, retrieved=page)
