"""Find the keys that are typed into a row's settings, where `${NAME}` belongs."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from searchbench.search.placeholders import VARIABLE, texts_in
from searchbench.transport.redaction import SHORTEST_SECRET, is_stand_in

_KEY_NAME = re.compile(
    r"-*(?:key|token)|.*?(?:(?:api|access|secret)[-_]?key|(?:access|auth|api)[-_]?token"
    r"|secret|password|authorization|(?P<other_token>token))",
    re.IGNORECASE,
)
_KEY_HEADER = re.compile(r"auth|key|token|secret|cookie", re.IGNORECASE)


def spelled_out(url: str, settings: Any) -> Iterator[str]:
    """Yield the name of each parameter or setting that is named like a key and holds a literal one."""
    parts = urlsplit(url)
    for name, value in (*parse_qsl(parts.query), *texts_in(settings), ("password", parts.password)):
        if not (named := _KEY_NAME.fullmatch(name)) or not value:
            continue
        is_word = named["other_token"] and len(value) < SHORTEST_SECRET  # as in stop_token = "END"
        if not (VARIABLE.search(value) or is_stand_in(value) or is_word):
            yield name


def in_headers(headers: Mapping[str, Any]) -> set[str]:
    """Return the literal keys in headers. No header is recorded, but a reply may echo one."""
    values = (str(value) for name, value in headers.items() if _KEY_HEADER.search(name))
    words = (value.rpartition(" ")[2] for value in values if not VARIABLE.search(value))
    return {word for word in words if len(word) >= 16}  # hiding an ordinary word would corrupt the hits
