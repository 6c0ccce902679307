import contextlib
import itertools

import pytest
from support.line import line
from support.vendors import CATALOG, KEY, PAGE, QUESTION, ROWS, keep_to_loopback

from searchbench.transport import rate_limits


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    yield from keep_to_loopback(monkeypatch)


class Vendor:
    """A row's real adapter, and one loopback server that gives it the same reply to every request."""

    def __init__(self, serve, folder):
        self.reply = None
        self.server = serve(lambda seen: self.reply)
        self.seen = self.server.seen
        self._folders = (folder / str(number) for number in itertools.count())

    @contextlib.asynccontextmanager
    async def adapter(self, row, reply, mode="search_and_fetch", filters=None, **settings):
        self.reply = reply
        row = ROWS[row] if isinstance(row, str) else row
        row = row.model_copy(update={"requests_per_second": None, "fetches_per_second": None, **settings})
        env = dict.fromkeys(CATALOG.provider(row).needs(row), KEY)
        env[CATALOG.provider(row).base_url_env or f"{row.provider.upper()}_BASE_URL"] = self.server.url
        async with line(next(self._folders), row, env, mode=mode, catalog=CATALOG, filters=filters) as case:
            yield case.adapter

    async def ask(self, row, reply, question=QUESTION, **settings):
        async with self.adapter(row, reply, **settings) as adapter:
            return await adapter.ask(question)

    async def fetch(self, row, reply, **settings):
        async with self.adapter(row, reply, **settings) as adapter:
            return await adapter.fetch(PAGE)


@pytest.fixture
def vendor(serve, tmp_path):
    return Vendor(serve, tmp_path)


@pytest.fixture
def two_attempts(monkeypatch):
    """Each 429 halves the rate, so all eight attempts would take seconds."""
    for fault in rate_limits.MAX_ATTEMPTS:
        monkeypatch.setitem(rate_limits.MAX_ATTEMPTS, fault, 2)
