"""`searchbench mcp`: the official client on a real run, and each tool's edges in this process."""

import asyncio
import json
import os
import shutil
import sys

import mcp
import pytest
from report.factory import Made, question, search
from support import ROOT
from support.command import searchbench
from support.manual import example
from support.world import LIVE

from searchbench.report.serving.tools import server
from searchbench.storage.stamps import stamp_all


@pytest.fixture
def call(tmp_path):
    return lambda tool, **arguments: asyncio.run(server(tmp_path).call(tool, arguments))


def warnings(result):
    return " ".join(result["warnings"])


def test_the_official_client_reads_the_verdict_of_leaderboard_json(suite, world, tmp_path):
    flags = (suite.dataset(), "--vendors=exa_auto,tavily_basic", "-m", "search_only", "--trials=1", *LIVE)
    assert suite.pytest(*flags, env=world.env).ret == 0
    suite.write("benchmarks/noisy.py", "raise SystemExit('Benchmark( is never imported')")
    board, before = suite.board(), stamp_all(suite.path.rglob("*"))
    settings = json.loads(example("programs.md", "json", "mcpServers"))["mcpServers"]["searchbench"]
    arguments = [word.replace("/path/to/suite", str(suite.path)) for word in settings["args"]]
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "searchbench", *arguments], env=dict(os.environ), cwd=tmp_path
    )

    async def read(mode):
        async with mcp.Client(command, mode=mode) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert json.loads(result.content[0].text) == result.structured_content
                assert result.is_error == ("run" in arguments)
                return result.structured_content

            assert len((await client.list_tools()).tools) == 5
            assert "choose from main." in (await call("get_board", run="../main"))["error"]
            first = (await call("list_questions"))["questions"][0]["id"]
            return await call("get_verdicts"), await call("compare_question", question=first)

    for verdicts, compared in map(asyncio.run, map(read, ["auto", "legacy"])):
        assert (verdicts["run"], verdicts["warnings"]) == ("main", [])
        assert [each["conclusion"] for each in verdicts["verdicts"]] == [board["conclusion"]]
        best, worst = compared["rows"]
        assert (best["row"], best["score"], worst["score"] < 1) == ("exa_auto", 1, True)
        assert compared["gold"]["companies"][0].split(" (")[0] in best["answer"]
        assert best["first_searches"][0]["first_hits"][0].keys() == {"url", "title"}
    assert stamp_all(suite.path.rglob("*")) == before


def test_a_folder_that_is_no_suite_is_refused(tmp_path, monkeypatch, capsys):
    result = searchbench(monkeypatch, capsys, "mcp", "--suite", tmp_path)
    assert (result.ret, "give a suite's full path with --suite" in result.out) == (4, True)


def test_a_board_has_the_reports_figures_and_any_rows_tests(tmp_path, call):
    made = Made(tmp_path, 9).controls().row("a", [1] * 8 + [0]).row("b", [0] * 8 + [0.5])
    pair = made.board().standing("b", "a")

    board = call("get_board", row="b")

    assert [(row["row"], row["rank"], row["score"]) for row in board["rows"]] == [
        ("a", 1, 0.8889),
        ("b", 2, 0.05556),
    ]
    (shown,) = board["comparisons"]
    assert (shown["a"], shown["verdict"], shown["difference"]) == ("b", pair.verdict, -0.8333)
    assert call("get_board")["comparisons"][0]["a"] == "a"


def test_questions_are_paged_by_their_gap_and_compared_by_trial(tmp_path, call):
    made = Made(tmp_path, [question(n, id=str(n)) for n in range(21)], trials=2).row("a").row("b")
    for number in range(21):
        for row, trial in [("a", 1), ("a", 2), ("b", 1), ("b", 2)]:
            failed = (number, row, trial) == (7, "b", 2)
            made.case(row, number, int(not failed), trial=trial, cause="transient" if failed else None)
    made.report()

    assert call("list_questions")["questions"][0] == {"id": "7", "text": "Question 7?", "low": 0.5, "high": 1}
    assert [each["id"] for each in call("list_questions", page=2)["questions"]] == ["20"]
    assert call("list_questions", containing="13 QUESTION")["total"] == 1
    _, row = call("compare_question", question=7, trial=2)["rows"]
    assert (row["score"], row["score_by_trial"], row["error"]) == (0.5, {"1": 1, "2": 0}, "transient")


def test_a_question_is_shown_with_its_other_columns(tmp_path, call):
    Made(tmp_path, [question(0, metadata={"required": ["no_key"]})]).row("a", [1]).report()

    assert "no_key" in call("compare_question", question="q0")["gold"]["columns"]["required"]


