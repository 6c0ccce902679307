"""Perplexity's Agent API: the Responses API, with sources and citation markers of its own."""

import re
from collections.abc import Mapping
from dataclasses import replace

from searchbench.search.dialects.completions import merged_sources
from searchbench.search.dialects.openai import Dialect
from searchbench.search.provider import listed
from searchbench.search.results import Answer
from searchbench.transport.calls import Reply

_TYPED = r"(?:web|page):\d{1,3}"
_MARKER = re.compile(rf"\[(?:\d{{1,3}}|{_TYPED}(?:, ?{_TYPED}){{0,20}})\]")
_SEARCH_TOOLS = ("search_web", "web_search")
"""The name under which searches are billed, and the name of the tool in a request."""


class PerplexityDialect(Dialect):
    responses_path = "/v1/responses"

    def read(self, reply: Reply) -> Answer:
        answer = super().read(reply)
        if "output" not in reply.json:  # Sonar, on Chat Completions
            return answer
        output = listed(reply.json, "output")
        searches = [listed(item, "results") for item in output if item["type"] == "search_results"]
        found = [result for results in searches for result in results]
        fetches = [listed(item, "contents") for item in output if item["type"] == "fetch_url_results"]
        others = [*(page for pages in fetches for page in pages), *map(vars, answer.sources)]
        counts = (reply.get(f"usage.tool_calls_details.{name}.invocation") for name in _SEARCH_TOOLS)
        positions = {str(result.get("id", number)): number for number, result in enumerate(found, 1)}
        return replace(
            _renumbered(answer, positions),
            sources=merged_sources(found, others),
            searches=int(next(filter(None, counts), len(searches))),
        )


def _renumbered(answer: Answer, positions: Mapping[str, int]) -> Answer:
    """Rewrite `[web:7]` and `[7]`, which name a result's id, as `[n]` for the nth source.

    A typed marker that names no result is removed: it cites nothing, and would show a judge the vendor.
    """
    growth: list[tuple[int, int]] = []

    def rewrite(marker: re.Match[str]) -> str:
        ids = re.findall(r"(?:\[|web:)(\d+)", marker[0])
        new = "".join(f"[{positions[id_]}]" for id_ in ids if id_ in positions)
        if not new and ":" not in marker[0]:
            return marker[0]
        growth.append((marker.end(), len(new) - len(marker[0])))
        return new

    def moved(offset: int) -> int:
        return offset + sum(change for end, change in growth if end <= offset)

    text = _MARKER.sub(rewrite, answer.text)
    citations = [replace(span, start=moved(span.start), end=moved(span.end)) for span in answer.citations]
    return replace(answer, text=text, citations=citations)
