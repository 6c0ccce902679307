"""Make every provider look alike: the same limits, plain text, and failures as values."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from searchbench import protocol
from searchbench.search.filters import DEFAULT_HITS
from searchbench.search.pages import PageReader
from searchbench.search.plaintext import cut_at_word, plain
from searchbench.search.provider import UNREADABLE, CallFailed, PageError, Provider
from searchbench.search.results import Answer, Hit, HitWithoutId, Page, Results
from searchbench.search.steps import Fetch, Search, Step
from searchbench.transport.calls import Call, Fault, Role, total
from searchbench.transport.cassettes.player import CassettePlayer

SNIPPET_CHARS = 4_000
PAGE_CHARS = 12_000


class Adapter:
    """The interface through which a case searches and fetches with its row.

    A provider's failure is returned, in the step's `cause`. Only what ends the case is raised: a cassette
    miss, the cap, a bad key or an empty balance.
    """

    def __init__(self, provider: Provider, pages: PageReader) -> None:
        self.searches: list[Search] = []
        self.fetches: list[Fetch] = []
        self.can_search = provider.row.kind != "no_search"
        self.can_fetch = self.can_search and provider.can_fetch
        self._provider = provider
        self._pages = pages

    async def search(self, query: str, limit: int = DEFAULT_HITS, *, turn: int = 0) -> Search:
        """Search for at most `limit` hits. The run's `--top-k` takes the place of `limit`."""
        if top_k := self._provider._connection.filters.top_k:
            # A row that cannot be asked for that many can still be cut to fewer.
            limit = self._provider._taken_filters.top_k or min(top_k, DEFAULT_HITS)
        search = Search(query=query, limit=limit, turn=turn)
        self.searches.append(search)
        with self._step(search, "search"):
            results = await self._provider.search(self._shorten(query), limit)
            # Some scores read all that was retrieved, so a row would gain by ignoring a low limit.
            self._keep(search, replace(results, hits=results.hits[:limit]) if top_k else results, limit)
            if results.answer:
                text = plain(_text(results.answer))[:SNIPPET_CHARS]
                search.answer = Answer(text=text, sources=search.hits, searches=1)
        return search

    async def ask(self, question: str) -> Search:
        """Ask the row a question without an agent, using its `answer` method or else a search."""
        if self._provider.row.kind == "search":
            return await self.search(question)
        search = Search(query=question)
        self.searches.append(search)
        with self._step(search, "answer"):
            answer = await self._provider.answer(self._shorten(question))
            self._keep(search, Results(answer.sources), len(answer.sources))
            search.answer = replace(answer, text=_text(answer.text), sources=search.retrieved)
        if search.ok and search.answer is None:  # the vendor found nothing to answer from
            search.answer = Answer(text="")
        return search

    async def fetch(self, url: str, *, turn: int = 0) -> Fetch:
        fetch = Fetch(url=url, turn=turn)
        self.fetches.append(fetch)
        return await self._read(fetch, "fetch", None, native=self._provider.row.native_fetch)

    async def _read_cited(self, url: str, cassette: CassettePlayer) -> Fetch:
        """Read a cited page for the judges, on its own cassette and in the same way for every row."""
        host = self._provider.demo_host
        return await self._read(Fetch(url=url), "page", cassette, native=bool(host) and f"://{host}/" in url)

    async def _read(
        self, fetch: Fetch, role: Role, cassette: CassettePlayer | None, *, native: bool
    ) -> Fetch:
        if not native:
            await self._pages.read(fetch, role, cassette)
        else:
            with self._step(fetch, role, cassette):
                page = await self._provider.fetch(fetch.url)
                if not _text(page.text).strip():
                    raise PageError("the page is empty")
                fetch.retrieved = Page(text=page.text, title=plain(_text(page.title)), url=page.url)
        if fetch.retrieved:
            fetch.page = replace(fetch.retrieved, text=fetch.retrieved.text[:PAGE_CHARS])
        return fetch

    @contextlib.contextmanager
    def _step(self, step: Step, role: Role, cassette: CassettePlayer | None = None) -> Iterator[None]:
        """Turn whatever went wrong in the block into the step's cause."""
        with self._provider._calling(role, cassette=cassette) as calls:
            try:
                yield
            except CallFailed as failure:
                call: Call = failure.args[0]
                if call.fault is not Fault.NO_RESULTS:
                    step.cause, step.error = str(call.fault), call.problem
            except PageError as error:
                step.cause, step.error = Fault.PAGE_FAILED.value, str(error)
            except UNREADABLE as error:
                if not calls:  # a bug in the provider, since there was no reply
                    raise
                step.cause = Fault.CHANGED_SCHEMA.value
                step.error = f"the reply has an unexpected shape ({type(error).__name__}: {error})"[:300]
        step.calls = calls
        # A paid row that made no call through the transport spent an amount that we cannot see.
        step.usd = total([call.usd for call in calls]) if calls or not self._provider.row.paid else None
        step.usd_is_estimate = any(self._estimated(call) for call in calls)

    def _estimated(self, call: Call) -> bool:
        with contextlib.suppress(*UNREADABLE):
            reply = call.exchange.reply
            return bool(call.usd and reply and self._provider.cost_is_estimate(reply))
        return True

    def _keep(self, search: Search, results: Results, limit: int) -> None:
        retrieved = [_clean(hit) for hit in results.hits]
        first_of_each: dict[str, Hit] = {}
        for hit in retrieved:
            if hit.url or hit.id:
                first_of_each.setdefault(hit.url or str(hit.id), hit)
        shown = list(first_of_each.values())[:limit]
        if retrieved and not first_of_each and self._provider.row.kind == "search":
            raise ValueError("no hit has a URL")
        search.retrieved = retrieved
        search.hits = [_as_shown(hit) for hit in shown]

    def _shorten(self, query: str) -> str:
        chars, words = self._provider.max_query_chars, self._provider.max_query_words
        if words and len(query.split()) > words:
            query = " ".join(query.split()[:words])
        return cut_at_word(query, chars) if chars else query


def _clean(hit: Hit) -> Hit:
    url, id_ = _text(hit.url).strip(), _text(hit.id).strip() or None
    return replace(hit, url=url, id=id_, title=plain(_text(hit.title)), snippet=plain(_text(hit.snippet)))


def _as_shown(hit: Hit) -> Hit:
    if len(snippet := hit.snippet or "") > SNIPPET_CHARS:
        hit = replace(hit, snippet=snippet[:SNIPPET_CHARS])
    if protocol.current() == 1 and hit.id is None:
        return HitWithoutId(**{name: value for name, value in vars(hit).items() if name != "id"})
    return hit


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int | float):
        return str(value)
    raise TypeError(f"expected text and got {type(value).__name__}")
