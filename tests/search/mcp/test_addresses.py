"""A server at an address, and the keyless rows."""

import asyncio
import itertools
import json
import shlex
import threading

import pytest
from support.manual import example
from support.mcp_rows import Hosted, stored, table, text
from support.server import Send
from support.vendors import documented
from support.world import LIVE

from searchbench.errors import Unfinished
from searchbench.search.filters import Filters

HIT = text("Title: One\nURL: https://a.example/\nContent: Made up.")
STREAM = {"content-type": "text/event-stream"}


async def test_one_session_serves_all_calls_and_is_renewed(connect, serve):
    hosted = Hosted(serve, lambda params: HIT, {"other": {}, "search": {"properties": {"q": {}}}})
    async with connect(
        table("ours", hosted.url, 'headers = { x-key = "${OURS}" }'), OURS="made-up"
    ) as adapter:
        searches = await asyncio.gather(*map(adapter.search, "abc"))
        hosted.sessions.clear()
        searches += await asyncio.gather(*map(adapter.search, "def"))
    assert {(search.hits[0].title, len(search.calls[0].exchange.attempts)) for search in searches} == {
        ("One", 1)
    }
    assert len(hosted.seen("initialize")) == len(hosted.seen("notifications/initialized")) == 2
    calls = hosted.seen("tools/call")
    assert {(seen.headers["x-key"], seen.headers["mcp-protocol-version"]) for seen in calls} == {
        ("made-up", "2025-06-18")
    }


async def test_a_server_that_has_restarted_gets_a_new_handshake(connect, serve):
    forgot = {"jsonrpc": "2.0", "error": {"code": -32000, "message": "Bad Request: Server not initialized"}}
    hosted = Hosted(serve, lambda params: HIT if len(hosted.sessions) > 1 else Send(forgot, 400))
    async with connect(table("ours", hosted.url)) as adapter:
        assert (await adapter.search("a")).hits


async def test_a_row_takes_the_filters_that_its_options_spell(connect, serve):
    hosted = Hosted(
        serve, lambda params: HIT, {"search": {"properties": {"q": {}, "sites": {}, "since": {}}}}
    )
    settings = table("ours", hosted.url, 'options = { sites = "{include_domains}", since = "{after}" }')
    filters = Filters(include_domains=("a.example",), country="DE", top_k=3)
    async with connect(settings, filters=filters) as adapter:
        await adapter.search("{after}")
    (call,) = hosted.seen("tools/call")
    assert call.json["params"]["arguments"] == {"q": "{after}", "sites": ["a.example"]}
    provider = adapter._provider
    assert provider.cannot_take(provider.row, filters) == {"country": "no {country} in its request"}


async def test_a_stream_that_stays_open_is_read_up_to_its_result(connect, serve):
    done = threading.Event()

    def stream():
        message = {"jsonrpc": "2.0", "id": hosted.server.seen[-1].json["id"], "result": HIT}
        yield b'data: {"jsonrpc": "2.0", "method": "notifications/progress"}\n\n'
        yield from (f"data: {line}\n".encode() for line in json.dumps(message, indent=1).splitlines())
        yield b"\n"
        done.wait()

    hosted = Hosted(serve, lambda params: Send(stream(), 200, STREAM))
    async with connect(table("ours", hosted.url)) as adapter:
        search = await adapter.search("a")
    done.set()
    assert search.hits[0].title == "One"


@pytest.mark.parametrize(
    ("reply", "cause", "error"),
    [
        (lambda: Send(": nothing\n\n", 200, STREAM), "transient", "stream ended without a result"),
        (lambda: Send(delay=2), "transient", "timed out after 0.5 s"),
        (lambda: Send(itertools.repeat(b"y" * 2**20), 200, STREAM), "changed_schema", "larger than 32 MB"),
        (lambda: Send("<p>Sign in</p>"), "changed_schema", "not the result of a tool"),
        (lambda: Send("Down", 503), "transient", "HTTP 503 Down"),
        (lambda: text("Something new"), "changed_schema", "no hits can be read in 'Something new'"),
        (lambda: text("Keyless limit reached\nRetry after: 0s"), "rate_limit", "Keyless limit reached"),
    ],
)
async def test_a_failure_ends_the_call_with_its_cause(connect, serve, reply, cause, error):
    hosted = Hosted(serve, lambda params: reply())
    async with connect(table("ours", hosted.url, "timeout = 0.5" if "timed" in error else "")) as adapter:
        search = await adapter.search("a")
    assert (search.cause, error in search.error) == (cause, True), search.error


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Send("Cannot POST /typedintothepath/mcp", 404), r"found no MCP server .*404 Cannot POST REDACTED\)"),
        (Send("<p>Welcome</p>"), "found no MCP server"),
        (Send("No", 401), "refused the key"),
        (Send("Insufficient credits", 429), "is out of credit"),
        (Send("Later", 429, {"retry-after": "3600"}), "asks for a wait of 3,600 s"),
    ],
)
async def test_a_handshake_that_is_refused_stops_the_row(connect, serve, reply, message):
    server = serve(lambda seen: reply)
    with pytest.raises(Unfinished, match=f"^ours {message}"):
        async with connect(table("ours", f"{server.url}/typedintothepath/mcp")) as adapter:
            await adapter.search("a")


