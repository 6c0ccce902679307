"""Having a model write a question from each page, and then try it with no search.

Pages are taken in order, and no more at once than questions are still wanted. So timing never decides which
question is kept, and a higher count reuses every call.
"""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from searchbench.datasets.model import Question
from searchbench.datasets.questions import question_id
from searchbench.errors import SearchbenchError, UsageError
from searchbench.fetcher import Cause, FetchFailed
from searchbench.fetcher.extraction import ENOUGH_TEXT
from searchbench.files import digest
from searchbench.generation.pages import checks, keys, prompts
from searchbench.generation.pages.checks import Drop
from searchbench.generation.pages.listing import Link, is_source
from searchbench.generation.pages.prompts import Draft
from searchbench.generation.pages.sources import Entry, LocalFile, Selection
from searchbench.generation.pages.web import NoReply, NotRecorded, Web
from searchbench.generation.writing import Ask, CostEstimate, Generation
from searchbench.judging.panel import together
from searchbench.models.apis.base import Request
from searchbench.models.faults import is_about_the_text
from searchbench.search.plaintext import cut_at_word
from searchbench.search.results import Page
from searchbench.transport.budget.prices import Usage
from searchbench.transport.calls import Reply
from searchbench.transport.coordinator import FAILURES_IN_A_ROW

BENCHMARKS = ("lookup", "citations", "relevance")
"""The benchmarks that pages can feed. The first is the default."""

_AT_ONCE = 8
_KEPT_SHARE = 0.6
"""The share of pages that a plan expects to give a question."""
_DRAFT, _ATTEMPT = Usage(input=2_300, output=500), Usage(input=200, output=300)
_CAUSES = {
    Cause.DEAD_LINK: "a dead link",
    Cause.BLOCKED: "the site refuses the fetcher",
    Cause.FORBIDDEN_ADDRESS: "a private address, which --allow-host can admit",
    Cause.TOO_MANY_REDIRECTS: "too many redirects",
    Cause.TOO_LARGE: "too large",
    Cause.TIMEOUT: "too slow",
    Cause.UNREACHABLE: "the server failed or cannot be reached",
    Cause.UNSUPPORTED: "not an address or a format that can be read",
    Cause.EMPTY: Drop.SHORT_PAGE,
}


@dataclass
class Candidate:
    """An entry on its way to becoming a question."""

    entry: Entry
    page: Page = field(default_factory=lambda: Page(text=""))
    draft: Draft = field(default_factory=lambda: Draft("", ""))
    dropped: str | None = None
    no_reply: NoReply | None = None
    calls: int = 0
    """The model's calls that have been made or replayed for it."""
    is_pending: bool = False
    """Whether a plan could not follow it to its end."""

    @property
    def is_alive(self) -> bool:
        return not (self.dropped or self.is_pending)

    def question(self, sources: Sequence[str]) -> Question:
        entry, url = self.entry, keys.gold_url(self.page.url or "", sources)
        origin = {"document": entry.name} if isinstance(entry, LocalFile) else {}
        return Question(
            id=question_id(self.draft.question),
            text=self.draft.question,
            answers=(self.draft.answer,),
            urls=(url,) if url else (),
            metadata=origin,
        )


