"""Which benchmark a file of questions alone feeds."""

import pytest
from support.ranked import JUDGE


@pytest.mark.parametrize(
    ("header", "flags", "benchmark"),
    [
        ("question", ["--vendors=exa_auto,tavily_basic"], "relevance"),
        ("question", ["-k", "exa_auto or brave"], "relevance"),
        ("question", ["-m", "relevance"], "relevance"),
        ("question", ["--judge=local"], "relevance"),
        ("question", [], "citations"),
        ("question", ["--vendors=exa_answer"], "citations"),
        ("question", ["-k", "exa"], "citations"),
        ("question,category", ["--vendors=exa_auto"], "answers"),
        ("question,category", ["-m", "relevance"], "relevance"),
    ],
)
def test_the_rows_that_are_named_decide(suite, header, flags, benchmark):
    suite.write("mine.csv", f"{header}\n" + "".join(f"Why {n}?{',x' * header.count(',')}\n" for n in (1, 2)))

    assert f"2 questions for {benchmark}" in suite.pytest("--dataset=mine.csv", "--plan", *flags).out


def test_a_file_keeps_the_benchmark_that_it_has_in_the_run(ranked, suite):
    ranked.rows(good="a3")
    ranked.questions(2)
    ranked.run("--dataset=log.txt", JUDGE)

    replay = suite.pytest("--dataset=log.txt")

    assert (replay.ret, "2 questions for relevance" in replay.out) == (0, True), replay


def test_the_plan_and_the_run_say_what_was_merged_and_what_was_not_read(ranked, suite):
    ranked.rows(good="a3")
    suite.write("log.csv", "query,anwser\ntopic 1,x\ntopic 1,x\ntopic 2,y\n")

    for out in (
        ranked.run("--dataset=log.csv", JUDGE, live=["--plan"]),
        ranked.run("--dataset=log.csv", JUDGE, "-q"),
    ):
        assert "anwser" in out
        assert "3 lines" in out


def test_a_suite_from_before_the_benchmark_is_told_which_file_it_lacks(ranked, suite):
    ranked.rows(good="a3")
    (suite.path / "benchmarks" / "test_relevance.py").unlink()

    assert "no test for relevance; copy" in ranked.run(ranked.questions(1), JUDGE, ret=4)
