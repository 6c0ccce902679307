"""Read hits or a page from a tool's result. A result that cannot be read raises one of `UNREADABLE`."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jmespath

from searchbench.files import loads
from searchbench.formatting import printable
from searchbench.search.mcp import labelled
from searchbench.search.provider import PageError
from searchbench.search.results import Hit, Page
from searchbench.search.row import McpServer, Part

_LISTS = ("results", "result", "hits", "web", "organic", "generic", "items", "documents", "matches", "data")
_NAMES: dict[Part, Sequence[str]] = {
    "url": ("url", "link", "href", "uri"),
    "title": ("title", "name"),
    "snippet": (
        "snippet",
        "snippets",
        "excerpts",
        "highlights",
        "content",
        "description",
        "summary",
        "text",
        "body",
    ),
    "date": ("date", "published", "publisheddate", "publishdate", "publishedat", "pageage"),
    "id": (),
}
_PAGE_TEXT = ("markdown", "fullcontent", "rawcontent", "text", "content", "excerpts")
_DEPTH = 3


def text_of(result: Any) -> str:
    return "\n\n".join(_blocks(result))


def documents(result: Any) -> Iterator[list[Any]]:
    """Yield the result's structured content, and then the JSON of each of its blocks of text."""
    if (structured := result.get("structuredContent")) is not None:
        yield [structured]
    parsed = []
    for block in _blocks(result):
        with contextlib.suppress(ValueError):
            if block.lstrip().startswith(("{", "[")):
                parsed.append(loads(block))
    yield parsed


def read_hits(result: Any, mcp: McpServer) -> list[Hit]:
    # The official SDK sends a block for each item of a list, and so none for an empty one or for None.
    if result.get("content") == [] and result.get("structuredContent") in (None, {"result": None}):
        return []
    for group in documents(result):
        lists = [items for document in group if (items := _items(document, mcp)) is not None]
        items = [item for each in lists for item in each]
        # An empty list beside labelled hits, or beside JSON that was not understood, is not the answer.
        if items or (lists and len(lists) == len(group) and not labelled.read_hits(text_of(result))):
            return _hits(items, mcp.fields)
    if not mcp.hits and (hits := labelled.read_hits(text_of(result))):
        return hits
    start = printable(text_of(result)[:200])[:100]
    problem = f"`hits` ({mcp.hits}) finds no list" if mcp.hits else "no hits can be read"
    raise LookupError(f"{problem} in {repr(start) if start else 'a result without text'}")


def read_page(result: Any) -> Page:
    for document in (document for group in documents(result) for document in group):
        if page := _page(document):
            return page
    if not _blocks(result):
        raise LookupError("the result has no text")
    return labelled.read_page(text_of(result))


def _blocks(result: Any) -> list[str]:
    blocks = [block.get("resource", block) for block in result.get("content") or ()]
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def _items(document: Any, mcp: McpServer) -> list[Any] | None:
    """Return the hits in one JSON document, or None if it does not show any list to be its hits."""
    if mcp.hits:
        found = jmespath.search(mcp.hits, document)
        return found if isinstance(found, list) else None

    def is_hit(item: Any) -> bool:
        return isinstance(item, dict) and any(_part(item, part, mcp.fields) for part in ("url", "id"))

    lists = list(_lists(document, "results", _DEPTH))
    usual = [items for wanted in _LISTS for name, items in lists if name == wanted]
    others = [items for name, items in lists if name not in _LISTS and any(map(is_hit, items))]
    for items in usual:
        if any(map(is_hit, items)):
            return items
    # With no snippet, a title and a URL beside a list of hits are those of the search itself.
    if is_hit(document) and (
        _part(document, "snippet", mcp.fields) or (_part(document, "title", mcp.fields) and not others)
    ):
        return [document]
    if any(usual):
        return None
    if usual or (isinstance(document, dict) and document.get("success") and document.get("data") == {}):
        return []
    return others[0] if len(others) == 1 else None


def _lists(value: Any, name: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) or (value is None and name in ("results", "hits", "web")):
        yield name, value or []
    elif isinstance(value, dict) and depth:
        for inner, item in value.items():
            yield from _lists(item, inner, depth - 1)


def _hits(items: Sequence[Any], fields: Mapping[Part, str]) -> list[Hit]:
    hits = [Hit(**{part: _part(item, part, fields) for part in _NAMES}) for item in items]
    # Scoring hits that have lost their text would blame the search. One hit may simply have none.
    if len(hits) > 1 and all(hit.snippet is None for hit in hits):
        names = ", ".join(list(items[0])[:12])
        raise LookupError(f"no hit has a snippet; set `fields.snippet` to one of {names}")
    return hits


def _part(item: Any, part: Part, fields: Mapping[Part, str]) -> Any:
    value = jmespath.search(fields[part], item) if part in fields else _first(item, _NAMES[part])
    if isinstance(value, list):
        return " ".join(str(piece) for piece in value if piece is not None)
    return str(value) if part == "date" and value is not None else value


def _first(item: Mapping[str, Any], names: Sequence[str]) -> Any:
    """Return the first of these fields that has a value, or "" if they are empty, or None if absent."""
    fields = {re.sub(r"[-_]", "", name.lower()): value for name, value in item.items()}
    values = [fields[name] for name in names if name in fields and not isinstance(fields[name], dict)]
    return next(filter(None, values), "" if values and names is _NAMES["snippet"] else None)


def _page(document: Any) -> Page | None:
    """Return the page in a reader's JSON, or None if the JSON may be the page itself."""
    if isinstance(document, dict):
        if document.get("results") == [] and (
            failed := document.get("errors") or document.get("failed_results")
        ):
            raise PageError(printable(str(failed))[:200])
        document = next(
            (document[name] for name in ("results", "result", "data") if name in document), document
        )
    item = document[0] if isinstance(document, list) and len(document) == 1 else document
    if not isinstance(item, dict):
        return None
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    # The site's error page comes back as a success.
    if isinstance(status := metadata.get("statusCode"), int) and status >= 400:
        raise PageError(f"the site answered HTTP {status}")
    if not any(re.sub(r"[-_]", "", name.lower()) in _PAGE_TEXT for name in item):
        return None
    text, about = _first(item, _PAGE_TEXT) or "", metadata | item
    title = about.get("title")
    return Page(
        text="\n".join(text) if isinstance(text, list) else text,
        title=title if isinstance(title, str) else None,
        url=about.get("url"),
    )
