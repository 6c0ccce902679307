"""Whole runs on loopback. Exa shows the name that the task needs, and Tavily a longer one."""

import json
import shlex
import shutil
import sys

import pytest
from support import ROOT
from support.manual import example
from support.world import LIVE, message, responses, tool_call

NAME = "max_tasks_per_child"
CODE = f"def start():\n    return Pool({NAME}=20)"
TASKS = "--dataset=tasks.csv"


@pytest.fixture
def web(suite, world):
    def vendor(text):
        page = {"url": "https://blog.example/", "title": "Pools", "content": text, "highlights": [text]}
        return lambda seen: {"results": [page]}

    def model(seen):
        if "tools" in seen.json and len(seen.json["input"]) == 1:
            return responses(tool_call("web_search", query="replace workers"))
        return responses(message({"code": f"```python\n{CODE}\n```"}))

    suite.write("tasks.csv", example("coding.md", "csv", "required"))
    world.exa, world.tavily = vendor(r"Set max\_tasks\_per\_child."), vendor(f"Set {NAME}ren.")
    world.model = model
    return world


def scores(suite, mode="search_only"):
    return {
        key: (row["metrics"]["passed"]["mean"], row["metrics"]["grounded"]["mean"], row["misses"])
        for key, row in suite.rows(mode).items()
    }


def test_a_remembered_name_passes_and_only_a_shown_one_is_grounded(suite, web, ranked):
    flags = ("--dataset=tasks.csv", "--vendors=exa_auto,tavily_basic,no_search", *LIVE, "-m")

    result = suite.pytest(*flags, "coding and search_only", env=web.env)

    assert (result.ret, suite.board()["primary_metric"]) == (0, "grounded"), result
    assert (live := scores(suite)) == {
        "exa_auto": (1, 1, {}),
        "tavily_basic": (1, 0, {"never_retrieved": 1}),
        "no_search": (1, 0, {"never_retrieved": 1}),
        "control_oracle": (1, 1, {}),
        "control_null": (0, 0, {"never_retrieved": 1}),
    }
    assert "With no search, the model passed 1 of 1 task: q" in " ".join(suite.board()["notes"])
    asked = [seen.json for seen in web.seen("model")]
    assert all("ProcessPoolExecutor(4)" in each["input"][0]["content"] for each in asked)
    assert not any(NAME in json.dumps([each["instructions"], each["input"][0]]) for each in asked)
    shown = ranked.command("show", "tavily_basic").out
    assert f"\n      return Pool({NAME}=20)\n" in shown
    assert f"{NAME}: in the code, but never shown" in shown

    calls = len(web.seen())
    shutil.rmtree(suite.path / "reports")
    again = suite.pytest(*flags, "search_only", env=web.env)
    assert (again.ret, scores(suite), len(web.seen())) == (0, live, calls)


def test_an_outside_agent_may_print_bare_code_which_is_never_run(suite, web):
    code = f'open("ran", "w")\nPool(**\n{{"{NAME}": 20}}\n)'
    agent = f"""
import os, sys, httpx
assert "ProcessPoolExecutor(4)" in sys.stdin.read() and "code" in os.environ["SEARCHBENCH_ANSWER_SCHEMA"]
httpx.post(os.environ["SEARCHBENCH_SEARCH_URL"], json={{"query": "replace workers"}}, timeout=None)
print({code!r})
"""
    command = shlex.join([sys.executable, str(suite.write("agent.py", agent))])
    flags = (TASKS, "-m", "search_only", "--vendors=exa_auto,tavily_basic", f"--agent={command}")

    result = suite.pytest(*flags, *LIVE, env=web.env)

    assert result.ret == 0, result
    assert [scores(suite)[row][:2] for row in ("exa_auto", "tavily_basic")] == [(1, 1), (1, 0)]
    assert not (suite.path / "ran").exists()


def test_the_starter_tasks_join_a_run_only_when_coding_is_named(suite, ranked):
    shutil.copytree(ROOT / "benchmarks/datasets/coding", suite.path / "benchmarks/datasets/coding")
    suite.write("benchmarks/datasets/coding.json", [{"question": "topic 1", "answer": "worth 3"}])
    ranked.rows(good="a3")
    ranked.run("-m", "retrieval")

    assert suite.pytest(*LIVE).ret == 0
    assert (len(ranked.engine.seen), len(suite.leaderboard()["boards"])) == (1, 1)
    assert "starter-coding" not in (suite.path / "cassettes/main/manifest.json").read_text()
    for naming in (("-m", "coding and retrieval"), ("benchmarks/test_coding.py", "-m", "retrieval")):
        assert "starter-coding, 39 questions" in suite.pytest(*naming, "--plan").out


def test_a_file_that_was_run_or_is_selected_as_another_benchmark_stays_with_it(suite, web, ranked):
    flags = (TASKS, "--vendors=exa_auto", "-m")
    assert "benchmark: coding" in " ".join(ranked.command("dataset", "check", "tasks.csv").out.split())

    assert suite.pytest(*flags, "lookup and retrieval", *LIVE, env=web.env).ret == 0

    assert suite.board("retrieval")["benchmark"] == "lookup"
    assert "tasks.csv feeds lookup; if" in suite.pytest(*flags, "retrieval", "--run=next", "--plan").out
    assert "tasks.csv feeds lookup; if" in ranked.command("dataset", "check", "tasks.csv").out


def test_a_suite_from_before_is_told_which_file_to_copy(suite):
    (suite.path / "benchmarks" / "test_coding.py").unlink()

    result = suite.pytest("-m", "coding", "--plan")

    assert (result.ret, "This suite has no test for coding; copy" in result.out) == (4, True), result


def test_a_fetched_page_grounds_a_name_only_as_far_as_the_agent_was_shown_it(suite, web):
    def vendor(text):
        page = {"url": "https://blog.example/", "content": "Pools.", "highlights": ["Pools."]}
        whole = page | {"text": text, "raw_content": text}
        return lambda seen: {"results": [page if seen.path == "/search" else whole]}

    web.exa, web.tavily = vendor(f"Workers obey {NAME}."), vendor("Pools. " * 2_000 + NAME)
    flags = (TASKS, "-m", "search_and_fetch", "--vendors=exa_auto,tavily_basic", "--model=baseline")

    result = suite.pytest(*flags, *LIVE, env=web.env)

    found = scores(suite, "search_and_fetch")
    assert (found["exa_auto"], found["tavily_basic"]) == ((1, 1, {}), (0, 0, {"cut_off": 1})), result
