"""The lines of the `results` and `questions` configs. Only what is named here leaves the machine."""

from collections.abc import Iterable, Iterator
from typing import Any

from searchbench.benchmarks.registry import benchmarks
from searchbench.datasets.model import Question
from searchbench.datasets.questions import question_id
from searchbench.datasets.schema import Column
from searchbench.files import dumps, inside
from searchbench.report.building import Report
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
_FILTERED = {"filters": "string", "outside_filter": "float64", "undated": "float64"}
"""Columns that only the lines of a run with filters have."""
_QUESTION = {
    **_PLACE,
    **dict.fromkeys(("id", "question", "category", "difficulty", "reference"), "string"),
    **{name: ["string"] for name in ("answers", "urls", "constraints")},
    "answer_is_set": "bool",
    "gold": [{"entity_key": "string", "name": "string", "domain": "string", "aliases": ["string"]}],
}


def columns() -> dict[str, dict[str, Any]]:
    """Return the types of each config's columns. A reader cannot guess one that starts with nulls."""
    metrics = [m.name for each in benchmarks().values() for mode in each.modes for m in mode.metrics]
    own = {
        column.name: ["string"] if column.is_list else "string"
        for each in benchmarks().values()
        for column in each.columns
        if column.name not in _QUESTION
    }
    return {"results": _RESULT | _FILTERED | dict.fromkeys(metrics, "float64"), "questions": _QUESTION | own}


def questions(data: BoardData, date: str) -> Iterator[dict[str, Any]]:
    """Yield a line for each question, without empty fields: `--dataset` infers a benchmark from columns."""
    for question in () if data.dataset.private else data.questions:
        fields = question.model_dump(mode="json", include=set(_QUESTION), exclude_defaults=True)
        own = dict(_own_values(benchmarks()[data.dataset.benchmark].columns, question))
        yield {**_place(data, date), "id": question.id, "question": question.text, **fields, **own}


def _own_values(declared: Iterable[Column], question: Question) -> Iterator[tuple[str, Any]]:
    """Yield the values of a benchmark's own columns. An object becomes text: a column has one type."""
    for column in declared:
        if column.name not in _QUESTION and (value := question.metadata.get(column.name)):
            yield column.name, value if column.is_list or isinstance(value, str) else dumps(value).decode()


def results(report: Report, date: str, *, answers: bool) -> Iterator[dict[str, Any]]:
    """Yield a line for each case, except the controls'."""
    for data in report.loaded:
        by_id = {question.id: question for question in data.questions}
        for record in data.measured_records():
            trial = TrialRecord.read(inside(report.source, record.path))
            yield _result(data, by_id[record.question], record, trial, date, answers)


def _result(
    data: BoardData, question: Question, record: CaseSummary, trial: TrialRecord, date: str, answers: bool
) -> dict[str, Any]:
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
    if data.filters.given:
        taken = data.filters.without(data.filters_not_taken.get(row.key, ()))
        line |= {"filters": taken.as_flags(), **record.obedience.shares()}
    if data.dataset.private:
        return line
    line |= {"question_id": question.id, "question": question.text}
    line |= {"category": question.category, "difficulty": question.difficulty}
    if answers and not record.error_cause:
        line["answer"] = trial.result.final_response or None
        if row.kind == "answer":  # a search API's hits are its product, and stay in the cassettes
            line["sources"] = [
                {"url": hit["url"], "title": hit["title"], "snippet": hit["snippet"][:SNIPPET_CHARS]}
                for hit in answer.get("sources", ())
            ]
    return line


def _place(data: BoardData, date: str) -> dict[str, str]:
    return {"date": date, "benchmark": data.dataset.benchmark, "dataset": data.dataset.slug}