def test_a_wrong_argument_gets_the_right_ones(tmp_path, call):
    assert call("get_verdicts")["error"] == "Name a run; none has results yet."
    for mode in ("search_only", "search_and_fetch"):
        Made(tmp_path, 2, name="one", mode=mode).row("a", [1, 0]).report()
    assert call("get_verdicts")["run"] == "one"
    Made(tmp_path, 1, name="two")
    on = {"run": "one", "board": "search_only"}

    for tool, arguments, said in [
        ("get_verdicts", {}, "Name a run; choose from one and two."),
        ("get_verdicts", {"run": "two"}, "is missing; `pytest --run two` makes it"),
        (
            "get_board",
            {"run": "one"},
            "Name a board; choose from mine--search_only and mine--search_and_fetch.",
        ),
        ("get_board", on | {"row": "b"}, "no ranked row 'b'; choose from a."),
        ("list_questions", on | {"page": 2}, "the last is 1"),
        ("compare_question", on | {"question": "q9"}, "choose from q0 and q1."),
        ("compare_question", on | {"question": "q0", "trial": 2}, "no trial '2'; choose from 1."),
        ("compare_question", {"id": "q0"}, "takes question, run, board and trial."),
        ("verdict", {}, "choose from list_runs, get_verdicts"),
    ]:
        assert said in call(tool, **arguments)["error"]


def test_a_stale_partial_or_damaged_report_is_said_to_be_so(tmp_path, call):
    made = Made(tmp_path, 3).row("a", [1, 0]).row("b", [1, 1])
    made.report()
    file = made.run.reports / "leaderboard.json"
    tools = [("get_board", {}), ("list_questions", {}), ("compare_question", {"question": "q0"})]
    assert "stale" not in warnings(call("get_verdicts"))

    os.utime(file, (0, 0))

    for tool, arguments in tools:
        assert all(word in warnings(call(tool, **arguments)) for word in ("is stale", "is partial"))
    (run,) = call("list_runs")["runs"]
    assert ("is stale" in warnings(run), run["boards"][0]["state"]) == (True, "partial")
    shutil.rmtree(made.run.cassettes)
    assert "recordings are not here" in warnings(call("get_verdicts"))
    file.write_text("{")
    assert "leaderboard.json is damaged" in warnings(call("list_runs")["runs"][0])


def test_a_private_datasets_text_is_in_no_result(tmp_path, call):
    asked = [question(0, text="Who is the secret?", answers=("secret",))]
    made = Made(tmp_path, asked, dataset={"private": True})
    made.row("a", [1], searches=[search("secret")], result={"final_response": "secret"}).report()

    compared = call("compare_question", question="q0")

    results = [compared, *map(call, ["list_runs", "get_verdicts", "get_board", "list_questions"])]
    assert not any(word in json.dumps(results) for word in ("secret", "Acme", "a query", "pages.example"))
    assert (compared["rows"][0]["score"], "is private" in warnings(compared)) == (1, True)
    assert "is private" in call("list_questions", containing="secret")["error"]


def test_no_file_outside_the_reports_is_read(tmp_path, call):
    made = Made(tmp_path, 1).row("a", [1])
    made.report()
    assert "gold" in call("compare_question", question="q0")
    (made.run.reports / "trials").rename(tmp_path / "trials")
    records = made.run.reports / "records.jsonl"
    records.write_bytes(records.read_bytes().replace(b'"trials/', b'"../../trials/'))

    compared = call("compare_question", question="q0")

    assert ("gold" in compared, "trial files cannot be read" in warnings(compared)) == (False, True)
    made.run.reports.rename(tmp_path / "elsewhere")
    made.run.reports.symlink_to(tmp_path / "elsewhere")
    assert "leads outside" in call("get_verdicts")["error"]


def test_the_first_releases_report_is_read(tmp_path, call):
    old = shutil.copytree(ROOT / "tests/formats/v1/reports/whole", tmp_path / "reports/whole")
    boards = json.loads((old / "leaderboard.json").read_bytes())["boards"]
    verdicts = call("get_verdicts", run="whole")
    assert [each["conclusion"] for each in verdicts["verdicts"]] == [each["conclusion"] for each in boards]
    assert "An earlier release wrote this" in warnings(verdicts)
    assert all(call("get_board", board=each["id"])["rows"] for each in boards)

    made = Made(tmp_path, 1).row("a", [1])
    made.report()
    records = made.run.reports / "records.jsonl"
    later = ("question_text", "category", "answer")
    records.write_text(
        json.dumps({k: v for k, v in json.loads(records.read_bytes()).items() if k not in later})
    )
    assert call("list_questions")["questions"][0]["text"] == "Question 0?"
    assert call("compare_question", question="q0")["rows"][0]["answer"] == "an answer"
