"""Runs of protocol 2 open whole. `protocol_2` was recorded on loopback, and is never written again.

There is a run for each model API, which pins its requests. `command` holds an outside agent's answer, and
`unanswered` a search that has had no reply in two invocations.
"""

import shutil
from pathlib import Path

import pytest
from support.chaos import reset
from support.models import APIS
from support.world import LIVE


@pytest.fixture(autouse=True)
def stored(suite):
    shutil.copytree(Path(__file__).with_name("protocol_2"), suite.path, dirs_exist_ok=True)
    suite.settings((suite.path / "settings.toml").read_text())


@pytest.mark.parametrize("run", [*APIS, "command"])
def test_the_cassettes_replay_to_the_same_results(suite, run):
    def results():
        (trial,) = suite.trials(run=run)
        return [trial[name] for name in ("metrics", "answer", "fingerprint")], trial["result"]["cost_usd"]

    before = results()
    shutil.rmtree(suite.path / "reports")

    replay = suite.pytest("--run", run, "-m", "lookup", "--no-controls")

    assert (replay.ret, results()) == (0, before), replay
    assert before[0][0]["accuracy"] == 1


def test_the_invocations_without_a_reply_still_count(suite, serve):
    env = {"MADE_UP_BASE_URL": serve(reset).url}

    result = suite.pytest("--run=unanswered", "--no-controls", "--outage-wait=0", *LIVE, env=env)

    assert (result.ret, suite.trials(run="unanswered")[0]["result"]["error_cause"]) == (1, "transient"), (
        result
    )
