"""The vendors' own SDKs and our agent and judge hold the same conversation with one loopback server.

Each SDK is given our words and schemas through its typed arguments, and carries the reply that it parsed.
"""

import pytest
from support.models import KEY, ModelServer, connected

from searchbench import Agent, ShortAnswer
from searchbench.agent.settings import AgentSettings
from searchbench.benchmarks.builtin.lookup import CORRECTNESS
from searchbench.judging.panel import Judges

SEARCH = {
    "name": "web_search",
    "description": "Search the web. Returns the URL, title and a snippet of each of the best pages.",
}
QUERY = {
    "type": "object",
    "properties": {"query": {"type": "string"}},
    "required": ["query"],
    "additionalProperties": False,
}
ANSWER, VERDICT = ShortAnswer.json_schema, CORRECTNESS.schema.definition


def with_anthropic(server, model, last, judge):
    import anthropic

    budget = {"type": "enabled", "budget_tokens": 2048}
    thinking, effort = (budget, {}) if "4-5" in model else ({"type": "adaptive"}, {"effort": "medium"})
    messages = [{"role": "user", "content": last.said[0]}]
    with anthropic.Anthropic(api_key=KEY, base_url=server.host, max_retries=0) as client:
        create, tools = client.messages.create, [{**SEARCH, "input_schema": QUERY}]
        common = {"model": model, "max_tokens": 6000, "system": last.instructions, "thinking": thinking}
        for result in last.results:
            reply = create(**common, messages=messages, tools=tools, output_config=effort or anthropic.omit)
            thought, _, call = reply.content  # the API refuses the empty text between them
            block = {"type": "tool_result", "tool_use_id": call.id, "content": result}
            messages += [
                {"role": "assistant", "content": [thought, call]},
                {"role": "user", "content": [block]},
            ]
        create(
            **common,
            messages=[*messages, {"role": "user", "content": last.said[1]}],
            tools=tools,
            tool_choice={"type": "none"},
            output_config={**effort, "format": {"type": "json_schema", "schema": ANSWER}},
        )
        create(
            model=model,
            max_tokens=4000,
            system=judge.instructions,
            messages=[{"role": "user", "content": judge.said[0]}],
            output_config={"format": {"type": "json_schema", "schema": VERDICT}},
        )


def with_gemini(server, model, last, judge):
    from google import genai
    from google.genai import types

    thinking = {"thinking_budget": 2048} if "2.5" in model else {"thinking_level": "medium"}
    common = {"system_instruction": last.instructions, "max_output_tokens": 6000, "thinking_config": thinking}
    tools = [types.Tool(function_declarations=[{**SEARCH, "parameters_json_schema": QUERY}])]
    contents = [types.UserContent(last.said[0])]
    options = {"base_url": server.host, "api_version": "v1beta"}
    with genai.Client(api_key=KEY, vertexai=False, http_options=options) as client:

        def create(contents, **config):
            return client.models.generate_content(model=model, contents=contents, config=config)

        for result in last.results:
            reply = create(contents, **common, tools=tools)
            part = types.Part.from_function_response(name="web_search", response={"output": result})
            contents += [reply.candidates[0].content, types.UserContent(part)]
        as_json = {"response_mime_type": "application/json"}
        create([*contents, types.UserContent(last.said[1])], **common, **as_json, response_json_schema=ANSWER)
        own = {"system_instruction": judge.instructions, "max_output_tokens": 4000, "temperature": 0}
        create(judge.said[0], **own, **as_json, response_json_schema=VERDICT)


def with_openai(server, model, last, judge):
    import openai

    def opening(asked):
        return [{"role": "system", "content": asked.instructions}, {"role": "user", "content": asked.said[0]}]

    def form(name, schema):
        return {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}

    limit = "max_completion_tokens" if model.startswith("gpt") else "max_tokens"
    common, messages = {limit: 6000, "reasoning_effort": "medium"}, opening(last)
    tools = [{"type": "function", "function": {**SEARCH, "parameters": QUERY}}]
    with openai.OpenAI(api_key=KEY, base_url=server.url, max_retries=0) as client:

        def create(messages, **options):
            return client.chat.completions.create(model=model, messages=messages, stream=False, **options)

        for result in last.results:
            message = create(messages, **common, tools=tools).choices[0].message
            message.content = ""  # some servers refuse null
            messages += [
                message,
                {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": result},
            ]
        messages.append({"role": "user", "content": last.said[1]})
        create(messages, **common, response_format=form("short_answer", ANSWER))
        create(opening(judge), **{limit: 4000}, temperature=0, response_format=form("correctness", VERDICT))


def camel(value):
    """Google's API takes a field in either case, and its SDK sends a few in snake case."""
    names = {
        "parameters_json_schema": "parametersJsonSchema",
        "thinking_budget": "thinkingBudget",
        "thinking_level": "thinkingLevel",
    }
    if isinstance(value, dict):
        return {names.get(name, name): camel(item) for name, item in value.items()}
    return [*map(camel, value)] if isinstance(value, list) else value


def essentials(seen):
    headers = ("authorization", "x-goog-api-key", "anthropic-version", "content-type")
    return seen.method, seen.path, seen.query, [seen.headers.get(name) for name in headers], camel(seen.json)


@pytest.mark.parametrize(
    ("api", "name", "sdk"),
    [
        ("anthropic", "claude-haiku-4-5", with_anthropic),
        ("anthropic", "claude-sonnet-4-6", with_anthropic),
        ("gemini", "gemini-2.5-flash", with_gemini),
        ("gemini", "gemini-3.8-flash", with_gemini),
        ("chat", "gpt-4.1", with_openai),
        ("chat", "Qwen/Qwen3-32B", with_openai),
    ],
)
async def test_a_first_turn_a_result_a_last_turn_and_a_judge_s_request(serve, tmp_path, api, name, sdk):
    server = ModelServer(serve, api, key=None)  # the keys are compared below
    usual = server.model
    server.model = lambda asked: server.dialect.reply(query="BlackRock") if asked.tools else usual(asked)
    async with connected(tmp_path, api, server.url, model=name) as (model, case):
        agent = Agent(model, AgentSettings(protocol=2, max_turns=3, max_fetches=0))
        await agent.run("Who founded BlackRock?", case.adapter, answer=ShortAnswer)
        await Judges(models=[model], date=str, read_page=None).grade(CORRECTNESS, {"answer": "Fink"})
    ours = [*map(essentials, server.seen)]

    sdk(server, name, *server.asked[-2:])

    assert (len(ours), server.refused) == (4, [])
    for (*our_head, our_body), (*head, body) in zip(ours, map(essentials, server.seen[4:]), strict=True):
        assert our_head == head
        assert our_body == body
