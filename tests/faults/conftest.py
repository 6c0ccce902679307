import pytest
from support.chaos import Web
from support.world import LIVE

from searchbench.transport import rate_limits


class Runs:
    """Live runs of one benchmark at a time against `support.chaos.Web`."""

    def __init__(self, suite, web):
        self.suite, self.web = suite, web
        self.datasets = web.prepare(suite)

    def live(self, benchmark, *flags, rows="exa_auto,tavily_basic", ret=0, env=None):
        mode = {"companies": "search_only", "lookup": "retrieval"}.get(benchmark, "answer")
        chosen = (self.datasets[benchmark], f"--vendors={rows}", *(() if "-m" in flags else ("-m", mode)))
        result = self.suite.pytest(*chosen, *self.web.flags, *flags, *LIVE, env=self.web.env | (env or {}))
        assert result.ret == ret, result.out
        return " ".join(result.out.split())

    def replay(self, *flags, ret=0):
        result = self.suite.pytest("-m", "not contract", *flags)
        assert result.ret == ret, result.out
        return " ".join(result.out.split())

    def means(self, mode="search_only"):
        board = self.suite.board(mode)
        rows = (row for row in board["rows"] if "control" not in row["flags"])
        return {row["provider"]: row["metrics"][board["primary_metric"]]["mean"] for row in rows}


@pytest.fixture
def web(serve):
    return Web(serve)


@pytest.fixture
def runs(suite, web, monkeypatch):
    async def no_browser():
        """No page here needs Chromium."""

    monkeypatch.setattr(rate_limits, "backoff", lambda attempt: 0.05)
    monkeypatch.setattr("searchbench.execution.session._try_browser", no_browser)
    return Runs(suite, web)
