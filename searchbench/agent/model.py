"""A model behind an OpenAI-compatible API, reached through the case's transport."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, cast

import httpx

from searchbench.environment import PLACEHOLDER, Environment
from searchbench.files import dumps, loads
from searchbench.wire.body import trimmed
from searchbench.wire.calls import Handler, Reply, Terms
from searchbench.wire.gateway import gateway_fault
from searchbench.wire.prices import ModelPrice, Usage
from searchbench.wire.tape import Tape
from searchbench.wire.transport import Wire

if TYPE_CHECKING:
    import openai

_LONGEST_OUTPUT = 128_000
"""Tokens to reserve for a request that sets no limit."""


@dataclass(frozen=True)
class Gateway:
    """Where a model is served."""

    name: str
    base_url: str
    handler: Handler | None = None
    """For a model that runs in this process."""

    @property
    def key_env(self) -> str | None:
        return None if self.handler else f"{self.name.upper()}_API_KEY"


OPENAI = Gateway("OpenAI", "https://api.openai.com/v1")
REQUESTY = Gateway("Requesty", "https://router.requesty.ai/v1")


class ModelError(Exception):
    """The model failed, or its reply cannot be read."""


class Model:
    def __init__(
        self,
        wire: Wire,
        name: str,
        *,
        gateway: Gateway,
        price: ModelPrice | None,
        environment: Environment | None,
        role: Literal["model", "judge"] = "model",
        tape: Tape | None = None,
    ) -> None:
        """`environment` is None in replay."""
        self.name = name
        self._wire = wire
        self._price = price
        key_env = gateway.key_env
        self._terms = Terms(
            role=role,
            account=gateway.name,
            key_env=key_env,
            key=environment.secret(key_env) if environment and key_env else None,
            lane=f"{gateway.name}/{name}",
            timeout=600,
            base_url=gateway.base_url,
            send_to=environment.url(f"{gateway.name}_BASE_URL") if environment else None,
            handler=gateway.handler,
            tape=tape,
            fault=gateway_fault,
            price=partial(_cost, price),
            worst_usd=partial(_worst_of_any, price),
        )

    @property
    def client(self) -> openai.AsyncOpenAI:
        """For your own agent. Its calls are recorded, priced and capped like ours; they cannot stream."""
        self._wire.routes[httpx.URL(self._terms.base_url).host] = self._terms
        return self._client

    async def post(
        self, path: str, body: Mapping[str, Any], *, input_tokens: int | None = None
    ) -> dict[str, Any]:
        """Send ready JSON, which costs a fraction of the typed methods' CPU, and return the reply's.

        `input_tokens` is an upper bound for the cap; without it, each byte counts as a token.
        """
        import openai

        def worst(content: bytes) -> float:
            return _worst(self._price, input_tokens or len(content), body)

        content = trimmed(dumps({"model": self.name, **body}))
        with (
            contextlib.suppress(openai.APIError),
            self._wire.calling(replace(self._terms, worst_usd=worst)) as calls,
        ):
            await self._client.post(path, cast_to=bytes, content=content)
        reply = calls[-1].exchange.reply
        if calls[-1].fault or reply is None:
            raise ModelError(calls[-1].problem)
        if not isinstance(reply.json, dict):
            raise ModelError("the reply is not a JSON object")
        if error := reply.get("error.message"):
            raise ModelError(" ".join(str(error).split())[:200])
        document = reply.json
        reply.shed()
        return document

    @cached_property
    def _client(self) -> openai.AsyncOpenAI:
        import openai

        return openai.AsyncOpenAI(
            api_key=self._terms.key or PLACEHOLDER,
            base_url=self._terms.base_url,
            http_client=cast(Any, self._wire.client),
            max_retries=0,  # its retries would sit above the cassette
        )


def _cost(price: ModelPrice | None, reply: Reply) -> float | None:
    if isinstance(reported := reply.get("usage.cost"), int | float):
        return float(reported)
    if not reply.ok or (price and price.free):
        return 0.0
    usage = Usage.parse(reply.get("usage"))
    return price.cost(usage) if price and usage else None


def _worst(price: ModelPrice | None, input_tokens: int, body: Mapping[str, Any]) -> float:
    limits = (body.get(name) for name in ("max_output_tokens", "max_completion_tokens", "max_tokens"))
    return price.worst(input_tokens, next(filter(None, limits), _LONGEST_OUTPUT)) if price else 0.0


def _worst_of_any(price: ModelPrice | None, content: bytes) -> float:
    return _worst(price, len(content), loads(content or b"{}"))
