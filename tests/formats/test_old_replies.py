"""Replies that protocol 1 could not read stay as they were scored, and cost nothing more.

`old_replies` was recorded from made-up loopback servers by the last release that had only protocol 1, and is
never written again. Each question is named for what its agent or judge replied. In `written.json`, the first
reply for the easy questions opened with thinking, which that release could not read.
"""

import hashlib
import shutil
from pathlib import Path

import pytest
from support.command import searchbench
from support.judge import verdict
from support.world import LIVE, message, responses, tool_call

STORED = Path(__file__).parent / "old_replies"
CASES = ("--dataset=facts.csv", "--vendors", "exa_auto", "--no-controls", "-k", "search_only")

RIGHT, UNGRADED, UNPARSEABLE, FAILED = (None, 1), (None, None), ("unparseable", 0), ("model_failed", 0)
SCORED = {
    "agent-plain": RIGHT,
    "agent-fenced": UNPARSEABLE,
    "agent-thinking": UNPARSEABLE,
    "agent-prose": UNPARSEABLE,
    "agent-refused": FAILED,  # HTTP 400 for the reasoning effort
    "agent-missing": FAILED,  # HTTP 404
    "agent-erred": FAILED,  # an error under HTTP 200
    "agent-cut": FAILED,  # a whole answer, marked as incomplete
    "judge-fenced": RIGHT,
    "judge-thinking": UNGRADED,
    "judge-parts": UNGRADED,
    "judge-object": RIGHT,  # the verdict as an object, not as text
    "judge-warm": RIGHT,  # HTTP 400 for the temperature
    "judge-param": UNGRADED,  # the same, with the word outside the message
    "judge-missing": UNGRADED,
    "judge-erred": UNGRADED,
    "judge-aborted": RIGHT,  # `finish_reason` was "error", and it was asked again
}
SENT = ["5596f667025c1bc7", "70e7c1f8d672125b", "92148971adf49567", "e061ec5337109c40"]
"""The SHA-256 of what that release sent for `agent-plain`: two turns of the default model, and each judge."""


@pytest.fixture(autouse=True)
def stored(suite):
    shutil.copytree(STORED, suite.path, dirs_exist_ok=True)


@pytest.mark.parametrize("flags", [(), LIVE], ids=["replayed", "repeated"])
def test_a_run_keeps_its_scores_and_buys_nothing(suite, world, flags):
    result = suite.pytest(*CASES, *flags, env=world.env)

    assert (result.ret, world.seen()) == (0, []), result
    assert {
        trial["case"]["case_key"]: (trial["result"]["error_cause"], trial["metrics"]["accuracy"])
        for trial in suite.trials()
    } == SCORED


def test_a_finished_generation_buys_nothing(suite, world, monkeypatch, capsys):
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    order = ("written.json", "--benchmark", "citations", "--count", "6", "--overwrite", *LIVE)

    result = searchbench(monkeypatch, capsys, "dataset", "generate", *order)

    assert (result.ret, world.seen()) == (0, []), result
    assert (suite.path / "written.json").read_bytes() == (STORED / "written.json").read_bytes()


def test_a_new_run_sends_the_same_bytes_and_compares_with_the_old_one(suite, world):
    def model(seen):
        if "messages" in seen.json:
            return verdict("correct")
        question, *later = seen.json["input"]
        answer = message({"answer": "It is Alpha", "cited_urls": []})
        return responses(answer if later else tool_call("web_search", query=question["content"]))

    world.model = model
    two = ("--question", "agent-plain", "--question", "judge-warm")
    judges = ("--judge", "gpt-4.1", "--judge", "gpt-5.4-mini")
    (suite.path / "cassettes" / "main").rename(suite.path / "cassettes" / "2026-01-01")
    assert suite.pytest(*CASES, "--run", "2026-01-01").ret == 0

    result = suite.pytest(
        *CASES, *two, *judges, "--run", "2026-01-08", "--baseline", "2026-01-01", *LIVE, env=world.env
    )

    sent = [seen.body for seen in world.seen("model") if b"agent-plain" in seen.body]
    assert sorted(hashlib.sha256(body).hexdigest()[:16] for body in sent) == SENT
    assert "passes --baseline 2026-01-01" in result.out, result
    assert [point["run"] for point in suite.board(run="2026-01-08")["trend"]] == ["2026-01-01", "2026-01-08"]
