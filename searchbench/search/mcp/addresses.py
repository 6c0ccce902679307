"""Keep the keys in a server's address, command and environment out of every file.

No rule can tell every key from an ordinary word, so none of the three is stored.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PureWindowsPath
from urllib.parse import parse_qsl, urlsplit

from searchbench.files import digest, dumps
from searchbench.search.placeholders import VARIABLE, texts_in
from searchbench.search.row import McpServer, Row
from searchbench.transport.redaction import SHORTEST_SECRET, is_stand_in

_KEY_NAME = re.compile(r"-*key|.*((api|access|secret)[-_]?key|token|secret|password|authorization)", re.I)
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


def spelled_out(row: Row) -> Iterator[str]:
    """Yield each parameter, flag, variable or argument that is named like a key and holds a literal one."""
    for name, value in _named_values(row):
        is_no_key = VARIABLE.search(value) or is_stand_in(value) or value.startswith(("-", "/", "~", "."))
        if _KEY_NAME.fullmatch(name) and len(value) >= SHORTEST_SECRET and not is_no_key:
            yield name


def typed_keys(mcp: McpServer) -> set[str]:
    """Return the words that look like keys and have no name, as in a path. A server may echo one."""
    texts = [VARIABLE.sub(" ", text) for text in (mcp.url or "", *mcp.command[1:], *mcp.env.values())]
    without_hosts = (re.sub(r"://[^/?@]*(?=[/?]|$)", " ", text) for text in texts)
    return {word for text in without_hosts for word in _WORD.findall(text) if _RANDOM.search(word)}


def _named_values(row: Row) -> Iterator[tuple[str, str]]:
    mcp = row.mcp
    assert mcp is not None
    yield from parse_qsl(urlsplit(mcp.url or "").query)
    yield from texts_in([mcp.env, mcp.request, mcp.fetch_request, row.options])
    yield from ((flag, value) for flag, value in pairwise(mcp.command) if re.fullmatch(r"-[\w-]+", flag))
    for word in (*mcp.command, *mcp.env.values()):
        for part in re.split("[?&]", word):
            yield from _PAIR.findall(part)
