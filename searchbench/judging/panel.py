"""The judges of one case. They are never told the row, and what they cannot grade stays ungraded."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from searchbench.files import digest, dumps, loads
from searchbench.judging.rubric import Rubric
from searchbench.judging.verdicts import JudgedItem, PanelVerdict, Verdict
from searchbench.models.apis.base import Completion, Request
from searchbench.models.model import Model, ModelError, UnreadableReply
from searchbench.search.steps import Fetch
from searchbench.text.normalize import untracked

T = TypeVar("T")

MAX_OUTPUT_TOKENS = 4_000
"""A verdict takes about 100; the rest is room for a reasoning model's thoughts."""
ASKS = 2
"""How many times a judge is asked before its verdict counts as unreadable."""

_FAILED = "the judge failed: "
_UNREADABLE = "the judge's reply could not be read, twice"
_REFUSES_TEMPERATURE = re.compile(r"(?:^|/)(?:o\d|gpt-[5-9](?!.*chat))|claude-opus-(?:4[-.][7-9]|[5-9])")


class _FailedCall(Verdict):
    """The verdict of a judge that gave no reply."""


@dataclass(frozen=True, kw_only=True)
class Judges:
    models: Sequence[Model]
    """The judges' models, each with its own cassette. Empty under `--no-judge`."""
    date: Callable[[], str]
    """Returns the day on which the case's answer was recorded."""
    run_date: str = ""
    """The day on which the run began. Unlike `date`, it is the same for every case that shares a verdict."""
    are_tested: bool = False
    """Whether the case is a control of the judges, so that even a plainly right answer must go to them."""
    read_page: Callable[[str], Awaitable[Fetch]]
    """Returns a cited page, which is fetched once for the whole run."""
    share: Callable[[str, str, Callable[[Model], Awaitable[Verdict]]], Awaitable[Verdict]] | None = None
    """Takes a judge's name, a digest of what it is asked and a way to ask it, and asks once in the run."""
    items: list[JudgedItem] = field(default_factory=list)
    """All that `grade` has been given."""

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
        item = digest(f"{rubric.name} {quoted}", 16)
        self.items.append(JudgedItem(key=item, subject=subject, rubric=rubric.name, material=loads(quoted)))
        ask = partial(_ask, rubric=rubric, material=quoted)
        if shared and self.share:
            key = digest(f"{rubric.name} {rubric.instructions(again=False)} {quoted}", 24)
            verdicts = await together(self.share(model.route.name, key, ask) for model in self.models)
        else:
            verdicts = await together(map(ask, self.models))
        return PanelVerdict([replace(verdict, subject=subject, about=about) for verdict in verdicts])


def first_failure(verdicts: Iterable[Verdict]) -> str | None:
    """Return why a judge's call failed, if one did. An unreadable reply is not a failure."""
    failed = (verdict for verdict in verdicts if isinstance(verdict, _FailedCall))
    return next((f"The judge {v.judge} failed ({v.reason.removeprefix(_FAILED)})" for v in failed), None)


async def together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but raise only once the other calls, which are paid for, are recorded."""
    results: list[T] = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


async def _ask(model: Model, rubric: Rubric, material: str) -> Verdict:
    judge, raw = model.route.name, ""
    for number in range(ASKS):
        request = Request(
            instructions=rubric.instructions(again=number > 0),
            messages=[model.api.user(material)],
            schema=rubric.schema,
            max_output_tokens=MAX_OUTPUT_TOKENS,
            temperature=None if _REFUSES_TEMPERATURE.search(model.name) else 0,
        )
        try:
            reply = (await model.complete(request)).completion
        except UnreadableReply:
            reply = Completion()
        except ModelError as error:  # the transport has already tried again where that can help
            return _FailedCall(judge=judge, subject="", value=None, reason=f"{_FAILED}{error}", raw=raw)
        raw = reply.text
        if parsed := rubric.read(model.json_in(reply)):
            values = {name: rubric.fields[name][choice] for name, choice in parsed.choices.items()}
            name, choice = [*parsed.choices.items()][-1]
            return Verdict(
                judge=judge,
                subject="",
                value=values[name],
                label=choice if isinstance(choice, str) else None,
                values=values if len(values) > 1 else {},
                reason=parsed.reason,
                raw=raw,
            )
    return Verdict(judge=judge, subject="", value=None, reason=_UNREADABLE, raw=raw)
