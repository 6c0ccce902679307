"""The local fetcher, mounted on a case's transport.

The cassette holds the extracted page, so a new version of the extractor spoils no recording.
"""

import httpx

from searchbench.files import dumps, loads
from searchbench.search.fetcher import Fetcher, FetchFailed
from searchbench.search.results import Page
from searchbench.search.steps import Fetch
from searchbench.wire.calls import Role, Terms
from searchbench.wire.tape import Tape
from searchbench.wire.transport import Wire

_URL = "http://fetcher.invalid/page"
_KEPT_CHARS = 500_000


class PageReader:
    def __init__(self, wire: Wire, fetcher: Fetcher) -> None:
        self._wire = wire
        self._fetcher = fetcher

    async def read(self, fetch: Fetch, role: Role, tape: Tape | None) -> None:
        """Fill in the page, or the cause of the failure."""
        terms = Terms(role=role, account="fetcher", handler=self._serve, tape=tape, price=lambda reply: 0.0)
        with self._wire.calling(terms) as fetch.calls:
            response = await self._wire.client.post(_URL, content=dumps({"url": fetch.url}))
        reply = loads(response.content)
        if "cause" in reply:
            fetch.cause, fetch.error = reply["cause"], reply["error"]
        else:
            fetch.retrieved = Page(text=reply["text"], title=reply["title"], url=reply["url"])

    async def _serve(self, request: httpx.Request) -> httpx.Response:
        waits: list[float] = []
        try:
            page = await self._fetcher.fetch(loads(request.content)["url"], waits.append)
            reply = {"url": page.url, "title": page.title, "text": page.text[:_KEPT_CHARS]}
        except FetchFailed as failure:
            reply = {"cause": str(failure.cause), "error": str(failure)}
        return httpx.Response(200, content=dumps(reply), extensions={"waited": sum(waits)})
