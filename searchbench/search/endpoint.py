"""The provider behind every row that the settings describe as a JSON endpoint."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, get_args

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions

from searchbench import protocol
from searchbench.environment import Environment, is_address
from searchbench.errors import UsageError
from searchbench.files import dumps
from searchbench.search import keys, placeholders
from searchbench.search.filters import Filters
from searchbench.search.placeholders import VARIABLE
from searchbench.search.provider import Provider
from searchbench.search.results import Hit, Results
from searchbench.search.row import Endpoint, Part, Row
from searchbench.transport.calls import Reply
from searchbench.transport.redaction import SHORTEST_SECRET, is_stand_in


class EndpointProvider(Provider):
    """A provider that is configured by its row's `endpoint` and has no file."""

    @classmethod
    def needs(cls, row: Row) -> list[str]:
        named = VARIABLE.findall(row.model_dump_json(include={"endpoint": {"url", "headers", "request"}}))
        return list(dict.fromkeys(named + super().needs(row)))

    @classmethod
    def cannot_take(cls, row: Row, filters: Filters) -> dict[str, str]:
        assert row.endpoint is not None
        return placeholders.not_sent(row.endpoint.url, row.endpoint.request | row.options, filters)

    @property
    def endpoint(self) -> Endpoint:
        assert self.row.endpoint is not None
        return self.row.endpoint

    def headers(self) -> Mapping[str, str]:
        given = {name.title(): value for name, value in self.endpoint.headers.items()}
        return {**super().headers(), **placeholders.fill(given, {}, self.secret)}

    def cost(self, reply: Reply) -> Any:
        return jmespath.search(self.endpoint.cost, reply.json) if self.endpoint.cost else None

    async def search(self, query: str, limit: int) -> Results:
        values = {"query": query, "limit": limit}
        url, request = self.endpoint.url, self.endpoint.request | self.options
        if protocol.is_tolerant() or self.filters.given:  # protocol 1 sent `{language}` as it stood
            url = placeholders.fill_url(url, self.filters)
            request = placeholders.fill_request(request, self.filters)
        url = placeholders.fill(url, values, self.secret, in_url=True)
        request = placeholders.fill(request, values, self.secret)
        if self.endpoint.method == "GET":
            reply = await self.get(url, {name: _parameter(value) for name, value in request.items()})
        else:
            reply = await self.post(url, request)
        items = _find(self.endpoint.hits, reply)
        if not isinstance(items, list):
            raise LookupError(f"`hits` ({self.endpoint.hits}) finds no list{_fields_of(reply)}")
        # Scoring hits that have lost their text would blame the search. One hit may simply have none.
        snippet = self._path("snippet")
        if len(items) > 1 and all(_find(snippet, item) is None for item in items):
            raise LookupError(f"`fields.snippet` ({snippet}) is in no hit{_fields_of(items[0])}")
        hits = [self._hit(item) for item in items]
        if hits and "id" in self.endpoint.fields and all(hit.id is None for hit in hits):
            raise LookupError(f"`fields.id` ({self._path('id')}) is in no hit{_fields_of(items[0])}")
        return Results(hits)

    def _path(self, part: Part) -> str:
        return self.endpoint.fields.get(part, part)

    def _hit(self, item: Any) -> Hit:
        parts: dict[str, Any] = {part: jmespath.search(self._path(part), item) for part in get_args(Part)}
        for part in ("title", "snippet"):
            if isinstance(parts[part], list):
                parts[part] = " ".join(str(piece) for piece in parts[part] if piece is not None)
        if parts["date"] is not None:
            parts["date"] = str(parts["date"])
        # Unless the settings ask for it, an id must not hide that the hits have lost their URLs.
        if "id" not in self.endpoint.fields and not (parts["url"] and isinstance(parts["id"], str | int)):
            del parts["id"]
        return Hit(**parts)


def mistakes(row: Row) -> Iterator[str]:
    """Yield each mistake in an endpoint's settings, with its fix. No value is quoted: it may be a key."""
    endpoint = row.endpoint
    assert endpoint is not None
    if not is_address(endpoint.url):
        variable = f"{row.provider.upper()}_BASE_URL"
        yield f"has a `url` with no scheme and host; write them out, and {variable} can replace them"
        return
    request = endpoint.request | row.options
    if "{query}" not in VARIABLE.sub("", endpoint.url + dumps(request).decode()):
        yield "never sends the query; put {query} in its `request` or `url`"
    if VARIABLE.search(dumps(row.options).decode()):
        yield "has ${...} in its `options`; move that to `request`"
    for name in keys.spelled_out(endpoint.url, request):
        yield f"spells out its `{name}`, which would be recorded; write ${{NAME}} and set NAME in .env"
    for name, value in endpoint.headers.items():
        if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
            yield "has a header with a character that HTTP does not allow; type it again"
        if re.search(r"(^|\s)\$[A-Z_]+$|(?<!\$)\{[A-Z_]+\}", value):
            yield f"would send the name of a variable as its {name} header; write it as ${{NAME}}"
    paths = {"hits": endpoint.hits, "cost": endpoint.cost}
    for name, path in (paths | {f"fields.{part}": path for part, path in endpoint.fields.items()}).items():
        if path is not None and not _is_jmespath(path):
            yield f"has `{name}` = {path!r}, which is not JMESPath; write a path such as data.items"


def refuse_short_secrets(row: Row, environment: Environment) -> None:
    """Refuse a secret too short to redact: it would be recorded, and differ from replay's placeholder."""
    for name in VARIABLE.findall(row.model_dump_json(include={"endpoint": {"url", "request"}})):
        if (value := environment.get(name)) and len(value) < SHORTEST_SECRET and not is_stand_in(value):
            raise UsageError(
                f"{name} is too short to be kept out of {row.key}'s recordings; "
                "send it in a header, or write it out in pyproject.toml if it is no secret."
            )


def _find(path: str, value: Any) -> Any:
    """Search with JMESPath, but return None only for a missing field, and `[]` for a null one."""
    found = jmespath.search(path, value)
    return jmespath.search(path, _nulls_as_lists(value)) if found is None else found


def _nulls_as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _nulls_as_lists(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_nulls_as_lists(item) for item in value]
    return [] if value is None else value


def _parameter(value: Any) -> Any:
    """Return a value as a URL parameter: a list repeats its name, and a table is sent as JSON."""
    if isinstance(value, list):
        return [_parameter(item) for item in value]
    return dumps(value).decode() if isinstance(value, dict) else value


def _is_jmespath(path: str) -> bool:
    def known(node: Any) -> bool:
        """Check function names now. JMESPath would do so only after a reply had been paid for."""
        if not isinstance(node, dict):
            return True
        if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
            return False
        return all(map(known, node["children"]))

    try:
        return known(jmespath.compile(path).parsed)
    except JMESPathError:
        return False


def _fields_of(value: Any) -> str:
    names = list(value)[:12] if isinstance(value, dict) else []
    return f"; the fields there are {', '.join(names)}" if names else ""
