"""One model, reached through a case's transport."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, cast

import httpx

from searchbench import protocol
from searchbench.environment import PLACEHOLDER, Environment
from searchbench.files import loads
from searchbench.models import setup_errors, text, usage
from searchbench.models.apis.base import Completion, Json, Request
from searchbench.models.faults import is_about_the_text, model_fault
from searchbench.models.refusals import without_refused
from searchbench.models.routes import OPENAI, Route, is_openais_own
from searchbench.transport.budget.prices import ModelPrice, Usage
from searchbench.transport.calls import Call, Fault, Reply
from searchbench.transport.cassettes.player import CassettePlayer
from searchbench.transport.network.body import compact_json
from searchbench.transport.policy import RequestPolicy
from searchbench.transport.recording import RecordingTransport

if TYPE_CHECKING:
    import openai

_LONGEST_OUTPUT = 128_000
"""Tokens to reserve for a request that sets no limit."""


class ModelError(Exception):
    """A model's call failed."""


class UnreadableReply(ModelError):
    """The model's reply does not have its API's shape."""


@dataclass(frozen=True)
class Turn:
    completion: Completion
    request: Request
    """The request that the server accepted, without the options that it refused."""
    usage: Usage | None = None


class Model:
    def __init__(
        self,
        transport: RecordingTransport,
        route: Route,
        *,
        price: ModelPrice | None,
        environment: Environment | None,
        role: Literal["model", "judge", "writer"] = "model",
        cassette: CassettePlayer | None = None,
        has_answered: bool = False,
    ) -> None:
        """`environment` is None in replay. `has_answered` says that the model has worked in this run."""
        self.name = route.model
        """The model's name at its server."""
        self.route = route
        self.api = route.api
        self._transport = transport
        self._price = price
        key = environment.secret(route.key_env) if environment and route.key_env else None
        send_to = route.address(environment) if environment else None
        self._address = send_to or route.base_url
        self._headers = _headers(route, self._address, key, environment)
        self._policy = RequestPolicy(
            role=role,
            account=route.account,
            title=f"the {role} {route.name} at {setup_errors.shown(self._address)}",
            key_env=route.key_env,
            key=key,
            if_refused=setup_errors.if_refused(route, self._address),
            rate_group=f"{route.account}/{route.model}",
            timeout=600,
            base_url=route.base_url,
            send_to=send_to,
            handler=route.handler,
            cassette=cassette,
            records_refusals=has_answered or role == "judge",
            fault=model_fault,
            price=partial(usage.cost, price),
            worst_usd=partial(_worst_for_body, price),
            setup_error=partial(setup_errors.not_served, route, self._address),
        )

    @property
    def tolerant(self) -> bool:
        """Whether replies are read as in protocol 2. Protocol 1 applies only to plain model names."""
        return protocol.is_tolerant() or not self.route.plain

    @cached_property
    def client(self) -> openai.AsyncOpenAI:
        """An OpenAI client for your own agent. Its calls are recorded, priced and capped like ours."""
        import openai

        self._transport.routes[httpx.URL(self._policy.base_url).host] = self._policy
        return openai.AsyncOpenAI(
            api_key=self._policy.key or PLACEHOLDER,
            base_url=self._policy.base_url + self.api.openai_path,
            http_client=cast(Any, self._transport.client),
            max_retries=0,  # the transport retries, and records each attempt
        )

    async def complete(self, request: Request, *, input_tokens: int | None = None) -> Turn:
        """Send a request, and again without each option that the server refuses.

        A refusal is not remembered here, or a case's requests would depend on the order of earlier ones.
        `input_tokens` is an upper bound for the cap; without it, each byte counts as a token.
        """
        request = replace(request, limit_field=request.limit_field or self.limit_field)
        call = await self._post(request, input_tokens)
        while (reply := call.exchange.reply) and call.fault:
            if self.tolerant and reply.get("error.code") == "tool_use_failed":  # as Groq reports it
                return Turn(Completion(malformed_call=True, cut_off="a malformed tool call"), request)
            if (simpler := without_refused(request, reply, tolerant=self.tolerant)) is None:
                break
            request, call = simpler, await self._post(simpler, input_tokens)
        if reply is None or (call.fault and not self._ignores_failure(reply)):
            raise ModelError(call.problem)
        if not isinstance(document := reply.json, dict):
            raise ModelError("the reply is not a JSON object")
        try:
            return Turn(self.api.read(document), request, usage.read_usage(document))
        except (LookupError, TypeError, AttributeError) as error:
            raise UnreadableReply(
                f"its reply is not in the form of {self.api.title} ({type(error).__name__}: {error})"
            ) from None

    def json_in(self, completion: Completion) -> str:
        """Return the part of a reply that should be JSON."""
        if self.tolerant:
            return text.json_in(completion.text)
        return "" if completion.in_parts else completion.text

    async def send(self, path: str, content: bytes, headers: Mapping[str, str] = {}, **policy: Any) -> Call:
        """Send a body to a path under the base URL. Keywords override fields of the model's policy."""
        url, headers = self._policy.base_url + path, {**self._headers, **headers}
        request = self._transport.client.build_request("POST", url, content=content, headers=headers)
        return await self._transport.send(request, replace(self._policy, **policy))

    @property
    def limit_field(self) -> Literal["max_tokens", "max_completion_tokens"]:
        """The name of the output limit in Chat Completions. Ollama silently ignores the newer one."""
        newer = self.route.plain or self.route.service is OPENAI or is_openais_own(self.name)
        return "max_completion_tokens" if newer else "max_tokens"

    async def _post(self, request: Request, input_tokens: int | None) -> Call:
        content = compact_json(self.api.body(self.name, request))
        worst = _worst(self._price, input_tokens or len(content), request.max_output_tokens)

        def fault(reply: Reply) -> Fault | None:
            found = model_fault(reply)
            refused = found is Fault.BAD_REQUEST and without_refused(request, reply, tolerant=self.tolerant)
            return Fault.REFUSED_OPTION if refused else found

        return await self.send(
            self.api.path(self.name),
            content,
            worst_usd=lambda _: worst,
            fault=fault,
            setup_error=partial(setup_errors.setup_error, self.route, self._address),
            is_unexplained=lambda reply: self._policy.role != "writer" and not is_about_the_text(reply),
        )

    def _ignores_failure(self, failed: Reply) -> bool:
        """Return whether protocol 1 misses a failure: under HTTP 200, it looks only at `error.message`."""
        return not self.tolerant and failed.ok and not failed.get("error.message")


