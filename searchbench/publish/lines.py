"""The lines of the `results` and `questions` configs. Only what is named here leaves the machine."""

from collections.abc import Iterator, Mapping
from typing import Any

from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Question
from searchbench.datasets.questions import question_id
from searchbench.report.load.board_data import BoardData
from searchbench.report.load.summary import CaseSummary
from searchbench.storage.trial_record import TrialRecord

SNIPPET_CHARS = 300

_PLACE = {"date": "date32", "benchmark": "string", "dataset": "string"}
_RESULT = {
    **_PLACE,
    **dict.fromkeys(("mode", "question_id", "category", "difficulty", "question"), "string"),
    "provider": "string",
    "model": "string",
    "trial": "int64",
    "answer": "string",
    "sources": [dict.fromkeys(("url", "title", "snippet"), "string")],
    "elapsed_seconds": "float64",
    "cost_usd": "float64",
    "web_search_called": "bool",
    "answer_quality_verdict": "string",
    "error": "string",
}
_QUESTION = {
    **_PLACE,
    **dict.fromkeys(("id", "question", "category", "difficulty", "reference"), "string"),
    **{name: ["string"] for name in ("answers", "urls", "constraints")},
    "answer_is_set": "bool",
    "gold": [{"entity_key": "string", "name": "string", "domain": "string", "aliases": ["string"]}],
}


def columns() -> dict[str, dict[str, Any]]:
    """The types of each config's columns. Left to guess, a reader fails on one that starts with nulls."""
    metrics = [
        m.name for benchmark in benchmarks().values() for mode in benchmark.modes for m in mode.metrics
    ]
    return {"results": _RESULT | dict.fromkeys(metrics, "float64"), "questions": _QUESTION}


def questions(data: BoardData, date: str) -> Iterator[dict[str, Any]]:
    """Empty fields are left out, since `--dataset` tells a file's benchmark by its columns."""
    for question in () if data.dataset.private else data.questions:
        fields = question.model_dump(mode="json", include=set(_QUESTION), exclude_defaults=True)
        yield {**_place(data, date), "id": question.id, "question": question.text, **fields}


def result(
    data: BoardData,
    question: Question,
    record: CaseSummary,
    trial: TrialRecord,
    date: str,
    *,
    answers: bool,
) -> dict[str, Any]:
    """Return the line of one case."""
    row, answer = data.rows[record.row], trial.answer or {}
    labels = {verdict.label for verdict in trial.verdicts if verdict.subject == "answer"}
    searches = answer.get("searches") if row.kind == "answer" else record.searches.made
    line = dict.fromkeys(_RESULT) | {
        **_place(data, date),
        "mode": data.mode.name,
        "question_id": question_id(question.text),
        "provider": row.key,
        "model": row.model or (data.agent_used or {}).get("model"),
        "trial": record.trial,
        "elapsed_seconds": record.seconds,
        "cost_usd": record.usd,
        "web_search_called": None if searches is None else searches > 0,
        "answer_quality_verdict": labels.pop() if len(labels) == 1 else None,
        "error": record.error_cause,  # the message may quote the vendor's reply
        **{metric.name: record.metrics.get(metric.name) for metric in data.mode.metrics},
    }
    if data.dataset.private:
        return line
    line |= {"question_id": question.id, "question": question.text}
    line |= {"category": question.category, "difficulty": question.difficulty}
    if answers and not record.error_cause:
        line["answer"] = trial.result.final_response or None
        if row.kind == "answer":  # a search API's hits are its product, and stay in the cassettes
            line["sources"] = [_source(hit) for hit in answer.get("sources", ())]
    return line


def _place(data: BoardData, date: str) -> dict[str, str]:
    return {"date": date, "benchmark": data.dataset.benchmark, "dataset": data.dataset.slug}


def _source(hit: Mapping[str, Any]) -> dict[str, str]:
    return {"url": hit["url"], "title": hit["title"], "snippet": hit["snippet"][:SNIPPET_CHARS]}
