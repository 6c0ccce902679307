"""Keep keys out of recordings and messages."""

import base64
import json
import re
from collections.abc import Collection
from functools import cache
from urllib.parse import quote, quote_plus, unquote_plus

from searchbench.environment import PLACEHOLDER

SHORTEST_SECRET = 8
"""Shorter secrets are not hidden: one could be an ordinary word, and hiding it would corrupt a reply."""
_FRAGMENT = 12
_DUMMY_KEY_WORDS = (
    "a any anything api arbitrary blank change changeme default dummy empty example fake here ignore ignored "
    "irrelevant key keyless litellm llama llamacpp llamafile lm local localai localhost me missing na "
    "necessary needed no none not nothing null ollama openai optional placeholder random real replace "
    "required sk some something string studio test testing token undefined unnecessary unneeded unset "
    "unused used value vllm whatever your"
)
_DUMMY_KEY = re.compile(rf"(?:(?:{'|'.join(_DUMMY_KEY_WORDS.split())}|x{{3,}}+)[-_ ]?){{1,6}}", re.IGNORECASE)
_LONGEST_DUMMY_KEY = 64


def is_stand_in(key: str) -> bool:
    """Return whether the key is a dummy for a server that needs none, such as `not-needed`.

    A dummy is no secret, and hiding it would corrupt questions and hits. It is recognised by its words, since
    a real key may also consist of letters alone.
    """
    return len(key) <= _LONGEST_DUMMY_KEY and bool(_DUMMY_KEY.fullmatch(key))


def same_but_for_stand_ins(one: bytes, other: bytes) -> bool:
    """Return whether two texts differ only in that one has the placeholder for the other's dummy key.

    A dummy key in a URL or a body is recorded as it was sent, while replay sends the placeholder. Older
    cassettes have the placeholder wherever the word appeared.
    """
    return _fills(one, other) or _fills(other, one)


def _fills(text: bytes, template: bytes) -> bool:
    first, *pieces = template.split(PLACEHOLDER.encode())
    ends = {len(first)} if text.startswith(first) else set()
    for piece in pieces:
        ends = {
            end + len(piece)
            for start in ends
            for end in range(start + 1, start + _LONGEST_DUMMY_KEY + 1)
            if text.startswith(piece, end) and _may_be_hidden(text[start:end].decode(errors="replace"))
        }
    return len(text) in ends


def _may_be_hidden(text: str) -> bool:
    return text == PLACEHOLDER or is_stand_in(unquote_plus(text))


@cache
def _spellings(secret: str) -> tuple[bytes, ...]:
    """Return the secret as it appears in a header, a URL and JSON, longest first."""
    if len(secret) < SHORTEST_SECRET or is_stand_in(secret):
        return ()
    escaped = json.dumps(secret)[1:-1]
    forms = {secret, escaped, escaped.replace("/", r"\/")}
    forms |= {quote(secret, safe=""), quote(secret), quote_plus(secret)}
    forms |= {base64.b64encode(f"{secret}{tail}".encode(errors="replace")).decode() for tail in ("", ":")}
    return tuple(sorted((form.encode(errors="replace") for form in forms), key=len, reverse=True))


def redact(data: bytes, secrets: Collection[str]) -> bytes:
    for secret in sorted(secrets, key=len, reverse=True):
        for spelling in _spellings(secret):
            data = data.replace(spelling, PLACEHOLDER.encode())
    return data


def redact_request(data: bytes, secrets: Collection[str], key: str | None) -> bytes:
    """Hide secrets, and also the caller's own short key where that is a whole value."""
    if key and len(key) < SHORTEST_SECRET and not is_stand_in(key):
        data = re.sub(rb'(?<=[="])%s(?=["&]|$)' % re.escape(key.encode()), PLACEHOLDER.encode(), data)
    return redact(data, secrets)


def scrub(text: str, secrets: Collection[str]) -> str:
    """Hide secrets in text for people, and the pieces of them that a shortened `repr` leaves."""
    text = redact(text.encode(errors="replace"), secrets).decode()
    keys = filter(_spellings, secrets)
    pieces = {key[i : i + _FRAGMENT] for key in keys for i in range(len(key) - _FRAGMENT + 1)}
    for piece in sorted(pieces):
        if piece in text:
            text = re.sub(rf"[\w-]{{0,200}}{re.escape(piece)}[\w-]*", PLACEHOLDER, text)
    return text
