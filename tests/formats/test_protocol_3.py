"""Runs of protocol 3 open whole. `protocol_3` was recorded on loopback, and is never written again.

`controls` pins what the judge is sent for lookup's controls, `raced` has a race, and `looked` a second look.
"""

import shutil
from pathlib import Path

import pytest
from support.world import LIVE


@pytest.fixture(autouse=True)
def stored(suite):
    shutil.copytree(Path(__file__).with_name("protocol_3"), suite.path, dirs_exist_ok=True)
    shutil.copy(suite.path / "settings.toml", suite.path / "pyproject.toml")


@pytest.mark.parametrize("run", ["controls", "raced", "looked"])
def test_the_cassettes_replay_to_the_same_decision(suite, run):
    def results():
        (board,) = suite.leaderboard(run)["boards"]
        means = {row["provider"]: row["metrics"][board["primary_metric"]]["mean"] for row in board["rows"]}
        return (
            means,
            board["primary_metric"],
            (board["race"] or {}).get("dropped"),
            round(board["threshold"], 6),
        )

    before = results()
    shutil.rmtree(suite.path / "reports")

    replay = suite.pytest("--run", run, "-m", "lookup")

    assert (replay.ret, results()) == (0, before), replay


def test_the_race_stays_finished(suite):
    result = suite.pytest("--run=raced", "--race", "--no-controls", *LIVE)

    assert (result.ret, "This made no call" in result.out) == (0, True), result
