import csv
import json

import pytest
import typer
from report.factory import Made, question, upstream_file
from typer.testing import CliRunner

from searchbench.cli.report import report
from searchbench.errors import SearchbenchError, UsageError


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(report)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture
def made(tmp_path):
    return Made(tmp_path, 12).controls().row("a", [0.9, 0.8] * 6).row("b", [0.1, 0.3] * 6)


@pytest.mark.parametrize("source", [(), ("main",), ("reports/main",), ("cassettes/main/",)])
def test_a_run_is_rebuilt_and_printed(invoke, made, source):
    result = invoke(*source)
    assert (result.exit_code, "a leads with F1 0.850" in result.stdout) == (0, True)
    assert json.loads((made.run.reports / "leaderboard.json").read_bytes())["run"] == "main"


def test_a_copy_with_no_questions_has_every_case_and_no_text(invoke, made, tmp_path):
    assert invoke("--out", "site").exit_code == 0
    assert invoke("--out", "site", "--no-questions").exit_code == 0
    files = b"".join(path.read_bytes() for path in (tmp_path / "site").rglob("*.*"))
    assert [text for text in (b"Question 1?", b'an answer"', b"a snippet") if text in files] == []
    assert len((tmp_path / "site/records.jsonl").read_bytes().splitlines()) == 48
    with pytest.raises(UsageError, match="add --out"):
        invoke("--no-questions")


def test_csv_and_margin(invoke, made, tmp_path):
    assert invoke("--csv", "out/board.csv", "--margin", "0.1").exit_code == 0
    with (tmp_path / "out" / "board.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["provider"], row["rank"]) for row in csv.DictReader(file)]
    assert rows == [("a", "1"), ("b", "2"), ("control_oracle", ""), ("control_null", "")]
    assert json.loads((made.run.reports / "leaderboard.json").read_bytes())["boards"][0]["margin"] == 0.1


def test_strict_refuses_an_incomplete_row_and_writes_nothing(invoke, made):
    made.row("c", [1])
    with pytest.raises(SearchbenchError, match="c has 1 of 12 cases") as refusal:
        invoke("--strict")
    assert not isinstance(refusal.value, UsageError), "it must exit with 1"
    assert not (made.run.reports / "leaderboard.json").exists()
    assert invoke().exit_code == 0


def test_an_invalid_board_is_shown_and_fails(invoke, made):
    made.row("control_null", [1])
    result = invoke()
    assert (result.exit_code, "[INVALID]" in result.stdout) == (1, True)


def test_against_compares_each_row_with_itself(invoke, made, tmp_path):
    Made(tmp_path, 12, name="old").row("a", [0.9, 0.8] * 6).row("b", [0.7] * 12).report()
    result = invoke("--against", "old")
    lines = [line.split()[:3] for line in result.stdout.partition("against the run old")[2].splitlines()]
    assert ["a", "undecided", "+0.000"] in lines
    assert ["b", "worse", "-0.500"] in lines


def test_a_folder_of_upstream_s_files_is_scored_and_left_as_it_was(invoke, tmp_path):
    folder = tmp_path / "theirs"
    upstream_file(folder, "a", 0, ["Acme"])
    (folder / "leaderboard.json").write_text("{}")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    assert "F1 0.667" in invoke("theirs").stdout
    assert invoke("theirs", "--out", "ours").exit_code == 0
    assert (tmp_path / "ours" / "leaderboard.md").is_file()
    with pytest.raises(UsageError, match="whose files are never changed"):
        invoke("theirs", "--out", "theirs")
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["nothing"], "no run or folder called nothing"),
        (["no/such"], "neither a run nor a folder"),
        (["--against", "nothing"], "no run called nothing"),
        (["unreplayed"], "replay it with `pytest --run unreplayed`"),
        (["--margin", "5"], "--margin 5 does not fit f1"),
        (["--csv", "reports"], "--csv reports cannot be written"),
        (["--csv", "reports/main/leaderboard.json"], "name a .csv file"),
    ],
)
def test_a_mistake_gets_one_sentence(invoke, made, tmp_path, arguments, sentence):
    Made(tmp_path, 1, name="unreplayed").row("a")
    with pytest.raises(UsageError, match=sentence):
        invoke(*arguments)
    assert not (tmp_path / "reports" / "nothing").exists()


def test_a_run_that_is_being_recorded_is_left_alone(invoke, made):
    with made.run.locked(), pytest.raises(UsageError, match="Another process is using the run main"):
        invoke()


def test_several_boards_are_an_overview_unless_verbose(invoke, made, tmp_path, monkeypatch):
    Made(tmp_path, 2, slug="other").row("a", [1, 0])
    assert [invoke(*flags).stdout.count("95% CI") for flags in ((), ("-v",))] == [0, 2]
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "job.md")
    assert "buy a: the best (F1 0.850" in invoke().stdout
    assert (tmp_path / "job.md").read_bytes() == b"\n" + (made.run.reports / "summary.md").read_bytes()


@pytest.mark.parametrize("source", ["main", "reports", "reports/main/trials", "reports/main/trials/mine"])
def test_out_has_no_text_of_a_private_dataset(invoke, tmp_path, source):
    made = Made(tmp_path, [question(0, text="Who is the secret?")], dataset={"private": True})
    made.row("a", [1], result={"final_response": "The secret"})
    assert invoke(source, "--out", "out").exit_code == 0
    assert not [path for path in (tmp_path / "out").rglob("*.*") if b"secret" in path.read_bytes()]