async def test_a_missing_slash_is_added_and_no_other_redirect_is_followed(connect, serve):
    hosted = Hosted(serve, lambda params: HIT)
    moved = Send(status=307, headers={"location": f"{hosted.url}/"})
    hosted.server.respond = lambda seen: hosted.respond(seen) if seen.path == "/mcp/" else moved
    async with connect(table("ours", hosted.url)) as adapter:
        assert (await adapter.search("a")).hits
    with pytest.raises(Unfinished, match="HTTP 307"):
        async with connect(table("ours", f"{hosted.server.url}/old")) as adapter:
            await adapter.search("a")


def test_a_key_in_an_address_is_in_no_file(suite, serve):
    keys = {"TAVILY_API_KEY": "made up/key+one", "IN_PATH": "made-up-key-two"}
    schema = {"properties": {"query": {}, "search_depth": {}}}
    echo = lambda params: text(f"Title: A\nURL: https://a.example\nContent: {keys}")  # noqa: E731
    hosted = Hosted(serve, echo, {"tavily_search": schema})
    in_path = table("ours", f"{hosted.server.url}/${{IN_PATH}}/typedintothepath/mcp", tool="tavily_search")
    suite.settings(example("mcp.md", "toml", "tavily_mcp") + in_path)
    suite.write("facts.csv", "question,answer\nWho,Ada Lovelace\n")
    flags = (
        "--dataset=facts.csv",
        "-m",
        "retrieval",
        "--vendors=ours,tavily_mcp_advanced",
        "--log-cli-level=DEBUG",
    )

    result = suite.pytest(*flags, *LIVE, env=keys | {"TAVILY_MCP_BASE_URL": hosted.server.url})

    assert result.ret == 0, result.out
    assert {(seen.path, *seen.query.values()) for seen in hosted.server.seen} == {
        ("/mcp/", keys["TAVILY_API_KEY"]),
        ("/made-up-key-two/typedintothepath/mcp",),
    }
    for secret in (*keys.values(), "made%20up", "typedintothepath"):
        assert secret not in stored(suite) + result.out
    assert suite.pytest().ret == 0


def test_keyless_rows_join_when_named_and_cost_nothing(suite, world, serve):
    replies = {"web_search_exa": "exa_keyless", "web_search": "parallel_keyless"}
    tools = dict.fromkeys([*replies, "web_fetch_exa", "web_fetch"], {})  # noqa: RUF024
    hosted = Hosted(serve, lambda params: documented(replies[params["name"]])["result"], tools)
    env = world.env | {"KEYLESS_BASE_URL": hosted.server.url}
    suite.write("mine.csv", "question,answer\nWhat is it for,examples\n")

    for unnamed in ((), ("-k", "exa or parallel")):
        assert "exa_keyless" not in suite.pytest("--dataset=mine.csv", "--plan", *unnamed, env=env).out
    result = suite.pytest(*shlex.split(example("mcp.md", "sh", "keyless"))[1:], env=env)

    assert (result.ret, world.seen()) == (0, []), result
    assert {key for key, row in suite.rows("retrieval").items() if row["rank"]} == set(replies.values())
    assert not any("authorization" in seen.headers for seen in hosted.server.seen)


async def test_a_spent_free_allowance_is_not_the_vendors_error(connect, serve):
    notice = text("You've hit the free MCP rate limit. Create your own API key.")
    hosted = Hosted(serve, lambda params: notice, {"web_search_exa": {}, "web_fetch_exa": {}})
    settings = "[tool.searchbench.rows.exa_keyless]\nrequests_per_second = 100"
    with pytest.raises(Unfinished, match="exa_keyless is over its rate limit"):
        async with connect(settings, "exa_keyless", EXA_KEYLESS_BASE_URL=hosted.server.url) as adapter:
            await adapter.search("a")
    assert len(hosted.seen("tools/call")) == 2


def test_a_spent_free_allowance_is_waited_for_no_longer_than_an_outage(suite, serve):
    hosted = Hosted(
        serve, lambda params: text("Keyless limit reached\nRetry after: 0s"), {"web_search_exa": {}}
    )
    suite.write("mine.csv", "question,answer\nWhat is it for,examples\n")
    flags = ("--dataset=mine.csv", "-m", "retrieval", "-k", "exa_keyless", "--execute", "--outage-wait=0")

    result = suite.pytest(*flags, env={"KEYLESS_BASE_URL": hosted.server.url})

    assert (result.ret, len(hosted.seen("tools/call"))) == (2, 1), result
