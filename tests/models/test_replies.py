"""Replies as real servers send them, to the agent, a judge and the writer of questions."""

import pytest
from support.models import APIS, KEY, ModelServer, answer, connected
from support.server import Send
from support.world import LIVE

from searchbench import Agent, ShortAnswer
from searchbench.agent.settings import AgentSettings

WORDINGS = {
    "fence": lambda text: f"Here you are:\n```json\n{text}\n```",
    "thinking": lambda text: f'<think>{{"answer": "No", "verdict": "incorrect"}}? }}</think>\n\n{text}',
    "parts": lambda text: [
        {"type": "thinking", "thinking": [{"type": "text", "text": "{"}]},
        {"type": "text", "text": text[:9]},
        {"type": "text", "text": text[9:]},
    ],
}


@pytest.mark.parametrize("wording", WORDINGS)
def test_json_is_read_at_the_first_asking(suite, serve, mine, generate, check_right, monkeypatch, wording):
    server = ModelServer(serve, "chat")
    server.write = WORDINGS[wording]
    suite.settings(server.table())

    check_right(mine())
    monkeypatch.setenv("MINE_KEY", KEY)
    result = generate("--model", "mine", *LIVE)

    assert (result.ret, len(server.seen)) == (0, 3 + 8), result


@pytest.fixture
def converse(serve, tmp_path):
    """Run the agent. `instead` maps the number of a request to what the model does then."""

    async def converse(api, instead, **settings):
        server = ModelServer(serve, api)
        usual = server.model

        def model(asked):
            odd = instead.get(len(server.asked))
            return odd(server.dialect, asked) if odd else usual(asked)

        server.model = model
        async with connected(tmp_path, api, server.url) as (ours, case):
            agent = Agent(ours, AgentSettings(protocol=2, **settings))
            transcript = await agent.run("Who founded BlackRock?", case.adapter, answer=ShortAnswer)
        assert server.refused == []
        return transcript, server.asked

    return converse


def prose(dialect, asked):
    return dialect.reply("Larry Fink did.")


def only_thinking(dialect, asked):
    return dialect.reply(cut=True)


@pytest.mark.parametrize("unreadable", [prose, only_thinking])
@pytest.mark.parametrize("api", APIS)
async def test_an_unreadable_answer_is_asked_for_again_with_the_schema(converse, api, unreadable):
    transcript, asked = await converse(api, {2: unreadable})

    assert "BlackRock" in transcript.answer.answer
    assert [(each.tools, bool(each.schema)) for each in asked] == [(True, False)] * 2 + [(False, True)]
    assert asked[-1].said[-1].startswith("Now write your answer")


@pytest.mark.parametrize("api", APIS)
async def test_a_reply_that_stays_cut_off_names_the_flag(converse, api):
    transcript, _ = await converse(api, {2: only_thinking, 3: only_thinking})

    assert transcript.cause == "model_failed"
    assert transcript.error.endswith("; raise --max-output-tokens")


@pytest.mark.parametrize(
    ("instead", "cause", "requests"),
    [
        ({2: prose, 3: prose}, "unparseable", 3),
        ({1: prose}, "no_search_succeeded", 1),
        ({2: lambda dialect, asked: dialect.reply(answer(asked), cut=True)}, None, 2),
    ],
    ids=["unreadable twice", "no search", "whole though cut off"],
)
async def test_no_other_turn_is_bought(converse, instead, cause, requests):
    transcript, asked = await converse("chat", instead)
    assert (transcript.cause, len(asked)) == (cause, requests)


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("chat", Send({"error": {"code": "tool_use_failed", "message": "Failed to call a function."}}, 400)),
        ("gemini", {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}),
    ],
)
async def test_a_malformed_tool_call_costs_a_turn_and_not_the_case(converse, api, reply):
    transcript, asked = await converse(api, {1: lambda *_: reply})

    assert (transcript.error, len(asked)) == (None, 3)
    assert asked[1].said[1:] == ["Your tool call was malformed, and was not made. Write it again."]


async def test_a_tool_call_with_no_id_and_an_object_for_arguments_is_made(converse):
    def loose(dialect, asked):
        reply = dialect.reply(query="BlackRock")
        function = {"name": "web_search", "arguments": {"query": "BlackRock"}}
        reply["choices"][0]["message"]["tool_calls"] = [{"function": function}]
        return reply

    transcript, _ = await converse("chat", {1: loose})

    assert "BlackRock" in transcript.answer.answer
