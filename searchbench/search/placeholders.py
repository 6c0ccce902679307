"""The placeholders in a row's settings: `${NAME}`, `{query}` and its like, and filters such as `{after}`.

The filters go in first, so that a query which holds `{after}` stays text. What needs an unset one is
left out.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from searchbench.search.filters import Filters, flag

VARIABLE = re.compile(r"\$\{(\w+)\}")

_SLOT = re.compile(rf"{VARIABLE.pattern}|\{{(query|limit|url)\}}")
_NAMES = "|".join(name for name in Filters.model_fields if name != "top_k")
_FILTER = re.compile(rf"(?<!\$)\{{({_NAMES})\}}")
_ANY = re.compile(rf"\$\{{\w+\}}|\{{(?:query|limit|{_NAMES})\}}")
_QUERY = "{query}"
_LEFT_OUT = object()


def fill(
    template: Any, values: Mapping[str, Any], secret: Callable[[str], str], *, in_url: bool = False
) -> Any:
    """Return the template with its secrets and these values, such as `query`, filled in."""
    if isinstance(template, dict):
        return {name: fill(item, values, secret) for name, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values, secret) for item in template]
    if template == "{limit}" and "limit" in values:
        return values["limit"]

    def text(slot: re.Match[str]) -> str:
        if slot[2] and slot[2] not in values:
            return slot[0]
        value = secret(slot[1]) if slot[1] else str(values[slot[2]])
        return quote(value, safe="") if in_url else value

    # One pass, so that a query which holds `${NAME}` stays text.
    return _SLOT.sub(text, template) if isinstance(template, str) else template


def fill_request(request: Mapping[str, Any], filters: Filters) -> dict[str, Any]:
    """Return the request with its filters filled in. Other placeholders stay as they are."""
    filled = ((name, _fill(value, filters)) for name, value in request.items())
    return {name: value for name, value in filled if value is not _LEFT_OUT}


def fill_url(url: str, filters: Filters) -> str:
    """Return the URL with the filters of its parameters filled in."""
    address, _, parameters = url.partition("?")
    if not _FILTER.search(parameters):
        return url
    pairs = (pair.partition("=") for pair in parameters.split("&"))
    filled = ((name + sign, _text(value, filters, space="+")) for name, sign, value in pairs)
    return f"{address}?{'&'.join(start + value for start, value in filled if value is not None)}".rstrip("?")


def not_sent(url: str, request: Mapping[str, Any], filters: Filters) -> dict[str, str]:
    """Return the filters that the settings would not send, each with the reason."""
    parameters = [pair.partition("=")[2] for pair in url.partition("?")[2].split("&")]
    parts = [part for text in _texts(request) for part in _parts(text, " ")]
    groups = [_names(part) for part in parts + [part for text in parameters for part in _parts(text, "+")]]
    reasons = {}
    for name in filters.without(["top_k"]).given:
        lacking = [sorted(set(names) - set(filters.given)) for names in groups if name in names]
        if all(lacking):
            reasons[name] = f"only with {flag(lacking[0][0])}" if lacking else f"no {{{name}}} in its request"
    if filters.top_k and not any("{limit}" in text for text in (url, *_texts(request))):
        reasons["top_k"] = "no {limit} in its request"
    return reasons


def texts_in(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text in nested tables and lists, with the name that it is under."""
    if isinstance(value, Mapping):
        for inner, item in value.items():
            yield from texts_in(item, inner)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, name)
    elif isinstance(value, str):
        yield name, value


def _fill(template: Any, filters: Filters, *, is_item: bool = False) -> Any:
    if isinstance(template, str):
        if (whole := _FILTER.fullmatch(template)) and isinstance(value := getattr(filters, whole[1]), tuple):
            return list(value) or _LEFT_OUT
        return _LEFT_OUT if (text := _text(template, filters, space=" ")) is None else text
    if isinstance(template, dict):
        table = fill_request(template, filters)
        # In a list, a table such as {field = "country", value = "{country}"} is one condition.
        is_idle = (
            is_item and table != template and all(_is_constant(text, filters) for text in _texts(template))
        )
        return _LEFT_OUT if is_idle or (template and not table) else table
    if isinstance(template, list):
        items = [
            filled for item in template if (filled := _fill(item, filters, is_item=True)) is not _LEFT_OUT
        ]
        return _LEFT_OUT if template and not items else items
    return template


def _is_constant(text: str, filters: Filters) -> bool:
    """Return whether the text sends nothing of the search: no query, limit, secret or filter."""
    return not _ANY.search(text) or _text(text, filters, space=" ") is None


def _text(template: str, filters: Filters, *, space: str) -> str | None:
    parts = _parts(template, space)
    if not parts:
        return template
    kept = [part for part in parts if set(_names(part)) <= set(filters.given)]
    if _QUERY in template:
        return space.join(_operator(word, filters, space) for word in kept)
    return _FILTER.sub(lambda slot: _written(filters, slot[1]), template) if kept else None


def _parts(text: str, space: str) -> list[str]:
    """Return the parts of a text that are each sent or left out whole, or none if it has no filter."""
    # With other braces it is JSON or GraphQL, in which `{country}` has a meaning of its own.
    if not _FILTER.search(text) or re.search("[{}]", _ANY.sub("", text)):
        return []
    if _QUERY not in text:
        return [text]
    words = text.split(space)
    return [] if any(_QUERY in word and _names(word) for word in words) else words


def _operator(word: str, filters: Filters, space: str) -> str:
    """Fill in a word beside the query, such as `site:{include_domains}`, once for each domain."""
    for name, between in (("include_domains", f"{space}OR{space}"), ("exclude_domains", space)):
        if name in _names(word):
            word = between.join(word.replace(f"{{{name}}}", domain) for domain in getattr(filters, name))
    return _FILTER.sub(lambda slot: _written(filters, slot[1]), word)


def _written(filters: Filters, name: str) -> str:
    value = getattr(filters, name)
    return ",".join(value) if isinstance(value, tuple) else str(value)


def _names(text: str) -> list[str]:
    return _FILTER.findall(text)


def _texts(template: Any) -> Iterator[str]:
    return (text for _, text in texts_in(template))
