"""Keep keys out of recordings and messages."""

import base64
import json
import re
from collections.abc import Collection
from functools import cache
from urllib.parse import quote, quote_plus

from searchbench.environment import PLACEHOLDER

SHORTEST_SECRET = 8
"""A shorter secret could be an ordinary word, and hiding that would corrupt a reply."""
_FRAGMENT = 12


@cache
def _spellings(secret: str) -> tuple[bytes, ...]:
    """The secret as it appears in a header, a URL and JSON, longest first."""
    escaped = json.dumps(secret)[1:-1]
    forms = {
        secret,
        quote(secret, safe=""),
        quote(secret),
        quote_plus(secret),
        escaped,
        escaped.replace("/", r"\/"),
    }
    forms |= {base64.b64encode(f"{secret}{tail}".encode(errors="replace")).decode() for tail in ("", ":")}
    return tuple(sorted((form.encode(errors="replace") for form in forms), key=len, reverse=True))


def redact(data: bytes, secrets: Collection[str]) -> bytes:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            for spelling in _spellings(secret):
                data = data.replace(spelling, PLACEHOLDER.encode())
    return data


def redact_request(data: bytes, secrets: Collection[str], key: str | None) -> bytes:
    """Also hides the caller's own key when it is short, where it is a whole value."""
    if key and len(key) < SHORTEST_SECRET:
        data = re.sub(rb'(?<=[="])%s(?=["&]|$)' % re.escape(key.encode()), PLACEHOLDER.encode(), data)
    return redact(data, secrets)


def scrub(text: str, secrets: Collection[str]) -> str:
    """Hide secrets in text for people, and the pieces of them that a shortened `repr` leaves."""
    text = redact(text.encode(errors="replace"), secrets).decode()
    pieces = {secret[i : i + _FRAGMENT] for secret in secrets for i in range(len(secret) - _FRAGMENT + 1)}
    for piece in sorted(pieces):
        if piece in text:
            text = re.sub(rf"[\w-]{{0,200}}{re.escape(piece)}[\w-]*", PLACEHOLDER, text)
    return text
