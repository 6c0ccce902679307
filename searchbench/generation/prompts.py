"""What a model is asked when it writes questions from memory, and how its reply is read.

Recordings are found by these bytes, so after a change here an unfinished generation starts again.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from searchbench.benchmarks.definition import QuestionKind
from searchbench.datasets.columns import cells
from searchbench.datasets.model import Question
from searchbench.datasets.questions import question_id
from searchbench.files import dumps, loads
from searchbench.models.apis.base import Api, Request, Schema, strict_object
from searchbench.models.text import json_in

BATCH = 10
"""Questions in one call. It never depends on the target, so a higher target reuses every call."""
MAX_OUTPUT_TOKENS = 8_000
"""A batch takes about 1,000; the rest is room for a reasoning model's thoughts."""
REMEMBERED = 150
"""How many of its earlier questions the model is shown."""

_FRAME = (
    "You write questions for a test of web search services. Write {batch} new ones of this kind: {kind}\n\n"
    "Each must read as a real person would ask it, make sense alone, have one reading, and be answerable "
    "from public web pages. Do not hint at the answer. Vary the subject, the part of the world and the "
    "phrasing. Ask nothing about a private person.\n\n{answers}\n\n"
    "The user's message is a JSON object. Keep to its `topic`, if it has one. Do not repeat or reword "
    "anything in `already_written`. Reply with one JSON object and nothing else: {shape}"
)
_WITH_REFERENCE = (
    "Give each a reference: a correct and complete answer in one to three sentences. It will be used to mark "
    "other answers, so ask only what you are sure of and what will not change."
)
_EVERGREEN = (
    "Give no answers. Each question must stay valid for years while its answer moves, so ask for what is "
    "current or latest, and name no date, year or version that would fix the answer."
)


def build_request(
    kind: QuestionKind, api: Api, topic: str | None, batch: int, written: Sequence[Question]
) -> Request:
    """Return the request for one batch. The prompt gives the shape too, as a gateway may drop the schema."""
    names = ["question", "reference"] if kind.has_reference else ["question"]
    item = strict_object(**{name: {"type": "string"} for name in names})
    schema = strict_object(questions={"type": "array", "items": item})
    task = _FRAME.format(
        batch=BATCH,
        kind=kind.description,
        answers=_WITH_REFERENCE if kind.has_reference else _EVERGREEN,
        shape=dumps({"questions": [dict.fromkeys(names, "...")]}).decode(),
    )
    material = {
        kind.field: kind.label,
        "topic": topic,
        "batch": batch,
        "already_written": [question.text for question in written[-REMEMBERED:]],
    }
    return Request(
        instructions=task,
        messages=[api.user(dumps(material).decode())],
        schema=Schema("questions", schema),
        max_output_tokens=MAX_OUTPUT_TOKENS,
    )


def read_reply(kind: QuestionKind, reply: str) -> Iterator[Question]:
    """Yield the complete questions of a reply, which has none if it is a refusal or was cut off."""
    try:
        items = list(loads(json_in(reply))["questions"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return
    for item in items:
        text, reference = text_field(item, "question"), text_field(item, "reference")
        if normalised(text) and (reference or not kind.has_reference):
            fields = {"reference": reference if kind.has_reference else None, kind.field: kind.label}
            yield Question.model_validate({"id": question_id(text), "text": text, **fields})


def normalised(text: str) -> str:
    """Return a question without its case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] not in "PZC")


def text_field(item: Any, name: str) -> str:
    """Return a field as a dataset's reader would read it back, or "" if that would refuse it."""
    value = item.get(name) if isinstance(item, dict) else None
    try:
        return cells.text(" ".join(value.split())) if isinstance(value, str) else ""
    except cells.BadCell:
        return ""
