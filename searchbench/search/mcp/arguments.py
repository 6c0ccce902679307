"""Choose a tool's arguments from its input schema."""

import re
from collections.abc import Mapping, Sequence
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


def params(
    tool: str, given: Mapping[str, Any], values: Mapping[str, Any], options: Sequence[str], tools: Tools
) -> Message:
    """Return the call of a tool with the `given` arguments, and with `values` wherever its schema has them.

    `values` holds a `query` and a `limit`, or a `url`, or nothing if a template has placed them.
    """
    if tool not in tools:
        names = join_names([printable(name) for name in tools], 20) or "none"
        raise Unusable(f"names the tool {tool}, but its server has {names}; correct that in pyproject.toml")
    schema = _table(tools[tool])
    properties = {name: _table(each) for name, each in _table(schema.get("properties")).items()}
    required = [name for name in properties if name in (schema.get("required") or ())]
    # Most servers ignore an unknown argument, so a misspelt sweep would compare a row with itself.
    for name in options if properties and not schema.get("additionalProperties") else ():
        if name not in properties:
            known = join_names([printable(name) for name in properties], 20)
            raise Unusable(
                f"has the option `{name}`, but {tool} takes {known}; correct that in pyproject.toml"
            )
    free = {name: each for name, each in properties.items() if name not in given}
    arguments = _placed(tool, values, free, required) | dict(given) if values else dict(given)
    for name in (name for name in required if name not in arguments):
        if "default" not in properties[name]:
            choices = join_names([printable(str(value)) for value in properties[name].get("enum") or ()])
            where = "fetch_request" if "url" in values else "options" if values else "request"
            raise Unusable(
                f"lacks the argument `{printable(name)}` that {tool} requires"
                f"{f' (its values are {choices})' if choices else ''}; add it to the row's `{where}`"
            )
        arguments[name] = properties[name]["default"]
    return {"name": tool, "arguments": arguments}


def _placed(
    tool: str, values: Mapping[str, Any], properties: Mapping[str, Any], required: Sequence[str]
) -> Message:
    what = "url" if "url" in values else "query"
    known = _named(properties, _TEXT_NAMES[what])
    texts = [name for name in required if name in properties and _is_free_text(properties[name])]
    names = [name for name in known if name in required] or known[:1] or (texts if len(texts) == 1 else [])
    if not names:
        template = "fetch_request" if what == "url" else "request"
        raise Unusable(
            f"cannot tell which argument of {tool} takes the {what}; "
            f'write {template} = {{ NAME = "{{{what}}}" }} in pyproject.toml'
        )
    placed = {name: values[what] if _takes_text(properties[name]) else [values[what]] for name in names}
    for name in _named(properties, _LENGTH_NAMES if what == "url" else _LIMIT_NAMES)[:1]:
        placed[name] = _clamped(values.get("limit", PAGE_CHARS), properties[name])
    if what == "url":
        placed |= dict.fromkeys(_named(properties, ["fullcontent"]), True)
    return placed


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
