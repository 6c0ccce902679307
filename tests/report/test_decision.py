"""What a board tells a buyer: who may be the best, on what evidence, at what price, and what to buy."""

import random
from statistics import fmean

import pytest
from report.factory import Made, question, said, search, took, upstream_file
from report.test_labels import label
from support.judge import verdict
from support.ranked import JUDGE, finds, true_grade
from support.server import Send

from searchbench import Score
from searchbench.judging.verdicts import Verdict
from searchbench.report.analysis import regression
from searchbench.report.analysis.combinations import fuse
from searchbench.report.analysis.verdict import overview
from searchbench.report.building import read_folder
from searchbench.report.load.run import load_boards
from searchbench.report.render import tables, terminal

approx = pytest.approx
READ, LOST = ([Verdict(judge="j", subject="answer", value=value)] for value in (0, None))


def coin(share, size, seed=0):
    draw = random.Random(seed)
    return [float(draw.random() < share) for _ in range(size)]


def test_the_headline_is_the_rows_that_may_be_the_best(tmp_path):
    made = Made(tmp_path, 60).controls().row("a", coin(0.8, 60), result=took(model=0.02))
    board = made.row("b", coin(0.75, 60, 1), result=took(model=0.01)).row("c", coin(0.3, 60, 2)).board()

    assert board.conclusion.sentences[0].endswith("may each be the best; c is ruled out.")
    advice = board.conclusion.recommendation
    assert (advice.buy, len(advice.sentences), f"--sample {advice.questions_needed}" in said(board)) == (
        None,
        2,
        True,
    )


def test_the_cheapest_row_that_is_as_good_is_recommended_with_its_bill(tmp_path):
    scores = coin(0.5, 100)
    made = Made(tmp_path, 100).controls().row("dear", scores, result=took(2, model=0.03, provider=0.02))
    made.row("cheap", scores, result=took(2, model=0.03, provider=0.01)).row("poor", [0] * 100)

    board = made.board(volume=50_000)

    assert board.conclusion.recommendation.sentences == [
        "Buy cheap: it is as good as the best, within 0.05, and the cheapest that is.",
        "It costs $40.00 per 1,000 questions ($10.00 to the vendor and $30.00 to the model), "
        "or $2,000.00 a month for 50,000, and takes 2.0 s (p95 2.0 s).",
    ]
    assert board.row("cheap").bill.per_right_answer == approx(0.04 / fmean(scores))


@pytest.mark.parametrize(("size", "tied"), [(12, ["b"]), (200, [])])
def test_a_weighted_verdict_allows_for_rare_failures_as_the_plain_one_does(tmp_path, size, tied):
    made = Made(tmp_path, [question(n, frequency=1 + n % 2) for n in range(size)]).controls()
    made.row("a", [0.55 + n % 3 / 100 for n in range(size)]).row("b", [0.5] * size)

    board = made.board()

    assert (board.conclusion.tied, board.adjusted[0].tied) == (tied, tied)


def test_cheapest_goes_by_the_mean_of_the_whole_cost(tmp_path):
    made = Made(tmp_path, 10).row("spiky", [1] * 10, result=took(provider=0.1))
    made.case("spiky", 0, 1, result=took(provider=3.7))

    board = made.row("steady", [1] * 10, result=took(model=0.2)).board()

    assert (board.conclusion.cheapest, board.row("spiky").bill.per_1000.total) == ("steady", approx(460))


def test_a_cache_makes_no_row_the_fastest(tmp_path):
    made = (
        Made(tmp_path, 20, trials=3)
        .row("plain", [1] * 20, result=took(0.3))
        .row("caches", [1] * 20, result=took(0.054))
    )
    for number in range(20):
        made.case("caches", number, 1, result=took(0.6))

    board = made.board()

    assert (board.conclusion.fastest, board.row("caches").first_seconds.p95) == ("plain", approx(0.6))


def test_lost_verdicts_do_not_give_exact_answers_their_weight(tmp_path):
    wrong, lost = (
        Score(metrics={"accuracy": 0}, verdicts=READ),
        Score(metrics={}, verdicts=LOST, ungraded=True),
    )
    made = Made(tmp_path, 100, benchmark="lookup").row("lossy", [1] * 60 + [wrong] * 24 + [lost] * 16)

    assert made.board().row("lossy").metrics["accuracy"].mean == approx(0.6)


def test_verdicts_lost_on_the_wrong_answers_lift_no_row(tmp_path):
    right, wrong = (Score(metrics={"accuracy": value}, verdicts=READ) for value in (1, 0))
    lost = Score(metrics={}, verdicts=LOST, ungraded=True)
    made = Made(tmp_path, 100, benchmark="lookup").row("lossy", [right] * 60 + [lost] * 40)

    board = made.row("honest", [right] * 45 + [wrong] * 30 + [right] * 25).board()

    assert (board.conclusion.leader, board.row("lossy").rank) == ("honest", None)
    assert "lossy is not ranked (it scores 0.6 on what could be checked, below honest)" in said(board)


