"""A run with every filter opens whole. `filters` was recorded on loopback, and is never written again."""

import shutil
from pathlib import Path

from searchbench.report.building import write_report
from searchbench.storage.run import Run


def test_its_trial_files_and_its_cassettes_give_the_same_board(suite):
    shutil.copytree(Path(__file__).with_name("filters"), suite.path, dirs_exist_ok=True)
    write_report(Run(suite.path, "filtered"), strict=True)
    stored = suite.board("retrieval", "filtered")
    shutil.rmtree(suite.path / "reports")

    replay = suite.pytest("--run=filtered", "-m", "lookup")

    assert (replay.ret, suite.board("retrieval", "filtered")) == (0, stored), replay
    # The first hit is of `2 days ago`, which is within the dates only as seen from the recording.
    shares = {row["provider"]: round(row["outside_filter"], 2) for row in stored["rows"]}
    assert shares == {"ours": 0.67, "plain": 1}
