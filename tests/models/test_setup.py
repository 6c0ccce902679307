"""A wrong setting gets one sentence, spoils no run, and can be corrected."""

import itertools
import re

import pytest
from support.models import APIS, DIALECTS, KEY, ModelServer, Refused, connected, require
from support.world import LIVE

from searchbench.config.settings import Settings
from searchbench.errors import Unfinished, UsageError
from searchbench.models.apis.base import Request

TABLE = "[tool.searchbench.models.mine] in pyproject.toml"


def said(result):
    return " ".join(result.out.split())


@pytest.mark.parametrize(("named", "spoken"), [*itertools.permutations(APIS, 2)])
async def test_a_reply_in_another_api_names_that_api(serve, tmp_path, named, spoken):
    server = serve(lambda seen: DIALECTS[spoken].reply("Hello"))
    sentence = (
        f'the server at {server.url}/v1 answers in .*; set `api = "{spoken}"` under {re.escape(TABLE)}$'
    )

    with pytest.raises(Unfinished, match=sentence):
        async with connected(tmp_path, named, f"{server.url}/v1") as (model, _):
            await model.complete(Request(instructions="Help.", messages=[], max_output_tokens=9))


@pytest.mark.parametrize(("named", "spoken"), [("responses", "chat"), ("gemini", "anthropic")])
def test_the_agent_s_wrong_api(suite, serve, world, mine, check_right, named, spoken):
    server = ModelServer(serve, spoken)
    suite.settings(server.table(api=named))

    result = mine()

    assert result.ret != 0
    assert said(result).count(f"the server at {server.url} does not serve") == 1, result
    assert f"set the `api` that it speaks (responses, chat, anthropic, gemini) under {TABLE}" in said(result)
    assert (suite.cassettes(), suite.trials(), len(server.seen), world.seen()) == ([], [], 1, [])
    suite.settings(server.table())
    check_right(mine())


def test_a_plain_name_at_a_chat_server_is_told_to_get_a_table(suite, serve, lookup, check_right):
    server = ModelServer(serve, "chat")
    suite.settings('[tool.searchbench.prices."qwen3:8b"]\ninput = 0\noutput = 0')
    flags = ("--model", "qwen3:8b", "--judge", "qwen3:8b")

    result = lookup(*flags, OPENAI_API_KEY=KEY, OPENAI_BASE_URL=server.url)

    assert f"the server at {server.url} does not serve the Responses API" in said(result), result
    assert "correct OPENAI_BASE_URL, or give the model a table" in said(result)
    suite.settings(server.table("qwen3:8b"))
    check_right(lookup(*flags))


def test_a_judge_s_wrong_api_keeps_the_paid_answer(suite, serve, world, lookup, check_right):
    agent, judge = ModelServer(serve, "gemini"), ModelServer(serve, "chat")
    suite.settings(agent.table("agent") + judge.table(api="anthropic"))

    result = lookup("--model", "agent", "--judge", "mine")

    assert said(result).count(f"the server at {judge.url} does not serve Anthropic's") == 1, result
    assert (result.ret != 0, suite.trials(), TABLE in said(result)) == (True, [], True)
    suite.settings(agent.table("agent") + judge.table())
    check_right(lookup("--model", "agent", "--judge", "mine"))
    assert (len(agent.seen), len(world.seen("exa"))) == (2, 1)


def test_the_writer_s_wrong_api(suite, serve, generate):
    server = ModelServer(serve, "chat", key=None)
    suite.settings(server.table(api="responses"))

    result = generate("--model", "mine", *LIVE)

    assert (result.ret != 0, said(result).count(f"the server at {server.url} does not serve")) == (True, 1)
    assert TABLE in said(result)
    assert not [*suite.path.glob("new.json"), *suite.cassettes(".generated")]
    suite.settings(server.table())
    assert generate("--model", "mine", *LIVE).ret == 0


def test_a_table_may_be_corrected_after_it_has_only_failed(suite, serve, mine, check_right):
    wrong, right = ModelServer(serve, "responses"), ModelServer(serve, "chat")
    wrong.check = lambda asked, seen: require(False, "This model takes no tools here.")
    suite.settings(wrong.table())
    assert "HTTP 400 This model takes no tools here." in mine().out

    suite.settings(right.table())

    check_right(mine())


def test_a_judge_that_has_ruled_may_not_change(suite, serve, lookup):
    server = ModelServer(serve, "chat")
    suite.settings(server.table("agent") + server.table())
    assert lookup("--model", "agent", "--judge", "mine").ret == 0

    suite.settings(server.table("agent") + server.table(model="m-2"))
    result = lookup()

    assert (result.ret, "recorded mine as m-1 on the API `chat`" in result.out) == (4, True), result


def test_a_table_that_never_answered_may_be_deleted(suite, serve, lookup, check_right):
    server = ModelServer(serve, "responses")
    suite.settings(server.table("gpt-5.5", api="chat"))
    assert "does not serve" in lookup("--model", "gpt-5.5", "--no-judge").out

    suite.settings("")
    result = lookup("--model", "gpt-5.5", "--no-judge", OPENAI_API_KEY=KEY, OPENAI_BASE_URL=server.url)

    assert [asked.model for asked in server.asked] == ["gpt-5.5"], result


def test_planning_an_interrupted_generation_sends_nothing_to_a_keyless_server(suite, serve, generate):
    def check(asked, seen):
        raise Refused("No such response_format") if asked.schema else Refused("Who are you?", 401)

    server = ModelServer(serve, "chat", key=None)
    server.check = check
    suite.settings(server.table())
    assert "name its key's variable as `key_env`" in said(generate("--model", "mine", *LIVE))
    calls = len(server.seen)

    result = generate("--model", "mine", "--plan")

    assert (result.ret, "8 to make" in result.out, len(server.seen)) == (0, True, calls), result


GOOD = 'api = "chat"\nbase_url = "http://127.0.0.1:9/v1"\n'


@pytest.mark.parametrize(
    ("name", "table", "sentence"),
    [
        ("mine", 'api = "chat"', "models.mine.base_url is missing"),
        ("mine", 'base_url = "http://127.0.0.1:9"', "models.mine.api is missing.*responses, chat"),
        ("mine", GOOD.replace("chat", "openai"), "models.mine.api .* 'responses', 'chat', 'anthropic'"),
        ("mine", GOOD.replace("http://", ""), "base_url .* start it with http://"),
        ("mine", GOOD.replace("base_url", "url"), "url .* is not a setting; .*base_url"),
        ("mine", GOOD + 'key_env = "sk-secret"', "key_env .* put the key itself in .env"),
        ("mine", GOOD + 'api_key = "sk-secret"', "api_key .* is not a setting; .*key_env"),
        ("mine", GOOD + 'model = ""', "models.mine.model .* is empty"),
        ("mine", GOOD + "model = 3", "models.mine.model .* string"),
        ("qwen3.5", GOOD, "splits the name qwen3.5 at its dot; put the name in quotes"),
        ("anthropic.claude", GOOD, "splits the name anthropic.claude at its dot"),
        ("baseline", GOOD, "models.baseline .* built in; give it another name"),
    ],
)
def test_a_bad_table_gets_one_sentence(tmp_path, name, table, sentence):
    (tmp_path / "pyproject.toml").write_text(f"[tool.searchbench.models.{name}]\n{table}\n")

    with pytest.raises(UsageError, match=sentence) as refusal:
        Settings.load(tmp_path)

    assert not re.search(r"\n|\. [A-Z]|sk-secret", str(refusal.value))
