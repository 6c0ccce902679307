"""Keep keys out of recordings and messages."""

import base64
import json
import re
from collections.abc import Collection
from functools import cache
from urllib.parse import quote, quote_plus, unquote_plus

from searchbench.environment import PLACEHOLDER

SHORTEST_SECRET = 8
"""A shorter secret could be an ordinary word, and hiding that would corrupt a reply."""
_FRAGMENT = 12
_STAND_IN_WORDS = (
    "a any anything api arbitrary blank change changeme default dummy empty example fake here ignore ignored "
    "irrelevant key keyless litellm llama llamacpp llamafile lm local localai localhost me missing na "
    "necessary needed no none not nothing null ollama openai optional placeholder random real replace "
    "required sk some something string studio test testing token undefined unnecessary unneeded unset "
    "unused used value vllm whatever your"
)
_STAND_IN = re.compile(rf"(?:(?:{'|'.join(_STAND_IN_WORDS.split())}|x{{3,}}+)[-_ ]?){{1,6}}", re.IGNORECASE)
_LONGEST_STAND_IN = 64


def is_stand_in(key: str) -> bool:
    """Whether this is what people type where a server wants no key, such as `anything` or `not-needed`.

    It is no secret, and hiding it would corrupt questions and hits. It is known by its words, since shape
    cannot tell it from a real key of letters alone.
    """
    return len(key) <= _LONGEST_STAND_IN and bool(_STAND_IN.fullmatch(key))


def same_but_for_stand_ins(one: bytes, other: bytes) -> bool:
    """Whether they differ only in that one has the placeholder where the other has a stand-in.

    A stand-in in a URL or a body is recorded as it was sent, while replay sends the placeholder. Older
    cassettes have the placeholder wherever the word stood.
    """
    return _fills(one, other) or _fills(other, one)


def _fills(text: bytes, template: bytes) -> bool:
    first, *pieces = template.split(PLACEHOLDER.encode())
    ends = {len(first)} if text.startswith(first) else set()
    for piece in pieces:
        ends = {
            end + len(piece)
            for start in ends
            for end in range(start + 1, start + _LONGEST_STAND_IN + 1)
            if text.startswith(piece, end) and _may_be_hidden(text[start:end].decode(errors="replace"))
        }
    return len(text) in ends


def _may_be_hidden(text: str) -> bool:
    return text == PLACEHOLDER or is_stand_in(unquote_plus(text))


@cache
def _spellings(secret: str) -> tuple[bytes, ...]:
    """The secret as it appears in a header, a URL and JSON, longest first."""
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
    """Also hides the caller's own key when it is short, where it is a whole value."""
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
