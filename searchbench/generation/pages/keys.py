"""Keys in URLs. A private feed has one in its own address, and often in each of its links."""

import re
from collections.abc import Collection
from urllib.parse import unquote_plus, urlsplit

from searchbench.environment import PLACEHOLDER
from searchbench.transport.redaction import SHORTEST_SECRET

_KEY_NAME = re.compile(
    r"(?:key|token|secret|sig|signature|auth|pass|password|credential|jwt)$", re.IGNORECASE
)
_RANDOM = re.compile(r"(?=[a-z]*\d)[a-z\d]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_LONGEST_PAGE_KEY = 15
"""A parameter called just `key` with a value this short more likely picks the page, as in `?key=ABC-12`."""


def named_keys(url: str) -> set[str]:
    """Return a URL's password, and the values of its parameters that are named like keys."""
    values = (pair.partition("=")[2] for pair in _parameters(url) if _is_key(pair))
    return {value for value in (urlsplit(url).password, *values) if value and len(value) >= SHORTEST_SECRET}


def possible_keys(source: str) -> list[str]:
    """Return the named keys of a source's URL and its parts that look random, longest first."""
    parts = urlsplit(source)
    keys = named_keys(source) | set(_RANDOM.findall(f"{parts.path}?{parts.query}"))
    return sorted(keys, key=lambda key: (-len(key), key))


def secrets_of(keys: Collection[str]) -> set[str]:
    """Return keys as they are in a URL and as they were before it was encoded."""
    return {*keys, *map(unquote_plus, keys)}


def gold_url(recorded: str, sources: Collection[str]) -> str | None:
    """Return a recorded page's URL without keys and `utm_` parameters, or None if its path has a key."""
    recorded = _without_tokens(recorded, " ".join(sources))
    kept = [
        pair
        for pair in _parameters(recorded)
        if not (_is_key(pair) or PLACEHOLDER in pair or pair.startswith("utm_"))
    ]
    url = urlsplit(recorded)._replace(query="&".join(kept)).geturl()
    return None if PLACEHOLDER in url else url


def without_keys(url: str) -> str:
    """Return a source's URL for a message, which may end up in a public log."""
    parts = urlsplit(url)
    path = _RANDOM.sub(PLACEHOLDER, _without_tokens(parts.path, parts.path))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


def _without_tokens(text: str, source: str) -> str:
    """Hide the source's tokens in URL-safe base64. They change case too often to be made of words."""
    for part in re.findall(r"[\w-]{16,}", source, re.ASCII):
        if part != part.lower() and 3 * len(_WORD.findall(part)) > len(part):
            text = text.replace(part, PLACEHOLDER)
    return text


def _parameters(url: str) -> list[str]:
    return [pair for pair in urlsplit(url).query.split("&") if pair]


def _is_key(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    if name.endswith("Key") and len(value) < SHORTEST_SECRET:  # as in a wiki's `?spaceKey=DOC`
        return False
    return bool(_KEY_NAME.search(name)) and (name != "key" or len(value) > _LONGEST_PAGE_KEY)
