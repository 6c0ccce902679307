"""Which rows are ranked, and on which cases."""

import pytest
from report.factory import Made, question, search

from searchbench.benchmarks.score import Score
from searchbench.errors import SearchbenchError
from searchbench.judging.verdicts import Verdict

UNJUDGED = Score(metrics={}, ungraded=True)
UNREADABLE = Score(metrics={}, ungraded=True, verdicts=[Verdict(judge="j", subject="answer", value=None)])


def judged(**metrics):
    return Score(metrics=metrics, verdicts=[Verdict(judge="j", subject="answer", value=1)])


def ranks(board):
    return {row.provider: row.rank for row in board.rows}


def means(board):
    return {row.provider: row.metrics[board.primary_metric].mean for row in board.rows}


def test_an_incomplete_row_is_listed_with_what_it_lacks(tmp_path):
    made = Made(tmp_path, 3).controls().row("a", [0.1] * 3).row("b", [1, 1])
    board = made.board()
    assert ranks(board) == {"a": 1, "b": None, "control_oracle": None, "control_null": None}
    assert (board.partial, board.comparisons, board.row("b").flags) == (False, [], ["incomplete"])
    assert (
        board.conclusion.sentences[0] == "The results are incomplete: b is not ranked (it has 2 of 3 cases)."
    )
    with pytest.raises(SearchbenchError, match="b has 2 of 3 cases"):
        made.report(strict=True)


def test_a_partial_board_is_cut_to_the_whole_questions_that_all_finished(tmp_path):
    made = Made(tmp_path, 4, trials=2).controls().row("stopped")
    board = made.row("a", [0.2, [1, 1], [1, 1]]).row("b", [0.4, [0, None], None, 0]).board()
    assert (board.partial, board.questions, board.questions_asked) == (True, 1, 4)
    assert ranks(board) == {"b": 1, "a": 2, "stopped": None, "control_oracle": None, "control_null": None}
    assert means(board) == {"b": 0.4, "a": 0.2, "stopped": None, "control_oracle": 1, "control_null": 0}
    assert [row.cases for row in board.rows] == [2, 2, 0, 2, 2]
    assert "the board is partial" in board.conclusion.sentences[0]
    with pytest.raises(SearchbenchError):
        made.report(strict=True)


def test_with_no_whole_question_in_common_single_trials_are_used(tmp_path):
    board = Made(tmp_path, 2, trials=2).row("a", [[0.3, 1], [1, None]]).row("b", [[0.5, None]]).board()
    assert (means(board), ranks(board)) == ({"b": 0.5, "a": 0.3}, {"b": 1, "a": 2})


def test_a_capped_run_of_more_trials_keeps_the_questions_that_were_finished_before(tmp_path):
    made = Made(tmp_path, 4, trials=3)
    board = made.row("a", [[1, 0, 0.5], [1], [1], [1]]).row("b", [0, [0, 1], [0], [0]]).board()
    assert (board.partial, means(board)) == (True, {"a": 3.5 / 4, "b": 0})
    assert board.coverage == "4 questions, 1 to 3 trials"


def test_with_no_case_in_common_nothing_is_ranked(tmp_path):
    board = Made(tmp_path, 2).row("a", [1]).row("b", [None, 1]).board()
    assert (board.partial, ranks(board), board.conclusion.leader) == (True, {"a": None, "b": None}, None)


def test_a_finished_no_search_row_does_not_leave_the_providers_unranked(tmp_path):
    board = Made(tmp_path, 3).row("no_search", [0, 0, 1]).row("a", [1, 1]).board()
    assert (board.partial, means(board)) == (True, {"a": 1, "no_search": 0})


def test_a_row_whose_searches_mostly_fail_is_suspect_and_does_not_shrink_the_board(tmp_path):
    made = Made(tmp_path, 4).row("half", [0.5] * 3, searches=[search("a hit"), search()])
    board = made.row("broken", [1], searches=[search("a hit"), search(), search(cause="timeout")]).board()
    assert (ranks(board), board.questions) == ({"half": 1, "broken": None}, 3)
    assert "suspect" in board.row("broken").flags
    assert board.row("broken").lacks == "had 2 of 3 searches fail or come back empty"


