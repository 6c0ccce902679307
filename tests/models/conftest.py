from functools import partial

import pytest
from support.command import searchbench
from support.models import KEY
from support.vendors import keep_to_loopback
from support.world import LIVE


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    yield from keep_to_loopback(monkeypatch)


@pytest.fixture
def env(world):
    """Exa, and the key that `ModelServer.table` names."""
    return {name: value for name, value in world.env.items() if name.startswith("EXA")} | {"MINE_KEY": KEY}


@pytest.fixture
def lookup(suite, env):
    """Run one lookup question on Exa, live. The model's answer to it takes a judge."""
    dataset = suite.write("facts.csv", "question,answer\nWho makes widget 1,Alpha 1\n")
    one_case = (f"--dataset={dataset}", "--vendors", "exa_auto", "--no-controls", "-k", "search_only")
    return lambda *flags, **variables: suite.pytest(*one_case, *flags, *LIVE, env=env | variables)


@pytest.fixture
def generate(suite, monkeypatch, capsys):
    """Run `searchbench dataset generate` for eight questions, which take a call each."""
    return partial(searchbench, monkeypatch, capsys, "dataset", "generate", "new.json", "--count", "8")


@pytest.fixture
def mine(lookup):
    """`lookup`, with the table called `mine` as both agent and judge."""
    return partial(lookup, "--model", "mine", "--judge", "mine")


@pytest.fixture
def check_right(suite):
    """Assert that the run passed with a right answer, and that it replays so with no key."""

    def check(result):
        assert result.ret == 0, result
        assert suite.rows()["exa_auto"]["metrics"]["accuracy"]["mean"] == 1, result
        live = suite.leaderboard()
        replay = suite.pytest("-m", "not contract")
        assert (replay.ret, suite.leaderboard()) == (0, live), replay

    return check
