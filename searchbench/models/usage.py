"""The tokens and dollars that a model's reply shows.

They are read by the reply's shape and not by its API, because gateways pass one API's usage on in another's.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from searchbench.models.streams import summary
from searchbench.transport.budget.prices import ModelPrice, Usage
from searchbench.transport.calls import Reply, value_at

Document = Mapping[str, Any]

_HIGHEST_SEARCH_USD = 0.014
"""The fee for a search that is assumed when a model's price lists none."""
_INPUT = ("input_tokens", "prompt_tokens")
_OUTPUT = ("output_tokens", "completion_tokens")
_CACHED = ("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens")
_CACHED_ELSEWHERE = ("prompt_cache_hit_tokens", "cached_tokens")
_WRITTEN = (
    *("input_tokens_details.cache_write_tokens", "prompt_tokens_details.cache_write_tokens"),
    *("prompt_tokens_details.cache_creation_tokens", "prompt_tokens_details.caching_tokens"),
)
_REASONING = (
    *("output_tokens_details.reasoning_tokens", "completion_tokens_details.reasoning_tokens"),
    "reasoning_tokens",
)


def read_usage(document: Document) -> Usage | None:
    """Return the tokens that a reply was billed for, or None if it gives no counts."""
    if _number(document, "usageMetadata.promptTokenCount") is not None:
        return _gemini(document["usageMetadata"])
    usage = document.get("usage")
    if _number(usage, *_INPUT) is None or _number(usage, *_OUTPUT) is None:
        return None
    prompt, output, total = _count(usage, *_INPUT), _count(usage, *_OUTPUT), _count(usage, "total_tokens")
    cached = _count(usage, *_CACHED, *_CACHED_ELSEWHERE, "cache_read_input_tokens")
    written = _count(usage, *_WRITTEN, "cache_creation_input_tokens")
    if _leaves_cache_out(usage, cached + written):
        prompt += cached + written
    # OpenAI counts reasoning in the output. Others count it only in the total, or only in a field of its own.
    reasoning = _count(usage, *_REASONING)
    output += max(total - prompt - output, reasoning if reasoning > output else 0)
    hour = _count(usage, "cache_creation.ephemeral_1h_input_tokens")
    whole = Usage(input=prompt, output=output, cached=cached, cache_write=written, cache_write_1h=hour)
    # Anthropic bills the compaction of a long conversation, and leaves it out of the totals.
    steps = steps if isinstance(steps := value_at(usage, "iterations"), list) else []
    apart = (read_usage({"usage": step}) for step in steps if value_at(step, "type") == "compaction")
    whole = sum(filter(None, apart), whole)
    return whole if whole.input or whole.output else None  # a gateway that does not count sends zeros


def reported_cost(document: Document) -> float | None:
    """Return the dollars that a reply says it cost, or None if it does not say."""
    usage = document.get("usage")
    usd = _number(usage, "cost", "cost.total_cost")
    if usd is not None and isinstance(usage, Mapping) and usage.get("is_byok"):
        # With one's own key, OpenRouter's `cost` is its fee alone, and the model's maker bills the rest.
        upstream = _number(usage, "cost_details.upstream_inference_cost")
        return None if upstream is None else round(usd + upstream, 10)
    return usd


def searches_in(document: Document) -> int:
    """Return how many billed searches the model made by itself."""
    counted = _number(
        document,
        "tool_usage.web_search.num_requests",
        "usage.server_tool_use.web_search_requests",
        "usage.server_tool_use_details.web_search_requests",
    )
    if counted is not None:
        return int(counted)
    queries = value_at(document, "candidates.0.groundingMetadata.webSearchQueries")
    grounded = len({str(query) for query in queries if query}) if isinstance(queries, list) else 0
    return grounded + search_calls_in(document)


def search_calls_in(document: Document) -> int:
    """Count the searches in a Responses API reply. Opening a page or looking within one is not a search."""
    items = output if isinstance(output := document.get("output"), list) else []
    return sum(
        value_at(item, "type") == "web_search_call"
        and value_at(item, "status") != "failed"
        and value_at(item, "action.type") in (None, "search")
        for item in items
    )


def cost(price: ModelPrice | None, reply: Reply) -> float | None:
    """Return the dollars that a reply cost: its own figure, else its usage at this price, else None."""
    document = summary(reply)
    if (reported := reported_cost(document)) is not None:
        return reported
    if price and (usage := read_usage(document)):
        default_fee = 0.0 if price.free else _HIGHEST_SEARCH_USD
        fee = default_fee if price.search_usd is None else price.search_usd
        return round(price.cost(usage) + searches_in(document) * fee, 10)
    has_error = document.get("error") or value_at(document, "base_resp.status_code")
    is_refused = has_error and not _count(document.get("usage"), *_INPUT, *_OUTPUT)
    is_free = not reply.ok or (price and price.free) or is_refused
    return 0.0 if is_free else None


def _gemini(usage: Document) -> Usage:
    prompt = _count(usage, "promptTokenCount") + _count(usage, "toolUsePromptTokenCount")
    output = _count(usage, "candidatesTokenCount") + _count(usage, "thoughtsTokenCount")
    return Usage(input=prompt, output=output, cached=_count(usage, "cachedContentTokenCount"))


def _leaves_cache_out(usage: Any, cache: int) -> bool:
    """Return whether the input count is without the cache's tokens, as Anthropic's is and OpenAI's is not."""
    prompt, total = _count(usage, *_INPUT), _number(usage, "total_tokens")
    as_anthropic = _count(usage, "cache_read_input_tokens", "cache_creation_input_tokens") > 0
    if as_anthropic and not {"prompt_tokens", "input_tokens_details"} & set(usage):
        return True
    if cache > prompt:  # Azure's Grok reports that too, but gives the prompt's own length beside it
        return _count(usage, "prompt_tokens_details.text_tokens") != prompt
    # What the total has beyond the input and the output is the cache, the reasoning, or both.
    beyond = (total or 0) - prompt - _count(usage, *_OUTPUT)
    return cache in (beyond, beyond - _count(usage, *_REASONING))


def _count(value: Any, *paths: str) -> int:
    return int(max((_number(value, path) or 0 for path in paths), default=0))


def _number(value: Any, *paths: str) -> float | None:
    """Return the first amount at these dotted paths. Some gateways write a number as a string."""
    for path in paths:
        found = value_at(value, path)
        if type(found) in (int, float, str):
            with suppress(ValueError, OverflowError):
                if 0 <= (number := float(found)) < math.inf:
                    return number
    return None
