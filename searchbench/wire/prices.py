"""Token prices. They come from `genai-prices` once and stay in the manifest, so replay cannot drift."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, NonNegativeFloat

from searchbench.stored import Stored


@dataclass(frozen=True, kw_only=True)
class Usage:
    input: int
    """Cached and cache-write tokens included."""
    output: int
    """Reasoning tokens included."""
    cached: int = 0
    cache_write: int = 0

    @classmethod
    def parse(cls, usage: Any) -> Self | None:
        """From the `usage` of a Responses or Chat Completions reply; None if it gives no counts."""
        if not isinstance(usage, Mapping):
            return None
        details = usage.get("input_tokens_details") or usage.get("prompt_tokens_details") or {}
        try:
            return cls(
                input=int(usage.get("input_tokens", usage.get("prompt_tokens"))),
                output=int(usage.get("output_tokens", usage.get("completion_tokens"))),
                cached=int(details.get("cached_tokens") or 0),
                cache_write=int(details.get("cache_write_tokens") or 0),
            )
        except (TypeError, ValueError, AttributeError):
            return None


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
    """For each search that the model makes by itself."""
    above: dict[int, Rates] = {}
    """Rates for the whole of a request with more input tokens than this."""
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
        return round((millionths + usage.output * rates.output) / 1e6, 10)

    def worst(self, input_tokens: int, output_tokens: int) -> float:
        rates = self._rates(input_tokens)
        return (input_tokens * max(rates.input, rates.cache_write or 0) + output_tokens * rates.output) / 1e6

    def _rates(self, input_tokens: int) -> Rates:
        passed = [start for start in self.above if input_tokens > start]
        return self.above[max(passed)] if passed else self


FREE = ModelPrice(input=0, output=0)


def list_price(model: str, when: datetime | None = None) -> ModelPrice | None:
    """The list price of `gpt-5.5`, or of a gateway's `bedrock/claude-opus-4-8`; None if it is not known."""
    import genai_prices

    when = when or datetime.now(UTC)
    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(), model.rpartition("/")[2], genai_request_timestamp=when
        )
    except LookupError:
        return None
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
    return float(
        max(reached, key=lambda tier: tier.start).price if reached else getattr(price, "base", price)
    )
