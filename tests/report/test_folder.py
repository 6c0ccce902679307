"""Trial files with no manifest: upstream's, or a copy of ours."""

import pytest
from report.factory import Made, question, upstream_file

from searchbench.errors import UsageError
from searchbench.report.building import read_folder


def test_upstream_s_files_are_scored(tmp_path):
    upstream_file(tmp_path, "a", 0, ["Acme", "Bolt"])
    upstream_file(tmp_path, "a", 1, ["Acme", "Other", "Another", "A fourth"])
    upstream_file(tmp_path, "b", 0, ["Acme", "Bolt"], parse_error="not JSON")
    upstream_file(tmp_path, "b", 1, ["Acme", "Bolt"])
    (tmp_path / "summary.json").write_text('{"not": "a trial file"}')
    leaderboard = read_folder(tmp_path).leaderboard
    a, b = leaderboard.boards[0].rows
    assert (a.metrics["f1"].mean, a.metrics["evidence_recall"].mean) == (pytest.approx(2 / 3), 0.5)
    assert (a.median_seconds, a.median_cost_usd, a.misses) == (2, 0.11, {"not_returned": 1})
    assert (b.metrics["f1"].mean, b.errors_by_cause) == (0.5, {"unparseable": 1})
    assert [note.partition(",")[0] for note in leaderboard.notes] == ["This is a folder and not a run"]


@pytest.mark.parametrize(
    "difference",
    [
        {"agent_config": {"model": "another"}},
        {"dataset": {"slug": "theirs", "content_sha256": "sha256:2"}},
        {"research_mode": "search_and_fetch"},
    ],
)
def test_unlike_files_are_never_ranked_together(tmp_path, difference):
    upstream_file(tmp_path, "a", 0, ["Acme"])
    upstream_file(tmp_path, "b", 0, ["Acme"], **difference)
    boards = read_folder(tmp_path).leaderboard.boards
    assert sorted(board.rankings.accurate for board in boards) == [["a"], ["b"]]
    assert len({board.id for board in boards}) == 2


def test_one_key_with_two_configurations_is_two_rows(tmp_path):
    upstream_file(tmp_path, "a", 0, ["Acme"])
    upstream_file(tmp_path, "a", 0, [], name="deep.json", vendor={"depth": "deep"})
    assert [row.cases for row in read_folder(tmp_path).leaderboard.boards[0].rows] == [1, 1]


def test_files_that_cannot_count_are_named(tmp_path):
    upstream_file(tmp_path, "a", 0, [])
    upstream_file(tmp_path, "a", 0, ["Acme", "Bolt"], name="again.json", completed_at="2026-09-01T00:00:00Z")
    upstream_file(tmp_path, "b", 0, [], case={"case_key": "c0", "question": "Another question?", "gold": []})
    upstream_file(tmp_path, "c", 0, [], result=None)
    leaderboard = read_folder(tmp_path).leaderboard
    assert [(row.provider, row.metrics["f1"].mean) for row in leaderboard.boards[0].rows] == [("a", 1)]
    twice, differing, damaged = leaderboard.notes
    assert "the later counts" in twice
    assert "b/c0/trial-1.json" in differing
    assert "damaged: 1 file (c/c0/trial-1.json)" in damaged


def test_our_own_files_give_the_same_board_without_their_manifest(tmp_path):
    questions = [question(0, category="x"), question(1), question(2, reference=None)]
    made = Made(tmp_path, questions, benchmark="answers", mode="answer", trials=2, judges={"answers": ["j"]})
    made.row("a", [[5, 4], 3, 1]).row("b", [2, 2, 2]).row("control_oracle", [5, 5]).row(
        "control_null", [1] * 3
    )
    assert made.report().boards == read_folder(made.run.reports).leaderboard.boards


def test_a_folder_with_no_trial_file_is_refused(tmp_path):
    with pytest.raises(UsageError, match="holds no trial file"):
        read_folder(tmp_path)
