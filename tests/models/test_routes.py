"""From a model's name to its server, in whole runs."""

import base64
import json

import pytest
from support.datasets import read_dataset
from support.mcp_rows import stored
from support.models import APIS, CALL_USD, KEY, ModelServer, require
from support.server import Send
from support.world import KEYS, LIVE

from searchbench.environment import Environment
from searchbench.models.routes import ModelTable, route, specify


@pytest.mark.parametrize(
    ("name", "api", "base"),
    [
        ("anthropic:claude-haiku-4-5", "anthropic", None),
        ("gemini:gemini-2.5-flash", "gemini", None),
        ("openrouter:qwen/qwen3-32b:nitro", "chat", "/api/v1"),
        ("requesty:bedrock/claude-opus-4-8", "chat", None),
    ],
)
def test_a_prefix_uses_its_own_key_and_address(suite, serve, lookup, check_right, name, api, base):
    server, (prefix, _, model) = ModelServer(serve, api, base=base), name.partition(":")
    suite.settings(f'[tool.searchbench.prices."{name}"]\ninput = 2\noutput = 10')
    variables = {f"{prefix.upper()}_API_KEY": KEY, f"{prefix.upper()}_BASE_URL": server.url}

    check_right(lookup("--model", name, "--judge", name, **KEYS, **variables))

    assert ([asked.model for asked in server.asked], server.refused) == ([model] * 3, [])


@pytest.mark.parametrize("api", APIS)
def test_a_table_is_called_billed_and_replayed_without_it(suite, serve, lookup, check_right, api):
    server, name = ModelServer(serve, api, base="/proxy/v1"), "team/qwen3.5:8b"
    suite.settings(server.table(name, query="?tenant=a%20b&key=in-the-query", model=None))

    result = lookup("--model", name, "--judge", name, "--max-output-tokens", "2500")
    suite.settings("")

    check_right(result)
    assert [(asked.model, asked.limit) for asked in server.asked] == [(name, 2500)] * 2 + [(name, 4000)]
    assert [seen.query for seen in server.seen] == [{"tenant": "a b", "key": "in-the-query"}] * 3
    costs = suite.trials()[0]["result"]
    assert (costs["model_cost_usd"], costs["judge_cost_usd"]) == (2 * CALL_USD, CALL_USD)
    stored = [path for folder in ("cassettes", "reports") for path in (suite.path / folder).rglob("*.json*")]
    assert not any(
        secret.encode() in path.read_bytes() for path in stored for secret in (KEY, "in-the-query")
    )


@pytest.mark.parametrize("api", APIS)
def test_a_table_without_key_env_is_sent_no_key(suite, serve, mine, api):
    server = ModelServer(serve, api, key=None)
    suite.settings(server.table())
    names = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_ORG_ID")

    result = mine(**dict.fromkeys(names, KEY), OPENAI_CUSTOM_HEADERS=f"x-own: {KEY}")

    assert (result.ret, len(server.seen)) == (0, 3), result
    for seen in server.seen:
        assert "made-up" not in str(seen)
        assert server.dialect.key_header not in seen.headers


def test_azure_gets_its_version_and_its_key_header(suite, serve, mine, check_right):
    server = ModelServer(serve, "chat", key=None, base="/openai/deployments/d")
    server.check = lambda asked, seen: require(
        (seen.headers.get("api-key"), seen.query) == (KEY, {"api-version": "2024-10-21"}), "Denied", 401
    )
    suite.settings(server.table(query="/chat/completions?api-version=2024-10-21", key_env="MINE_KEY"))

    check_right(mine())


@pytest.mark.parametrize(
    ("api", "given", "dialled"),
    [
        ("chat", "", "/v1"),
        ("chat", "/v1/", "/v1"),
        ("chat", "/v1beta/openai/", "/v1beta/openai"),
        ("responses", "/openai/v1/responses?a=b", "/openai/v1?a=b"),
        ("anthropic", "/anthropic", "/anthropic/v1"),
        ("anthropic", "/v1/messages", "/v1"),
        ("gemini", "/", "/v1beta"),
        ("gemini", "/v1/models/m:generateContent", "/v1"),
    ],
)
def test_a_base_url_is_taken_as_each_vendor_writes_it(api, given, dialled):
    table = ModelTable(api=api, base_url=f"http://127.0.0.1:9{given}", model="m")
    found = route("mine", specify("mine", {"mine": table}), table, for_agent=True)
    assert found.address(Environment()) == f"http://127.0.0.1:9{dialled}"


