"""Find the mistakes in an MCP row's settings before anything is spent."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from searchbench.environment import Environment, is_address
from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.search import endpoint, keys
from searchbench.search.mcp import addresses
from searchbench.search.placeholders import VARIABLE
from searchbench.search.row import Endpoint, McpServer, Row
from searchbench.transport.mcp.stdio import find_program

_NO_ADDRESS = "http://stdio.invalid"
_BARE_VARIABLE = re.compile(r"(^|[=/\s])(\$[A-Z][A-Z_]+|\{[A-Z][A-Z_]+\})(?=$|[&/])")


def mistakes(row: Row) -> Iterator[str]:
    """Yield each mistake with its fix. No value is quoted: it may be a key."""
    mcp = row.mcp
    assert mcp is not None
    if not (is_address(mcp.url) if mcp.url else mcp.command and mcp.command[0].strip()):
        yield (
            "has an `mcp` that is neither a URL with its host written out nor a list; "
            'write "https://host/mcp", or a command such as ["npx", "-y", "their-server"]'
        )
        return
    yield from _address_mistakes(mcp) if mcp.url else _command_mistakes(row, mcp)
    for name in keys.in_variables(addresses.named_values(mcp)):
        yield f"spells out its `{name}`; write ${{NAME}} and set NAME in .env"
    if any(map(_BARE_VARIABLE.search, (mcp.url or "", *mcp.env.values()))):
        yield "would send the name of a variable; write it as ${NAME}"
    if mcp.fetch_request is not None and not mcp.fetch_tool:
        yield "has a `fetch_request` and no `fetch_tool`; name the tool"
    if mcp.fetch_request is not None and b"{url}" not in dumps(mcp.fetch_request):
        yield "never sends the page's address; put {url} in its `fetch_request`"
    if mcp.request is not None and b"{query}" not in dumps(mcp.request | row.options):
        yield "never sends the query; put {query} in its `request`, or move those arguments to `options`"
    yield from endpoint.mistakes(as_endpoint(row))


def as_endpoint(row: Row) -> Row:
    """Return a JSON endpoint with the row's templates, for the checks that the two kinds of row share."""
    mcp = row.mcp
    assert mcp is not None
    request = {"query": "{query}", "mcp": [*mcp.command, *mcp.env.values()]}
    shared = Endpoint(
        url=mcp.url or _NO_ADDRESS,
        headers=mcp.headers,
        request=request | {"search": mcp.request, "fetch": mcp.fetch_request},
        hits=mcp.hits or "@",
        fields=mcp.fields,
    )
    return row.model_copy(update={"endpoint": shared, "mcp": None})


def missing_program(row: Row, folder: Path) -> str | None:
    """Return the first word of the row's command, if no such program is installed."""
    if not (row.mcp and row.mcp.command):
        return None
    name = row.mcp.command[0]
    is_known = not VARIABLE.search(name + row.mcp.env.get("PATH", ""))
    return name if is_known and not find_program(name, folder, row.mcp.env) else None


def check_server(row: Row, environment: Environment, folder: Path) -> None:
    """Raise UsageError if the row's server certainly cannot be reached."""
    environment.url(f"{row.key}_BASE_URL")
    if name := missing_program(row, folder):
        program, _, arguments = name.partition(" ")
        if arguments and not Path(program).is_absolute():
            raise UsageError(f"{row.key} has spaces in its program's name; make each word of `mcp` an item.")
        raise UsageError(
            f"{row.key} runs {program}, which is not installed or not executable; install it, "
            "or correct the row's `mcp` in pyproject.toml."
        )


def _address_mistakes(mcp: McpServer) -> Iterator[str]:
    if mcp.env:
        yield "has an `env`, which only a command takes; send a key in `headers`"
    if "@" in urlsplit(mcp.url or "").netloc:
        yield "has a user or password in its `mcp`; send an Authorization header in `headers`"


def _command_mistakes(row: Row, mcp: McpServer) -> Iterator[str]:
    if is_address(mcp.command[0]):
        yield "has an address in a list; remove the brackets from its `mcp`"
    if " -" in mcp.command[0] or "=" in mcp.command[0]:
        yield "starts its `mcp` with more than a program; make each word an item, with variables in `env`"
    if mcp.headers or row.key_env or row.base_url:
        yield "is a command, which takes no `headers`, `key_env` or `base_url`; pass a key in `env`"
    if any("\0" in text for text in (*mcp.command, *mcp.env.values())) or not all(
        re.fullmatch(r"[\w.-]+", name) for name in mcp.env
    ):
        yield "has a character in its `mcp` or `env` that a command cannot take; type it again"