@dataclass
class FromPages(Generation):
    sources: Sequence[str]
    since: datetime | timedelta | None
    allow_hosts: Sequence[str]

    def __post_init__(self) -> None:
        if self.benchmark not in BENCHMARKS:
            raise UsageError(
                f"--benchmark {self.benchmark} cannot be written from pages; use {' or '.join(BENCHMARKS)}."
            )
        super().__post_init__()
        self.selection = Selection(self.since)
        self.candidates: list[Candidate] = []
        """The entries that the last plan or execution took up."""
        self.recorded_at: datetime | None = None
        """When a source was downloaded, if it came from a recording."""

    @property
    def most_pages(self) -> int:
        """How many pages are tried before giving up on a source or a model that gives few questions."""
        return 3 * self.count + 10

    @property
    def dropped(self) -> Counter[str]:
        return Counter(each.dropped for each in self.candidates if each.dropped)

    def estimate(self) -> CostEstimate:
        asyncio.run(self._collect(self._replay, live=False))
        pending = [each.calls for each in self.candidates if each.is_pending]
        if self.selection.is_whole:
            untried, unseen = min(len(self.selection.entries), self.most_pages) - len(self.candidates), 0
        else:  # a source that is yet to be downloaded may have newer pages than all that are paid for
            untried = max(1, self.most_pages - len(pending))
            unseen = max(1, math.ceil(self.count / _KEPT_SHARE) - len(pending))
        drafts, attempts = pending.count(0) + unseen, len(pending) + unseen
        spare = untried - unseen if attempts else 0
        # A character of some scripts is a token or more.
        worst_draft = self.price.worst(2 * prompts.PAGE_CHARS, prompts.MAX_OUTPUT_TOKENS)
        worst_attempt = self.price.worst(2 * _ATTEMPT.input, prompts.MAX_OUTPUT_TOKENS)
        return CostEstimate(
            recorded=sum(each.calls for each in self.candidates),
            to_make=drafts + attempts,
            usd=drafts * self.price.cost(_DRAFT) + attempts * self.price.cost(_ATTEMPT),
            worst_usd=(drafts + spare) * worst_draft + (attempts + spare) * worst_attempt,
        )

    def why_short(self) -> str | None:
        if len(self.selection.entries) <= self.most_pages:
            return None  # a feed has as many pages as it has
        return f"only {self.most_pages:,} pages are tried for so many; raise --count, or try another --model"

    async def _questions(self) -> list[Question]:
        await self._collect(self._record, live=True)
        if questions := [each.question(self.sources) for each in self.candidates if each.is_alive]:
            return questions
        for cassette in self._refused:  # or they would be replayed after the server was mended
            await self.coordinator.seal(cassette, None)
        causes = "; ".join(f"{number:,}: {cause}" for cause, number in self.dropped.most_common())
        raise SearchbenchError(
            f"No page gave a question ({causes}); mend that, or try another --from or --model."
        )

    def _notice(self, questions: Sequence[Question]) -> str:
        return (
            f"{self.model} wrote each question from one page, and could not answer it without search. "
            "The answers and URLs are model-labelled."
        )

    def _counts_as_empty(self, failed: Reply) -> bool:
        """One page that a content filter refuses must not stop the others."""
        return is_about_the_text(failed)

    async def _collect(self, ask: Ask, *, live: bool) -> None:
        self.selection, self.candidates = Selection(self.since), []
        web = Web(self.coordinator, self.suite.environment.secrets, self.allow_hosts, live=live)
        texts, drafts = set[str](), list[Draft]()
        async with aclosing(web):
            await self.selection.read(self.sources, web)
            self.recorded_at = min(web.replayed, default=None)
            entries = self.selection.entries[: self.most_pages]
            while batch := entries[len(self.candidates) :][: min(math.ceil(self._wanted()), _AT_ONCE)]:
                candidates = await together(_read(entry, web) for entry in batch)
                self.candidates += candidates
                self._check_network(is_last=len(self.candidates) == len(entries))
                for each in _alive(candidates):
                    each.dropped = Drop.SAME_PAGE if (text := digest(each.page.text)) in texts else None
                    texts.add(text)
                await together(self._draft(each, ask) for each in _alive(candidates))
                for each in _alive(candidates):
                    each.dropped = checks.check_draft(each.draft, each.page.text, drafts)
                    if not each.dropped:
                        drafts.append(each.draft)
                await together(self._attempt(each, ask) for each in _alive(candidates))
            if not any(each.calls for each in self.candidates):
                await web.forget_new_sources()

    def _wanted(self) -> float:
        """Return how many more questions are needed, beyond those that pending pages should give."""
        pending = sum(each.is_pending for each in self.candidates)
        return max(0, self.count - len(_alive(self.candidates)) - _KEPT_SHARE * pending)

    def _check_network(self, *, is_last: bool) -> None:
        """Raise Unfinished if the latest pages all got no reply, so that the outage may be ours."""
        silent = [each.no_reply for each in self.candidates[-FAILURES_IN_A_ROW:]]
        if silent[-1] and all(silent) and (len(silent) == FAILURES_IN_A_ROW or is_last):
            raise silent[-1]

    async def _draft(self, candidate: Candidate, ask: Ask) -> None:
        # A file's date is only that of its last copy.
        date = candidate.entry.date if isinstance(candidate.entry, Link) else None
        request = prompts.draft_request(self._route.api, candidate.page, date, self.topic)
        if (reply := await _ask(candidate, request, ask)) is None:
            return
        if draft := prompts.read_draft(reply):
            candidate.draft = draft
        else:
            candidate.dropped = Drop.UNREADABLE

    async def _attempt(self, candidate: Candidate, ask: Ask) -> None:
        request = prompts.attempt_request(self._route.api, candidate.draft.question)
        if (reply := await _ask(candidate, request, ask)) is not None:
            candidate.dropped = checks.check_attempt(candidate.draft, prompts.read_attempt(reply))


async def _read(entry: Entry, web: Web) -> Candidate:
    try:
        page = entry.read() if isinstance(entry, LocalFile) else await web.page(entry.url)
    except NotRecorded:
        return Candidate(entry, is_pending=True)
    except NoReply as stop:
        return Candidate(entry, dropped=Drop.NO_REPLY, no_reply=stop)
    except FetchFailed as failure:
        return Candidate(entry, dropped=_CAUSES[failure.cause])
    shown = replace(page, text=cut_at_word(page.text, prompts.PAGE_CHARS), title=(page.title or "")[:300])
    if is_source(shown.text):
        return Candidate(entry, dropped=Drop.SOURCE)
    return Candidate(entry, shown, dropped=Drop.SHORT_PAGE if len(page.text) < ENOUGH_TEXT else None)


async def _ask(candidate: Candidate, request: Request, ask: Ask) -> str | None:
    reply = await ask(request)
    candidate.is_pending = reply is None
    candidate.calls += reply is not None
    return reply


def _alive(candidates: Sequence[Candidate]) -> list[Candidate]:
    return [each for each in candidates if each.is_alive]
