"""Leaks, memorised questions and errors in the gold."""

import pytest
from report.factory import Made

from searchbench.benchmarks.builtin.companies.gold_errors import resembled
from searchbench.datasets.model import Company

LEAK = [{"url": "https://mirror.example/set", "kind": "dataset_mirror"}]


def test_a_lead_that_rests_on_leaked_questions_does_not_hold(tmp_path):
    made = Made(tmp_path, 20).row("a", [0.5] * 20).row("b", [0.1, 0.2] * 5 + [0.4, 0.62] * 5)
    board = made.row("a", [0.9] * 10, leaks=LEAK).board()
    (recheck,) = board.rechecks
    assert (board.conclusion.leader, board.conclusion.tied) == ("a", [])
    assert (recheck.without, recheck.holds, recheck.leader, recheck.tied) == ("leaked", False, "b", ["a"])
    assert recheck.sentence in board.notes
    assert (len(board.leaks), board.leaks[0].rows, board.row("a").leaked_cases) == (10, ["a"], 10)


def test_an_equivalence_that_rests_on_leaked_questions_does_not_hold(tmp_path):
    made = Made(tmp_path, 100).row("a", [1] * 94 + [0.9, 0.1] * 3).row("b", [1] * 94 + [0.1, 0.8] * 3)
    board = made.row("a", [1] * 94, leaks=LEAK).board()
    (recheck,) = board.rechecks
    assert (board.comparisons[0].verdict, recheck.holds) == ("equivalent", False)
    assert recheck.sentence.endswith("a is no longer shown to be equivalent to b.")


@pytest.mark.parametrize(("known", "holds"), [(2, True), (19, None)])
def test_the_verdict_without_the_questions_that_the_model_knows(tmp_path, known, holds):
    made = Made(tmp_path, 20).row("a", [0.9, 0.8] * 10).row("b", [0.1] * 20)
    (recheck,) = made.row("no_search", [1] * known + [0] * (20 - known)).board().rechecks
    assert (recheck.without, len(recheck.questions), recheck.holds) == ("memorised", known, holds)


def test_near_misses_and_companies_that_several_rows_return_are_listed(tmp_path):
    def extra(*companies):
        return [{"name": name, "domain": domain} for name, domain in companies]

    made = Made(tmp_path, 1, trials=2)
    made.row(
        "a", [0.5], not_in_gold=extra(("Acme Robotics, Inc.", None), ("Zed", "zed.example"), ("Lone", None))
    )
    board = made.row("b", [0.5], not_in_gold=extra(("Zed Ltd", "https://www.zed.example/"))).board()
    assert [(error.name, error.resembles, error.rows) for error in board.gold_errors] == [
        ("Acme Robotics, Inc.", "Acme Robotics", ["a"]),
        ("Zed", None, ["a", "b"]),
    ]
    assert board.row("a").metrics["f1"].mean == 0.5


@pytest.mark.parametrize(
    ("name", "domain", "alike"),
    [
        ("The General Motors Company", None, True),
        ("Genral Motors S.A.", None, True),
        ("GM Corp", None, True),
        ("Cars", "investor.gm.example", True),
        ("General Mills", "mgm.example", False),
        ("", None, False),
    ],
)
def test_what_resembles_a_gold_company(name, domain, alike):
    gold = Company(entity_key="gm", name="General Motors", domain="gm.example", aliases=("GM",))
    assert (resembled(name, domain, [gold]) is gold) == alike
