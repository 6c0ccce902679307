import pytest
import typer
from report.factory import ACME, Made, search, upstream_file
from typer.testing import CliRunner

from searchbench.agent.answers import CompanySet
from searchbench.benchmarks.builtin.companies import score_companies
from searchbench.benchmarks.score import Score
from searchbench.cli.show import show
from searchbench.errors import UsageError
from searchbench.judging.verdicts import Verdict


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(show)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.fixture
def made(tmp_path):
    score = score_companies(CompanySet(companies=[{"name": "Wrong", "domain": "wrong.example"}]), [ACME])
    searches = [search("Acme Robotics \x1b[2J[red]"), search(cause="timeout")]
    made = Made(tmp_path, 2, trials=[10, 1]).row("a", [score, 1], searches=searches)
    made.report()
    return made


@pytest.mark.parametrize(
    "case",
    [
        "a-search_only-d1-q01-t1",
        "benchmarks/test_companies.py::test_companies[a-search_only-d1-q01-t1]",
        "q01-t7",
        "reports/main/trials/mine/search_only/a/q0/trial-1.json",
    ],
)
def test_a_case_s_searches_answer_and_misses(invoke, made, case):
    output = invoke(case)
    assert "Question:  Question 0?" in output
    assert 'search "a query": 1 hit' in output
    assert 'search "a query": failed (timeout)' in output
    assert "Companies\n  - Wrong (wrong.example): not in the gold" in output
    assert "Misses\n  - Acme Robotics: not returned" in output


def test_snippets_are_shown_on_request_and_stay_text(invoke, made):
    assert r"Acme Robotics \x1b[2J[red]" in invoke("q02", "--full")
    assert "[red]" not in invoke("q02")


def test_verdicts_and_a_case_that_no_report_lists_yet(invoke, tmp_path):
    verdicts = [
        Verdict(judge="j", subject="answer", value=4, reason="Close enough."),
        Verdict(judge="k", subject="answer", value=None, reason="it could not be read", raw='{"overall'),
    ]
    made = Made(tmp_path, 1, name="other", benchmark="answers", mode="answer")
    made.row("a", [Score(metrics={"quality": 4}, verdicts=verdicts)])
    output = invoke("q01", "--run", "other")
    assert "j on answer: 4. Close enough." in output
    assert 'k on answer: ungraded, as it could not be read. It replied: {"overall' in output


def test_an_upstream_file_is_scored(invoke, tmp_path):
    output = invoke(str(upstream_file(tmp_path, "a", 0, ["Acme"])))
    assert "f1 0.6667" in output
    assert "Bolt: not returned" in output


@pytest.mark.parametrize(
    ("case", "sentence"),
    [
        ("q01", "is part of 10 ids"),
        ("q99", "has no trial file for 'q99'"),
        ("gone.json", "cannot be read"),
        ("reports/main/leaderboard.json", "is not a whole trial file"),
    ],
)
def test_a_mistake_gets_one_sentence(invoke, made, case, sentence):
    with pytest.raises(UsageError, match=sentence):
        invoke(case)
