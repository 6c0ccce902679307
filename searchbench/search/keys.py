"""Find the keys that are typed into a row's settings, where `${NAME}` belongs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from searchbench.search.placeholders import VARIABLE, texts_in
from searchbench.transport.redaction import is_stand_in

_KEY_NAME = re.compile(
    r".*((api|access|secret)[-_]?key|(access|auth|api)[-_]?token|secret|password|authorization)",
    re.IGNORECASE,
)
_KEY_HEADER = re.compile(r"auth|key|token|secret|cookie", re.IGNORECASE)


def spelled_out(url: str, settings: Mapping[str, Any]) -> Iterator[str]:
    """Yield the name of each parameter or setting that is named like a key and holds a literal one."""
    parts = urlsplit(url)
    pairs = [*parse_qsl(parts.query), ("password", parts.password or "")]
    # In a list, a table such as {key = "city", match = "Bern"} is a condition.
    plain = [pair for pair in (*pairs, *_outside_lists(settings)) if pair[0].lower() in ("key", "token")]
    named = [pair for pair in (*pairs, *texts_in(settings)) if _KEY_NAME.fullmatch(pair[0])]
    return (name for name, value in (*plain, *named) if _is_literal(value))


def in_variables(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yield each variable or flag of a command that holds a literal key. There, any token is one."""
    for name, value in pairs:
        is_key = _KEY_NAME.fullmatch(name) or re.fullmatch(r"-*key|.*token", name, re.IGNORECASE)
        if is_key and _is_literal(value):
            yield name


def in_headers(headers: Mapping[str, Any]) -> set[str]:
    """Return the literal keys in headers. No header is recorded, but a reply may echo one."""
    values = (str(value) for name, value in headers.items() if _KEY_HEADER.search(name))
    words = (value.rpartition(" ")[2] for value in values if not VARIABLE.search(value))
    return {word for word in words if len(word) >= 16}  # hiding an ordinary word would corrupt the hits


def _is_literal(value: str) -> bool:
    return bool(value) and not (VARIABLE.search(value) or is_stand_in(value))


def _outside_lists(table: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _outside_lists(value)
        elif isinstance(value, str):
            yield name, value
