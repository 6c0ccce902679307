"""Receipts, which say whether two runs had the same questions, and the JSON that a dataset is frozen to."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from searchbench.datasets.model import Dataset, Question
from searchbench.datasets.readers.documents import SCHEMA


def _sha256(value: Any) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(canonical.encode(errors="surrogatepass")).hexdigest()


def freeze_document(document: dict[str, Any]) -> dict[str, Any]:
    """Return a company document with the `content_sha256` of everything else in it."""
    content = {key: value for key, value in document.items() if key != "content_sha256"}
    return {**document, "content_sha256": _sha256(content)}


def receipt_of(benchmark: str, questions: Iterable[Question]) -> str:
    """Return a digest of the questions as they were read, in any order.

    Fields at their default are left out, so that a field added to `Question` changes no old receipt.
    """
    records = [_record(question) for question in sorted(questions, key=lambda question: question.id)]
    for record in records:
        record.get("gold", []).sort(key=lambda company: company["entity_key"])
    return _sha256({"benchmark": benchmark, "questions": records})


def to_document(dataset: Dataset) -> dict[str, Any]:
    """Return the dataset as JSON that reads back the same."""
    return {
        "schema_version": SCHEMA,
        "dataset": dataset.model_dump(include={"slug", "name", "benchmark", "notice"}, exclude_none=True),
        "questions": [_record(question) for question in dataset.questions],
    }


def _record(question: Question) -> dict[str, Any]:
    fields = question.model_dump(mode="json", exclude_defaults=True)
    return {"id": fields.pop("id"), "question": fields.pop("text"), **fields}
