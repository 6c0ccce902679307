"""The first run of coding opens whole. `coding` was recorded on loopback, and is never written again.

It pins what the agent is sent for a task. Of its two rows, only `good` shows the name that the model writes.
"""

import shutil
from pathlib import Path


def test_the_trial_files_open_and_the_cassettes_replay_to_the_same_board(suite, ranked):
    shutil.copytree(Path(__file__).with_name("coding"), suite.path, dirs_exist_ok=True)
    assert ranked.command("report", "--strict").ret == 0
    stored = suite.board()
    shutil.rmtree(suite.path / "reports")

    replay = suite.pytest("-m", "coding")

    assert (replay.ret, suite.board()) == (0, stored), replay
    assert [suite.rows()[row]["metrics"]["grounded"]["mean"] for row in ("good", "poor")] == [1, 0]
