"""Load a URL in one browser page, and wait until its text stops changing."""

import asyncio
import base64
import re
from contextlib import suppress
from typing import Any

import httpx
from playwright.async_api import Error, Page, Request

from searchbench.fetcher.document import MAX_PAGE_BYTES, MAX_REDIRECTS, Document, Head, too_many_redirects
from searchbench.fetcher.extraction import ENOUGH_TEXT, is_challenge
from searchbench.fetcher.failure import Cause, FetchFailed, too_large
from searchbench.fetcher.http import port_of
from searchbench.fetcher.proxy import CheckingProxy

NAVIGATE_SECONDS = 12
MAX_LOADED_BYTES = 30_000_000
"""Maximum decompressed bytes of a page with its scripts and data, which often exceed the page's limit."""

# How long text must stay unchanged: when there is enough, when there is little, and while more is loading.
_READY_SECONDS, _SHORT_SECONDS, _BUSY_SECONDS = 0.5, 2.0, 4.0
_POLL_SECONDS = 0.1
_CAPTURE_SECONDS = 3
_NO_REPLY = re.compile(
    r"net::ERR_((CONNECTION|SOCKS|SOCKET|PROXY|SSL|CERT|NETWORK|INTERNET)_\w+|TIMED_OUT|EMPTY_RESPONSE"
    r"|RESPONSE_HEADERS_TRUNCATED|CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED_ENCODING|HTTP2_PING_FAILED"
    r"|INSUFFICIENT_RESOURCES)"
)
_INSPECT = "[document.readyState, document.title, document.body?.innerText.trim().slice(0, 20000) ?? '']"
_CAPTURE = """limit => {
    const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
    copy.querySelectorAll("script, style, noscript, svg, template").forEach(node => node.remove());
    return copy.outerHTML.slice(0, limit + 1).toWellFormed();
}"""


