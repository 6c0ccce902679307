"""What is common to the model APIs: a request, a reply, and the interface that translates them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

ApiName = Literal["responses", "chat", "anthropic", "gemini"]
Json = dict[str, Any]


def strict_object(**properties: Any) -> Json:
    """Return a JSON Schema object as strict structured output wants it: every property, and no other."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class Schema:
    """The JSON Schema that a reply is to follow."""

    name: str
    definition: Json
    essential: bool = False
    """Whether the schema must not be dropped, because the prompt does not name the fields."""


@dataclass(frozen=True, kw_only=True)
class Request:
    instructions: str
    messages: Sequence[Any]
    """Messages in the API's own form, from `Api.user`, `Api.results` and `Completion.messages`."""
    max_output_tokens: int
    tools: Sequence[Tool] = ()
    may_call_tools: bool = True
    schema: Schema | None = None
    reasoning_effort: str | None = None
    temperature: float | None = None
    limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The name of the output limit in Chat Completions, where servers disagree. None is the route's."""


@dataclass(frozen=True)
class ToolCall:
    id: str | None
    name: str
    arguments: Any
    """The arguments as JSON text, though a faulty server may send another type."""


@dataclass(frozen=True, kw_only=True)
class Completion:
    """A model's reply to one request."""

    text: str = ""
    calls: Sequence[ToolCall] = ()
    messages: Sequence[Json] = ()
    """The reply as the next request carries it, with its thinking and signatures."""
    cut_off: str | None = None
    """Why the reply ended early, if it did."""
    malformed_call: bool = False
    """Whether the model tried to call a tool and the server could not parse the call."""
    in_parts: bool = False
    """Whether Chat Completions sent the text as a list of parts, which protocol 1 does not read."""


class Api(ABC):
    name: ClassVar[ApiName]
    title: ClassVar[str]
    """The API's name in messages."""
    version: ClassVar[str] = "/v1"
    """The path of the base URL."""
    openai_path: ClassVar[str] = ""
    """The path under the base URL at which the vendor serves OpenAI's clients."""
    reply_fields: ClassVar[tuple[str, ...]]
    """A successful reply has at least one of these fields, and no other API's reply has any."""

    @abstractmethod
    def path(self, model: str) -> str:
        """Return the path of a request, under the base URL."""

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def user(self, text: str) -> Json:
        return {"role": "user", "content": text}

    @abstractmethod
    def results(self, calls: Sequence[ToolCall], outputs: Sequence[str]) -> list[Json]:
        """Return the messages that answer a reply's tool calls."""

    @abstractmethod
    def body(self, model: str, request: Request) -> Json:
        """Return the JSON to send. Its bytes are part of the protocol."""

    @abstractmethod
    def read(self, document: Mapping[str, Any]) -> Completion:
        """Read a successful reply. Another shape raises LookupError, TypeError or AttributeError."""
