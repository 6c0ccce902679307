"""A board's figures, against examples worked by hand."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from report.factory import Made, question, said, search, took

from searchbench.benchmarks.score import Score, Target
from searchbench.errors import UsageError
from searchbench.judging.verdicts import Verdict


def test_trials_are_averaged_within_a_question_and_the_sd_is_over_trial_means(tmp_path):
    board = Made(tmp_path, 2, trials=3).row("a", [[1, 0.5, 0], [0.2, 0.3, 0.4]]).board()
    f1 = board.row("a").metrics["f1"]
    assert (f1.mean, f1.sd, f1.questions) == (approx(0.4), approx(0.2), 2)  # trial means: 0.6, 0.4, 0.2
    assert f1.ci95[0] < 0.4 < f1.ci95[1]
    assert board.coverage == "2 questions, 3 trials"


def test_one_trial_has_no_sd_and_a_metric_that_no_case_has_is_unknown(tmp_path):
    metrics = Made(tmp_path, 2).row("a", [1, 0]).board().row("a").metrics
    assert metrics["f1"].sd is None
    assert (metrics["recall"].mean, metrics["recall"].ci95) == (None, None)


def test_a_question_with_more_trials_weighs_no_more(tmp_path):
    board = Made(tmp_path, 2, trials=[3, 1]).row("a", [[1, 1, 1], [0]]).board()
    f1 = board.row("a").metrics["f1"]
    assert (f1.mean, f1.sd, board.partial) == (0.5, 0, False)
    assert board.coverage == "2 questions, 1 to 3 trials"


def test_the_second_metric_breaks_a_tie_and_equal_rows_share_a_rank(tmp_path):
    made = Made(tmp_path, 1)
    for key, f1, precision in [("a", 0.5, 0.4), ("b", 0.5, 0.9), ("c", 0.5, 0.4), ("d", 0.1, 1)]:
        made.row(key, [{"f1": f1, "precision": precision}])
    assert [(row.provider, row.rank) for row in made.board().rows] == [("b", 1), ("a", 2), ("c", 2), ("d", 4)]


def test_fastest_and_cheapest_divide_by_the_score(tmp_path):
    made = Made(tmp_path, 2)
    made.row("a", [0.433] * 2, result=took(49.8, model=0.2165, provider=0.6495))
    made.row("b", [0.25] * 2, result=took(20, model=0.25, provider=0))
    made.row("useless", [0, 0], result=took(1))
    board = made.board()
    a = board.row("a")
    assert round(a.seconds_per_score) == 115
    assert (a.model_usd_per_score, a.usd_per_score) == (approx(0.5), approx(2))
    assert (board.rankings.fastest, board.rankings.cheapest) == (["b", "a"], ["a", "b"])
    assert board.row("useless").seconds_per_score is board.row("useless").usd_per_score is None


def test_without_an_agent_the_cheapest_is_by_all_dollars_and_the_scale_may_start_at_one(tmp_path):
    made = Made(tmp_path, 2, benchmark="answers", mode="answer")
    board = (
        made.row("a", [5, 5], result=took(provider=0.3)).row("b", [3, 3], result=took(provider=0.1)).board()
    )
    assert (board.rankings.cheapest, board.row("b").usd_per_score) == (["b", "a"], approx(0.2))
    assert (board.margin, made.board(margin=0.5).margin) == (0.2, 0.5)
    with pytest.raises(UsageError, match="--margin 4 does not fit quality"):
        made.board(margin=4)


def test_time_and_cost(tmp_path):
    made = Made(tmp_path, 11).row("a")
    for n in range(11):
        made.case(
            "a", n, 1, result=took(10 * n, model=n / 10, provider=0.01, judges=0.5) | {"input_tokens": n}
        )
    row = made.board().row("a")
    assert row.seconds.model_dump() == {"median": 50, "p90": 90, "p95": 95, "mean": 50, "max": 100}
    assert (row.median_seconds, row.median_cost_usd, row.mean_input_tokens) == (50, 0.51, 5)
    assert row.total_cost.model_dump() == {"model": 5.5, "provider": 0.11, "total": 5.61, "judges": 5.5}


def test_a_cost_with_an_unknown_part_is_unknown(tmp_path):
    made = Made(tmp_path, 3).row("a", [1] * 3, result=took(model=0.1)).row("b", [1] * 3, result=took(model=9))
    made.case("a", 0, 1, result=took(model=0.1, provider=None) | {"cost_is_estimate": True})
    board = made.board()
    row = board.row("a")
    assert (row.median_cost.model, row.median_cost_usd, row.total_cost.total) == (0.1, None, None)
    assert (board.total_cost.total, row.cost_is_estimate) == (None, True)
    assert "b is cheapest of those with a known cost" in said(board)


def test_the_conclusion_calls_an_estimated_cost_an_estimate(tmp_path):
    made = Made(tmp_path, 2).row("a", [1, 1], result=took(provider=0.02) | {"cost_is_estimate": True})
    assert "costs an estimated $20.00 per 1,000 questions" in said(made.board())


def test_the_searched_rate_is_not_taken_from_just_the_replies_that_prove_a_search(tmp_path):
    searched, unknown = ({"quality": 3, "searched_rate": rate} for rate in (1, None))
    made = Made(tmp_path, 3, benchmark="answers", mode="answer").row("a", [searched, unknown, unknown])
    made.row("b", [searched] * 2).case("b", 2, unknown, cause="timeout")
    assert [made.board().row(key).metrics["searched_rate"].mean for key in "ab"] == [None, 1]


def test_faults_misses_and_counts_are_added_up(tmp_path):
    def missed(**counts):
        return Score(
            metrics={"f1": 0}, targets=[Target(name="x", found=False, phrases=["acme"])], counts=counts
        )

    made = Made(tmp_path, 3).row("a")
    made.case("a", 0, missed(), cause="timeout", failures=3, searches=[search(cause="timeout")])
    made.case("a", 1, missed(blocked_pages=2), searches=[search("Acme"), search()])
    made.case("a", 2, missed(blocked_pages=1), searches=[search("nothing")])
    row = made.board().row("a")
    assert (row.cases, row.errors, row.errors_by_cause, row.retried_errors) == (3, 1, {"timeout": 1}, 2)
    assert (row.searches.made, row.searches.failed, row.searches.empty, row.rank) == (4, 1, 1, 1)
    assert row.misses == {"error": 1, "never_retrieved": 1, "not_returned": 1}
    assert row.counts == {"blocked_pages": 3}


def test_wins_are_split_on_a_tie_and_controls_take_none(tmp_path):
    questions = [question(n, category=category) for n, category in enumerate("xxyy")]
    board = (
        Made(tmp_path, questions).controls().row("a", [1, 0.5, 0, 0.6]).row("b", [0, 0.5, 0.2, 0.1]).board()
    )
    assert [row.win_rate for row in board.rows] == [2.5 / 4, 1.5 / 4, None, None]
    assert (board.categories, board.row("a").categories) == ({"x": 2, "y": 2}, {"x": 0.75, "y": 0.3})
    assert [(pair.a, pair.b) for pair in board.comparisons] == [("a", "b")]


def test_a_composite_weighs_the_means_of_its_parts(tmp_path):
    whole = {"source_relevance": 0.5, "answer_quality": 0, "groundedness": 1, "composite": 0.5}
    decline = {"source_relevance": None, "answer_quality": 1, "groundedness": None, "composite": 1}
    made = Made(tmp_path, 2, benchmark="citations", mode="answer").row("a", [whole, decline])
    assert made.board().row("a").metrics["composite"].mean == approx(0.4 * 0.5 + 0.3 * 0.5 + 0.3 * 1)
    made.manifest.weights = {"source_relevance": 0, "answer_quality": 0.2, "groundedness": 0.8}
    made.save()
    assert made.board().row("a").metrics["composite"].mean == approx(0.9)


def test_a_row_whose_composite_lacks_a_part_is_not_ranked(tmp_path):
    board = (
        Made(tmp_path, 2, benchmark="citations", mode="answer").row("a", [{"answer_quality": 1}] * 2).board()
    )
    assert (board.row("a").rank, board.row("a").lacks) == (None, "has no composite")


def test_a_row_that_wins_ten_and_ties_ninety_is_better_although_the_intervals_overlap(tmp_path):
    board = Made(tmp_path, 100).row("a", [1] * 55 + [0] * 45).row("b", [1] * 45 + [0] * 55).board()
    a, b = (row.metrics["f1"].ci95 for row in board.rows)
    assert a[0] < b[1]
    assert (board.comparisons[0].verdict, board.comparisons[0].difference) == ("better", approx(0.1))
    assert board.conclusion.sentences[0].endswith("and is better than b.")


def test_an_undecided_pair_says_what_would_settle_it_and_what_else_tells_them_apart(tmp_path):
    made = Made(tmp_path, 10, trials=2).controls()
    made.row("a", [1, 0] * 4 + [1, 1], result=took(9, model=0.1, judges=0.05))
    board = made.row("b", [0, 1] * 5, result=took(3, model=0.35)).board()
    (pair,) = board.comparisons
    more = pair.questions_needed - 10
    assert (pair.verdict, pair.usd_needed) == ("undecided", approx(more * 2 * 0.5))
    advice = board.conclusion.recommendation
    more = advice.questions_needed - 10
    assert "Of the two, a is cheapest ($100.00 per 1,000 questions) and b is fastest (3.0 s)." in said(board)
    assert (advice.buy, f"About {more} more questions, for ${more:.2f}, would" in said(board)) == (None, True)
    assert (board.conclusion.tied, board.conclusion.cheapest, board.conclusion.fastest) == (["b"], "a", "b")


def test_the_margin_decides_what_is_equivalent(tmp_path):
    made = Made(tmp_path, 20).row("a", [0.6, 0.41] * 10).row("b", [0.4, 0.6] * 10)
    assert made.board().comparisons[0].verdict == "undecided"
    assert "and is equivalent to b (within 0.2)." in said(made.board(margin=0.2))


def test_the_margin_is_in_the_metric_s_own_units(tmp_path):
    made = Made(tmp_path, 20, benchmark="answers", mode="answer")
    made.row("a", [3.4, 2.64] * 10).row(
        "b", [2.6, 3.4] * 10
    )  # the 90% interval reaches 0.4 of a point at this look
    assert made.board().margin == 0.2
    verdicts = [made.board(margin=margin).comparisons[0].verdict for margin in (0.3, 0.5)]
    assert verdicts == ["undecided", "equivalent"]


def test_a_rank_won_on_the_second_metric_is_not_called_a_lead(tmp_path):
    made = Made(tmp_path, 4).row("a", [{"f1": 0.5, "precision": 0.5}] * 4)
    board = made.row("b", [{"f1": 0.5, "precision": 0.9}] * 4).board()
    assert board.conclusion.sentences[1].startswith("b shares the lead with F1 0.500")


def test_a_row_whose_lost_verdicts_hide_the_questions_that_decide_neither_wins_nor_loses(tmp_path):
    unread = Score(metrics={}, ungraded=True, verdicts=[Verdict(judge="j", subject="answer", value=None)])
    read = [Verdict(judge="j", subject="answer", value=1)]
    made = Made(tmp_path, 20).row("a", [0.3, 0.4] * 6 + [1] * 8)
    graded = [Score(metrics={"f1": f1}, verdicts=read) for f1 in [0.5, 0.55] * 6]
    board = made.row("b", graded + [unread] * 8).board()
    assert board.conclusion.leader == "a"
    assert (board.conclusion.tied, board.comparisons[0].withheld) == (["b"], "unchecked evidence")


def test_a_leader_is_not_said_to_beat_a_row_that_has_no_rank(tmp_path):
    made = Made(tmp_path, 12).row("a", [0.9, 0.8] * 6).row("stopped", [1])
    for key in "bcd":
        made.row(key, [0.1, 0.3] * 6)
    assert made.board().conclusion.sentences[1].endswith("is better than every other ranked provider.")


def test_no_search_is_ranked_but_never_the_one_to_buy(tmp_path):
    made = Made(tmp_path, 12).row("no_search", [0.9, 0.8] * 6, result=took(1, model=0.01))
    board = made.row("a", [0.2, 0.3] * 6, result=took(9, model=1)).board()
    assert (board.rankings.accurate, board.rankings.cheapest) == (["no_search", "a"], ["a"])
    assert (board.conclusion.leader, board.conclusion.cheapest, board.conclusion.fastest) == ("a", "a", "a")
    assert board.conclusion.sentences[0].endswith("but it is worse than no search at all.")


def test_judges_agreement_and_a_judge_of_its_own_model(tmp_path):
    judges = ["openai/gpt-5.5", "other"]
    made = Made(tmp_path, 4, benchmark="answers", mode="answer", judges={"answers": judges})
    made.row("native", settings={"kind": "answer", "model": "gpt-5.5"}).row("plain", [3] * 4)
    for number, values in enumerate([(1, 1), (3, 4), (5, 5), (2, None)]):
        verdicts = [Verdict(judge=j, subject="answer", value=v) for j, v in zip(judges, values, strict=True)]
        made.case("native", number, Score(metrics={"quality": 3}, verdicts=verdicts))
    board = made.board()
    (pair,) = board.agreement
    assert (pair.subjects, pair.exact, pair.mean_difference) == (3, approx(2 / 3), approx(1 / 3))
    assert pair.correlation == approx(8 / (8 * 26 / 3) ** 0.5)
    assert [row.provider for row in board.rows if "self_judged" in row.flags] == ["native"]


def test_the_notice_and_the_demos_models_are_noted(tmp_path):
    made = Made(
        tmp_path, 1, benchmark="lookup", judges={"lookup": ["overlap"]}, dataset={"notice": "Beware."}
    )
    made.manifest.agent = made.manifest.agent.model_copy(update={"model": "baseline"})
    notice, model, judge, _ = made.row("a", [1]).board().notes
    assert notice == "Beware."
    assert "`baseline`" in model
    assert "`overlap` compares words and is not a language model" in judge


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from([None, 0, 0.5, 1]), min_size=6, max_size=6), min_size=1, max_size=3))
def test_ranked_rows_always_rest_on_the_same_cases(tmp_path_factory, rows):
    made = Made(tmp_path_factory.mktemp("run"), 3, trials=2)
    for number, cells in enumerate(rows):
        made.row(f"r{number}", [cells[0:2], cells[2:4], cells[4:6]])
    board = made.board()
    ranked = [row for row in board.rows if row.rank]
    means = [row.metrics["f1"].mean for row in ranked]
    assert len({row.cases for row in ranked}) <= 1
    assert means == sorted(means, reverse=True)
    assert all(bool(row.rank) != bool(row.lacks) for row in board.rows)
    assert 1 <= len(board.conclusion.sentences) <= 5


def test_rows_of_one_price_are_cheapest_together(tmp_path):
    made = Made(tmp_path, 10).row("a", [1, 0] * 5, result=took(9, provider=0.005))
    made.row("b", [0, 1] * 5, result=took(9, provider=0.001))
    made.row("c", [0, 0, 1, 1, 0.5] * 2, result=took(1, provider=0.001))
    assert "b and c are cheapest ($1.00 per 1,000 questions) and c is fastest" in said(made.board())
