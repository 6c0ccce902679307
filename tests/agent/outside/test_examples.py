"""The manual's agents, and the official SDKs, run through the gateway."""

import pytest
from support import program
from support.manual import example
from support.world import EXA_USD

STREAMS = """
import anthropic, openai
from google import genai

shown = json.dumps(search(question))
messages = [{"role": "user", "content": shown}]
chunks = openai.OpenAI().chat.completions.create(model="gpt-5.4-mini", messages=messages, stream=True)
answers = ["".join(chunk.choices[0].delta.content for chunk in chunks)]
events = openai.OpenAI().responses.create(model="gpt-5.4-mini", input=shown, stream=True)
answers.append("".join(event.delta for event in events if event.type == "response.output_text.delta"))
claude = anthropic.Anthropic()
with claude.messages.stream(model="claude-haiku-4-5", max_tokens=99, messages=messages) as stream:
    answers.append(stream.get_final_text())
google = genai.Client()
answers.append(google.models.generate_content(model="gemini-3.8-flash", contents=shown).text)
chunks = google.models.generate_content_stream(model="gemini-3.8-flash", contents=shown)
answers.append("".join(chunk.text for chunk in chunks))
assert len(set(answers)) == 1, answers
print(answers[0])
"""


def assert_right_and_billed(outside, calls):
    row = outside.suite.rows()["exa_auto"]
    assert (row["metrics"]["accuracy"]["mean"], row["mean_turns"]) == (1, calls)
    assert (row["mean_input_tokens"], row["mean_output_tokens"]) == (1000 * calls, 100 * calls)
    assert row["total_cost"]["model"] == pytest.approx(outside.model_bill)
    assert outside.spent() == pytest.approx(outside.model_bill + EXA_USD * len(outside.world.seen("exa")))
    assert outside.replays()


def test_the_pydantic_ai_agent_is_billed_what_the_server_counted_and_replays(outside):
    out = outside.run(outside.script(example("own-agent.md", "python", "pydantic_ai"), prelude=""))

    assert {seen.headers["x-api-key"] for seen in outside.server.seen} == {outside.env["ANTHROPIC_API_KEY"]}
    assert outside.suite.board()["agent"]["model"] == "anthropic:claude-haiku-4-5"
    assert "The agent is your own" in out
    assert_right_and_billed(outside, calls=2)


def test_the_node_agent_stops_at_the_cap_resumes_and_replays(outside):
    program("node", "install Node.js 18 or later")
    outside.suite.write("agent.mjs", example("own-agent.md", "js", "fetch"))
    outside.questions(6)
    flags = ("--agent", "node agent.mjs", "--max-output-tokens", "200")

    out = outside.run(*flags, "--max-spend", "0.04", ret=2)

    assert "reached its cap" in out
    assert 0.02 < outside.model_bill + outside.world.bill <= 0.04
    outside.run(*flags)
    assert [seen.json["max_completion_tokens"] for seen in outside.server.seen] == [200] * 6
    assert len(outside.world.seen("exa")) == 6
    assert_right_and_billed(outside, calls=1)


def test_the_streams_of_the_official_sdks_are_read_and_billed(outside):
    outside.questions(1)

    outside.run(outside.script(STREAMS))

    assert_right_and_billed(outside, calls=5)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_fixture_on_trial_env_is_stored_and_not_run_again(outside, workers):
    conftest = (outside.suite.path / "conftest.py").read_text()
    outside.suite.write("conftest.py", f"{conftest}\n{example('own-agent.md', 'python', 'OnClaude')}")

    outside.run("-n", workers)

    assert '"OnClaude"' in (outside.suite.path / "cassettes/main/manifest.json").read_text()
    assert outside.replays()
    outside.suite.write("conftest.py", conftest)
    assert_right_and_billed(outside, calls=1)