def output_limit(body: Json) -> int | None:
    """Return the limit on output tokens that a request of any API sets."""
    fields = body.get("generationConfig") or body
    names = ("max_output_tokens", "max_completion_tokens", "max_tokens", "maxOutputTokens")
    return next((int(fields[name]) for name in names if fields.get(name)), None)


def _worst(price: ModelPrice | None, input_tokens: int, output_tokens: int) -> float:
    return price.worst(input_tokens, output_tokens) if price else 0.0


def _worst_for_body(price: ModelPrice | None, content: bytes) -> float:
    body = loads(content or b"{}")
    choices = body.get("n") or (body.get("generationConfig") or {}).get("candidateCount") or 1
    return _worst(price, len(content), int(choices) * (output_limit(body) or _LONGEST_OUTPUT))


def _headers(route: Route, address: str, key: str | None, environment: Environment | None) -> dict[str, str]:
    headers = {"content-type": "application/json", "accept": "application/json", **route.api.headers(key)}
    url = httpx.URL(address)
    if key and (url.host.endswith(".azure.com") or "api-version" in url.params):
        headers["api-key"] = key
    if environment and route.service is OPENAI:  # the variables that OpenAI's own client reads
        variables = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
        headers |= {name: value for name, var in variables.items() if (value := environment.get(var))}
        lines = (environment.get("OPENAI_CUSTOM_HEADERS") or "").split("\n")
        custom = (line.partition(":") for line in lines)
        headers |= {name.strip().lower(): value.strip() for name, colon, value in custom if colon}
    return headers
