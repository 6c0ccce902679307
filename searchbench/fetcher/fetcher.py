"""Fetch a page with httpx, and with Chromium if that is refused or finds too little text."""

import asyncio
import errno
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass

from searchbench.errors import Unfinished, UsageError
from searchbench.fetcher.addresses import AddressRules
from searchbench.fetcher.browser import Chromium
from searchbench.fetcher.document import Document
from searchbench.fetcher.extraction import ENOUGH_TEXT, Extract, extract, is_challenge
from searchbench.fetcher.failure import Cause, FetchFailed, NotConnected
from searchbench.fetcher.http import download, web_url
from searchbench.fetcher.waiting import Deadline, in_thread
from searchbench.transport.network import open_files

DEADLINE_SECONDS = 30

# Extraction holds the GIL, so more threads would only slow the loop on which every call is timed.
_EXTRACTIONS = 2


@dataclass(frozen=True, kw_only=True)
class FetchedPage:
    url: str
    title: str
    text: str


class Fetcher:
    """Reads pages for all the cases of a process, on one event loop.

    `allow_hosts` are names or addresses, each with an optional port, to admit although they are not public.
    `deadline` is the seconds that one fetch may take in all.
    """

    def __init__(self, allow_hosts: Collection[str] = (), *, deadline: float = DEADLINE_SECONDS) -> None:
        self._rules = AddressRules(allow_hosts)
        self._seconds = deadline
        self._chromium = Chromium(self._rules)
        self._extractions = asyncio.Semaphore(_EXTRACTIONS)

    async def fetch(self, url: str, waited: Callable[[float], None] | None = None) -> FetchedPage:
        """Return the page's whole main text.

        Raises `FetchFailed` for any fault of the URL or the page, and `Unfinished` if Chromium is needed and
        missing. Either way `waited` is called once, with the seconds spent queueing behind other fetches or
        launching Chromium. They are not the page's latency, and do not count towards the deadline.
        """
        async with self._attempt(waited) as deadline:
            return await self._fetch(url, deadline)

    async def download(self, url: str, limit: int) -> Document:
        """Return a file of at most `limit` bytes as it was sent, such as a feed, or raise `FetchFailed`."""
        async with self._attempt(None) as deadline, deadline.turn(open_files.slots()):
            document = await download(web_url(url), self._rules, limit)
        if document.head.status == 503:
            raise document.head.failure(Cause.UNREACHABLE)
        return document

    async def start_browser(self) -> None:
        """Launch Chromium now, so that a run learns that it is missing before it pays for anything."""
        try:
            await self._chromium.start()
        except Unfinished as error:
            raise UsageError(str(error)) from error

    async def aclose(self) -> None:
        await self._chromium.aclose()

    @asynccontextmanager
    async def _attempt(self, waited: Callable[[float], None] | None) -> AsyncIterator[Deadline]:
        """Hold the block to the deadline, and give each of its failures a cause."""
        deadline = Deadline(self._seconds)
        try:
            async with deadline.timeout:
                yield deadline
        except (FetchFailed, Unfinished):
            raise
        except TimeoutError:
            raise FetchFailed(Cause.TIMEOUT, f"the page took longer than {self._seconds:g} s") from None
        except Exception as error:  # any page may break a parser, and that must not end a case
            if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
                raise NotConnected("this machine has too many open files") from error
            reason = type(error).__name__
            raise FetchFailed(Cause.UNSUPPORTED, f"the page could not be read ({reason})") from error
        finally:
            if waited is not None:
                waited(deadline.waited)

    async def _fetch(self, url: str, deadline: Deadline) -> FetchedPage:
        start = web_url(url)
        try:
            async with deadline.turn(open_files.slots()):
                document = await download(start, self._rules)
            found = await self._extract(document, deadline)
        except FetchFailed as failure:
            if failure.cause is not Cause.BLOCKED:
                raise
            return await self._render_refused(str(start), failure, deadline)
        if found.from_html and len(found.text) < ENOUGH_TEXT:
            return await self._render(document.head.url, deadline)
        return _page(document, found)

    async def _render(self, url: str, deadline: Deadline) -> FetchedPage:
        document = await self._chromium.render(url, deadline)
        return _page(document, await self._extract(document, deadline))

    async def _render_refused(self, url: str, refusal: FetchFailed, deadline: Deadline) -> FetchedPage:
        try:
            return await self._render(url, deadline)
        except NotConnected:
            raise
        except FetchFailed as failure:
            # In a browser, a site that blocks us stalls, disconnects, reloads or stays blank.
            if failure.cause in (Cause.TIMEOUT, Cause.UNREACHABLE, Cause.TOO_MANY_REDIRECTS, Cause.EMPTY):
                raise refusal from failure
            raise

    async def _extract(self, document: Document, deadline: Deadline) -> Extract:
        async with deadline.turn(self._extractions):
            found = await in_thread(extract, document)
        if found.from_html and is_challenge(found.title, found.text):
            raise FetchFailed(Cause.BLOCKED, "the site shows a challenge for robots in place of the page")
        if document.head.status == 503:
            raise document.head.failure(Cause.UNREACHABLE)
        return found


def _page(document: Document, found: Extract) -> FetchedPage:
    if not found.text:
        raise FetchFailed(Cause.EMPTY, "the page has no text")
    return FetchedPage(text=found.text, title=found.title, url=document.head.url)