def test_a_server_may_move_but_a_recorded_model_may_not_change_or_vanish(suite, serve, mine):
    first, moved = ModelServer(serve, "chat"), ModelServer(serve, "chat", base="/moved/v1")
    suite.settings(first.table())
    assert mine().ret == 0

    for toml, sentence in [
        (first.table(model="m-2"), "recorded mine as m-1 on the API `chat`, not m-2 on the API `chat`"),
        (first.table(api="responses"), "not m-1 on the API `responses`"),
        ("", 'add [tool.searchbench.models."mine"] to pyproject.toml'),
    ]:
        suite.settings(toml)
        result = mine("--trials", "2")
        assert (result.ret, sentence in result.out) == (4, True), result
    suite.settings(moved.table())
    result = mine("--trials", "2")

    assert (result.ret, len(first.seen), len(moved.seen)) == (0, 3, 3), result


@pytest.mark.parametrize("api", ["anthropic", "gemini"])
def test_one_vendor_s_key_runs_every_benchmark(suite, serve, env, generate, monkeypatch, api):
    server = ModelServer(serve, api)
    monkeypatch.setenv(f"{api.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"{api.upper()}_BASE_URL", server.host)
    facts = suite.write("facts.csv", "question,answer\nWho makes widget 1,Alpha 1\n")
    cited = suite.write("cited.csv", "question\nWhen was BlackRock founded?\n")

    written = generate(*LIVE)
    assert (written.ret, len(read_dataset("new.json").questions)) == (0, 8), written
    datasets = (f"--dataset={facts}", suite.dataset(), "--dataset=new.json", f"--dataset=citations:{cited}")
    small = ("--query-limit", "1", "--trials", "1", "-k", "not search_and_fetch")
    result = suite.pytest(*datasets, "--vendors", "exa_auto,local_answer", *small, *LIVE, env=env)

    assert (result.ret, server.refused) == (0, []), result
    scores = {
        (board["benchmark"], row["provider"]): row["metrics"][board["primary_metric"]]["mean"]
        for board in suite.leaderboard()["boards"]
        for row in board["rows"]
    }
    assert [scores[name, "exa_auto"] for name in ("lookup", "companies", "answers")] == [1, 1, 5]
    assert scores["citations", "local_answer"] == 1
    manifest = json.loads((suite.path / "cassettes/main/manifest.json").read_bytes())
    assert {spec["prefix"] for spec in manifest["models"].values()} == {api}
    assert suite.pytest("-m", "not contract").ret == 0


def test_openai_s_headers_go_to_no_other_host(suite, serve, lookup):
    agent, judge = ModelServer(serve, "responses"), ModelServer(serve, "chat")
    variables = {"OPENAI_BASE_URL": agent.url, "REQUESTY_BASE_URL": judge.url}
    variables |= {"OPENAI_API_KEY": KEY, "REQUESTY_API_KEY": KEY, "OPENAI_CUSTOM_HEADERS": "x-own: made-up"}

    result = lookup("--model", "gpt-5.5", "--judge", "openai/gpt-5.5", "--protocol=2", **variables)

    assert [seen.headers.get("x-own") for seen in agent.seen + judge.seen] == ["made-up"] * 2 + [None], result


def test_a_key_in_an_address_is_not_shown_when_the_server_quotes_it(suite, serve, mine):
    query = "?code=made/up+in-the-query"
    server = serve(lambda seen: Send({"message": f"Route POST:{seen.path}{query} not found"}, 404))
    suite.settings(ModelServer(serve, "chat").table(base_url=f"{server.url}/v1{query}"))

    result = mine()

    assert "?code=REDACTED not found" in " ".join(result.out.split()), result
    assert "in-the-query" not in result.out + stored(suite)


def test_a_password_in_an_address_is_sent(suite, serve, mine, check_right):
    server = ModelServer(serve, "chat", key=None)
    basic = f"Basic {base64.b64encode(b'me:made@up').decode()}"
    server.check = lambda asked, seen: require(seen.headers.get("authorization") == basic, "Who?", 401)
    suite.settings(server.table(base_url=server.url.replace("://", "://me:made%40up@")))

    check_right(mine())

    assert "made%40up" not in stored(suite)


def test_a_request_s_whole_address_is_dialled_as_it_is_written(suite, serve, mine, check_right):
    server = ModelServer(serve, "chat")
    server.base = ""
    suite.settings(server.table(base_url=f"{server.host}/chat/completions"))

    check_right(mine())
