"""The official SDK's server and two servers from npm, ranked by settings alone."""

import shutil
import socket
import subprocess
import sys
import time

import pytest
from support import program
from support.manual import example
from support.mcp_rows import SERVERS, stored, table
from support.server import Send
from support.world import LIVE, companies

from searchbench.errors import Unfinished

KEY = "fc-made-up-Zx81Lq55Vd"
FIX = "run `npm install --global firecrawl-mcp@3.22.2 mcp-searxng@1.16.0`"
OFFICIAL = [sys.executable, str(SERVERS / "official.py")]


@pytest.fixture
def official_url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*OFFICIAL, str(port)], stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def firecrawl(server):
    """The manual's row, with the installed program and a stand-in for the only host that it calls."""
    return (
        example("mcp.md", "toml", "firecrawl_mcp")
        .replace('"npx", "-y", "firecrawl-mcp@3.22.2"', f'"{program("firecrawl-mcp", FIX)}"')
        .replace("env = { ", f'env = {{ FIRECRAWL_API_URL = "{server.url}", ')
    )


def searxng(server):
    env = f'env = {{ SEARXNG_URL = "{server.url}", SEARCH_CACHE_TTL_MS = 1 }}'
    return table("searxng_mcp", [program("mcp-searxng", FIX)], env, "searxng_web_search")


def found(query, text, *names):
    n = query.split()[-1]
    return [{"url": f"https://news.example/{x}/{n}", "title": f"{x} {n}", text: "Made up."} for x in names]


def test_four_servers_are_ranked_and_replayed(suite, world, serve, official_url, monkeypatch):
    fire = serve(lambda seen: {"data": {"web": found(seen.json["query"], "description", "Alpha", "Gamma")}})
    searx = serve(lambda seen: {"results": found(seen.query["q"], "content", "Gamma", "Delta")})
    official = table("sdk_stdio", OFFICIAL) + table("sdk_http", official_url)
    suite.settings(official + firecrawl(fire) + searxng(searx))
    flags = (suite.dataset(companies(3)), "--vendors=sdk_stdio,sdk_http,firecrawl_mcp,searxng_mcp")
    flags += ("-m", "search_only", "--trials=1", "--vendor-concurrency=1")

    recorded = suite.pytest(*flags, *LIVE, env=world.env | {"FIRECRAWL_API_KEY": KEY})

    assert recorded.ret == 0, recorded
    ranked = {
        key: (row["metrics"]["f1"]["mean"], row["errors"]) for key, row in suite.rows().items() if row["rank"]
    }
    assert ranked == {
        "sdk_stdio": (1, 0),
        "sdk_http": (1, 0),
        "firecrawl_mcp": (0.5, 0),
        "searxng_mcp": (0, 0),
    }
    assert {(seen.json["limit"], seen.headers["authorization"]) for seen in fire.seen} == {
        (10, f"Bearer {KEY}")
    }
    assert KEY not in stored(suite)

    live = suite.leaderboard()
    shutil.rmtree(suite.path / "reports")
    suite.settings("")
    monkeypatch.setattr(
        subprocess.Popen, "__init__", lambda *args, **kwargs: pytest.fail("replay started a process")
    )
    replayed = suite.pytest()
    assert replayed.ret == 0, replayed
    assert suite.leaderboard() == live


async def test_the_official_server_reads_pages_and_reports_errors(connect):
    async with connect(table("ours", OFFICIAL, 'fetch_tool = "read"')) as adapter:
        assert (await adapter.search("widget 1", 0)).error is None
        assert (await adapter.fetch("https://a.example/")).page.text == "The page at https://a.example/"
        failed = await adapter.search(" ")
    assert failed.cause == "bad_request"
    assert "Error executing tool search" in failed.error


async def test_what_firecrawls_server_says(connect, serve):
    replies = [
        {"success": True, "data": {}},
        {"success": True, "data": {"markdown": "Made up.", "metadata": {"title": "One", "statusCode": 200}}},
        {"success": True, "data": {"markdown": "Not here", "metadata": {"statusCode": 404}}},
        Send({"success": False, "error": "This website is not currently supported."}, 403),
        *[Send({"success": False, "error": "Slow down"}, 429)] * 2,
        Send({"success": False, "error": "Unauthorized: Invalid token"}, 401),
    ]
    server = serve(lambda seen: replies.pop(0))
    async with connect(firecrawl(server), "firecrawl_mcp", FIRECRAWL_API_KEY=KEY) as adapter:
        nothing = await adapter.search("nothing")
        read, *unread = [await adapter.fetch("https://a.example/") for _ in range(3)]
        assert (await adapter.search("busy")).cause == "rate_limit"
        with pytest.raises(Unfinished, match=r"refused the key .*check FIRECRAWL_API_KEY"):
            await adapter.search("refused")
    assert (nothing.cause, nothing.hits, read.page.title, read.page.text) == (None, [], "One", "Made up.")
    assert [fetch.cause for fetch in unread] == ["page_failed"] * 2


async def test_what_searxngs_server_says(connect, serve):
    hit = {"url": "https://a.example/", "title": "One", "content": "URL: no", "publishedDate": "2026-01-02"}
    replies = [
        {"results": [hit | {"score": 1, "engines": ["a"]}, hit], "answers": ["Made up"]},
        {"results": [], "suggestions": ["limits"]},
        *[Send("", 503)] * 2,
    ]
    server = serve(lambda seen: replies.pop(0))
    async with connect(searxng(server), "searxng_mcp") as adapter:
        some, none, down = [await adapter.search(query) for query in ("one", "rate limit 429", "three")]
        with server.refusing(), pytest.raises(Unfinished, match="searxng_mcp cannot be reached"):
            await adapter.search("four")
    assert [(h.url, h.snippet, h.date) for h in some.retrieved] == [(hit["url"], "URL: no", "2026-01-02")] * 2
    assert (none.cause, none.hits, down.cause) == (None, [], "transient")
