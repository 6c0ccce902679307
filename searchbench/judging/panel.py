"""The judges of one case. They never learn the row, and what they cannot grade stays ungraded."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from searchbench.files import digest, dumps
from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import PanelVerdict, Verdict
from searchbench.models.apis.base import Completion, Request
from searchbench.models.model import Model, ModelError, UnreadableReply
from searchbench.search.steps import Fetch
from searchbench.text.normalize import untracked

T = TypeVar("T")

MAX_OUTPUT_TOKENS = 4_000
"""A verdict takes about 100; the rest is room for a reasoning model's thoughts."""
ASKS = 2
"""An unreadable verdict is asked for once more."""

_FAILED = "the judge failed: "
_REFUSES_TEMPERATURE = re.compile(r"(?:^|/)(?:o\d|gpt-[5-9](?!.*chat))|claude-opus-(?:4[-.][7-9]|[5-9])")


@dataclass(frozen=True, kw_only=True)
class Judges:
    models: Sequence[Model]
    """Empty under `--no-judge`. Each has a cassette of its own."""
    date: Callable[[], str]
    """The day on which the case's answer was recorded."""
    read_page: Callable[[str], Awaitable[Fetch]]
    """A cited page, fetched once for the whole run."""
    share: Callable[[str, str, Callable[[Model], Awaitable[Verdict]]], Awaitable[Verdict]] | None = None
    """Takes a judge's name, a digest of what it is asked and a way to ask it, and asks once in the run."""

    async def grade(
        self,
        rubric: Rubric,
        material: Mapping[str, Any],
        *,
        subject: str = "answer",
        about: str = "",
        shared: bool = False,
    ) -> PanelVerdict:
        """Have every judge grade the material, which is sent as JSON.

        With `shared`, all the run's cases that send the same material get one verdict, paid for once. Without
        it, do not send the same material twice at the same time: replay could swap the replies.
        """
        quoted = untracked(dumps(material).decode())
        ask = partial(_ask, rubric=rubric, material=quoted)
        if shared and self.share:
            key = digest(f"{rubric.name} {rubric.instructions(again=False)} {quoted}", 24)
            verdicts = await together(self.share(model.route.name, key, ask) for model in self.models)
        else:
            verdicts = await together(map(ask, self.models))
        return PanelVerdict([replace(verdict, subject=subject, about=about) for verdict in verdicts])


def first_failure(verdicts: Iterable[Verdict]) -> str | None:
    """Why a judge gave no reply at all. One that replied and could not be read has not failed."""
    failed = (verdict for verdict in verdicts if verdict.value is None and verdict.reason.startswith(_FAILED))
    return next((f"The judge {v.judge} failed ({v.reason.removeprefix(_FAILED)})" for v in failed), None)


async def together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but it raises only when the other calls, which are paid for, are on the cassette."""
    results: list[T] = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


async def _ask(model: Model, rubric: Rubric, material: str) -> Verdict:
    ungraded = Verdict(judge=model.route.name, subject="", value=None)
    raw = ""
    for number in range(ASKS):
        try:
            reply = await _complete(model, rubric, material, again=number > 0)
        except ModelError as error:  # the transport has already tried again where that can help
            return replace(ungraded, reason=f"{_FAILED}{error}", raw=raw)
        raw = reply.text
        if parsed := rubric.read(model.json_in(reply)):
            values = {name: rubric.fields[name][choice] for name, choice in parsed.choices.items()}
            name, choice = [*parsed.choices.items()][-1]
            return replace(
                ungraded,
                value=values[name],
                label=choice if isinstance(choice, str) else None,
                values=values if len(values) > 1 else {},
                reason=parsed.reason,
                raw=raw,
            )
    return replace(ungraded, reason="the judge's reply could not be read, twice", raw=raw)


async def _complete(model: Model, rubric: Rubric, material: str, *, again: bool) -> Completion:
    request = Request(
        instructions=rubric.instructions(again=again),
        messages=[model.api.user(material)],
        schema=rubric.schema,
        max_output_tokens=MAX_OUTPUT_TOKENS,
        temperature=None if _REFUSES_TEMPERATURE.search(model.name) else 0,
    )
    try:
        return (await model.complete(request)).completion
    except UnreadableReply:
        return Completion()
