"""A row: one configuration of a provider."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat

from searchbench.stored import Stored

Kind = Literal["search", "answer", "no_search", "oracle", "null"]
Part = Literal["url", "title", "snippet", "date", "id"]


class Endpoint(Stored):
    """A search API that is described in the settings and needs no code."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    original_fields = ("url", "method", "headers", "request", "hits", "fields", "cost")

    url: str
    method: Literal["GET", "POST"] = "POST"
    headers: dict[str, str] = {}
    """`${NAME}` stands for a secret from the environment, here and in `url` and `request`."""
    request: dict[str, Any] = {"query": "{query}"}
    """The JSON body, or for GET the parameters, with `{query}` and `{limit}` filled in."""
    hits: str = "results"
    """JMESPath from the reply to its list of hits."""
    fields: dict[Part, str] = {}
    """JMESPath from a hit to each of its parts; by default the part's own name."""
    cost: str | None = None
    """JMESPath from the reply to the dollars that it cost."""


class McpServer(Stored):
    """An MCP server, and the tools of it that a row calls."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    original_fields = ("server", "tool", "fetch_tool", "request", "fetch_request", "hits", "fields")

    url: str | None = Field(default=None, repr=False)
    command: tuple[str, ...] = Field(default=(), repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    server: str = ""
    """What runs keep in place of the fields above, any of which may hold a key. Discovery fills it in."""
    tool: str
    fetch_tool: str | None = None
    request: dict[str, Any] | None = None
    """The arguments of `tool`, with `{query}` and `{limit}` filled in. By default its schema decides."""
    fetch_request: dict[str, Any] | None = None
    """The arguments of `fetch_tool`, with `{url}` filled in."""
    hits: str | None = None
    """JMESPath from the result's JSON to its list of hits, if that is not found by itself."""
    fields: dict[Part, str] = {}

    def public(self) -> Self:
        return self.model_copy(update={"url": None, "command": (), "headers": {}, "env": {}})


class Row(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    label: str | None = None
    """A label that reports show beside the key."""
    kind: Kind | None = None
    """`search` or `answer`; needed only where the provider has both methods and this row answers."""
    options: dict[str, Any] = {}
    """Whatever the provider's methods read from `self.options`."""
    model: str | None = None
    """The model's name, if the row is a model with its own search."""
    search_usd: NonNegativeFloat | None = None
    """The list price of one search or answer. None is unknown, never free."""
    fetch_usd: NonNegativeFloat | None = None
    max_usd: NonNegativeFloat | None = None
    """The most that one call can cost, where the price varies. The cap reserves it.

    `search_usd` is then only a forecast, and a reply that gives no cost has an unknown one.
    """
    priced_on: str | None = None
    requests_per_second: PositiveFloat | None = None
    fetches_per_second: PositiveFloat | None = None
    """The rate limit of fetches, if they do not share that of searches."""
    timeout: PositiveFloat = 60
    """Seconds for one attempt."""
    base_url: str | None = None
    """Overrides the provider's `base_url`."""
    key_env: str | None = None
    """Overrides the provider's `key_env`."""
    sample_query: str | None = None
    """The query that the contract tests use, for a search that does not cover the open web."""
    only_when_named: bool = Field(default=False, exclude_if=lambda value: not value)
    """The row joins a run only by its whole key, so that `-k exa` does not pay for every tier."""
    endpoint: Endpoint | None = None
    mcp: McpServer | None = Field(default=None, exclude_if=lambda value: value is None)

    # Filled in by discovery.
    key: str = ""
    provider: str = ""
    """The name of the provider's file, which is also its marker."""
    native_fetch: bool = False

    @property
    def is_control(self) -> bool:
        return self.kind in ("oracle", "null")

    @property
    def paid(self) -> bool:
        """Whether its own calls may cost money."""
        return self.search_usd != 0 or self.model is not None or (self.native_fetch and self.fetch_usd != 0)

    def public(self) -> Self:
        """Return the row without what may hold a literal key: headers, and an MCP server's address."""
        endpoint = self.endpoint and self.endpoint.model_copy(update={"headers": {}})
        return self.model_copy(update={"endpoint": endpoint, "mcp": self.mcp and self.mcp.public()})

    def identity(self) -> dict[str, Any]:
        """Return the fields that determine the row's results, which are frozen once it is recorded."""
        identity = self.model_dump(mode="json", include={"provider", "kind", "options", "model", "base_url"})
        endpoint = self.public().endpoint
        identity["endpoint"] = endpoint and endpoint.stable_dump()
        return identity | ({"mcp": self.mcp.public().stable_dump()} if self.mcp else {})
