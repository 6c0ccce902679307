"""How a case ended. Its calls, time and cost are read from the transport, not from here."""

from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from pydantic import ValidationError

from searchbench import protocol
from searchbench.agent.answers import AnswerForm
from searchbench.files import loads
from searchbench.models.text import json_in
from searchbench.search.adapter import Adapter
from searchbench.search.results import Answer

A = TypeVar("A")
Form = TypeVar("Form", bound=AnswerForm)


@dataclass(frozen=True, kw_only=True)
class Transcript(Generic[A]):
    answer: A | None = None
    """The parsed answer, or None if the case ended in error."""
    text: str = ""
    """The final reply as it was written."""
    error: str | None = None
    cause: str | None = None
    """The kind of error, by which a board counts them."""

    @classmethod
    def failed(cls, cause: str, error: str, text: str = "") -> Self:
        return cls(cause=cause, error=error, text=text)


def parse_answer(text: str, form: type[Form]) -> Transcript[Form]:
    """Read a model's reply as an answer of this form, through any thinking and code fence."""
    return read_answer(json_in(text) if protocol.is_tolerant() else text, form, text=text)


def read_answer(json: str, form: type[Form], *, text: str) -> Transcript[Form]:
    """Read the JSON that was found in a reply's `text`."""
    try:
        return Transcript(answer=form.model_validate(loads(json)), text=text)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'])) or 'the whole'}: {first['msg']}"
    except ValueError:
        problem = "it is not JSON" if text.strip() else "it is empty"
    return Transcript.failed("unparseable", f"the answer cannot be read ({problem})", text)


async def ask(adapter: Adapter, question: str) -> Transcript[Answer]:
    """Put the question straight to the row. A search API's answer is its hits, and any text of its own."""
    search = await adapter.ask(question)
    if search.cause:
        return Transcript.failed(search.cause, f"the provider failed: {search.error}")
    answer = search.answer or Answer(text="", sources=search.hits, searches=1)
    return Transcript(answer=answer, text=answer.text)


class Scripted:
    """Replaces the agent for the controls, whose answers need no model and must never reach one."""

    async def run(self, question: str, adapter: Adapter, *, answer: type[Form]) -> Transcript[Form]:
        return parse_answer((await ask(adapter, question)).text, answer)
