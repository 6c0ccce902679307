"""Choose a tool's arguments from its input schema."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from searchbench.formatting import join_names, printable
from searchbench.search.adapter import PAGE_CHARS
from searchbench.transport.mcp.messages import Message, Tools, Unusable

# Each list is in order of preference, in lower case and without separators.
_TEXT_NAMES = {
    "query": ("query", "q", "searchquery", "objective", "queries", "searchqueries", "question", "keywords"),
    "url": ("url", "urls", "uri", "link"),
}
_LIMIT_NAMES = ("limit", "maxresults", "numresults", "count", "topk", "num", "k", "n", "size")
_LENGTH_NAMES = ("maxcharacters", "maxchars", "maxlength")


@dataclass(frozen=True)
class ToolCall:
    """A call as the settings describe it, which needs no server."""

    tool: str
    given: Mapping[str, Any]
    """The arguments from a template and the row's options."""
    to_place: Mapping[str, Any]
    """A `query` and a `limit`, or a `url`, for the schema to place. Empty if there is a template."""
    options: Collection[str] = ()

    def params(self, tools: Tools) -> Message:
        """Return what is sent to a server with these tools, or raise Unusable."""
        if self.tool not in tools:
            raise Unusable(
                f"names the tool {self.tool}, but its server has {_names(tools)}; "
                "correct `tool` or `fetch_tool`"
            )
        schema = _table(tools[self.tool])
        properties = {name: _table(each) for name, each in _table(schema.get("properties")).items()}
        # Most servers ignore an unknown argument, so a misspelt sweep would compare a row with itself.
        unknown = [name for name in self.options if name not in properties]
        if unknown and properties and not schema.get("additionalProperties"):
            raise Unusable(
                f"has the option `{unknown[0]}`, but {self.tool} takes {_names(properties)}; correct it"
            )
        free = {name: each for name, each in properties.items() if name not in self.given}
        required = [name for name in free if name in (schema.get("required") or ())]
        placed = self._placed(free, required) if self.to_place else {}
        defaults = {name: self._default(name, free[name]) for name in required if name not in placed}
        return {"name": self.tool, "arguments": {**placed, **defaults, **self.given}}

    def _placed(self, properties: Mapping[str, Any], required: Sequence[str]) -> Message:
        what = "url" if "url" in self.to_place else "query"
        text, known = self.to_place[what], _named(properties, _TEXT_NAMES[what])
        texts = [name for name in required if _is_free_text(properties[name])]
        names = [name for name in known if name in required] or known[:1]
        names = names or (texts if len(texts) == 1 else [])
        if not names:
            template = "fetch_request" if what == "url" else "request"
            raise Unusable(
                f"cannot tell which argument of {self.tool} takes the {what}; "
                f'write {template} = {{ NAME = "{{{what}}}" }} in pyproject.toml'
            )
        placed = {name: text if _takes_text(properties[name]) else [text] for name in names}
        for name in _named(properties, _LENGTH_NAMES if what == "url" else _LIMIT_NAMES)[:1]:
            placed[name] = _clamped(self.to_place.get("limit", PAGE_CHARS), properties[name])
        return placed | dict.fromkeys(_named(properties, ["fullcontent"] if what == "url" else []), True)

    def _default(self, name: str, schema: Mapping[str, Any]) -> Any:
        """Return a required argument's default. None is guessed, since it may choose the price."""
        if "default" in schema:
            return schema["default"]
        choices = f" (its values are {_names(schema['enum'])})" if schema.get("enum") else ""
        where = "`fetch_request`" if "url" in self.to_place else "`options`" if self.to_place else "template"
        raise Unusable(
            f"lacks the argument `{printable(name)}` that {self.tool} requires{choices}; "
            f"add it to the row's {where}"
        )


def _names(names: Iterable[Any]) -> str:
    return join_names([printable(str(name)) for name in names], 20) or "none"


def _named(properties: Mapping[str, Any], wanted: Sequence[str]) -> list[str]:
    return [name for each in wanted for name in properties if re.sub(r"[-_]", "", name.lower()) == each]


def _forms(schema: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Return a schema and its alternatives, as an optional argument has them."""
    others = schema.get("anyOf") or schema.get("oneOf")
    return [schema, *map(_table, others if isinstance(others, list) else ())]


def _has_type(schema: Mapping[str, Any], name: str) -> bool:
    return any(name in str(form.get("type")) for form in _forms(schema))


def _takes_text(schema: Mapping[str, Any]) -> bool:
    return _has_type(schema, "string") or not _has_type(schema, "array")


def _is_free_text(schema: Mapping[str, Any]) -> bool:
    return _has_type(schema, "string") and "enum" not in schema


def _clamped(number: int, schema: Mapping[str, Any]) -> int | str:
    for form in _forms(schema):
        if isinstance(least := form.get("minimum"), int | float):
            number = max(number, int(least))
        if isinstance(most := form.get("maximum"), int | float):
            number = min(number, int(most))
    return str(number) if schema.get("type") == "string" else number


def _table(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
