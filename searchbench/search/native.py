"""The base of a provider whose rows are models that search by themselves."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.models.apis.base import Json
from searchbench.models.faults import as_failure, model_fault
from searchbench.models.routes import APIS, base_url_for
from searchbench.models.streams import summary
from searchbench.models.usage import read_usage, reported_cost
from searchbench.search.dialects import DIALECTS, DialectName
from searchbench.search.dialects.anthropic import next_request, read_turn
from searchbench.search.dialects.completions import after_thinking, unstreamed
from searchbench.search.dialects.openai import MAX_OUTPUT_TOKENS, MAX_SEARCHES, Dialect, Failure
from searchbench.search.provider import UNREADABLE, CallFailed, Provider
from searchbench.search.results import Answer
from searchbench.search.row import Row
from searchbench.transport.budget.prices import ModelPrice
from searchbench.transport.calls import Call, Fault, Reply

_REQUESTS_PER_TURN = 4
"""Anthropic pauses a long turn, and each further request pays for all of it again."""


class ModelProvider(Provider):
    """Define `answer` with `respond`, `chat`, `create_message` or `generate_content`.

    The row names the model. Keywords are further fields of the request, and the row's options go over them.
    """

    dialect: ClassVar[DialectName] = "openai"
    """The vendor whose format for sources and searches the replies follow."""
    reports_search_fee: ClassVar[bool] = True
    """Whether `usage.cost` includes the fee for searching."""

    async def respond(self, question: str, **body: Any) -> Answer:
        """Ask through the Responses API."""
        limits = {"max_tool_calls": MAX_SEARCHES, "max_output_tokens": MAX_OUTPUT_TOKENS}
        fields = self._fields({"model": self._model, "input": question, **limits, **body})
        return self._dialect.answer(await self._ask(self._dialect.responses_path, fields))

    async def chat(self, question: str, **body: Any) -> Answer:
        """Ask through Chat Completions, streamed or not."""
        fields = self._conversation(question, body)
        return self._dialect.answer(await self._ask("/chat/completions", fields))

    async def create_message(self, question: str, **body: Any) -> Answer:
        """Ask through Anthropic's Messages API, and continue a turn that it pauses."""
        first = self._conversation(question, body)
        if first.get("stream"):
            raise UsageError(
                f"The row {self.row.key} cannot read a stream; remove `stream` from its options."
            )
        replies: list[Json] = []
        with self._connection.transport.listing() as calls:
            for _ in range(_REQUESTS_PER_TURN):
                replies.append((await self._ask("/messages", next_request(first, replies))).json)
                if replies[-1].get("stop_reason") != "pause_turn":
                    return after_thinking(read_turn(replies))
        message = f"the turn was still paused after {_REQUESTS_PER_TURN} requests"
        raise _failed(calls[-1], Failure(Fault.BAD_REQUEST, message))

    async def generate_content(self, question: str, **body: Any) -> Answer:
        """Ask through the Gemini API."""
        api = APIS["gemini"]
        fields = self._fields({"contents": [api.user(question)], **body})
        config = {"maxOutputTokens": MAX_OUTPUT_TOKENS, **fields.get("generationConfig", {})}
        reply = await self._ask(api.path(self._model), fields | {"generationConfig": config})
        return self._dialect.answer(reply)

    def fault(self, reply: Reply) -> Fault | None:
        if not reply.ok:
            return model_fault(reply)
        if error := as_failure(unstreamed(reply)):
            return self.fault(error)
        failure = self._failure(reply)
        return failure.fault if failure else None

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

    @classmethod
    def worst_usd(cls, row: Row, price: ModelPrice | None) -> float | None:
        if price is None:
            return row.max_usd
        limits = DIALECTS[cls.dialect].limits(row.options)
        fees = limits.searches * (price.search_usd or 0.0)
        # The larger, since the settings may have given a built-in row a costlier model.
        return max(price.worst(limits.input_tokens, limits.output_tokens) + fees, row.max_usd or 0.0)

    @property
    def _dialect(self) -> Dialect:
        return DIALECTS[self.dialect]

    @property
    def _model(self) -> str:
        if not self.row.model:
            raise UsageError(f"The row {self.row.key} names no model; set `model` in its settings.")
        return self.row.model

    def _conversation(self, question: str, body: Mapping[str, Any]) -> Json:
        messages = [{"role": "user", "content": question}]
        defaults = {"model": self._model, "messages": messages, "max_tokens": MAX_OUTPUT_TOKENS}
        return self._fields({**defaults, **body})

    def _fields(self, body: Mapping[str, Any]) -> Json:
        # TOML has no null, so an empty list or table among the options takes a field out.
        return {name: value for name, value in {**body, **self.options}.items() if value not in ([], {})}

    async def _ask(self, path: str, fields: Json) -> Reply:
        try:
            reply = unstreamed(await self._send("POST", path, None, dumps(fields)))
        except CallFailed as error:
            call: Call = error.args[0]
            failure = self._failure(call.exchange.reply) if call.exchange.reply else None
            if failure and failure.fault is call.fault:
                raise _failed(call, failure) from None
            raise
        if reply.json is None:
            raise ValueError("the reply is not JSON")
        return reply

    def _failure(self, reply: Reply) -> Failure | None:
        with contextlib.suppress(*UNREADABLE):
            return self._dialect.failure(unstreamed(reply))
        return None

    def _fee(self, reply: Reply) -> float | None:
        """Return the list price of the searches that the reply shows."""
        try:
            searches = self._dialect.billed_searches(self._dialect.read(reply))
        except UNREADABLE:
            return None
        each = self.model_price.search_usd if self.model_price else None
        return 0.0 if not searches else None if each is None else searches * each

    def _as_base_url(self, given: str) -> str:
        """Normalise the address as for an agent or a judge, since one variable serves them all."""
        api = self._dialect.versioned_as
        return base_url_for(APIS[api], given) if api else given


def _failed(call: Call, failure: Failure) -> CallFailed:
    """Return the call's failure with our message as its problem, since the reply states none."""
    reply = call.exchange.reply and replace(call.exchange.reply, body=dumps({"message": failure.message}))
    return CallFailed(replace(call, fault=failure.fault, exchange=replace(call.exchange, reply=reply)))
