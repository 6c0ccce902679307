"""Keep the keys in a server's address, command and environment out of every file.

No rule can tell every key from an ordinary word, so none of the three is stored.
"""

import re
from itertools import pairwise
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

from searchbench.files import digest, dumps
from searchbench.search.placeholders import VARIABLE
from searchbench.search.row import McpServer
from searchbench.transport.redaction import SHORTEST_SECRET

_PAIR = re.compile(r"([\w.-]+)(?:=|: *)(?:Bearer |Basic )?([^\s\"']+)")
_WORD = re.compile(r"[\w-]{16,}", re.ASCII)
_RANDOM = re.compile(r"^(fc|tvly|sk|pplx)-|^[\da-f]{8}(-[\da-f]{4}){3}|(\d+[a-z]+){3}", re.IGNORECASE)


def stored_name(mcp: McpServer) -> str:
    """Return the server's host or program, with a digest of its address, command and environment."""
    if mcp.url:
        parts = urlsplit(mcp.url)
        name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    else:
        name = "stdio://" + re.sub(r"[^a-z0-9]+", "-", PureWindowsPath(mcp.command[0]).stem.lower())
    return f"{name}#{digest(dumps([mcp.url, mcp.command, sorted(mcp.env.items())]).decode())}"


def unnamed_keys(mcp: McpServer) -> set[str]:
    """Return the words that look like keys and have no name, as in a path. A server may echo one."""
    texts = [VARIABLE.sub(" ", text) for text in (mcp.url or "", *mcp.command[1:], *mcp.env.values())]
    without_hosts = (re.sub(r"://[^/?@]*(?=[/?]|$)", " ", text) for text in texts)
    return {word for text in without_hosts for word in _WORD.findall(text) if _RANDOM.search(word)}


def named_values(mcp: McpServer) -> list[tuple[str, str]]:
    """Return each variable and flag of a command with its value, unless that is a path, a flag or short."""
    pairs = [*mcp.env.items(), *(pair for pair in pairwise(mcp.command) if re.fullmatch(r"-[\w-]+", pair[0]))]
    for word in (*mcp.command, *mcp.env.values()):
        pairs += [pair for part in re.split("[?&]", word) for pair in _PAIR.findall(part)]
    return [(name, text) for name, text in pairs if len(text) >= SHORTEST_SECRET and text[0] not in "-/~."]
