"""The base of a provider whose rows are models that search by themselves."""

import contextlib
from collections.abc import Mapping
from typing import Any, ClassVar

from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.models.faults import as_failure, model_fault
from searchbench.models.streams import summary
from searchbench.models.usage import read_usage, reported_cost
from searchbench.search.completions import read_answer, unstreamed
from searchbench.search.provider import UNREADABLE, Provider
from searchbench.search.results import Answer
from searchbench.search.row import Row
from searchbench.wire.calls import Fault, Reply
from searchbench.wire.prices import ModelPrice

_LIMITS = {"max_tool_calls": 8, "max_output_tokens": 8_000, "max_tokens": 8_000}
_TOKENS_PER_SEARCH = 25_000
"""No API bounds what a search adds to the input. The most in any real reply that we have is 19,300."""


class ModelProvider(Provider):
    """For OpenAI-compatible APIs: define `answer` with `respond` or `chat`. The row names the model."""

    reports_search_fee: ClassVar[bool] = True
    """Whether `usage.cost` includes the fee for searching."""

    async def respond(self, question: str, **body: Any) -> Answer:
        """Ask through the Responses API."""
        limits = {name: _LIMITS[name] for name in ("max_tool_calls", "max_output_tokens")}
        return await self._ask("/responses", {"input": question, **limits, **body})

    async def chat(self, question: str, **body: Any) -> Answer:
        """Ask through Chat Completions, streamed or not."""
        messages = [{"role": "user", "content": question}]
        return await self._ask(
            "/chat/completions", {"messages": messages, "max_tokens": _LIMITS["max_tokens"], **body}
        )

    async def _ask(self, path: str, body: Mapping[str, Any]) -> Answer:
        if not self.row.model:
            raise UsageError(f"The row {self.row.key} names no model; set `model` in its settings.")
        # TOML has no null, so an empty list or table among the options takes a field out.
        fields = {"model": self.row.model, **body, **self.options}
        content = dumps({name: value for name, value in fields.items() if value not in ([], {})})
        return read_answer(unstreamed(await self._send("POST", path, None, content)))

    def fault(self, reply: Reply) -> Fault | None:
        if not reply.ok:
            return model_fault(reply)
        reply = unstreamed(reply)
        if failure := as_failure(reply):
            return self.fault(failure)
        with contextlib.suppress(*UNREADABLE):
            if reply.get("status") == "incomplete" and not read_answer(reply).text:
                return Fault.BAD_REQUEST  # the limit on tokens came before any text
        return None

    def cost(self, reply: Reply) -> float | None:
        reply = unstreamed(reply)
        reported, fee = reported_cost(summary(reply)), self._fee(reply)
        if reported is not None:
            return reported if self.reports_search_fee else round(reported + (fee or 0.0), 10)
        usage = read_usage(summary(reply))
        if self.model_price is None or usage is None or fee is None:
            return None
        return round(self.model_price.cost(usage) + fee, 10)

    def cost_is_estimate(self, reply: Reply) -> bool:
        reply = unstreamed(reply)
        return reported_cost(summary(reply)) is None or not (self.reports_search_fee or self._fee(reply) == 0)

    def _fee(self, reply: Reply) -> float | None:
        """The list price of the searches that the reply shows."""
        try:
            searches = read_answer(reply).searches
        except UNREADABLE:
            return None
        each = self.model_price.search_usd if self.model_price else None
        return 0.0 if not searches else None if each is None else searches * each

    @classmethod
    def worst_usd(cls, row: Row, price: ModelPrice | None) -> float | None:
        if price is None:
            return row.max_usd
        limits = _LIMITS | row.options
        searches, output = limits["max_tool_calls"], max(limits["max_output_tokens"], limits["max_tokens"])
        worst = price.worst(searches * _TOKENS_PER_SEARCH, output) + searches * (price.search_usd or 0.0)
        # The larger, since the settings may have given a built-in row a dearer model.
        return float(max(worst, row.max_usd or 0.0))
