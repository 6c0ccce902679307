"""A search server on the official SDK, with its defaults. Given a port, it serves HTTP."""

import sys

from mcp.server import MCPServer

server = MCPServer("widgets")


@server.tool()
def search(query: str, max_results: int = 1) -> list[dict[str, str]]:
    n = query.split()[-1]
    hits = [
        {
            "url": f"https://news.example/{name}/{n}",
            "title": f"{name} {n}",
            "snippet": f"{name} {n} makes it.",
        }
        for name in ("Alpha", "Beta")
    ]
    return hits[:max_results]


@server.tool()
def read(url: str) -> str:
    return f"The page at {url}"


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
