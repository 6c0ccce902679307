"""`--min` and `--baseline`."""

import random

import pytest
from report.factory import Made, question, search

from searchbench.benchmarks.score import Score
from searchbench.errors import UsageError
from searchbench.report import gate
from searchbench.report.analysis.board import ReportOptions
from searchbench.storage.index import IndexEntry


def check(made, *minimums, baseline=None, rows=None):
    leaderboard = made.report()
    selected = {
        (board.dataset, board.mode, row.provider)
        for board in leaderboard.boards
        for row in board.rows
        if rows is None or row.provider in rows
    }
    options = {
        "minimums": gate.parse_minimums(minimums),
        "baseline": baseline and baseline.run,
        "options": ReportOptions(),
    }
    return gate.check(leaderboard, made.run, selected=selected, **options)


def earlier(root, questions=4, *, scores=None, **options):
    made = Made(root, questions, name="old", **options)
    made.row("a", scores or [1] * len(made.questions)).report()
    return made


def noisy(seed, drop=0):
    """Questions keep their difficulty from run to run."""
    noise = random.Random(seed)
    return [min(1, max(0, n / 45 - drop + noise.gauss(0, 0.1))) for n in range(45)]


@pytest.mark.parametrize("option", ["f1", "f1=", "=0.4", "f1=high", "f1=nan", "f1>=0.4x"])
def test_a_malformed_minimum_is_refused(option):
    with pytest.raises(UsageError, match="METRIC=VALUE"):
        gate.parse_minimums([option])


def test_a_metric_given_twice_must_meet_both():
    assert gate.parse_minimums(["f1=0.5", "recall = 1", "f1=0.4"]) == {"f1": 0.5, "recall": 1}


def test_a_minimum_tests_each_selected_row_but_the_controls(tmp_path):
    made = Made(tmp_path, 3).controls().row("a", [0.7] * 3).row("b", [0.25] * 3)
    assert check(made, "f1=0.7") == ["--min f1=0.7 fails on companies / mine / search_only: b has 0.25."]
    assert check(made, "f1=0.7", rows=["a", "control_null"]) == []
    assert "tested nothing" in check(made, "f1=0.7", rows=["control_oracle"])[0]


def test_a_minimum_applies_to_the_boards_that_have_its_metric(tmp_path):
    Made(tmp_path, 2, slug="other", benchmark="answers", mode="answer").row("a", [2, 2])
    made = Made(tmp_path, 2).row("a", [1, 1])
    assert check(made, "f1=1", "quality=2") == []
    assert "answers / other" in check(made, "f1=1", "quality=3")[0]
    assert "no selected board has; choose from f1" in check(made, "mrr=0")[0]
    assert "a has no recall" in check(made, "recall=0")[0]


def test_a_minimum_fails_on_what_is_unfinished(tmp_path):
    made = Made(tmp_path, 2).row("a", [1])
    assert "the board is partial" in check(made, "f1=0")[0]
    assert "a has 1 of 2 cases" in check(made.row("b", [1, 1]), "f1=0")[0]


def test_a_baseline_fails_a_real_drop_and_not_noise(tmp_path):
    old, made = earlier(tmp_path, 45, scores=noisy(0)), Made(tmp_path, 45).row("new", [0] * 45)
    for seed in range(1, 6):
        assert check(made.row("a", noisy(seed)), baseline=old) == []
    assert check(made.row("a", noisy(6, drop=-0.1)), baseline=old) == []
    (failure,) = check(made.row("a", noisy(7, drop=0.1)), baseline=old)
    assert failure.startswith("a is worse than in old on companies / mine / search_only: F1 changed by -0.")


def test_questions_are_paired_by_id_and_added_ones_are_no_obstacle(tmp_path):
    old = earlier(tmp_path, 12, scores=[0.9, 0.8] * 6)
    made = Made(tmp_path, [question(n) for n in reversed(range(20))], dataset={"receipt": "sha256:2"})
    (failure,) = check(made.row("a", [1] * 8 + [0.1] * 12), baseline=old)
    assert "changed by -0.750" in failure
    assert "over 12 questions" in failure


def test_a_baseline_that_compares_nothing_fails(tmp_path):
    old = earlier(tmp_path)
    assert "names this same run" in check(old, baseline=old)[0]
    made = Made(tmp_path, 4).row("b", [1] * 4)
    assert "compared nothing" in check(made, baseline=old)[0]
    assert "fewer than two scored questions" in check(made.row("a", [1]), baseline=old)[0]
    assert "not graded" in check(made.row("a", [1, 1, 1, Score(metrics={}, ungraded=True)]), baseline=old)[0]


def test_a_broken_baseline_cannot_let_a_row_pass(tmp_path):
    old, made = earlier(tmp_path), Made(tmp_path, 4).row("a", [0] * 4)
    old.row("a", [0] * 4, searches=[search()])
    assert "most of its searches in old failed" in check(made, baseline=old)[0]
    old.row("control_oracle", [0] * 4)
    assert "invalid in old" in check(made, baseline=old)[0]


def test_other_judges_are_refused_with_the_command_to_grade_again(tmp_path):
    board = {"benchmark": "answers", "mode": "answer"}
    old, made = earlier(tmp_path, judges={"answers": ["x"]}, **board), Made(tmp_path, 4, **board)
    with pytest.raises(UsageError, match="grade this one with `--judge x`"):
        gate.check_comparable(old.run, made.manifest)
    made.manifest.judges = {"answers": ["y"]}
    with pytest.raises(UsageError, match="`pytest --run old --judge y --execute --confirm-paid`"):
        check(made.row("a", [1] * 4), baseline=old)


def test_another_agent_is_refused_only_where_there_is_an_agent(tmp_path):
    for mode in ("retrieval", "search_only"):
        old, made = (
            earlier(tmp_path, benchmark="lookup", mode=mode),
            Made(tmp_path, 4, benchmark="lookup", mode=mode),
        )
        made.manifest.agent = made.manifest.agent.model_copy(update={"max_turns": 3})
        if mode == "retrieval":
            gate.check_comparable(old.run, made.manifest)
    with pytest.raises(UsageError, match="max_turns was 8 in the run old and is 3 here"):
        gate.check_comparable(old.run, made.manifest)


def test_other_gold_is_refused(tmp_path):
    old, made = earlier(tmp_path), Made(tmp_path, [question(0), question(1, gold=())])
    with pytest.raises(
        UsageError, match=r"different gold or wording for q1 .* `pytest --run old --dataset=FILE`"
    ):
        gate.check_comparable(old.run, made.manifest)


def test_a_baseline_must_be_replayed_first_and_in_full(tmp_path):
    old, made = Made(tmp_path, 4, name="old").row("a", [1] * 3), Made(tmp_path, 4).row("a", [1] * 4)
    with pytest.raises(UsageError, match="replay it first with `pytest --run old`"):
        gate.check_comparable(old.run, made.manifest)
    old.report()
    assert check(made, baseline=old) == []
    case = {"dataset": "mine", "mode": "search_only", "row": "a", "question": "q3", "trial": 1}
    old.run.index().add(IndexEntry(**case, inputs="", text=""))
    with pytest.raises(UsageError, match="replay it first"):
        check(made, baseline=old)
