"""The hosted MCP servers that answer without a key, within a free allowance."""

from typing import Any

from searchbench import McpProvider, McpServer, Row


def _row(label: str, **server: Any) -> Row:
    # The allowances are not known, so the rate is a guess on the slow side.
    return Row(
        label=label,
        mcp=McpServer(**server),
        search_usd=0,
        fetch_usd=0,
        requests_per_second=1,
        only_when_named=True,
    )


class Keyless(McpProvider):
    is_free_tier = True
    if_refused = "it may now need a key, so use the vendor's own rows"
    checked_against = "Exa's server's source and clients of Parallel's"
    rows = {
        "exa_keyless": _row(
            "Exa MCP, keyless",
            url="https://mcp.exa.ai/mcp",
            tool="web_search_exa",
            request={"query": "{query}", "numResults": "{limit}"},
            fetch_tool="web_fetch_exa",
            fetch_request={"urls": ["{url}"], "maxCharacters": 12_000},
        ),
        "parallel_keyless": _row(
            "Parallel MCP, keyless",
            url="https://search.parallel.ai/mcp",
            tool="web_search",
            request={"objective": "{query}", "search_queries": ["{query}"]},
            fetch_tool="web_fetch",
            fetch_request={"urls": ["{url}"], "full_content": True},
        ),
    }
