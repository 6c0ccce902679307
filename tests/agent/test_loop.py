"""The fixed agent against a scripted model and a loopback Exa."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import sample
from support.line import line
from support.server import Send
from support.world import message, responses, tool_call

from searchbench import Agent, CompanySet, ShortAnswer, parse_answer
from searchbench.agent.settings import AgentSettings
from searchbench.errors import Unfinished
from searchbench.models.model import Model
from searchbench.models.routes import route
from searchbench.models.usage import read_usage
from searchbench.transport.budget.prices import ModelPrice

QUESTION = "Which firms make widget 1"
DONE = responses(message({"companies": [{"name": "Alpha 1"}]}))
PAGE = "https://news.example/Alpha/1"


def search(query="widget 1", call_id="call"):
    return tool_call("web_search", call_id, query=query)


def real(name):
    recorded = json.loads(sample(f"replies/openai/{name}.json").read_bytes())
    return recorded, Send(recorded["response"], recorded["status"])


def results(seen):
    items = seen.json["input"]
    return [json.loads(item["output"]) for item in items if item.get("type") == "function_call_output"]


@pytest.fixture
def run(world, tmp_path):
    """Run the agent while the model gives these replies in turn, and then the last for ever."""

    async def run(*replies, row="exa_auto", mode="search_and_fetch", **settings):
        script = iter(replies)
        world.model = lambda seen: next(script, replies[-1])
        async with line(tmp_path, row, world.env, mode=mode) as run.case:
            price = ModelPrice(input=5, output=30)
            model = Model(
                run.case.transport,
                route("m", None, None, for_agent=True),
                price=price,
                environment=run.case.environment,
            )
            agent = Agent(model, AgentSettings(**settings))
            return await agent.run(QUESTION, run.case.adapter, answer=CompanySet)

    return run


@pytest.fixture
def pages(world):
    """Exa also reads pages."""
    hits = world.exa
    world.exa = lambda seen: (
        hits(seen) if seen.path == "/search" else {"results": [{"url": PAGE, "text": "word " * 9000}]}
    )


async def test_the_request_is_the_protocol(run, world):
    transcript = await run(responses(search()), DONE)

    assert [company.name for company in transcript.answer.companies] == ["Alpha 1"]
    first = world.seen("model")[0]
    body = first.json
    assert (first.path, body["store"], body["max_output_tokens"]) == ("/v1/responses", False, 6000)
    assert (body["reasoning"], body["include"]) == ({"effort": "medium"}, ["reasoning.encrypted_content"])
    assert [(tool["type"], tool["name"]) for tool in body["tools"]] == [
        ("function", "web_search"),
        ("function", "web_fetch"),
    ]
    assert body["text"]["format"]["strict"] is True
    assert body["input"] == [{"role": "user", "content": QUESTION}]


async def test_the_second_request_carries_reasoning_and_tool_output_as_a_real_one_did(run, world):
    (_, first), (second, last) = real("tool_loop_turn1"), real("tool_loop_turn2")

    transcript = await run(first, last)

    def shape(items):
        return [item | {"output": None} if "output" in item else item for item in items[1:]]

    assert shape(world.seen("model")[1].json["input"]) == shape(second["request"]["body"]["input"])
    assert transcript.text.startswith("- Weather in Berlin")
    usages = [read_usage(call.exchange.reply.json) for call in run.case.transport.calls]
    assert [(usage.input, usage.output) for usage in usages] == [(112, 284), (426, 385)]


async def test_real_commentary_before_a_call_is_not_taken_for_the_answer(run, world):
    transcript = await run(real("message_then_function_call")[1], responses(search()), DONE)

    carried = world.seen("model")[1].json["input"][1:]
    assert [item["type"] for item in carried] == [
        "reasoning",
        "message",
        "function_call",
        "function_call_output",
    ]
    assert carried[1]["phase"] == "commentary"
    assert transcript.error is None


@pytest.mark.parametrize(
    ("name", "said"), [("error_401", "refused the key"), ("error_429_quota", "out of credit")]
)
async def test_a_real_account_fault_is_not_retried_and_not_scored(run, world, name, said):
    with pytest.raises(Unfinished, match=said):
        await run(real(name)[1])
    assert len(world.seen("model")) == 1


async def test_a_model_that_never_stops_gets_8_turns_14_searches_and_no_tools_at_the_end(run, world):
    await run(responses(*(search(f"try {n} 1", f"c{n}") for n in range(3))), mode="search_only")

    turns = world.seen("model")
    assert ["tools" in seen.json for seen in turns] == [True] * 7 + [False]
    assert [tool["name"] for tool in turns[0].json["tools"]] == ["web_search"]
    assert len(world.seen("exa")) == 14
    assert ["error" in result for result in results(turns[-1])] == [False, False, True] * 7


async def test_a_call_past_the_budget_is_an_error_result(run, world):
    await run(responses(search()), responses(search("again 1")), DONE, max_searches=1)

    assert results(world.seen("model")[-1])[1] == {"error": "You have used all 1 calls of web_search."}
    assert len(world.seen("exa")) == 1


@pytest.mark.parametrize(
    "call",
    [
        tool_call("web_browse", query="x"),
        tool_call("web_search", q="x"),
        tool_call("web_search", query=" "),
        tool_call("web_search", query=["x"]),
        tool_call("web_search") | {"arguments": '{"query": '},
        tool_call("web_search") | {"arguments": "[]"},
        tool_call("web_fetch", url="https://never-returned.example/"),
    ],
)
async def test_a_bad_call_is_an_error_result_and_the_loop_goes_on(run, world, call):
    transcript = await run(responses(call), responses(search()), DONE)

    assert transcript.error is None
    assert list(results(world.seen("model")[1])[0]) == ["error"]
    assert len(world.seen("exa")) == 1


async def test_a_fetch_may_add_a_fragment_and_its_page_is_cut_at_12000_characters(run, world, pages):
    await run(responses(search()), responses(tool_call("web_fetch", url=f"{PAGE}#staff")), DONE)

    assert len(results(world.seen("model")[-1])[1]["text"]) == 12_000


async def test_the_model_sees_10_distinct_hits_of_4000_characters(run, world):
    hits = [{"url": f"https://a.example/{n // 2}", "highlights": ["x" * 5000]} for n in range(30)]
    world.exa = lambda seen: {"results": hits}

    await run(responses(search()), DONE)

    shown = results(world.seen("model")[1])[0]["results"]
    assert [hit["url"] for hit in shown] == [f"https://a.example/{n}" for n in range(10)]
    assert {len(hit["snippet"]) for hit in shown} == {4000}


async def test_the_calls_of_one_turn_run_together(run, world):
    both, answer = threading.Barrier(2, timeout=30), world.exa
    world.exa = lambda seen: (seen.json["query"].startswith("both") and both.wait(), answer(seen))[1]

    await run(responses(search()), responses(search("both 1", "a"), search("both 2", "b")), DONE)

    shown = results(world.seen("model")[2])[1:]
    assert [result["results"][0]["title"] for result in shown] == ["Alpha 1", "Alpha 2"]


async def test_a_failed_search_is_counted_and_never_names_the_vendor(run, world):
    answer = world.exa
    refusal = Send({"error": "Exa does not like this"}, 400)
    world.exa = lambda seen: refusal if "bad" in seen.json["query"] else answer(seen)

    transcript = await run(responses(search("bad 1")), responses(search()), DONE)

    assert transcript.error is None
    assert [step.cause for step in run.case.adapter.searches] == ["bad_request", None]
    assert not any(b"exa" in seen.body.lower().replace(b"example", b"") for seen in world.seen("model"))


async def test_an_account_fault_is_never_a_tool_result(run, world):
    world.exa = lambda seen: Send({"error": "no credits"}, 402)
    with pytest.raises(Unfinished, match="out of credit"):
        await run(responses(search()), DONE)
    assert len(world.seen("model")) == 1


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([DONE], "no_search_succeeded"),
        ([responses(search()), responses(message("I found Alpha."))], "unparseable"),
        ([responses(search()), responses(message({"companies": [{"domain": "a.example"}]}))], "unparseable"),
        ([responses(search()), responses()], "unparseable"),
        ([responses(search()), responses(message("{")) | {"status": "incomplete"}], "model_failed"),
        ([Send({"error": {"message": "the context is too long"}}, 400)], "model_failed"),
        ([{"output": [{}]}], "model_failed"),
    ],
)
async def test_a_case_in_error_has_a_cause_and_no_answer(run, replies, cause):
    transcript = await run(*replies)
    assert (transcript.cause, transcript.answer) == (cause, None)


async def test_no_search_has_one_turn_and_no_tools(run, world):
    transcript = await run(DONE, row="no_search", reasoning_effort="off")

    (only,) = world.seen()
    assert transcript.error is None
    assert not {"tools", "reasoning", "include"} & set(only.json)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["companies", "name", "domain", "evidence", "answer", "cited_urls"]), inner
        )
    ),
)


@given(JSON.map(json.dumps) | st.text() | st.just("[" * 100_000), st.integers(0, 2))
def test_any_text_is_an_answer_or_an_error(text, cut):
    for form in (CompanySet, ShortAnswer):
        transcript = parse_answer(text[: len(text) - cut], form)
        assert (transcript.answer is None) == (transcript.cause == "unparseable")
