"""One Chromium for the process, launched when first needed and again after a crash."""

import asyncio
import os
import shutil
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING

from searchbench.errors import Unfinished
from searchbench.fetcher import proxy
from searchbench.fetcher.addresses import AddressRules
from searchbench.fetcher.document import Document
from searchbench.fetcher.failure import Cause, FetchFailed
from searchbench.fetcher.waiting import Deadline
from searchbench.transport.network import open_files

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserType

MAX_PAGES = 4

_FILES_PER_PAGE = 64
_ANSWER_SECONDS = 10
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FLAGS = (
    # Chromium itself can reach no host but the proxy's, so whatever would go round the proxy fails.
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {proxy.HOST}",
    "--no-proxy-server",
    # UDP does not pass through a proxy. The WebRTC flag's name depends on the build.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    # Chromium would tell Google of each form that it meets. It refuses port 1 before it connects.
    "--autofill-server-url=https://autofill.invalid:1/",
    # Only text is wanted.
    "--disable-gpu",
    "--disable-remote-fonts",
    "--blink-settings=imagesEnabled=false",
)


class Chromium:
    """Renders each page in a context of its own, behind a proxy of its own."""

    def __init__(self, rules: AddressRules) -> None:
        self._rules = rules
        files = open_files.budget().browser
        pages = max(1, min(MAX_PAGES, files // _FILES_PER_PAGE))
        self._pages = asyncio.Semaphore(pages)
        self._connections_per_page = max(1, files // pages // 2)  # the proxy holds both ends
        self._launching = asyncio.Lock()
        self._browser: Browser | None = None
        self._running = AsyncExitStack()

    async def start(self) -> "Browser":
        """Return the running browser, launching it if needed. Raise `Unfinished` if it cannot start."""
        async with self._launching:
            if self._browser is None or not await _is_alive(self._browser):
                await self.aclose()
                self._browser = await self._launch()
            return self._browser

    async def render(self, url: str, deadline: Deadline) -> Document:
        """Return the page after its scripts have run."""
        async with deadline.turn(self._pages):
            # A crash takes all open pages with it, and at most one is to blame.
            for _ in range(2):
                with deadline.paused():
                    browser = await self.start()
                try:
                    return await self._visit(browser, url, deadline)
                except Exception:
                    if await _is_alive(browser):
                        raise
        raise FetchFailed(Cause.UNREACHABLE, "Chromium crashed twice on this page")

    async def aclose(self) -> None:
        self._browser = None
        with suppress(Exception):  # a crashed browser cannot be closed
            async with asyncio.timeout(_ANSWER_SECONDS):
                await self._running.aclose()

    async def _visit(self, browser: "Browser", url: str, deadline: Deadline) -> Document:
        from searchbench.fetcher.visit import Visit  # it imports Playwright, which is slow to load

        async with proxy.CheckingProxy(self._rules, self._connections_per_page, deadline) as socks:
            context = await browser.new_context(
                # Unless told so, Chromium goes round a proxy for loopback and link-local addresses.
                proxy={"server": socks.url, "bypass": "<-loopback>"},
                accept_downloads=False,
                service_workers="block",
            )
            try:
                return await Visit(await context.new_page(), socks).read(url)
            finally:
                with suppress(Exception):
                    async with asyncio.timeout(_ANSWER_SECONDS):
                        await context.close()

    async def _launch(self) -> "Browser":
        try:
            from playwright.async_api import async_playwright

            playwright = await self._running.enter_async_context(async_playwright())
            browser = await _first_that_starts(playwright.chromium)
        except Exception as error:
            await self.aclose()
            reason = str(error).partition("\n")[0]
            raise Unfinished(
                f"Fetching pages needs Chromium, which did not start ({reason}): "
                "put `chromium` on PATH, or run `playwright install --with-deps chromium`."
            ) from error
        self._running.push_async_callback(browser.close)
        return browser


async def _is_alive(browser: "Browser") -> bool:
    """Probe the browser: `is_connected` stays true when it hangs or Playwright's driver has died."""
    with suppress(Exception):
        async with asyncio.timeout(_ANSWER_SECONDS):
            session = await browser.new_browser_cdp_session()
            await session.detach()
            return True
    return False


async def _first_that_starts(chromium: "BrowserType") -> "Browser":
    """Launch a browser from PATH, or else Playwright's own, in its sandbox if the system has one."""
    from playwright.async_api import Error

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    failures = []
    for path in [*filter(None, map(shutil.which, _PROGRAMS)), None]:
        for sandbox in (False,) if is_root else (True, False):
            try:
                return await chromium.launch(
                    executable_path=path,
                    args=_FLAGS,
                    chromium_sandbox=sandbox,
                    timeout=60_000,
                    handle_sigint=False,  # or Ctrl-C would look like a crash of the open pages
                )
            except Error as error:
                failures.append(error)
    raise failures[0]
