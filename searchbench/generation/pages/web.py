"""Reading sources and pages with the local fetcher, each into a cassette of its own."""

import uuid
from collections.abc import AsyncIterator, Collection
from contextlib import aclosing, asynccontextmanager
from datetime import datetime
from typing import Any

from searchbench.environment import PLACEHOLDER, is_address
from searchbench.errors import Unfinished, UsageError
from searchbench.fetcher import Cause, Fetcher, FetchFailed
from searchbench.fetcher.document import Document
from searchbench.files import digest
from searchbench.generation.pages import keys, listing
from searchbench.generation.pages.listing import Listing
from searchbench.search.pages import PageReader, cassette_name
from searchbench.search.results import Page
from searchbench.search.steps import Fetch
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.coordinator import Coordinator
from searchbench.transport.recording import RecordingTransport


class NotRecorded(Exception):
    """A plan has reached something that only a live call could tell."""


class NoReply(Unfinished):
    """A page got no reply, and nothing was recorded, since the fault may be this machine's."""


class _Forbidden(UsageError):
    """A sitemap of an index is at a private address."""


class Web:
    """Plays what is recorded and, if `live`, fetches and records the rest."""

    def __init__(
        self, coordinator: Coordinator, secrets: Collection[str], allow_hosts: Collection[str], *, live: bool
    ) -> None:
        self.replayed: list[datetime] = []
        """When each source that came from a recording was read."""
        self._coordinator = coordinator
        self._secrets = set(secrets)
        self._allowed = " ".join(sorted(allow_hosts))
        self._fetcher = Fetcher(allow_hosts)
        self._live = live
        self._invocation = uuid.uuid4().hex
        self._new_sources: list[str] = []

    async def source(self, url: str, *, index: str | None = None) -> tuple[Listing, datetime]:
        """Return what a URL lists and when it was read, or raise UsageError.

        `index` is the URL of the index that lists this sitemap, or "" if that is a file.
        """
        try:
            return await self._source(url, index, digest(url, 24))
        except _Forbidden:
            if not self._allowed:
                raise
        # It may have been refused before these hosts were allowed.
        return await self._source(url, index, digest(f"{url} {self._allowed}", 24))

    async def _source(self, url: str, index: str | None, recording: str) -> tuple[Listing, datetime]:
        name, hidden = keys.without_keys(url), keys.possible_keys(index or url)
        self._secrets |= keys.secrets_of([*hidden, *keys.named_keys(url)])
        # The links are recorded without the keys, which are put back to follow them.
        stand_ins = {key: f"{PLACEHOLDER}-{number}-" for number, key in enumerate(hidden)}

        def parse(document: Document) -> dict[str, Any]:
            assert isinstance(document.body, bytes)
            try:
                found = listing.parse(
                    document.body, name, url=document.head.url, headers=document.head.headers
                )
            except UsageError as error:
                return {"refusal": str(error)}
            _replace(found, stand_ins)
            return found.model_dump(mode="json")

        fetch, cassette = Fetch(url=url), f"_sources/{recording}"
        if is_new := not self._coordinator.store.has_cassette(cassette):
            self._new_sources.append(cassette)
        async with self._reader(cassette, self._secrets) as reader:
            content = await reader.read_file(fetch, parse, limit=listing.MAX_BYTES, title=name)
            refusal = content.get("refusal") if content else _unread(name, fetch)
            if refusal and index is None:  # or it would be replayed after the source was mended
                await self._coordinator.abandon(cassette)
                raise UsageError(refusal)
        if refusal:
            raise (_Forbidden if fetch.cause == Cause.FORBIDDEN_ADDRESS else UsageError)(refusal)
        found = Listing.model_validate(content)
        read_at = listing.moment(fetch.calls[0].exchange.ended_at or "")
        _replace(found, {stand_in: key for key, stand_in in stand_ins.items()})
        if not is_new:
            self.replayed.append(read_at)
        return found, read_at

    async def forget_new_sources(self) -> None:
        """Remove the sources that were just recorded, so that the same command reads them again."""
        for cassette in self._new_sources:
            if self._live and self._coordinator.store.has_cassette(cassette):
                await self._coordinator.seal(cassette, None)

    async def page(self, url: str) -> Page:
        """Return a page, or raise FetchFailed with the recorded cause."""
        if not is_address(url):
            raise FetchFailed(Cause.UNSUPPORTED, "the link is not a well-formed http or https URL")
        fetch = await self._page(url, cassette_name(url, 0))
        if fetch.cause == Cause.FORBIDDEN_ADDRESS and self._allowed:
            # It may have been refused before these hosts were allowed.
            fetch = await self._page(url, cassette_name(f"{url} {self._allowed}", 0))
        if fetch.retrieved is None:
            raise FetchFailed(Cause(fetch.cause or ""), fetch.error or "")
        return fetch.retrieved

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    async def _page(self, url: str, cassette: str) -> Fetch:
        fetch = Fetch(url=url)
        async with self._reader(cassette, self._secrets | keys.secrets_of(keys.named_keys(url))) as reader:
            try:
                await reader.read(fetch, "page", None)
            except Unfinished as stop:
                raise (NoReply(str(stop)) if reader.had_no_reply else stop) from None
        return fetch

    @asynccontextmanager
    async def _reader(self, name: str, secrets: Collection[str]) -> AsyncIterator[PageReader]:
        coordinator = self._coordinator
        if not (self._live or coordinator.store.has_cassette(name)):
            raise NotRecorded
        label, fix = str(coordinator.store.root / name), "restore it, or remove it to read that address again"
        cassette = CassettePlayer(coordinator, name, recording=self._live, label=label, fix=fix)
        transport = RecordingTransport(
            coordinator, cassette, case=name, row="fetcher", secrets=secrets, invocation=self._invocation
        )
        async with aclosing(transport):
            yield PageReader(transport, self._fetcher)
        await cassette.finish()


def _replace(found: Listing, replacements: dict[str, str]) -> None:
    for link in (*found.pages, *found.sitemaps):
        for old, new in replacements.items():
            link.url = link.url.replace(old, new)


def _unread(name: str, fetch: Fetch) -> str:
    is_private = fetch.cause == Cause.FORBIDDEN_ADDRESS
    fix = (
        "add that flag if the host is yours"
        if is_private
        else "check the address, or save it and give the file"
    )
    return f"{name} cannot be read: {fetch.error}; {fix}."
