"""Exchanges that other projects recorded from real servers, played to `Model`."""

import json

import pytest
from support import sample
from support.models import connected
from support.server import Send

from searchbench.errors import Unfinished
from searchbench.models.apis.base import Request
from searchbench.models.usage import searches_in
from searchbench.transport.budget.prices import ModelPrice

PRICE = ModelPrice(input=3, output=15, cached_input=0.3, cache_write=3.75, search_usd=0.01)
WEATHER = ("weather", {"latitude": "52.5200", "longitude": "13.4050"})
BOTH = [WEATHER, ("best_language_to_learn", {})]
JOHN = '{"name":"John","age":30}'

# For each reply: how its text starts, its tool calls, its tokens (in, out, cached, written to the cache), and
# its cost in millionths of a dollar, worked out from the recorded usage at `PRICE`.
REPLIES = {
    "anthropic/cache_usage": [
        ("# What is Python?", [], (1114, 406, 1111, 0), 9 + 333.3 + 6090),
        ("Python is a beginner", [], (1532, 33, 1111, 418), 9 + 333.3 + 1567.5 + 495),
    ],
    "anthropic/json_schema": [(JOHN, [], (181, 12, 0, 0), 543 + 180)],
    "anthropic/tool_loop": [
        ("", BOTH, (701, 98, 0, 0), 2103 + 1470),
        ("Here's the information", [], (893, 90, 0, 0), 2679 + 1350),
    ],
    "anthropic/tool_loop_thinking": [
        ("I'll help you find", [("get_user_country", {})], (398, 155, 0, 0), 1194 + 2325),
        ("Based on the information", [], (566, 126, 0, 0), 1698 + 1890),
    ],
    "anthropic/web_search": [("The current stable", [], (11642, 141, 0, 0), 34926 + 2115 + 10_000)],
    # Azure's Grok reports more cached tokens than the prompt has, so none of the prompt is at the full price.
    "chat/azure_tool_loop": [
        ("", BOTH, (293, 58, 387, 0), 116.1 + 870),
        ("In Berlin", [], (392, 37, 461, 0), 138.3 + 555),
    ],
    "chat/deepseek_tool_loop": [
        ("Let me look up", BOTH, (407, 94, 0, 0), 1221 + 1410),
        ("Here are the results", [], (547, 69, 384, 0), 489 + 115.2 + 1035),
    ],
    "chat/groq_bad_tool_call": [
        ("", [], None, 0),
        ("", [("get_something_by_name", {"name": "test"})], (301, 52, 0, 0), 903 + 780),
        ("The first call failed", [], (336, 96, 256, 0), 240 + 76.8 + 1440),
    ],
    "chat/ollama_tool_loop": [
        ("", BOTH, (235, 320, 0, 0), 705 + 4800),
        ("The current weather", [], (603, 269, 0, 0), 1809 + 4035),
    ],
    # OpenRouter states the cost itself.
    "chat/openrouter_tool_loop": [
        ("", BOTH, (701, 98, 0, 0), 1191),
        ("Here's the information", [], (893, 83, 0, 0), 1308),
    ],
    "gemini/json_schema": [(JOHN, [], (13, 268, 0, 0), 39 + 4020)],
    "gemini/max_tokens_empty": [("", [], (15, 2, 0, 0), 45 + 30)],
    "gemini/tool_loop": [
        ("", BOTH, (143, 153, 0, 0), 429 + 2295),
        ("The weather in Berlin", [], (277, 47, 0, 0), 831 + 705),
    ],
    "gemini/tool_loop_signatures": [
        ("", [WEATHER], (120, 164, 0, 0), 360 + 2460),
        ("The current weather", [], (339, 74, 0, 0), 1017 + 1110),
    ],
    "gemini/web_search": [("The latest stable", [], (568, 1332, 217, 0), 1053 + 65.1 + 19980 + 30_000)],
}
BAD_KEYS = ["anthropic/error_bad_key", "gemini/error_bad_key"]


def recorded(name):
    return json.loads(sample(f"models/{name}.json").read_bytes())["calls"]


