from functools import partial
from pathlib import Path

import pytest
from support.command import searchbench
from support.pages import Site, writer
from support.world import KEYS

PRICES = """
[tool.searchbench.prices]
"gpt-5.6-sol" = { input = 5, output = 30 }
"acme/free" = { input = 0, output = 0 }
"""


@pytest.fixture
def model(serve, tmp_path, monkeypatch):
    server = serve(writer)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    Path("pytest.ini").touch()
    Path("pyproject.toml").write_text(PRICES)
    return server


@pytest.fixture
def site(serve):
    return Site(serve)


@pytest.fixture
def command(model, monkeypatch, capsys):
    return partial(searchbench, monkeypatch, capsys)


@pytest.fixture
def generate(command):
    return partial(command, "dataset", "generate", "mine.json")
