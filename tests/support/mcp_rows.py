"""MCP servers for rows to call, and ways to see what a run leaves behind."""

import json
import subprocess
import sys
import time

import zstandard

from support import ROOT
from support.server import Send

SERVERS = ROOT / "tests" / "search" / "mcp" / "servers"


def table(key, mcp, more="", tool="search"):
    return (
        f'[tool.searchbench.rows.{key}]\nmcp = {json.dumps(mcp)}\ntool = "{tool}"\nsearch_usd = 0\n{more}\n'
    )


def scripted(*arguments):
    return [sys.executable, "-IS", str(SERVERS / "scripted.py"), *arguments]


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def words_in(path):
    return path.read_text().split() if path.exists() else []


def still_running(folder):
    """The scripted servers of this folder, and their children, that have not ended."""
    pids, deadline = words_in(folder / "pids"), time.monotonic() + 5
    assert pids, "no server was started"
    while True:
        listed = subprocess.run(
            ["ps", "-o", "stat=,pid=", "-p", ",".join(pids)], capture_output=True, text=True
        )
        alive = [line for line in listed.stdout.splitlines() if not line.strip().startswith("Z")]
        if not alive or time.monotonic() > deadline:
            return alive


def stored(suite):
    """All that is in the suite's cassettes and reports."""
    files = [path for path in suite.path.glob("[cr]*/**/*") if path.is_file()]
    unpacked = (zstandard.decompress(p.read_bytes()) if p.suffix == ".zst" else p.read_bytes() for p in files)
    return b"\n".join(unpacked).decode(errors="replace")


class Hosted:
    """A server over HTTP that streams its replies. `result` answers a tool call with a result or a `Send`."""

    def __init__(self, serve, result, tools=None):
        self.result = result
        self.tools = tools or {"search": {"properties": {"query": {"type": "string"}}}}
        self.sessions = []
        self.server = serve(self.respond)
        self.url = f"{self.server.url}/mcp"

    def seen(self, method):
        return [seen for seen in self.server.seen if seen.json["method"] == method]

    def respond(self, seen):
        message, headers = seen.json, {"content-type": "text/event-stream"}
        if message["method"] == "initialize":
            self.sessions.append(f"session-{len(self.server.seen)}")
            result, headers["mcp-session-id"] = {"protocolVersion": "2025-06-18"}, self.sessions[-1]
        elif seen.headers.get("mcp-session-id") not in self.sessions:
            return Send("no such session", 404)
        elif "id" not in message:
            return Send(status=202)
        elif message["method"] == "tools/list":
            page = int(message["params"].get("cursor", 0))
            name = list(self.tools)[page]
            more = {"nextCursor": str(page + 1)} if page + 1 < len(self.tools) else {}
            result = {"tools": [{"name": name, "inputSchema": self.tools[name]}], **more}
        elif isinstance(result := self.result(message["params"]), Send):
            return result
        data = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
        return Send(
            f": hello\r\n\r\nid: 1\r\ndata:\r\n\r\nevent: message\r\ndata: {data}\r\n\r\n", 200, headers
        )
