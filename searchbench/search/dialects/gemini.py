"""Grounding with Google Search in the Gemini API."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from searchbench.models.apis.base import Json
from searchbench.models.apis.gemini import Gemini
from searchbench.models.usage import searches_in
from searchbench.search.dialects.openai import MAX_OUTPUT_TOKENS, Dialect, Limits, limit
from searchbench.search.results import Answer, Citation, Hit
from searchbench.transport.calls import Reply

_BILLED_PER_PROMPT = re.compile(r"gemini-[12]\.")
"""Models that are billed once for a prompt. Later ones are billed for each query."""


class GeminiDialect(Dialect):
    versioned_as = "gemini"

    def read(self, reply: Reply) -> Answer:
        document = reply.json
        text = Gemini().read(document).text
        candidate = (document.get("candidates") or [{}])[0]  # a blocked prompt has none
        parts = (candidate.get("content") or {}).get("parts") or []
        grounding = candidate.get("groundingMetadata") or {}
        pages = dict(enumerate(chunk.get("web") for chunk in grounding.get("groundingChunks") or ()))
        sources = [Hit(url=page["uri"], title=page.get("title")) for page in pages.values() if page]
        citations = [
            Citation(url=page["uri"], start=span[0], end=span[1])
            for support in grounding.get("groundingSupports") or ()
            if (span := _span(support.get("segment") or {}, parts, text))
            for index in support.get("groundingChunkIndices") or ()
            if (page := pages.get(index))
        ]
        return Answer(
            text=text,
            sources=sources,
            citations=citations,
            searches=searches_in(document) or (1 if sources else 0),
            model=document.get("modelVersion"),
        )

    def cut_off(self, reply: Reply) -> str | None:
        return Gemini().read(reply.json).cut_off

    def billed_searches(self, answer: Answer) -> int:
        searches = super().billed_searches(answer)
        return min(searches, 1) if _BILLED_PER_PROMPT.search(answer.model or "") else searches

    def limits(self, options: Mapping[str, Any]) -> Limits:
        output = limit(options.get("generationConfig"), "maxOutputTokens", MAX_OUTPUT_TOKENS)
        return replace(super().limits({}), output_tokens=output)


def _span(segment: Json, parts: Sequence[Json], text: str) -> tuple[int, int] | None:
    """Return a segment's place in the answer, in characters. Gemini counts UTF-8 bytes within one part."""
    texts = ["" if part.get("thought") else part.get("text", "") for part in parts]
    index = segment.get("partIndex") or 0  # a field whose value is 0 is left out
    offset = sum(map(len, texts[:index]))
    encoded = "".join(texts[index : index + 1]).encode()
    start, end = (
        offset + len(encoded[: segment.get(name) or 0].decode(errors="ignore"))
        for name in ("startIndex", "endIndex")
    )
    quoted = segment.get("text")
    if quoted and text[start:end] != quoted and quoted in text:  # the quoted text overrides the offsets
        start = text.index(quoted)
        end = start + len(quoted)
    return (start, end) if start < end else None
