import pytest
from support.mcp_rows import Hosted, table, text

from searchbench.config.suite import Suite
from searchbench.errors import UsageError

TYPED = "typed-out-by-mistake"
URL = "https://mcp.example/mcp"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (table("ours", "npx -y server"), "neither a URL .* nor a list"),
        (table("ours", []), "neither a URL"),
        (table("ours", 7), "neither a URL"),
        (table("ours", "https://[x/mcp"), "neither a URL"),
        (table("ours", ["npx -y server"]), "make each word an item"),
        (table("ours", [URL]), "remove the brackets"),
        (f'[tool.searchbench.rows.ours]\nmcp = "{URL}"', r"rows.ours.tool is missing"),
        ('[tool.searchbench.rows.ours]\ntool = "search"', "has `tool` and no `mcp`"),
        ('[tool.searchbench.rows.ours]\nprovider = "keyless"', "names no MCP server"),
        (table("firecrawl", URL), "such as firecrawl_mcp"),
        (table("ours", URL, 'method = "GET"'), "takes no `method`"),
        (table("ours", URL, 'env = { A = "b" }'), "only a command takes"),
        (table("ours", ["a"], 'headers = { A = "b" }'), "takes no `headers`"),
        (table("ours", ["a"], 'env = { A = "$A_KEY" }'), "name of a variable"),
        (table("ours", URL, 'request = { q = "query" }'), "never sends the query"),
        (
            table("ours", URL, 'fetch_tool = "a"\nfetch_request = { u = "url" }'),
            "never sends the page's address",
        ),
        (table("ours", URL, 'hits = "a b"'), "not JMESPath"),
        (table("ours", f"{URL}?tavilyApiKey={TYPED}"), "spells out its `tavilyApiKey`"),
        (table("ours", f"https://me:{TYPED}@mcp.example/"), "user or password"),
        (table("ours", ["a", "--api-key", TYPED]), "spells out its `--api-key`"),
        (table("ours", ["a", f"{URL}?x=1&apiKey={TYPED}"]), "spells out its `apiKey`"),
        (
            table("ours", ["a", "--header", f"Authorization: Bearer {TYPED}"]),
            "spells out its `Authorization`",
        ),
        (table("ours", ["a"], f'env = {{ EXA_API_KEY = "{TYPED}" }}'), "spells out its `EXA_API_KEY`"),
        (table("ours", URL, f'options = {{ exaApiKey = "{TYPED}" }}'), "spells out its `exaApiKey`"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_mistake_is_one_sentence_that_quotes_no_key(tmp_path, settings, message):
    (tmp_path / "pyproject.toml").write_text(settings)
    with pytest.raises(UsageError, match=message) as refusal:
        _ = Suite(tmp_path).catalog
    assert TYPED not in str(refusal.value)


async def test_a_key_too_short_to_hide_is_refused(connect):
    with pytest.raises(UsageError, match="PIN is too short"):
        async with connect(table("ours", ["a", "${PIN}"]), PIN="4711"):
            pass


async def test_a_template_is_filled_once_and_options_are_merged_in(connect, serve):
    hosted = Hosted(serve, lambda params: text("[]"), {"search": {}})
    request = 'request = { ask = { text = "{query}", n = "{limit}" }, auth = "${OURS_KEY}", mode = "a" }'
    settings = table("ours", hosted.url, request + '\noptions = { mode = "b" }')
    async with connect(settings, OURS_KEY="made-up-key") as adapter:
        search = await adapter.search("${OURS_KEY} {limit}", 4)
    sent = hosted.seen("tools/call")[0].json["params"]["arguments"]
    assert sent == {"ask": {"text": "${OURS_KEY} {limit}", "n": 4}, "auth": "made-up-key", "mode": "b"}
    assert b"made-up-key" not in search.calls[0].exchange.body + search.calls[0].exchange.reply.body
