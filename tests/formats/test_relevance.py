"""The first runs of relevance open whole. `relevance` was recorded on loopback, and is never written again.

`judged` has a log's frequencies, shared verdicts and labels, `local` the local judge, and `qrels` judgments.
"""

import shutil
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("run", "mode", "metric", "mean"),
    [
        ("judged", "judged_hits", "dcg_by_frequency", 0.165939),
        ("local", "judged_hits", "overlap", 0.5),
        ("qrels", "qrels", "ndcg_at_10", 0.239812),
    ],
)
def test_the_trial_files_open_and_the_cassettes_replay_to_the_same_board(
    suite, ranked, run, mode, metric, mean
):
    shutil.copytree(Path(__file__).with_name("relevance"), suite.path, dirs_exist_ok=True)
    assert ranked.command("report", run, "--strict").ret == 0
    stored = suite.board(mode, run)
    shutil.rmtree(suite.path / "reports")

    replay = suite.pytest("--run", run, "-m", "relevance")

    assert (replay.ret, suite.board(mode, run)) == (0, stored), replay
    assert suite.rows(mode, run)["poor"]["metrics"][metric]["mean"] == pytest.approx(mean, abs=1e-6)