class Visit:
    """Watches the page's network events while waiting; an event may decide the outcome early."""

    def __init__(self, page: Page, proxy: CheckingProxy) -> None:
        self._page = page
        self._proxy = proxy
        self._outcome: asyncio.Future[Document | Exception] = asyncio.get_running_loop().create_future()
        self._head: Head | None = None
        self._navigations = 0
        self._pending: set[Request] = set()
        self._document_id: str | None = None
        self._document_bytes = 0
        self._loaded_bytes = 0
        self._own_failure: FetchFailed | None = None
        """Why a script or data from the page's own server got no reply."""

    async def read(self, url: str) -> Document:
        await self._listen()
        rendering = asyncio.create_task(self._render(url))
        try:
            # A script that never yields would block every evaluation in its page.
            due = self._proxy.clock() + NAVIGATE_SECONDS + _CAPTURE_SECONDS
            while not self._outcome.done() and (left := due - self._proxy.clock()) > 0:
                await asyncio.wait([self._outcome], timeout=left)
        finally:
            rendering.cancel()
        outcome = self._outcome.result() if self._outcome.done() else _too_slow()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _end(self, outcome: Document | Exception) -> None:
        if not self._outcome.done():
            self._outcome.set_result(outcome)

    async def _listen(self) -> None:
        page = self._page
        page.on("request", self._on_request)
        page.on("requestfinished", lambda request: self._pending.discard(request))
        page.on("requestfailed", self._on_failure)
        page.on("crash", lambda _: self._end(FetchFailed(Cause.UNREACHABLE, "the page crashed in Chromium")))
        self._devtools = await page.context.new_cdp_session(page)
        self._devtools.on("Network.dataReceived", self._on_data)
        self._devtools.on("Fetch.requestPaused", self._on_document)
        self._main_frame = (await self._devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await self._devtools.send("Network.enable")
        documents = {"resourceType": "Document", "requestStage": "Response"}
        await self._devtools.send("Fetch.enable", {"patterns": [documents]})

    async def _render(self, url: str) -> None:
        try:
            await self._devtools.send("Page.navigate", {"url": url})
            self._end(await self._settle())
        except Exception as error:
            self._end(error)

    async def _settle(self) -> Document:
        began = changed = self._proxy.clock()
        seen = None
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            now = self._proxy.clock()
            out_of_time = now - began > NAVIGATE_SECONDS
            try:
                state, title, text = await self._page.evaluate(_INSPECT)
                # By its length, so that a ticking clock does not count as change.
                if (look := (self._navigations, bool(self._pending), len(text))) != seen:
                    seen, changed = look, now
                head = None if state == "loading" else self._head
                if head and (out_of_time or now - changed >= self._settle_seconds(head, title, text)):
                    if self._own_failure and len(text) < ENOUGH_TEXT and 200 <= head.status < 300:
                        raise self._own_failure  # it may be what would have filled the page
                    return await self._capture(head)
            except Error:  # for example, the page navigated during the evaluation
                if self._page.is_closed():
                    raise
            if out_of_time:
                raise _too_slow()

    def _settle_seconds(self, head: Head, title: str, text: str) -> float:
        if is_challenge(title, text):
            return _BUSY_SECONDS
        if len(text) >= ENOUGH_TEXT and not head.is_refusal:
            return _BUSY_SECONDS if self._pending else _READY_SECONDS
        return NAVIGATE_SECONDS if self._pending else _SHORT_SECONDS

    async def _capture(self, head: Head) -> Document:
        head.check()
        html = await self._page.evaluate(_CAPTURE, MAX_PAGE_BYTES)
        if len(html) > MAX_PAGE_BYTES:
            raise too_large(MAX_PAGE_BYTES)
        return Document(head, html)

    def _is_main(self, request: Request) -> bool:
        with suppress(Error):  # a request may have no frame yet
            return request.is_navigation_request() and request.frame == self._page.main_frame
        return False

    def _on_request(self, request: Request) -> None:
        if self._is_main(request):
            self._pending.clear()
            self._own_failure = None
            self._navigations += 1
            if self._navigations > 1 + MAX_REDIRECTS:
                self._end(too_many_redirects())
        # Frames and workers may never report their end, and add nothing to the text.
        if self._is_main(request) or request.resource_type in ("script", "xhr", "fetch"):
            self._pending.add(request)

    def _on_failure(self, request: Request) -> None:
        was_awaited = request in self._pending
        self._pending.discard(request)
        # A navigation that another one replaces is aborted, and the visit goes on.
        if self._is_main(request) and request.failure != "net::ERR_ABORTED":
            self._end(self._cause_of(request))
        elif was_awaited and self._is_own(request) and (failure := self._cause_of(request)).no_reply:
            self._own_failure = failure

    def _is_own(self, request: Request) -> bool:
        """Return whether a request goes to the page's origin. Third-party scripts are often gone for good."""
        return self._head is not None and request.url.split("/")[:3] == self._head.url.split("/")[:3]

    def _cause_of(self, request: Request) -> FetchFailed:
        with suppress(httpx.InvalidURL, KeyError):
            url = httpx.URL(request.url)
            return self._proxy.failures[url.raw_host.decode(), port_of(url)]
        if self._head is not None and self._head.url == request.url:
            try:
                self._head.check()  # to Chromium, an error status with no body is a failed request
            except FetchFailed as failure:
                return failure
        return FetchFailed(
            Cause.UNREACHABLE,
            f"Chromium could not load the page ({request.failure})",
            no_reply=bool(_NO_REPLY.fullmatch(request.failure or "")),
        )

    def _on_data(self, event: dict[str, Any]) -> None:
        self._loaded_bytes += event["dataLength"]
        if event["requestId"] == self._document_id:
            self._document_bytes += event["dataLength"]
        if self._document_bytes > MAX_PAGE_BYTES:
            self._end(too_large(MAX_PAGE_BYTES))
        elif self._loaded_bytes > MAX_LOADED_BYTES:
            self._end(too_large(MAX_LOADED_BYTES))

    async def _on_document(self, event: dict[str, Any]) -> None:
        """Let HTML through, and take anything else as it was sent: Chromium would wrap it or save it."""
        request = {"requestId": event["requestId"]}
        try:
            if event["frameId"] == self._main_frame and "responseStatusCode" in event:
                pairs = [(header["name"], header["value"]) for header in event["responseHeaders"]]
                headers = httpx.Headers(pairs, encoding="utf-8")
                head = self._head = Head(event["request"]["url"], event["responseStatusCode"], headers)
                self._document_id, self._document_bytes = event.get("networkId"), 0
                if head.media_type and not head.is_html and not 300 <= head.status < 400:
                    head.check()
                    self._end(Document(head, await self._take_body(request, head.size_limit)))
                    return
            await self._devtools.send("Fetch.continueRequest", request)
        except Error:
            pass  # the page has navigated away or closed
        except Exception as error:
            self._end(error)

    async def _take_body(self, request: dict[str, str], limit: int) -> bytes:
        stream = (await self._devtools.send("Fetch.takeResponseBodyAsStream", request))["stream"]
        body = bytearray()
        while len(body) <= limit:
            chunk = await self._devtools.send("IO.read", {"handle": stream, "size": 2**20})
            body += base64.b64decode(chunk["data"]) if chunk.get("base64Encoded") else chunk["data"].encode()
            if chunk["eof"] and len(body) <= limit:
                return bytes(body)
        raise too_large(limit)


def _too_slow() -> FetchFailed:
    return FetchFailed(Cause.TIMEOUT, f"the page did not load in Chromium within {NAVIGATE_SECONDS:g} s")
