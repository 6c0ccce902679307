"""The local fetcher, mounted on a case's transport.

The cassette stores the extracted page, so a new version of the extractor invalidates no recording.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import httpx

from searchbench.fetcher import Cause, Fetcher, FetchFailed
from searchbench.fetcher.document import Document
from searchbench.files import digest, dumps, loads
from searchbench.search.results import Page
from searchbench.search.steps import Fetch
from searchbench.transport.calls import Exchange, Role
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.network.sender import NETWORK, PAUSED, Unanswered
from searchbench.transport.network.stopwatch import Stopwatch
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.recording import RecordingTransport

FOLDER = "_pages"
"""The folder of the pages that judges read, which all of a run's cases share."""

_URL = "http://fetcher.invalid/page"
_KEPT_CHARS = 500_000
_LONG_PAUSE = 3.0
"""Seconds of pause that may explain a failure. Extracting a large page can cause a shorter one."""
_Load = Callable[[str, Callable[[float], None]], Awaitable[dict[str, Any]]]
"""Takes a URL and a function to tell of time spent queueing, and returns what to record."""


class PageReader:
    def __init__(self, transport: RecordingTransport, fetcher: Fetcher) -> None:
        self.had_no_reply = False
        """Whether its last live attempt got no reply, which may be this machine's fault."""
        self._transport = transport
        self._fetcher = fetcher

    async def read(self, fetch: Fetch, role: Role, cassette: CassettePlayer | None) -> None:
        """Fill in the page, or the cause of the failure."""
        if page := await self._send(fetch, self._page, role, cassette, "a page"):
            fetch.retrieved = Page(text=page["text"], title=page["title"], url=page["url"])

    async def read_file(
        self, fetch: Fetch, parse: Callable[[Document], dict[str, Any]], *, limit: int, title: str
    ) -> dict[str, Any] | None:
        """Download a file, and record and return what `parse` makes of it, or fill in the cause."""

        async def load(url: str, waited: Callable[[float], None]) -> dict[str, Any]:
            return parse(await self._fetcher.download(url, limit))

        return await self._send(fetch, load, "page", None, title)

    async def _page(self, url: str, waited: Callable[[float], None]) -> dict[str, Any]:
        page = await self._fetcher.fetch(url, waited)
        return {"url": page.url, "title": page.title, "text": page.text[:_KEPT_CHARS]}

    async def _send(
        self, fetch: Fetch, load: _Load, role: Role, cassette: CassettePlayer | None, title: str
    ) -> dict[str, Any] | None:
        policy = RequestPolicy(
            role=role,
            account="fetcher",
            title=title,
            handler=partial(self._serve, load),
            cassette=cassette,
            price=lambda reply: 0.0,
        )
        request = httpx.Request("POST", _URL, content=dumps({"url": fetch.url}))
        call = await self._transport.send(request, policy)
        fetch.calls = [call]
        if (reply := call.exchange.reply) is None:
            fetch.cause, fetch.error = Cause.UNREACHABLE.value, call.problem
        elif "cause" in (content := loads(reply.body)):
            fetch.cause, fetch.error = content["cause"], content["error"]
        else:
            return dict(content)
        return None

    async def _serve(self, load: _Load, request: httpx.Request) -> httpx.Response:
        waits: list[float] = []
        watch = Stopwatch()
        self.had_no_reply = False
        try:
            async with watch.running():
                reply = await load(loads(request.content)["url"], waits.append)
        except FetchFailed as failure:
            self.had_no_reply = failure.no_reply
            if watch.paused_seconds > _LONG_PAUSE and (failure.no_reply or failure.cause is Cause.TIMEOUT):
                raise Unanswered(f"{failure}, after this process was paused", PAUSED) from None
            if failure.no_reply:
                raise Unanswered(str(failure), NETWORK) from None
            reply = {"cause": str(failure.cause), "error": str(failure)}
        waited = sum(waits) + watch.paused_seconds
        return httpx.Response(200, content=dumps(reply), extensions={"waited": waited})


def cassette_name(url: str, reread: int) -> str:
    """Return the name of a cited page's cassette. A failed one stays for the cases judged on it."""
    return f"{FOLDER}/{digest(url, 24)}" + (f"-{reread}" if reread else "")


def is_failed_page(exchange: Exchange) -> bool:
    return exchange.url == _URL and (exchange.reply is None or exchange.reply.get("cause") is not None)
