"""The fixtures that open a report in Chromium, and fail on a console error or a request that leaves it."""

import pytest
from playwright.sync_api import expect, sync_playwright
from support import program

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "install it with your system's package manager")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


class Reader:
    def __init__(self, browser):
        self.browser, self.requests, self.problems = browser, [], []

    def open(self, folder, fragment="", **options):
        """`folder` is a path or a URL."""
        base = f"{folder if isinstance(folder, str) else folder.as_uri()}/"
        page = self.browser.new_page(**options)
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("pageerror", self.problems.append)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("request", lambda request: request.url.startswith(base) or self.problems.append(request.url))
        page.goto(f"{base}index.html{fragment}")
        return page


@pytest.fixture
def reader(browser):
    reader = Reader(browser)
    yield reader
    for context in browser.contexts:
        context.close()
    assert reader.problems == []
