"""What CI shows of a session: JUnit XML, summary.md and the job's summary."""

import xml.etree.ElementTree as ET

import pytest
from support.server import Send
from support.world import LIVE

JUNIT = "--junitxml=junit.xml"
BELOW = "--min f1=0.6 fails on companies / mine / search_only: tavily_basic has 0.5."


def checks(suite):
    """Return the message of each of our own test cases, after checking the file's totals."""
    tree = ET.parse(suite.path / "junit.xml")
    cases, totals = list(tree.iter("testcase")), tree.find("testsuite").attrib
    assert (int(totals["tests"]), int(totals["failures"])) == (len(cases), len(list(tree.iter("failure"))))
    return {
        case.get("name"): case.findtext("failure") for case in cases if case.get("classname") == "searchbench"
    }


def summary(suite):
    return (suite.path / "reports/main/summary.md").read_text(encoding="utf-8")


@pytest.fixture
def recorded(live):
    live.run(*live.companies())
    return live.suite


def test_a_gate_is_a_test_case_and_heads_the_summary(recorded):
    job = recorded.write("job.md", "An earlier step")
    env = {"GITHUB_STEP_SUMMARY": str(job)}

    assert recorded.pytest("--min", "f1=0.6", JUNIT, env=env).ret == 1
    failed = summary(recorded)
    assert checks(recorded) == {"gates": BELOW}
    assert failed.startswith("## searchbench: main\n\n**Failed.**\n\n- ")
    assert BELOW in failed
    assert not (recorded.path / ".pytest_cache/v/cache/lastfailed").exists()

    assert recorded.pytest("--min", "f1=0.4", JUNIT, env=env).ret == 0
    assert checks(recorded) == {"gates": None}
    assert "**Passed.**" in summary(recorded)
    assert job.read_text(encoding="utf-8") == f"An earlier step\n{failed}\n{summary(recorded)}"

    assert recorded.pytest(JUNIT).ret == 0
    assert (checks(recorded), "**" in summary(recorded)) == ({}, False)


def test_with_workers_a_failed_gate_is_reported_once(recorded):
    job = recorded.path / "job.md"
    result = recorded.process("-n1", "--min", "f1=0.6", JUNIT, env={"GITHUB_STEP_SUMMARY": str(job)})
    assert (result.ret, checks(recorded)) == (1, {"gates": BELOW})
    assert job.read_text(encoding="utf-8").count(BELOW) == 1


def test_a_refused_baseline_and_an_empty_selection_fail_in_junit(recorded):
    manifest = (recorded.path / "cassettes/main/manifest.json").read_text(encoding="utf-8")
    recorded.write("cassettes/old/manifest.json", manifest)
    assert recorded.pytest("--baseline", "old", JUNIT).ret == pytest.ExitCode.USAGE_ERROR
    assert "The run old has no up-to-date report" in checks(recorded)["session"]

    assert (
        recorded.pytest("--min", "f1=0.1", "-k", "nothing", JUNIT).ret == pytest.ExitCode.NO_TESTS_COLLECTED
    )
    assert checks(recorded)["session"]


def test_an_invalid_board_fails_in_junit(ranked):
    ranked.rows(good="a3 b2 c1")
    ranked.grade = lambda shown: 0
    ranked.run(ranked.questions(8), "--judge=gpt-5.4-mini", JUNIT, ret=1)
    assert checks(ranked.suite) == {"controls": "The board log, judged_hits is invalid: its controls failed."}
    assert "INVALID" in summary(ranked.suite)


def test_a_session_that_only_skipped_fails_in_junit(suite, world):
    world.exa = lambda seen: Send({}, status=401)
    flags = (suite.dataset(), "--vendors=exa_auto", "-m", "search_only", "--trials=1", *LIVE, JUNIT)
    assert suite.pytest(*flags, env=world.env).ret == pytest.ExitCode.INTERRUPTED
    assert checks(suite)["measured"].startswith("Nothing was measured")
    assert "Unfinished, 2 cases" in summary(suite)


def test_a_job_summary_that_cannot_be_written_is_named_and_fails_nothing(recorded):
    result = recorded.pytest(env={"GITHUB_STEP_SUMMARY": "no/such/file"})
    assert (result.ret, "check GITHUB_STEP_SUMMARY" in result.out) == (0, True)


def test_several_boards_are_an_overview_unless_verbose(live):
    out = live.run(*live.lookup(mode="retrieval or search_only"))
    assert (out.count("lookup / facts / "), "95% CI" in out) == (2, False)
    assert live.suite.pytest("-v").out.count("95% CI") == 2
    assert live.suite.pytest("-qq").out.split()[1:3] == ["searchbench:", "main"], "no dots come first"
