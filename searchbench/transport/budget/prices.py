"""Token prices. They come from `genai-prices` once and stay in the manifest, so replay cannot drift."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar

from pydantic import ConfigDict, NonNegativeFloat

from searchbench.stored import Stored

_HOUR_CACHE_WRITE = 2
"""Anthropic charges this multiple of the input price to cache a token for an hour."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    input: int
    """Input tokens, including those read from or written to the cache."""
    output: int
    """Output tokens, including reasoning."""
    cached: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that Anthropic keeps for an hour."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in vars(self).items()})


class Rates(Stored):
    """Dollars per million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    original_fields: ClassVar[tuple[str, ...]] = ("input", "output", "cached_input", "cache_write")

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class ModelPrice(Rates):
    original_fields = (*Rates.original_fields, "search_usd", "above", "priced_on")

    search_usd: NonNegativeFloat | None = None
    """Dollars for each search that the model makes by itself."""
    above: dict[int, Rates] = {}
    """Rates for a whole request, keyed by the number of input tokens above which they apply."""
    priced_on: str | None = None

    @property
    def free(self) -> bool:
        return not (self.input or self.output)

    def cost(self, usage: Usage) -> float:
        rates = self._rates(usage.input)
        fresh = max(usage.input - usage.cached - usage.cache_write, 0)
        cached = rates.input if rates.cached_input is None else rates.cached_input
        written = rates.input if rates.cache_write is None else rates.cache_write
        millionths = fresh * rates.input + usage.cached * cached + usage.cache_write * written
        millionths += usage.cache_write_1h * max(_HOUR_CACHE_WRITE * rates.input - written, 0)
        return round((millionths + usage.output * rates.output) / 1e6, 10)

    def worst(self, input_tokens: int, output_tokens: int) -> float:
        rates = self._rates(input_tokens)
        return (input_tokens * max(rates.input, rates.cache_write or 0) + output_tokens * rates.output) / 1e6

    def _rates(self, input_tokens: int) -> Rates:
        passed = [start for start in self.above if input_tokens > start]
        return self.above[max(passed)] if passed else self


FREE = ModelPrice(input=0, output=0)


def list_price(model: str, when: datetime | None = None, *, host: str | None = None) -> ModelPrice | None:
    """Return the list price of a model such as `gpt-5.5` or `bedrock/claude-opus-4-8`, if it is known.

    OpenRouter has a list of its own, which is used where it is the `host`.
    """
    import genai_prices

    when = when or datetime.now(UTC)
    provider, name = (host, model) if host == "openrouter" else (None, model.rpartition("/")[2])
    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(), name, provider_id=provider, genai_request_timestamp=when
        )
    except LookupError:
        return list_price(model, when) if provider else None
    names = {"input": "input", "output": "output", "cached_input": "cache_read", "cache_write": "cache_write"}
    listed = {ours: getattr(found.model_price, f"{theirs}_mtok", None) for ours, theirs in names.items()}
    if listed["input"] is None or listed["output"] is None:
        return None

    def rates(start: int) -> dict[str, Any]:
        return {name: _rate(price, start) for name, price in listed.items() if price is not None}

    starts = {tier.start for price in listed.values() for tier in getattr(price, "tiers", ())}
    per_thousand = getattr(found.model_price, "web_searches_kcount", None)
    return ModelPrice(
        **rates(-1),
        above={start: Rates(**rates(start)) for start in sorted(starts)},
        search_usd=None if per_thousand is None else float(per_thousand) / 1000,
        priced_on=when.date().isoformat(),
    )


def _rate(price: Any, start: int) -> float:
    reached = [tier for tier in getattr(price, "tiers", ()) if tier.start <= start]
    tier = max(reached, key=lambda tier: tier.start, default=None)
    return float(tier.price if tier else getattr(price, "base", price))
