"""Web search in Anthropic's Messages API."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from searchbench.models.apis.anthropic import Anthropic
from searchbench.models.apis.base import Json
from searchbench.models.usage import searches_in
from searchbench.search.dialects.completions import merged_sources
from searchbench.search.dialects.openai import (
    MAX_OUTPUT_TOKENS,
    TOKENS_PER_SEARCH,
    Dialect,
    Failure,
    Limits,
    limit,
)
from searchbench.search.provider import listed
from searchbench.search.results import Answer, Citation
from searchbench.transport.calls import Fault, Reply

_MAX_USES = 5
"""The default limit on searches. It is low, because the worst-case cost grows with its square."""
_SEARCH_FAULTS = {"too_many_requests": Fault.RATE_LIMIT, "unavailable": Fault.TRANSIENT}
"""Error codes that fail the call. Others, such as a query that is too long, are the model's mistakes."""


class AnthropicDialect(Dialect):
    versioned_as = "anthropic"

    def read(self, reply: Reply) -> Answer:
        return read_turn([reply.json])

    def failure(self, reply: Reply) -> Failure | None:
        outcomes = _search_outcomes(reply.json["content"])
        if not any(isinstance(outcome, list) for outcome in outcomes):
            for outcome in outcomes:
                if fault := _SEARCH_FAULTS.get(outcome["error_code"]):
                    return Failure(fault, f"every search failed ({outcome['error_code']})")
        return super().failure(reply)

    def cut_off(self, reply: Reply) -> str | None:
        return Anthropic().read(reply.json).cut_off

    def limits(self, options: Mapping[str, Any]) -> Limits:
        tools = [tool for tool in options.get("tools") or () if _is_search(tool)]
        searches = limit(tools[0] if tools else None, "max_uses", _MAX_USES)
        return Limits(
            searches=searches,
            # After each search the model reads the results of all its searches so far, and is billed again.
            input_tokens=TOKENS_PER_SEARCH * searches * (searches + 1) // 2,
            output_tokens=limit(options, "max_tokens", MAX_OUTPUT_TOKENS),
        )


def next_request(first: Json, replies: Sequence[Json]) -> Json:
    """Return the request that follows these paused replies, with only the searches that are left."""
    used = sum(map(_searches, replies))
    request = dict(first)
    if "tools" in first:  # the API takes no `max_uses` of 0
        request["tools"] = [
            t | {"max_uses": max(limit(t, "max_uses", _MAX_USES) - used, 1)} if _is_search(t) else t
            for t in first["tools"]
        ]
    if replies:
        request["messages"] = [*first["messages"], {"role": "assistant", "content": _blocks(replies)}]
    return request


def read_turn(replies: Sequence[Json]) -> Answer:
    """Read the replies of one turn as one answer. All but the last were paused."""
    blocks = _blocks(replies)
    text, spans = "", []
    quotes: dict[str, dict[str, None]] = {}
    for passage in _passages(blocks):
        text += "\n\n" if text else ""
        for block in passage:
            start, text = len(text), text + block["text"]
            for note in _citations(block):
                spans.append(Citation(url=note["url"], start=start, end=len(text)))
                quotes.setdefault(note["url"], {})[(note.get("cited_text") or "").strip()] = None
    found = [hit for outcome in _search_outcomes(blocks) if isinstance(outcome, list) for hit in outcome]
    described = [
        # A result's text is encrypted, so the words that were cited are its only snippet.
        {**item, "date": item.get("page_age"), "snippet": " ".join(quotes.get(item["url"], ()))}
        for item in (*found, *(note for block in blocks for note in _citations(block)))
    ]
    return Answer(
        text=text,
        sources=merged_sources([], described),
        citations=list(dict.fromkeys(spans)),
        searches=sum(map(_searches, replies)),
        model=replies[-1].get("model"),
    )


def _blocks(replies: Sequence[Json]) -> list[Json]:
    return [block for reply in replies for block in listed(reply, "content")]


def _passages(blocks: Sequence[Json]) -> Iterator[list[Json]]:
    """Yield the answer's runs of text blocks. Uncited text before a search only announces that search."""
    visible = [block for block in blocks if block["type"] not in ("thinking", "redacted_thinking")]
    runs = [list(run) for _, run in itertools.groupby(visible, lambda block: block["type"] == "text")]
    for run in runs:
        if run[0]["type"] == "text" and (run is runs[-1] or any(map(_citations, run))):
            yield run


def _citations(block: Json) -> list[Json]:
    notes = block.get("citations") or ()
    return [note for note in notes if note["type"] == "web_search_result_location"]


def _search_outcomes(blocks: Sequence[Json]) -> list[Any]:
    """Return for each search its list of results, or the object that holds its `error_code`."""
    return [block["content"] for block in blocks if block["type"] == "web_search_tool_result"]


def _searches(reply: Json) -> int:
    """Return the billed count, or where a gateway leaves it out, the number of searches that worked."""
    outcomes = _search_outcomes(listed(reply, "content"))
    return searches_in(reply) or sum(isinstance(outcome, list) for outcome in outcomes)


def _is_search(tool: Any) -> bool:
    return isinstance(tool, dict) and str(tool.get("type")).startswith("web_search")