@pytest.fixture
def play(serve, tmp_path):
    """Hold the sample's conversation. Returns each turn, each call on the wire, and each request's body."""

    async def play(name):
        calls, turns = recorded(name), []
        replies = iter(calls)
        server = serve(lambda seen: Send((call := next(replies))["response"], call["status"]))
        async with connected(tmp_path, name.split("/")[0], server.url, price=PRICE) as (model, case):
            messages = [model.api.user("A question")]
            for _ in calls:
                request = Request(instructions="Help.", messages=messages, max_output_tokens=99)
                turns.append(await model.complete(request))
                reply = turns[-1].completion
                results = model.api.results(reply.calls, ["Done"] * len(reply.calls)) if reply.calls else []
                messages = [*messages, *reply.messages, *results]
            return turns, case.transport.calls, [seen.json for seen in server.seen]

    return play


@pytest.mark.parametrize("name", REPLIES)
async def test_text_calls_tokens_and_dollars(play, name):
    turns, calls, _ = await play(name)

    for turn, call, (start, tools, tokens, millionths) in zip(turns, calls, REPLIES[name], strict=True):
        reply, usage = turn.completion, turn.usage
        assert reply.text.startswith(start) if start else reply.text == ""
        assert [(each.name, json.loads(each.arguments)) for each in reply.calls] == tools
        assert (usage and (usage.input, usage.output, usage.cached, usage.cache_write)) == tokens
        assert call.usd == pytest.approx(millionths / 1e6)
        assert reply.malformed_call == (tokens is None)
        assert bool(reply.cut_off) == (tokens is None or name == "gemini/max_tokens_empty")


@pytest.mark.parametrize(
    ("name", "searches"), [("anthropic/web_search", 1), ("gemini/web_search", 3), ("gemini/tool_loop", 0)]
)
def test_a_model_s_own_searches_are_counted(name, searches):
    assert searches_in(recorded(name)[0]["response"]) == searches


@pytest.mark.parametrize("name", BAD_KEYS)
async def test_a_bad_key_stops_the_case_and_names_its_variable(play, name):
    with pytest.raises(Unfinished, match=r"refused .*(invalid x-api-key|API key not valid).*check MINE_KEY"):
        await play(name)


@pytest.mark.parametrize("name", ["anthropic/tool_loop", "anthropic/tool_loop_thinking"])
async def test_anthropic_gets_back_what_the_real_client_sent(play, name):
    ours, theirs = (await play(name))[2][1]["messages"], recorded(name)[1]["request"]["body"]["messages"]

    def answered(message):
        return message["role"], [(block["type"], block["tool_use_id"]) for block in message["content"]]

    assert ours[1] == theirs[1]
    assert [*map(answered, ours[2:])] == [*map(answered, theirs[2:])]


@pytest.mark.parametrize("host", ["azure", "deepseek", "ollama", "openrouter"])
async def test_a_chat_server_gets_back_what_the_real_client_sent(play, host):
    name = f"chat/{host}_tool_loop"
    ours, theirs = (await play(name))[2][1]["messages"], recorded(name)[1]["request"]["body"]["messages"]
    theirs[1].pop("reasoning_content", None)  # that client sends Ollama's `reasoning` under both names
    for call in (*ours[2]["tool_calls"], *theirs[1]["tool_calls"]):
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])

    assert ours[2:] == [theirs[1], *({**result, "content": "Done"} for result in theirs[2:])]


@pytest.mark.parametrize("name", ["gemini/tool_loop", "gemini/tool_loop_signatures"])
async def test_gemini_gets_back_its_parts_with_the_signature_that_the_real_client_sent(play, name):
    first, second = recorded(name)
    (_, ours, results), (_, theirs, their_results) = (
        body["contents"] for body in ((await play(name))[2][1], second["request"]["body"])
    )
    calls = [part for part in ours["parts"] if "functionCall" in part]

    assert ours == first["response"]["candidates"][0]["content"]
    assert calls[0]["thoughtSignature"] == theirs["parts"][0]["thoughtSignature"]
    assert results["role"] == their_results["role"]
    for call, result, their in zip(calls, results["parts"], their_results["parts"], strict=True):
        assert result["functionResponse"]["name"] == their["functionResponse"]["name"]
        assert result["functionResponse"].get("id") == call["functionCall"].get("id")
