"""The one rule that leads from a model's name to its API, address and key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict

from searchbench.environment import Environment
from searchbench.models.apis.anthropic import Anthropic
from searchbench.models.apis.base import Api, ApiName
from searchbench.models.apis.chat import Chat
from searchbench.models.apis.gemini import Gemini
from searchbench.models.apis.responses import Responses
from searchbench.transport.calls import Handler

APIS: Mapping[ApiName, Api] = {api.name: api for api in (Responses(), Chat(), Anthropic(), Gemini())}

_OPENAIS_OWN = re.compile(r"(?:ft:)?(?:gpt-(?!oss)|o\d|chatgpt-|codex-)")
_REQUEST_PATH = re.compile(r"/(?:responses|chat/completions|messages|models/[^/]+:generateContent)$")
_VERSIONED = re.compile(r"/v\d+\w*$")


@dataclass(frozen=True)
class Service:
    """A host of models, with its key in `<NAME>_API_KEY` and any other address in `<NAME>_BASE_URL`."""

    name: str
    base_url: str
    api: ApiName


OPENAI = Service("OpenAI", "https://api.openai.com/v1", "responses")
PREFIXES = {
    "anthropic": Service("Anthropic", "https://api.anthropic.com/v1", "anthropic"),
    "gemini": Service("Gemini", "https://generativelanguage.googleapis.com/v1beta", "gemini"),
    "openrouter": Service("OpenRouter", "https://openrouter.ai/api/v1", "chat"),
    "requesty": Service("Requesty", "https://router.requesty.ai/v1", "chat"),
}


class ModelTable(BaseModel):
    """`[tool.searchbench.models.<name>]` in the settings."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    api: ApiName
    base_url: str
    model: str
    key_env: str | None = None


class ModelSpec(BaseModel):
    """What a run stores of a prefixed name or a table. It has no address, so the server may move."""

    model_config = ConfigDict(frozen=True)

    api: ApiName
    model: str
    prefix: str | None = None


@dataclass(frozen=True, kw_only=True)
class Route:
    """Where one model is served."""

    name: str
    """The model's name as the user gave it."""
    model: str
    """The model's name at the server."""
    api: Api
    base_url: str
    """The address that is recorded."""
    service: Service | None = None
    table: ModelTable | None = None
    handler: Handler | None = None
    """A function that answers in this process, in place of a server."""
    plain: bool = False
    """Whether the name has no prefix and no table. Protocol 1 had only such names."""

    @property
    def account(self) -> str:
        return self.service.name if self.service else self.name

    @property
    def key_env(self) -> str | None:
        if self.service:
            return f"{self.service.name.upper()}_API_KEY"
        return self.table.key_env if self.table else None

    @property
    def url_env(self) -> str | None:
        return f"{self.service.name.upper()}_BASE_URL" if self.service else None

    def address(self, environment: Environment) -> str | None:
        """Return the base URL that is dialled in place of the recorded one, if there is one."""
        given = self.table.base_url if self.table else self.url_env and environment.url(self.url_env)
        return base_url_for(self.api, given) if given else None


def base_url_for(api: Api, address: str) -> str:
    """Return the API's base URL at an address that may lack the version, or end in a request's path."""
    parts = urlsplit(address)
    path = _REQUEST_PATH.sub("", parts.path.rstrip("/"))
    # Anthropic's and Google's clients take a base URL without the version, and OpenAI's one with it.
    if not _VERSIONED.search(path) and (not parts.path.strip("/") or api.name in ("anthropic", "gemini")):
        path += api.version
    return parts._replace(path=path).geturl()


def is_openais_own(model: str) -> bool:
    return bool(_OPENAIS_OWN.match(model))


def specify(name: str, tables: Mapping[str, ModelTable]) -> ModelSpec | None:
    """Return the spec that a table or a prefix gives the name, or None for a plain name."""
    if table := tables.get(name):
        return ModelSpec(api=table.api, model=table.model)
    prefix, _, model = name.partition(":")
    if model and (service := PREFIXES.get(prefix.lower())):
        return ModelSpec(api=service.api, model=model, prefix=prefix.lower())
    return None


def route(name: str, spec: ModelSpec | None, table: ModelTable | None, *, for_agent: bool) -> Route:
    """Return the name's route.

    With a plain name the agent goes to OpenAI's Responses API. A judge or a writer of questions uses Chat
    Completions, at Requesty if the name has a `/`.
    """
    if spec is None:
        service = PREFIXES["requesty"] if "/" in name and not for_agent else OPENAI
        api = APIS["responses" if for_agent else "chat"]
        return Route(name=name, model=name, api=api, base_url=service.base_url, service=service, plain=True)
    api = APIS[spec.api]
    if spec.prefix in PREFIXES:
        service = PREFIXES[spec.prefix]
        return Route(name=name, model=spec.model, api=api, base_url=service.base_url, service=service)
    base_url = f"http://model.invalid{api.version}"
    return Route(name=name, model=spec.model, api=api, base_url=base_url, table=table)
