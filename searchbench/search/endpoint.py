"""The provider behind every row that the settings describe as a JSON endpoint."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import jmespath

from searchbench.search.provider import Provider
from searchbench.search.results import Hit, Results
from searchbench.search.row import Endpoint, Row
from searchbench.wire.calls import Reply

_SECRET = re.compile(r"\$\{(\w+)\}")
_SLOT = re.compile(r"\$\{(\w+)\}|\{(query|limit)\}")


class EndpointProvider(Provider):
    checked_against = "your settings"

    @classmethod
    def needs(cls, row: Row) -> list[str]:
        return list(
            dict.fromkeys(_SECRET.findall(row.model_dump_json(include={"endpoint"})))
        ) + super().needs(row)

    @property
    def endpoint(self) -> Endpoint:
        assert self.row.endpoint is not None
        return self.row.endpoint

    def headers(self) -> Mapping[str, str]:
        return {**super().headers(), **self._fill(self.endpoint.headers, {})}

    def cost(self, reply: Reply) -> float | None:
        return jmespath.search(self.endpoint.cost, reply.json) if self.endpoint.cost else None

    async def search(self, query: str, limit: int) -> Results:
        values = {"query": query, "limit": limit}
        url = _SLOT.sub(lambda slot: quote(self._value(slot, values), safe=""), self.endpoint.url)
        request = self._fill(self.endpoint.request, values) | self.options
        reply = await (self.get(url, request) if self.endpoint.method == "GET" else self.post(url, request))
        hits = jmespath.search(self.endpoint.hits, reply)
        if hits is None:
            # JMESPath gives null for a null list, which is no hits, and for a renamed one, which is a fault.
            hits = [] if jmespath.search(self.endpoint.hits, _nulls_as_lists(reply)) is not None else None
        if not isinstance(hits, list):
            raise LookupError(f"{self.endpoint.hits!r} finds no list")
        return Results([self._hit(hit) for hit in hits])

    def _hit(self, item: Any) -> Hit:
        paths = {"url": "url", "title": "title", "snippet": "snippet", "date": "date"} | self.endpoint.fields
        parts = {name: jmespath.search(path, item) for name, path in paths.items()}
        if isinstance(parts["snippet"], list):
            parts["snippet"] = " ".join(map(str, parts["snippet"]))
        return Hit(**parts)

    def _fill(self, template: Any, values: Mapping[str, Any]) -> Any:
        if isinstance(template, dict):
            return {name: self._fill(item, values) for name, item in template.items()}
        if isinstance(template, list):
            return [self._fill(item, values) for item in template]
        if template == "{limit}":
            return values.get("limit")
        # One pass, so that a query which holds `${NAME}` stays text.
        return (
            _SLOT.sub(lambda slot: self._value(slot, values), template)
            if isinstance(template, str)
            else template
        )

    def _value(self, slot: re.Match[str], values: Mapping[str, Any]) -> str:
        return self.secret(slot[1]) if slot[1] else str(values.get(slot[2], slot[0]))


def _nulls_as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _nulls_as_lists(item) for name, item in value.items()}
    return [] if value is None else value
