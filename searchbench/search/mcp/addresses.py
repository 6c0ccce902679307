"""Keep the keys in a server's address, command and environment out of every file.

No rule can tell every key from an ordinary word, so none of the three is stored.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PureWindowsPath
from urllib.parse import parse_qsl, urlsplit

from searchbench.files import digest, dumps, safe_name
from searchbench.search import endpoint
from searchbench.search.row import McpServer
from searchbench.transport.redaction import SHORTEST_SECRET, is_stand_in, redact

VARIABLE = re.compile(r"\$\{(\w+)\}")
_KEY_NAME = re.compile(r"[\w.-]*(key|token|secret|password|authorization)", re.IGNORECASE)
_PAIR = re.compile(r"([\w.-]+)(?:=|: *)(?:Bearer |Basic )?([^\s&\"']+)")
_TOKEN = re.compile(r"[\w-]{16,}", re.ASCII)
_DIGITS_IN_A_KEY = re.compile(r"\d[a-z]+\d|\d{6}|[a-z]\d+[a-z]+[A-Z]|[A-Z][a-z]?\d+[A-Za-z]")


def stored_name(mcp: McpServer) -> str:
    """Return the server's host or program, with a digest that changes if anything but a key does."""
    whole = dumps([mcp.url, mcp.command, sorted(mcp.env.items())])
    if mcp.url:
        parts = urlsplit(mcp.url)
        name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    else:
        name = f"stdio://{safe_name(PureWindowsPath(mcp.command[0]).stem.lower()).partition('+')[0]}"
    return f"{name}#{digest(redact(whole, typed_keys(mcp)).decode())}"


def spelled_out(mcp: McpServer) -> Iterator[str]:
    """Yield the name of each parameter, flag or variable that is named like a key and holds a literal one."""
    for name, value in _named_values(mcp):
        is_literal = not (
            VARIABLE.search(value) or is_stand_in(value) or value.startswith(("-", "/", "~", "."))
        )
        if _KEY_NAME.fullmatch(name) and is_literal and len(value) >= SHORTEST_SECRET:
            yield name


def typed_keys(mcp: McpServer) -> set[str]:
    """Return the words that look like keys and have no name, as in a path. A reply may echo one."""
    texts = [VARIABLE.sub(" ", text) for text in (mcp.url or "", *mcp.command[1:], *mcp.env.values())]
    words = (word for text in texts for word in _TOKEN.findall(re.sub(r"://[^/?@]*(?=[/?]|$)", " ", text)))
    return {word for word in words if _DIGITS_IN_A_KEY.search(word)} | endpoint.typed_keys(mcp.headers)


def _named_values(mcp: McpServer) -> Iterator[tuple[str, str]]:
    yield from parse_qsl(urlsplit(mcp.url or "").query)
    yield from mcp.env.items()
    yield from ((flag, value) for flag, value in pairwise(mcp.command) if flag.startswith("-"))
    for word in (*mcp.command, *mcp.env.values()):
        for part in re.split("[?&]", word):
            yield from _PAIR.findall(part)
