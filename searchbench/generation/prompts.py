"""What a model is asked when it writes questions, and how its reply is read.

Recordings are found by these bytes, so after a change here an unfinished generation starts again.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from searchbench.datasets import Question, question_id
from searchbench.datasets.columns import cells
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


@dataclass(frozen=True)
class QuestionKind:
    """One kind of question."""

    field: str
    """The field of a question that holds the label: `category` or `difficulty`."""
    label: str
    description: str
    has_reference: bool = True

    def request(self, api: Api, topic: str | None, batch: int, written: Sequence[Question]) -> Request:
        """The prompt gives the shape too, since a gateway may drop the schema without a word."""
        names = ["question", "reference"] if self.has_reference else ["question"]
        item = strict_object(**{name: {"type": "string"} for name in names})
        schema = strict_object(questions={"type": "array", "items": item})
        task = _FRAME.format(
            batch=BATCH,
            kind=self.description,
            answers=_WITH_REFERENCE if self.has_reference else _EVERGREEN,
            shape=dumps({"questions": [dict.fromkeys(names, "...")]}).decode(),
        )
        material = {
            self.field: self.label,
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

    def read(self, reply: str) -> Iterator[Question]:
        """The whole questions of a reply; none if it is a refusal or was cut off."""
        try:
            items = list(loads(json_in(reply))["questions"])
        except (ValueError, LookupError, TypeError, AttributeError):
            return
        for item in items:
            text, reference = _text(item, "question"), _text(item, "reference")
            if normalised(text) and (reference or not self.has_reference):
                yield Question.model_validate(
                    {
                        "id": question_id(text),
                        "text": text,
                        "reference": reference if self.has_reference else None,
                        self.field: self.label,
                    }
                )


QUESTION_KINDS = {
    "answers": (
        # What a model remembers as the latest is stale, and as a reference would mark a right answer wrong.
        QuestionKind("category", "recency", "about the latest event, release or holder of a post.", False),
        QuestionKind("category", "factual", "a single settled fact."),
        QuestionKind("category", "multi-hop", "one fact must be found before a second can be looked up."),
        QuestionKind("category", "niche", "a detail of a specialist field that few pages cover."),
        QuestionKind("category", "comparison", "how two or three named things differ in a stated respect."),
        QuestionKind("category", "howto", "how to do one concrete task, with steps that can be checked."),
        QuestionKind("category", "numeric", "the answer is a figure, with its unit."),
        QuestionKind(
            "category", "entity", "who or what a named organisation, place, product or public figure is."
        ),
    ),
    "citations": (
        QuestionKind("difficulty", "easy", "one well-known page gives the answer.", False),
        QuestionKind(
            "difficulty", "medium", "the answer takes two or three facts, from different pages.", False
        ),
        QuestionKind(
            "difficulty", "hard", "the answer must weigh several specialist or conflicting sources.", False
        ),
    ),
}
"""By benchmark."""


def normalised(text: str) -> str:
    """What two spellings of one question share: all but case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] not in "PZC")


def _text(item: Any, name: str) -> str:
    """As a dataset's reader would give it back, or empty if it would not."""
    value = item.get(name) if isinstance(item, dict) else None
    try:
        return cells.text(" ".join(value.split())) if isinstance(value, str) else ""
    except cells.BadCell:
        return ""