def test_an_answer_without_sources_is_not_an_empty_search(tmp_path):
    made = Made(tmp_path, 1, benchmark="answers", mode="answer")
    assert made.row("a", [4], settings={"kind": "answer"}, searches=[search()]).board().row("a").rank == 1


def test_a_bug_that_makes_every_score_zero_is_caught_by_the_oracle(tmp_path):
    board = Made(tmp_path, 2).controls().row("control_oracle", [0, 0]).row("a", [0, 0]).board()
    assert (board.invalid, board.row("a").rank, board.conclusion.leader) == (True, None, None)
    assert "control_oracle scored 0.000 and must score 1" in board.conclusion.sentences[0]


def test_a_board_without_controls_is_unchecked(tmp_path):
    board = Made(tmp_path, 2).row("a", [1, 0]).board()
    assert (board.controls.status, board.row("a").rank) == ("unchecked", 1)
    assert "unchecked" in board.conclusion.sentences[-1]


def test_a_control_sits_out_the_questions_that_it_has_no_answer_for(tmp_path):
    made = Made(tmp_path, [question(0), question(1, reference=None)], benchmark="answers", mode="answer")
    board = made.row("control_oracle", [5]).row("control_null", [1, 1]).row("a", [3, 4]).board(strict=True)
    assert (board.controls.status, board.row("control_oracle").cases_expected) == ("passed", 1)


def test_questions_not_asked_or_not_scorable_are_counted(tmp_path):
    questions = [question(0), question(1), question(2, answers=("7",)), question(3)]
    made = Made(tmp_path, questions, benchmark="lookup", mode="retrieval", trials=[1, 1, 1])
    board = made.row("a", [1, 0]).board(strict=True)
    assert board.coverage == "2 of the dataset's 4 questions, 1 trial"
    assert [note.partition(":")[0] for note in board.notes] == [
        "The mode retrieval leaves out 1 of 4 questions"
    ]


def test_an_unreadable_verdict_is_counted_and_left_out(tmp_path):
    made = Made(tmp_path, 3, benchmark="answers", mode="answer")
    made.row("a", [judged(quality=4), judged(quality=5), UNREADABLE])
    board = made.row("b", [judged(quality=5), UNREADABLE, UNREADABLE]).board()
    assert (means(board), ranks(board)) == ({"a": 4.5, "b": 5}, {"a": 1, "b": None})
    assert [row.ungraded for row in board.rows] == [1, 2]


def test_a_judge_that_fails_does_not_leave_the_exact_answers_to_score_100_percent(tmp_path):
    made = Made(tmp_path, 10, benchmark="lookup", judges={"lookup": ["j"]}).controls()
    board = made.row("a", [1] * 6 + [UNREADABLE] * 4).board()
    assert (board.graded, board.row("a").rank, means(board)["a"]) == (False, None, None)
    assert "--retry-errors" in board.conclusion.sentences[0]
    row = made.row("a", [1] * 6 + [judged(accuracy=0)]).board().row("a")
    assert (row.rank, row.lacks) == (None, "has 3 of 4 judged cases ungraded")


def test_a_board_with_no_grades_says_how_to_grade_it(tmp_path):
    made = Made(tmp_path, 3, benchmark="lookup", judges={"lookup": ["j"]}).controls()
    board = made.row("a", [1, 1, UNJUDGED]).board()  # an exact answer needs no judge
    assert (board.graded, board.invalid, board.row("a").rank, means(board)["a"]) == (False, False, None, None)
    assert "`pytest --run main --judge j --execute --confirm-paid`" in board.conclusion.sentences[0]


def test_a_row_that_waits_for_its_judge_is_not_ranked_on_its_exact_answers(tmp_path):
    made = Made(tmp_path, 3, benchmark="lookup", judges={"lookup": ["j"]})
    board = made.row("a", [judged(accuracy=0), 1, 1]).row("b", [judged(accuracy=1), 1, UNJUDGED]).board()
    assert ranks(board) == {"a": 1, "b": None}
    assert board.row("b").lacks == "has 1 case that no judge has seen"