@pytest.mark.parametrize(
    ("checked", "leader", "tied"), [(0.1, "honest", []), (0.6, "honest", []), (0.8, "blocked", ["honest"])]
)
def test_blocked_pages_lift_no_row(tmp_path, checked, leader, tied):
    def score(value, proven):
        def parts(of_pages):
            return {"source_relevance": of_pages, "answer_quality": 1, "groundedness": of_pages}

        return Score(metrics=parts(value), proven=parts(proven) if proven < value else {}, verdicts=READ)

    made = Made(tmp_path, 40, benchmark="citations", mode="answer").row("blocked", [score(1, checked)] * 40)

    board = made.row("honest", [score(value, value) for value in [0.7, 0.88] * 20]).board()

    assert (board.conclusion.leader, board.conclusion.tied) == (leader, tied)


@pytest.mark.parametrize(
    ("says", "problem"), [("correct", "control_null scored 1"), ("incorrect", "control_oracle scored 0")]
)
def test_lookups_controls_catch_a_judge_that_always_says_the_same(live, suite, world, says, problem):
    model = world.model
    world.model = lambda seen: verdict(says) if "messages" in seen.json else model(seen)

    assert problem in " ".join(live.run(*live.lookup(3, "search_only"), ret=1).split())
    assert suite.board()["conclusion"]["leader"] is None


def test_errors_that_decide_are_named_with_the_result_without_them(tmp_path):
    scores = coin(0.8, 45)
    made = Made(tmp_path, 45).controls().row("lucky", scores).row("unlucky", scores)
    for number in range(13):
        made.case("unlucky", number, 0, searches=[search(cause="transient"), search("fine")])

    board = made.board()

    assert (board.conclusion.tied, board.conclusion.recommendation.buy) == ([], None)
    assert "Errors decided this: without the 13 cases of unlucky in which something failed," in said(board)
    assert "is not significantly different from" in said(board)


def test_errors_that_decide_nothing_leave_the_recommendation(tmp_path):
    made = Made(tmp_path, 45).controls().row("good", [1] * 45).row("poor", coin(0.3, 45))
    made.case("poor", 0, 0, cause="transient")

    assert made.board().conclusion.recommendation.buy == "good"


def test_each_category_with_enough_questions_has_a_verdict(tmp_path):
    kinds = ["news"] * 25 + ["code"] * 25 + ["rare"] * 9
    made = Made(tmp_path, [question(n, category=kind) for n, kind in enumerate(kinds)])
    made.row("fresh", [float(kind != "code") for kind in kinds]).row(
        "deep", [float(kind == "code") for kind in kinds]
    )

    board = made.board()

    assert [(each.category, each.leader, each.tied) for each in board.category_verdicts] == [
        ("code", "deep", []),
        ("news", "fresh", []),
    ]
    assert "In the category code, deep is the best." in board.notes


def test_a_baseline_corrects_over_all_its_boards(tmp_path):
    def verdicts(boards):
        runs = []
        for name, scores in (("old", [1] * 11 + [0] * 2), ("new", [0] * 11 + [1] * 2)):
            for number in range(boards):
                made = Made(tmp_path / str(boards), 60, name=name, slug=f"set{number}")
                made.row("a", (scores if number == 0 else [1] * 13) + [1, 0] * 23 + [1]).report()
            runs.append(made.run)
        changes = regression.compare(load_boards(runs[1], runs[1].read_manifest()), runs[0], margin=None)
        return changes[0].compared[0].verdict

    assert (verdicts(1), verdicts(5)) == ("worse", "undecided")


def test_retrieval_ranks_by_finding_unless_told_otherwise(ranked, suite):
    ranked.rows(first=lambda n: "a3" if n % 4 else "d0", second="b0 a3")

    ranked.run(*ranked.facts(80))
    by_finding = ranked.board("retrieval")
    assert suite.pytest("--rank-by=mrr").ret == 0

    assert (by_finding["primary_metric"], by_finding["conclusion"]["leader"]) == ("hit_at_5", "second")
    assert ranked.board("retrieval")["conclusion"]["leader"] == "first"
    assert ranked.board("retrieval")["controls"]["status"] == "passed"
    assert "first leads with Hit@1" in ranked.command("report", "--rank-by", "hit_at_1").out
    for metric in ("snippet_tokens", "f1"):
        assert "choose from hit_at_5, mrr" in ranked.run(f"--rank-by={metric}", ret=4)


def test_fusion_favours_what_both_rows_return_and_never_looks_at_the_gold():
    first, second = [("a", 0), ("b", 0), ("a", 1), ("c", 1)], [("d", 1), ("c", 0)]

    assert fuse(first, second) == [("c", 0), ("a", 0), ("d", 1), ("b", 0)]


