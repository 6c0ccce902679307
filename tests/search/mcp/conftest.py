import contextlib
import itertools

import pytest
from support.line import line
from support.vendors import keep_to_loopback

from searchbench.config.suite import Suite
from searchbench.transport import rate_limits


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    yield from keep_to_loopback(monkeypatch)


@pytest.fixture
def connect(tmp_path, monkeypatch):
    """Open an adapter for the row `ours` of these settings, which tries each call twice without a pause."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rate_limits, "backoff", lambda attempt: 0)
    monkeypatch.setattr(rate_limits, "MAX_ATTEMPTS", dict.fromkeys(rate_limits.MAX_ATTEMPTS, 2))
    folders = (tmp_path / f"run{number}" for number in itertools.count())

    @contextlib.asynccontextmanager
    async def adapter(settings, row="ours", filters=None, **env):
        (tmp_path / "pyproject.toml").write_text(settings)
        async with line(next(folders), row, env, catalog=Suite(tmp_path).catalog, filters=filters) as case:
            yield case.adapter

    return adapter
