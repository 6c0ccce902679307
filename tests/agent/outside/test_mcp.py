"""The gateway as an MCP server, used by the official client."""

import json
import shlex

import pytest
from support.chaos import reset
from support.manual import example
from support.server import Send

EVERY_MODE = """
import asyncio, mcp

async def main():
    seen = {}
    for mode in ("auto", "legacy"):
        async with mcp.Client(sys.argv[1], mode=mode) as client:
            tools = (await client.list_tools()).tools
            found = await client.call_tool("web_search", {"query": f"{mode} {question}"})
            urls = [hit["url"] for hit in found.structured_content["hits"][:1]] + ["https://x.example/"]
            results = [found, *[await client.call_tool("web_fetch", {"url": url}) for url in urls]]
            results += [await client.call_tool("web_search", wrong) for wrong in ({}, {"query": "bad"})]
            assert all(json.loads(r.content[0].text) == r.structured_content for r in results)
            seen[mode] = {
                "version": client.protocol_version,
                "instructions": client.instructions,
                "tools": {tool.name: tool.input_schema["required"] for tool in tools},
                "results": [(result.is_error, result.structured_content) for result in results],
            }
    origins = ("https://localhost.example", "null", "http://localhost:6274")
    seen["origins"] = [post(urllib.request.Request(sys.argv[1], headers={"Origin": o}), id=1, method="ping")
                       .get("status") for o in origins]
    seen["plain"] = search("one too many")
    json.dump(seen, open("with.json" if tools else "without.json", "w"))
    print(*(hit["title"] for hit in found.structured_content["hits"][1:2]))

asyncio.run(main())
"""


def test_the_official_client_has_the_plain_routes_tools_and_budgets_and_replays(outside):
    outside.questions(1)
    hits = outside.world.exa
    outside.world.exa = lambda seen: (
        {"results": [{"url": "u", "text": "The page."}]}
        if seen.path != "/search"
        else Send({"error": "Exa says no"}, 400)
        if "bad" in seen.json["query"]
        else hits(seen)
    )
    agent = f"{outside.script(EVERY_MODE)} $SEARCHBENCH_MCP_URL"

    outside.run(
        agent, "--max-searches=3", "--max-fetches=4", mode="search_and_fetch", rows="exa_auto,no_search"
    )

    seen, blind = (json.loads((outside.suite.path / f"{n}.json").read_bytes()) for n in ("with", "without"))
    assert (seen["auto"]["version"], seen["legacy"]["version"]) == ("2026-07-28", "2025-11-25")
    spent = {"hits": [], "error": "You have used all 3 calls of web_search."}
    for mode, last in [("auto", {"hits": [], "error": "The search failed."}), ("legacy", spent)]:
        assert seen[mode]["tools"] == {"web_search": ["query"], "web_fetch": ["url"]}
        assert (
            seen[mode]["instructions"] == "You may call web_search 3 times. You may call web_fetch 4 times."
        )
        failed, (found, page, stranger, empty, bad) = zip(*seen[mode]["results"], strict=True)
        assert failed == (False, False, True, True, True)
        assert (list(found["hits"][0]), page["text"], bad) == (["url", "title", "snippet"], "The page.", last)
        assert "not returned by an earlier search" in stranger["error"]
        assert 'non-empty string "query"' in empty["error"]
        assert blind[mode]["tools"] == {}
    assert (seen["plain"], seen["origins"]) == (spent, [403, 403, None])
    (trial,) = outside.suite.trials("exa_auto")
    queries = [search["query"] for search in trial["result"]["searches"]]
    assert queries == ["auto Who makes widget 1", "bad", "legacy Who makes widget 1"]
    assert (len(trial["result"]["fetches"]), trial["metrics"]["accuracy"]) == (2, 1)
    assert trial["own_agent"]["name"].endswith(" $SEARCHBENCH_MCP_URL")
    assert outside.replays()


def test_the_manuals_agent_searches_and_is_billed(outside):
    outside.questions(1)
    code = example("own-agent.md", "python", "mcp.Client")
    assert "my-agent --mcp $SEARCHBENCH_MCP_URL" in shlex.split(example("own-agent.md", "sh", "--mcp"))

    outside.run(outside.script(code, prelude=""))

    assert "Beta 1" in outside.suite.trials("exa_auto")[0]["result"]["final_response"]
    assert outside.spent() == pytest.approx(outside.world.bill) != 0


def test_a_call_that_is_cancelled_during_an_outage_leaves_its_case_unfinished(outside):
    agent = outside.script("""
        import threading
        def send(**message):
            urllib.request.urlopen(os.environ["SEARCHBENCH_MCP_URL"], json.dumps(message).encode())
        params = {"name": "web_search", "arguments": {"query": question}}
        call = threading.Thread(target=lambda: send(id=7, method="tools/call", params=params))
        call.start()
        while not os.path.exists("asked"):
            time.sleep(0.05)
        time.sleep(1)
        send(method="notifications/cancelled", params={"requestId": 7})
        open("gave-up", "w")
        call.join()
    """)
    outside.questions(1)
    working = outside.world.exa

    def exa(seen):
        (outside.suite.path / "asked").touch()
        return (working if (outside.suite.path / "gave-up").exists() else reset)(seen)

    outside.world.exa = exa

    assert "take the timeout off" in outside.run(agent, "--outage-wait=60", ret=2)