def test_two_rows_that_find_different_answers_are_named_with_their_cost_and_time(ranked):
    ranked.prices = {"odd": 0.001, "even": 0.004}
    ranked.rows(
        odd=lambda n: "a3 b0 c0" if n % 2 else "d0 b0 c0", even=lambda n: "e0 f0 g0" if n % 2 else "h3 f0 g0"
    )

    out = ranked.run(*ranked.facts(80))

    merge, fallback = ranked.board("retrieval")["combinations"]
    assert (merge["score"]["mean"], merge["usd_per_1000"], merge["beats_every_row"]) == (1, approx(5), True)
    assert (fallback["rows"], fallback["usd_per_1000"], fallback["beats_every_row"]) == (
        ["odd", "even"],
        approx(1),
        False,
    )
    assert ("merged with" in out, "falling back" in out, len(ranked.engine.seen)) == (True, False, 160)


def test_a_fallback_pays_for_the_second_row_only_on_an_error_or_too_few_hits(ranked):
    ranked.prices = {"cheap": 0.001, "dear": 0.01}
    ranked.rows(
        cheap=lambda n: ["", Send(status=404), "a3 b0 c0", "a3 b0 c0", "a3 b0 c0"][n % 5],
        dear=lambda n: "h3 f0 g0" if n % 5 < 3 else "e0 f0 g0",
    )

    out = ranked.run(*ranked.facts(100), "--concurrency=1", ret=1)

    fallback = ranked.board("retrieval")["combinations"][1]
    assert (fallback["score"]["mean"], 3 < fallback["usd_per_1000"] < 7) == (1, True)
    assert "cheap falling back to dear scores 1.000" in out


def test_rows_that_find_the_same_are_not_named_together(ranked):
    ranked.rows(one=finds(0.6), two=finds(0.6), three=finds(0.5))

    assert "Two rows do better" not in ranked.run(*ranked.facts(60))


def test_labels_make_no_difference_between_equal_rows_or_runs(ranked, suite):
    ranked.rows(old="a3 b2")
    ranked.run(dataset := ranked.questions(30), JUDGE, "--run=unlabelled")
    ranked.run(dataset, JUDGE)
    label(ranked.command, lambda line: true_grade(line) - 2)
    assert "passes --baseline" in ranked.run("--baseline=unlabelled", live=[])
    ranked.rows(twin="c3 d2")

    ranked.run(dataset)

    board = ranked.board()
    assert (board["conclusion"]["tied"], board["comparisons"][0]["withheld"]) == (["old"], "uneven labels")


def test_a_cheaper_row_that_is_worse_by_less_than_the_margin_is_recommended(tmp_path):
    made = Made(tmp_path, 200).row("dear", [1] * 155 + [0] * 45, result=took(provider=0.01))
    made.row("cheap", [1] * 139 + [0] * 61, result=took(provider=0.001))

    assert [made.board(margin=margin).conclusion.recommendation.buy for margin in (0.05, 0.2)] == [
        "dear",
        "cheap",
    ]


def test_failures_that_cost_nothing_make_no_row_the_cheapest(tmp_path):
    made = (
        Made(tmp_path, 50)
        .row("a", [1] * 50, result=took(provider=0.001))
        .row("b", [1] * 50, result=took(provider=0.001))
    )
    made.case("b", 0, 0, cause="transient", result=took())

    assert made.board().conclusion.cheapest is None


@pytest.mark.parametrize("spared", [0, 1])
def test_no_verdict_holds_without_errors_that_leave_nothing_of_a_row(tmp_path, spared):
    made = Made(tmp_path, 30).row("lucky", [1, 0, 1] * 10).row("unlucky", [0] * 30, cause="model_failed")

    board = made.row("unlucky", [0] * spared).board()

    assert (board.conclusion.recommendation.buy, board.rechecks[0].holds) == (None, None)
    assert "too little is left of unlucky for a verdict" in board.conclusion.state[0]
    assert overview.line(board).state == "errors may have decided it"


@pytest.mark.parametrize("paid", [[1, 1, 1, 1, 1], [1]], ids=["ranked", "unranked"])
def test_a_board_on_which_any_case_was_paid_for_has_a_bill(tmp_path, paid):
    made = Made(tmp_path, 5).row("free", [1] * 5, result=took()).row("paid", paid, result=took())
    made.case("paid", 0, 1, result=took(provider=0.05))

    board = made.board()

    assert (board.free, len(tables.bill(board).lines)) == (False, 2)


@pytest.mark.parametrize(
    ("size", "ours", "theirs", "advice"),
    [
        (10, None, 0.01, "It is not settled whether b is as good as a, whose cost is unknown."),
        (10, 0.01, None, "a leads, though not every cost is known."),
        (10, None, None, "a leads, though not every cost is known."),
        (200, None, 0.01, "but it is within 0.2 of it, though not every cost is known."),
    ],
)
def test_no_row_costs_less_than_an_unknown_amount(tmp_path, size, ours, theirs, advice):
    made = Made(tmp_path, size).row("a", [1] * size, result=took(provider=ours))
    made.row("b", ([1] * 9 + [0]) * (size // 10), result=took(provider=theirs))

    assert made.board(margin=0.2).conclusion.recommendation.sentences[0].endswith(advice)


def test_two_rows_of_unknown_cost_say_so(tmp_path):
    made = Made(tmp_path, 80, benchmark="lookup", mode="retrieval")
    for key, half in (("even", 0), ("odd", 1)):
        found = [float(n % 2 == half) for n in range(80)]
        scores = [Score(metrics={"hit_at_5": value}, ranked=[(key, value)]) for value in found]
        made.row(key, scores, result=took(provider=None))

    assert "did not choose it, for an unknown amount and" in said(made.board())


def test_cheapest_says_why_when_failures_give_another_row_a_lower_bill(tmp_path):
    made = Made(tmp_path, 20).row("steady", [1] * 20, result=took(provider=0.005))
    made.row("flaky", [1] * 20, result=took(provider=0.0051))
    made.case("flaky", 0, 0, cause="transient", result=took())

    assert "steady is cheapest ($5.00 per 1,000 questions without an error)" in said(made.board())


def test_the_advice_says_that_its_row_loses_on_the_questions_that_are_asked_most(tmp_path):
    made = Made(tmp_path, [question(n, frequency=100 if n < 30 else 1) for n in range(120)])

    board = made.row("tail", [0] * 30 + [1] * 90).row("head", [1] * 30 + [0] * 90).board()

    caveat = "is worse than head when questions count as often as they are asked"
    assert board.conclusion.recommendation.sentences[0] == f"Buy tail, which is the best; but tail {caveat}."
    assert overview.line(board).verdict == f"buy tail: the best, but it {caveat}"


def test_the_advice_says_that_its_cheap_row_does_not_beat_the_model_alone(tmp_path):
    made = Made(tmp_path, 200).row("dear", [1] * 150 + [0] * 50, result=took(provider=0.01))
    made.row("cheap", [1] * 125 + [0] * 75, result=took(provider=0.001))

    board = made.row("no_search", [1] * 138 + [0] * 62).board(margin=0.2)

    assert "costs less; but cheap is not shown to be better than no search at all." in said(board)


@pytest.mark.parametrize(("other", "scores"), [("no_search", [1] * 20), ("unfinished", [1] * 19)])
def test_a_provider_with_no_ranked_rival_does_not_lead(tmp_path, other, scores):
    board = Made(tmp_path, 20).row("a", [0.1] * 20).row(other, scores).board()

    assert overview.line(board).verdict == "a is the only provider ranked"


def test_equal_rows_have_one_rank_in_the_terminal(tmp_path):
    report = Made(tmp_path, 2).row("a", [1, 1]).row("b", [1, 1]).row("c", [1, 0]).report()

    assert "1. a, 1. b, 3. c" in terminal.render(report, width=100, color=False, encoding="utf-8")


def test_a_partial_board_does_not_say_that_an_unstarted_row_has_questions(tmp_path):
    board = Made(tmp_path, 3).row("a", [1, 1]).row("b").board()

    assert "2 of 3 questions that all ranked rows have; b is not ranked" in said(board)


def test_advice_on_a_folder_says_where_its_command_works(tmp_path):
    for number in range(8):
        upstream_file(tmp_path, "a", number, ["Acme"] * (number % 2))
        upstream_file(tmp_path, "b", number, ["Acme"] * (number % 3))

    leaderboard = read_folder(tmp_path).leaderboard

    assert "pytest --run" in said(leaderboard.boards[0])
    assert "works only in the suite that recorded these files" in leaderboard.notes[0]


def test_the_command_that_would_settle_it_keeps_the_metric_and_the_margin(tmp_path):
    made = Made(tmp_path, 20)
    for key, seed in (("a", 1), ("b", 2)):
        made.row(key, [{"f1": 1, "recall": value} for value in coin(0.6, 20, seed)])

    assert "--rank-by recall --margin 0.1 --sample" in said(made.board(rank_by="recall", margin=0.1))


def test_a_row_that_wins_with_a_failure_in_every_case_is_recommended(tmp_path):
    searches = [search("fine"), search("fine"), search(cause="transient")]

    board = Made(tmp_path, 30).row("a", [1] * 30, searches=searches).row("b", [0] * 30).board()

    assert (board.conclusion.recommendation.buy, board.rechecks) == ("a", [])
